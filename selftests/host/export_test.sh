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

# main calls step for ever, and TURN is one turn of that: 8 of its 10 instructions are in step.
LOOP=$(printf '%s\n' 'program app' 'function main' 'bl step' 'b main' 'function step' 'nop 7' ret \
	'thread 100 app' 'map app' 'start main')
TURN=$'atoms EE\naddress main+4\natoms E'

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

test_a_timeline_spreads_calls_between_timestamps() {
	# More events lie between the two than are held in memory.
	pmukit asm - -o perf.data <<-END
		trace etm context timestamps
		$LOOP
		timestamp 1000000
		repeat 40000
		$TURN
		done
		timestamp 401000000
		$TURN
	END
	mkdir roomy
	expect_eq "$(TMPDIR=roomy pmukit export --to perfetto | awk -F'[:}]' '
		/"B","name":"step"/ { began = $6 } /"E","name":"step"/ { print int($6 - began + 0.5) }' |
		sort -u)" 8
	TMPDIR=absent expect_failure 1 'temporary file in absent' pmukit export --to perfetto
}

test_a_timeline_does_not_spread_a_pause() {
	pmukit asm - -o perf.data <<-END
		trace etm context timestamps
		$LOOP
		timestamp 1000
		$TURN
		timestamp 1100
		$TURN
		start main
		timestamp 9000000
		$TURN
	END
	expect_eq "$(pmukit export --to perfetto | jq -c '[.traceEvents[] | select(.name == "step").ts]')" \
		'[1.01,1.09,1.11,1.19,9000.01,9000.09]'
}

test_filters_change_no_caller() {
	printf '%s\n' 'trace etm context' "$LOOP" "$TURN" "$TURN" | pmukit asm - -o perf.data
	expect_eq "$(pmukit export --to folded --symbol step)" "app;main;step 16"
	expect_eq "$(pmukit export --to perfetto --symbol step |
		jq -r '.traceEvents[] | select(.ph != "M") | .ph + .name' | xargs)" \
		"Bmain Bstep Estep Bstep Estep Emain"
}

test_coverage_follows_statements() {
	cat >check.s <<-END
		.file 1 "check.c"
		.global check
		.type check, %function
		check:
		.loc 1 3
		.loc 1 4
		.loc 1 5
		cbz w0, 1f
		.loc 1 6 0 is_stmt 0
		ret
		1: .loc 1 7 0 is_stmt 1
		.loc 1 4 0 is_stmt 0
		ret
		.size check, .-check
	END
	aarch64-linux-gnu-gcc -nostdlib -static -Wl,-e,check,-Ttext=0x410000,-z,max-page-size=0x10000 \
		check.s -o app
	printf '%s\n' 'trace etm context' 'thread 1 app' "map $PWD/app at=0x410000 size=4096 offset=0x10000" \
		'start 0x410000' 'atoms NE' | pmukit asm - -o perf.data
	expect_eq "$(pmukit export --to lcov | grep -E '^(FN|DA):' | xargs)" \
		"FN:3,check DA:3,1 DA:4,1 DA:5,1 DA:6,1 DA:7,0"
}

test_a_program_is_chosen_by_any_of_its_names() {
	printf '%s\n' 'trace spe context' 'program app build-id=11223344' 'function main' 'b main' \
		'thread 1 app' 'map app' 'branch main target=main' 'thread 2 app' 'map app path=/opt/copy' \
		'branch main target=main' | pmukit asm - -o perf.data
	cp app same-build
	for name in app copy /opt/copy same-build; do
		expect_match "$(pmukit export --to bolt --binary $name)" 'B 401000 401000 2 0'
	done
}

test_a_sampled_call_from_another_program_is_an_entry() {
	printf '%s\n' 'trace spe context' 'program app' 'function main' blr nop 'program lib pie' \
		'function work' ret 'thread 1 app' 'map app' 'map lib at=0x7f0000' 'branch main target=work' \
		'branch work target=main+4' | pmukit asm - -o perf.data
	expect_eq "$(pmukit export --to bolt --binary lib | grep ^B | xargs)" "B 1000 X:0 1 0 B X:0 1000 1 0"
	expect_eq "$(pmukit export --to bolt --binary app | grep ^B)" "B 401000 X:0 1 0"
}

test_pprof_is_a_profile_message() {
	printf '%s\n' 'trace spe context' 'program app build-id=11223344' 'function main' 'line 7 /src/a.c' ldr \
		'thread 1 app' 'map app' 'load main lat=100 events=retired,l1d-access,l1d-refill' \
		'load main lat=20 events=retired,l1d-access' 'aux truncated' | pmukit asm - -o perf.data
	pmukit export --to pprof -o app.pb.gz
	cat >profile.proto <<-END
		syntax = "proto3";
		message Sample { repeated uint64 location = 1; repeated int64 value = 2; }
		message Line { int64 line = 2; }
		message Location { uint64 id = 1; uint64 address = 3; repeated Line in = 4; }
		message Profile { repeated Sample sample = 2; repeated Location at = 4; repeated string s = 6; }
	END
	zcat app.pb.gz | protoc --decode Profile profile.proto | grep -vE '^ *[0-9]+:' | tr -s ' \n' ' ' >text
	expect_match "$(<text)" '^sample \{ location: 1 value: 2 value: 120 value: 1 3'
	expect_match "$(<text)" 'at \{ id: 1 address: 4198400 in \{ line: 7 \}'
	expect_match "$(<text)" 's: "" s: "samples" s: "count" s: "latency" s: "cycles" s: "l1_misses" s: "perf.data has loss.*"11223344".*s: "main" s: "/src/a.c"'
}

