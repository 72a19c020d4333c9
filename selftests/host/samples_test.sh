#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Ordinary samples: planted ones, and real ones beside perf.
# shellcheck source=selftests/host/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

# main is at 0, parse at 8 and scan at 20. Three samples are in scan, and two in parse.
plant() {
	local in_scan='24,16,4 12>20 0>8' in_parse='16,4 28>16 12>20'

	pmukit asm - -o empty.data <<-EOF
		trace spe
		program app
		  function main
		    bl parse
		    ret
		  function parse
		    nop
		    bl scan
		    ret
		  function scan
		    nop 2
		    ret
	EOF
	make-samples "$PWD/app" "$in_scan" "$in_parse" "$in_scan" "$in_parse" "$in_scan" 1<>perf.data
}

test_counts_and_periods() {
	plant
	expect_lines "$(cells symbol,count,period)" "scan 3 3000" "parse 2 2000"
	expect_lines "$(pmukit decode --format csv --fields pc,symbol | sed -n 2,3p)" \
		0x401018,scan 0x401010,parse
}

test_call_chains_make_stacks() {
	plant
	expect_lines "$(cells symbol,count --call-tree | tail -n 3)" "main 5" "parse 5" "scan 3"
	expect_lines "$(pmukit export --to folded | cut -d' ' -f1)" \
		'app;main;parse' 'app;main;parse;scan'
}

test_branch_stacks_make_a_compiler_profile() {
	plant
	pmukit export --to bolt --binary app | grep '^B' | sort >branches
	expect_lines "$(<branches)" 'B 401000 401008 3 0' 'B 40100c 401014 5 0' 'B 40101c 401010 2 0'
}

test_samples_are_not_merged_with_trace() {
	plant
	pmukit asm "$INPUTS/planted.trace" -o spe.data
	expect_failure 1 'different kinds' pmukit report perf.data spe.data
	expect_failure 1 'it has arm_spe' pmukit report spe.data --from cycles
}

# Left to itself, perf gives another machine's kernel the names of this one's.
perf_report() {
	HOME=$PWD perf report -f -i "$1" --stdio -n --no-children --no-group -g none --no-itrace \
		--no-branch-stack --no-inline --no-demangle --kallsyms /dev/null -t $'\t' "${@:2}" \
		2>/dev/null </dev/null || true
}

# Each of these gives "COUNT NAME" for an event of a file, by perf's key dso or sym. Code that has
# no name is one row.
perf_counts() {
	perf_report "$1" --sort "$3" |
		awk -F '\t' -v event="$2" '
			/^# Samples:/ { chosen = index($0, " \047" event "\047") }
			chosen && /^[^#]/ {
				gsub(/^ +| +$/, "", $3)
				sub(/^\[.\] /, "", $3)
				counts[$3 ~ /^(0x|0000)/ ? "[unknown]" : $3] += $2
			}
			END { for (name in counts) print counts[name], name }' | sort
}

our_counts() {
	local -A columns=([dso]=dso [sym]=symbol)

	# Where a file has no name for an event, perf's has a modifier for the host.
	pmukit report "$1" --from "${2%:H}" --by "$3" --format json 2>/dev/null |
		jq -r --arg column "${columns[$3]}" '.rows | group_by(.[$column])[] |
			"\(map(.count) | add) \(.[0][$column] // "[unknown]")"' | sort
}

# expect_perfs_counts FILE: adds the events that have samples to $compared.
expect_perfs_counts() {
	local events event key

	mapfile -t events < <(perf_report "$1" --sort dso | sed -n "s/^# Samples:.* of events\? '\(.*\)'.*/\1/p")
	for event in "${events[@]}"; do
		[[ $(perf_counts "$1" "$event" dso) ]] || continue
		for key in dso sym; do
			diff <(perf_counts "$1" "$event" $key) <(our_counts "$1" "$event" $key) ||
				fail "${1##*/}, $event, by $key"
		done
		compared=$((compared + 1))
	done
}

test_public_recordings_agree_with_perf() {
	local file compared=0

	need_corpus
	need_newest_perf
	for file in "$PMUKIT_CORPUS"/perfdata/*; do
		expect_perfs_counts "$file"
	done
	note "$compared events compared"
	((compared >= 10)) || fail "only $compared events had samples"
}

test_a_recording_with_call_chains_agrees_with_perf() {
	local compared=0

	perf stat -e cpu-clock:u true 2>/dev/null || skip "this user cannot open perf events"
	pmukit record -q -g -e cpu-clock:u -e task-clock:u -c 200000 primes 300000 >/dev/null
	expect_perfs_counts perf.data
	expect_eq $compared 2 events
}

run_tests
