#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Choosing programs, merging, and failing. The formats themselves are in traces/export-*.trace.
. "$(dirname "$0")/../lib.sh"

# assemble NAME [FILE]
assemble() {
	pmukit asm "$SELFTESTS/traces/$1.trace" -o "${2:-perf.data}"
}

# two_builds ID ID: a program named app runs once in each of a/ and b/.
two_builds() {
	local dir

	for dir in a b; do
		mkdir "$dir"
		printf '%s\n' 'trace etm context' "program app build-id=$1" 'function main' 'b main' \
			'thread 1 app' 'map app' 'start main' 'atoms E' | pmukit asm - -o "$dir/perf.data"
		shift
	done
}

test_a_folder_has_a_file_for_each_program() {
	assemble export-library
	pmukit export perf.data --to bolt -o out/deep
	expect_eq "$(cd out/deep && echo *)" "app.bolt libwork.so.bolt"
	pmukit export perf.data --to bolt --binary "$PWD/app" -o one
	cmp one out/deep/app.bolt
	pmukit export perf.data --to bolt --binary ./app | cmp - one
	pmukit export perf.data --to perfetto -o timelines
	expect_eq "$(jq '[.traceEvents[] | select(.ph == "B")] | length' timelines/* | xargs)" "4 2"
}

test_a_program_that_is_left_out_is_named() {
	printf '%s\n' 'trace spe context' 'program app' 'function main' nop 'program lib pie missing' \
		'function work' nop 'thread 1 app' 'map app' 'map lib at=0x7f0000' 'branch main' \
		'branch work' | pmukit asm - -o perf.data
	expect_match "$(pmukit export perf.data --to bolt -o out 2>&1)" 'left out .*lib: .*not found'
	expect_eq "$(ls out)" app.bolt
}

test_a_suffix_names_one_file() {
	assemble export-library
	pmukit export perf.data --to folded -o all.folded
	pmukit export perf.data --to folded | cmp - all.folded
}

test_inputs_merge() {
	assemble export-library
	expect_eq "$(pmukit export perf.data perf.data --to folded | xargs)" "app;main 8 app;main;work 8"
	expect_eq "$(pmukit export perf.data perf.data --to perfetto |
		jq -c '[.traceEvents[].tid] | unique')" "[100,101,10000100,10000101]"
}

test_one_build_merges_across_paths() {
	two_builds 11223344 11223344
	expect_match "$(pmukit export {a,b}/perf.data --to bolt --binary app)" 'F 401000 401000 2$'
}

test_two_builds_stay_apart() {
	two_builds 11223344 55667788
	expect_failure 1 'several programs: .*/a/app .11223344., .*/b/app' \
		pmukit export {a,b}/perf.data --to bolt --binary app
	expect_match "$(pmukit export {a,b}/perf.data --to bolt --binary b/app)" 'F 401000 401000 1$'
	pmukit export {a,b}/perf.data --to bolt -o out
	expect_eq "$(cd out && echo *)" "app.bolt app@2.bolt"
}

test_a_timeline_follows_timestamps() {
	assemble etm-context-change
	expect_eq "$(pmukit export perf.data --to perfetto |
		jq -c '[.traceEvents[] | select(.ph == "B") | [.tid, .ts]]')" "[[100,1],[200,2]]"
}

# empty TRACE REGEX OPTION...
empty() {
	assemble "$1"
	echo precious >out
	expect_failure 1 "$2" pmukit export perf.data -o out "${@:3}"
	expect_eq "$(<out)" precious
}

test_an_empty_export_says_why() {
	empty export-library "no branches in 'ls', only in .*/app, .*/libwork.so" --to bolt --binary ls
	empty export-library 'no line table; build it with -g' --to lcov --binary app
	empty export-spe-branches 'needs ETM' --to lcov
	empty export-spe-branches 'branch_filter=1' --to autofdo --op load
	empty empty-missing-program --symfs --to folded
	empty etm-overflow overflow --to bolt --binary app --strict
	assemble export-spe-branches
	rm app
	expect_failure 1 'app: its ELF file was not found' pmukit export perf.data --to bolt
}

test_refusals() {
	assemble export-spe-branches spe.data
	assemble export-library
	expect_failure 1 'several ran.*--binary' pmukit export perf.data --to bolt
	expect_failure 1 'do not add up' pmukit export perf.data spe.data --to bolt -o out
	expect_failure 1 'overwrite the recording' pmukit export perf.data --to bolt -o perf.data
	expect_failure 1 'overwrite the program' pmukit export perf.data --to bolt --binary app -o app
	expect_failure 1 'cannot write' pmukit export perf.data --to bolt --binary app -o /dev/full
	expect_failure 2 'choose a format' pmukit export perf.data
	expect_failure 2 'only for' pmukit export perf.data --to bolt --first-segment
}

run_tests