test_parquet_has_its_schema_and_its_loss() {
	assemble etm-overflow
	assemble export-spe-branches spe.data
	pmukit export perf.data --to parquet -o rows.parquet
	expect_eq "$(head -c 4 rows.parquet) $(tail -c 4 rows.parquet)" "PAR1 PAR1"
	expect_eq "$(grep -ao '\[{"recording.*}\]' rows.parquet | jq -c 'map([.recording, .kind, .loss[].reason])')" \
		'[["perf.data","etm","overflow"]]'
	expect_match "$(tr -cs a-z_ ' ' <rows.parquet)" 'schema .*time .*host .*recording .*build_id .*file_address .*file .*line'
	expect_failure 1 'do not add up' pmukit export perf.data spe.data --to parquet -o rows.parquet
	pmukit export perf.data spe.data --to parquet -o folder
	expect_eq "$(cd folder && echo *)" "perf.data.parquet spe.data.parquet"
	cmp rows.parquet folder/perf.data.parquet
}

test_threads_change_no_byte() {
	local format

	pmukit asm - -o perf.data <<-END
		trace etm context timestamps cpus=4
		$LOOP
		repeat 40 n
		cpu n%4
		thread 100+n t
		map app
		start main
		timestamp
		repeat 600
		$TURN
		done
		flush
		done
	END
	for format in bolt folded perfetto pprof parquet; do
		cmp <(pmukit export --to $format -j 1) <(pmukit export --to $format -j 32)
	done
}

# Each thread makes the names of events for itself, and they share a row group's dictionary.
test_threads_change_no_byte_of_parquet_names() {
	printf '%s\n' 'trace spe' 'repeat 140' 'repeat 500 i' 'load 4*i lat=i events=retired' \
		'store 8*i events=retired,l1d-access' 'done' flush 'done' | pmukit asm - -o perf.data
	pmukit export --to parquet -j 1 -o one.parquet
	pmukit export --to parquet -j 32 | cmp - one.parquet
}

test_no_note_about_lines_that_were_not_asked_for() {
	assemble export-library
	expect_eq "$({ pmukit export --to folded && pmukit report && pmukit report --call-tree; } 2>&1 >/dev/null)" ""
	expect_match "$(pmukit export --to parquet 2>&1 >/dev/null)" 'no line table'
}

test_loss_names_its_input_among_several() {
	assemble etm-overflow lossy.data
	assemble export-library
	expect_match "$(pmukit export perf.data lossy.data --to folded 2>&1 >/dev/null)" 'pmukit: lossy.data: loss: [^.]*overflow'
}

test_a_failed_write_keeps_the_older_file() {
	local format

	assemble export-library
	for format in bolt folded perfetto pprof parquet; do
		echo older >out
		expect_failure 1 'cannot write .*too large' bash -c \
			"trap '' XFSZ; ulimit -f 0; pmukit export --to $format --binary app -o out"
		expect_eq "$(<out)" older
	done
}

test_a_bad_path_is_found_before_the_input_is_opened() {
	touch file
	expect_failure 1 'cannot create no/x.folded' pmukit export absent.data --to folded -o no/x.folded
	expect_failure 1 'file is a file.*--binary' pmukit export absent.data --to bolt -o file
	expect_failure 1 'cannot create files in file/x' pmukit export absent.data --to bolt -o file/x
}

test_no_output_replaces_an_input_or_a_program() {
	local path

	assemble export-library
	mkdir folder out
	cp perf.data folder/data
	ln app hard
	ln -s ../libwork.so out/app.bolt
	cksum app libwork.so folder/data >sums
	for path in app hard libwork.so folder/data; do
		expect_failure 1 'would overwrite the' pmukit export folder --to parquet --binary app -o $path
		expect_failure 1 'would overwrite the' pmukit report folder --html $path
		expect_failure 1 'would overwrite the' pmukit archive folder -o $path
	done
	expect_failure 1 'overwrite the program' pmukit export --to bolt -o out
	# shellcheck disable=SC2094
	expect_failure 1 'overwrite the recording' pmukit export - --to folded --binary app -o perf.data <perf.data
	cksum app libwork.so folder/data | cmp - sums
}

test_an_input_that_shrinks_is_named() {
	printf '%s\n' 'trace spe' 'repeat 100' 'repeat 1000 i' 'load 4*i lat=10' 'done' flush 'done' |
		pmukit asm - -o perf.data
	# The full pipe holds the command up until the file has been cut.
	expect_failure 1 '/perf.data was cut short' bash -o pipefail -c \
		'pmukit decode -j 2 --format csv | { head -c 1000; truncate -s 4096 perf.data; cat; }'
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
	empty export-spe-branches 'needs ETM' --to lcov --binary app
	empty export-spe-branches 'branch_filter=1' --to autofdo --op load --binary app
	empty empty-missing-program --symfs --to folded --binary app
	empty export-library 'no rows' --to parquet --binary ls
	empty etm-overflow overflow --to bolt --binary app --strict
	assemble export-spe-branches
	expect_failure 1 'needs call stacks: SPE records have no' pmukit export perf.data --to folded
	echo text >app
	expect_failure 1 'nothing to export for .*app is not a program' pmukit export perf.data --to bolt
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
