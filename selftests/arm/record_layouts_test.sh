#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recorder beside perf: on scrambled layouts, and in what each tells the driver and the file.
# shellcheck source=selftests/guest/recorder.sh
. "$(dirname "$0")/../guest/recorder.sh"

# fields_in_use PMU: "NAME=VALUE ..." for those that the driver found not 0.
fields_in_use() {
	pmukit sim seen "$1" | awk 'NR > 1 && !/^  config[1-4]? / && $2 != "0x0" { print $1 "=" $2 }' |
		sort | xargs
}

# "FROM TO" for each taken branch within fib(), in order.
expect_perf_finds_same_branches() {
	rows start,end,taken --symbol fib | awk -F, '
		function hex(text, value, i) {
			for (i = 3; i <= length(text); i++)
				value = value * 16 + index("123456789abcdef", substr(text, i, 1))
			return value
		}
		$2 == "" { next }
		from { printf "%x %x\n", from, hex($1) }
		{ from = $3 == "1" ? hex($2) - 4 : 0 }' >ours
	perf script --itrace=b -F ip,addr,sym | awk '$2 == "fib" && $5 == "fib" { print $1, $4 }' >theirs
	diff ours theirs
	expect_eq "fib $(rows branch --symbol fib | grep -c return)" "$(<printed)"
}

test_scrambled_spe() {
	local seed

	load_module
	for seed in {1..20}; do
		pmukit sim create arm_spe_0 --model spe --scramble "$seed" --strict
		pmukit record -q -e "arm_spe_0/load_filter=1,min_latency=$seed/u" spinner 30
		expect_eq "$(fields_in_use arm_spe_0)" \
			"load_filter=0x1 min_latency=$(printf %#x "$seed") ts_enable=0x1" "seed $seed"
		expect_perf_finds_same_samples
		pmukit sim destroy arm_spe_0
	done
}

# Odd seeds turn timestamps off, which must neither be undone nor cost the other default.
test_scrambled_etm() {
	local seed terms=('cycacc=1' 'retstack=1,timestamp=0') fields=(
		'contextid1=0x1 contextid=0x1 cycacc=0x1 timestamp=0x1'
		'contextid1=0x1 contextid=0x1 retstack=0x1')

	load_module
	for seed in {1..20}; do
		pmukit sim create cs_etm --model etm --scramble "$seed" --strict
		taskset 1 pmukit record -q -e "cs_etm/${terms[seed % 2]}/u" flows recursion 8 >printed
		expect_eq "$(fields_in_use cs_etm)" "${fields[seed % 2]}" "seed $seed"
		expect_perf_finds_same_branches
		pmukit sim destroy cs_etm
	done
}

# set_up PMU: what the driver was given, and the file's trace metadata.
set_up() {
	pmukit sim seen "$1" --json | jq -c '[.fields, .period, .stray]'
	trace-metadata perf.data
}

# expect_same_set_up PMU TERMS
expect_same_set_up() {
	local mode

	for mode in '' --per-thread --snapshot; do
		perf record -q -N -B --no-bpf-event -e "$1/$2/u" $mode true
		set_up "$1" >theirs
		pmukit record -q -e "$1/$2/u" $mode true
		set_up "$1" >ours
		diff ours theirs
	done
}

test_same_set_up_as_perf_for_spe() {
	load_module models=spe
	expect_same_set_up arm_spe_0 jitter=1,min_latency=9
}

test_same_set_up_as_perf_for_etm() {
	local sinks

	load_module models=etm
	sinks=(/sys/bus/event_source/devices/cs_etm/sinks/*)
	expect_same_set_up cs_etm "@${sinks[0]##*/},retstack=1,branch_broadcast=1"
}

test_same_set_up_as_perf_for_ete() {
	load_module
	pmukit sim create cs_etm --model etm --option tracer=ete
	expect_same_set_up cs_etm cycacc=1
}

run_tests
