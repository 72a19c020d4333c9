#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unmodified perf counts and samples on test PMUs, and finds what was planted.

# shellcheck source=selftests/guest/recorder.sh
. "$(dirname "$0")/recorder.sh"

# count OPTION... -- COMMAND...: leaves perf's CSV in the file "counts".
count() {
	perf stat -x';' -o counts "$@" >/dev/null
	cat counts
}

# cell EVENT COLUMN: of the first line whose event matches.
cell() {
	awk -F';' -v event="$1" -v column="$2" '$3 ~ event { print $column; exit }' counts
}

# expect_near VALUE EXPECTED PERCENT WHAT; the first two are awk expressions.
expect_near() {
	awk "BEGIN { d = ($1) / ($2) * 100 - 100; exit !(d >= -$3 && d <= $3) }" ||
		fail "$4: got $1, expected $2 within $3%"
}

need_no_real_pmu() {
	if compgen -G '/sys/bus/event_source/devices/*/cpus' >/dev/null; then
		skip "this machine has a real PMU"
	fi
}

test_planted_counts_are_exact() {
	load_module
	pmukit sim create demo --rate '*:0'
	count -e demo/tag=3/,demo/tag=4/,demo/tag=5/ -- \
		sh -c 'pmukit sim add demo tag=3:1234567 && pmukit sim add demo tag=4:89'
	expect_eq "$(cell tag=3 1) $(cell tag=4 1) $(cell tag=5 1)" '1234567 89 0'
}

test_four_events_on_two_counters_are_scaled() {
	local tag

	[[ $(uname -r) != 6.1.* ]] || skip "needs Linux 6.2"
	load_module
	pmukit sim create demo --counters 2 --rate tag=1:10 --rate tag=2:20 --rate tag=3:30 --rate tag=4:40
	count -e 'test_pmu//' -e demo/tag=1/,demo/tag=2/,demo/tag=3/,demo/tag=4/ -- spinner 2000
	for tag in 1 2 3 4; do
		expect_near "$(cell tag=$tag 1)" "$(cell test_pmu 4) * $tag / 100" 5 "scaled count $tag"
		expect_near "$(cell tag=$tag 5)" 50 30 "share $tag"
	done
	note "scaled $(cell tag=4 1) in $(cell test_pmu 4) ns at 40 a microsecond, running $(cell tag=4 5)%"
	count -e '{demo/tag=1/,demo/tag=2/,demo/tag=3/}' -- true || true
	expect_match "$(pmukit sim seen demo --all)" 'EINVAL \(the group needs more counters'
	[[ $(cell tag=3 1) != [0-9]* ]] || fail 'the third event counted'
}

test_cycles_on_a_core_pmu() {
	need_no_real_pmu
	load_module
	pmukit sim create cpu0 --model core --rate cycles:2000 --rate instructions:5000 --rate L1-dcache-loads:70
	count -e cycles,instructions,L1-dcache-loads,r8 -- spinner 500
	expect_near "$(cell cycles 1)" "2 * $(cell cycles 4)" 5 cycles
	expect_near "$(cell instructions 1)" "2.5 * $(cell cycles 1)" 5 instructions
	expect_near "$(cell loads 1)" "0.07 * $(cell loads 4)" 5 loads
	expect_near "$(cell r8 1)" "$(cell instructions 1)" 5 'the raw event'
}

test_a_line_for_each_kind_of_core() {
	need_no_real_pmu
	need_newest_perf
	load_module
	pmukit sim create little --model core --cpus 0 --rate cycles:1000
	pmukit sim create big --model core --cpus 1 --rate cycles:3000
	count -e cycles -a -- sleep 1
	expect_near "$(cell little/cycles 1)" "$(cell little/cycles 4)" 5 little
	expect_near "$(cell big/cycles 1)" "3 * $(cell big/cycles 4)" 5 big
	taskset -c 1 perf stat -x';' -o counts -e cycles -- spinner 100
	expect_eq "$(cell little/cycles 1)" '<not counted>'
	expect_match "$(cell big/cycles 1)" '^[1-9]'
}

test_an_uncore_count_is_scaled() {
	load_module
	pmukit sim create ddr --model uncore --rate read_bytes:0 --rate occupancy:12
	count -a -e ddr/read_bytes/,ddr/occupancy/ -- pmukit sim add ddr read_bytes:49152
	expect_eq "$(cell read_bytes 1) $(cell read_bytes 2), $(cell occupancy 1)" '3.00 MiB, 768'
}

expect_hot_function() {
	local report

	report=$(perf report --stdio --no-children --sort symbol -g caller,0.5,callee | grep -v '^#' | grep .)
	expect_match "${report%%$'\n'*}" is_prime
	# On x86-64, the program has no frame pointers, so its chains end at once.
	expect_match "$(perf evlist -v)" CALLCHAIN
	expect_match "$(perf script -F ip,sym)" $'\n\t *[0-9a-f]+ is_prime\n'
	[[ $HOSTTYPE != aarch64 ]] || expect_match "$report" 'is_prime.*---count_primes[[:space:]]+main'
}

test_both_recorders_sample_by_period_and_frequency() {
	local tool

	load_module
	for tool in 'perf record -N -B' 'pmukit record'; do
		$tool -g -e test_pmu/period=2000000/ -- primes 300000
		expect_hot_function
		$tool -g -F 500 -e test_pmu// -- primes 300000
		expect_hot_function
	done
}

test_perf_records_its_default_event_with_loads_and_branches() {
	need_no_real_pmu
	load_module models=core
	perf record -N -B -b -d -W -- primes 300000
	expect_match "$(perf evlist)" cycles
	expect_match "$(perf report --stdio | grep -v '^#' | grep -m1 .)" '\] is_prime +\[\.\] is_prime'
	expect_match "$(perf script -F addr,data_src,weight | sort -u)" 'LOAD.*L1.* hit.* 4'
}

test_conform_says_how_far_a_tool_gets() {
	local report

	load_module 'pmu=name=mine;format=mode=config:0-3;format=level=config:8-9'
	# Without -a, perf 6.1 may open the SPE event twice, which an exclusive PMU refuses.
	report=$(pmukit conform --pmu mine --model spe --ladder -- \
		perf stat -a -e mine/mode=0xb,level=2/,arm_spe_0/min_latency=0x321/ true)
	expect_match "$report" 'ok 4 split.*the last that this kernel has'
	# This one reads the bits, but takes the word for granted.
	cat >tool <<-'EOF'
		bits=$(cut -d: -f2 /sys/bus/event_source/devices/mine/format/mode)
		exec set_fields mine// config+$((0xb << ${bits%%[-,]*}))
	EOF
	report=$(pmukit conform --pmu mine --ladder -- bash tool) && fail 'status 0'
	expect_match "$report" "not ok 3 moved between words: mode is hard-coded"
	expect_match "$report" "as far as 'moved within a word', and first fails at 'moved between words'"
}

run_tests
