#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recorder's options, files, signals and statuses, which the kernel's cpu-clock event can show.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

teardown() {
	jobs -p | xargs -r kill 2>/dev/null || true
}

need_events() {
	perf stat -e cpu-clock:u true 2>/dev/null || skip "this user cannot open perf events"
}

record() {
	pmukit record -e cpu-clock:u "$@"
}

# In the background, as process $recorder; returns once it records.
start_recorder() {
	pmukit record -e cpu-clock:u "$@" 2>messages &
	recorder=$!
	wait_until test -e perf.data
}

size_exceeds() {
	[[ -e perf.data ]] && (($(stat -c %s perf.data) > $1))
}

has_threads() {
	local tasks=("/proc/$1/task"/*)

	((${#tasks[@]} == $2))
}

# The functions of spinner that perf finds in a recording.
work() {
	perf script -i "${1:-perf.data}" -F ip,sym | grep -o '[a-z]*_work' | sort -u | xargs
}

test_wrong_usage() {
	expect_failure 2 'give an event' pmukit record true
	expect_failure 2 'give a command' record
	expect_failure 2 'cannot go with -p' record -a -p 1
	expect_failure 2 'cannot go with -a or -C' record --per-thread -C 0 true
	expect_failure 2 'not both' record -c 1 -F 1 true
	expect_failure 2 "-m takes a number.*'lots'" record -m 4,lots true
	expect_failure 2 "-S takes a number.*'0'" record -Se0 true
	expect_failure 2 "-p takes a number.*'x'" record -p 1,x
	expect_failure 2 '-C' record -C 3-1 true
	expect_failure 2 '-C takes a list' record -C '' true
	expect_failure 2 '-o takes a file' record -o '' true
	expect_failure 2 '-G follows a cgroup' record -G box -p 1
	expect_failure 2 "-z takes a number.*'23'" record -z23 true
	expect_failure 2 "-D takes a number.*'soon'" record -D soon true
}

test_failure_changes_nothing() {
	need_events
	echo precious >perf.data
	echo older >perf.data.old
	mkdir folder
	expect_failure 1 "no PMU is named 'absent'" pmukit record -e absent// touch ran
	expect_failure 1 'cannot run ./absent: No such file' record ./absent
	expect_failure 1 'no process 2147483647' record -p 2147483647 touch ran
	expect_failure 1 'no thread 2147483647' record -t 2147483647 touch ran
	expect_failure 1 'CPU 8000 is not online' record -C 8000 touch ran
	expect_failure 1 'needs an event that writes trace' record --filter 'start 1' touch ran
	expect_failure 1 'cannot create absent/file' record -o absent/file touch ran
	expect_failure 1 'folder is a directory' record -o folder touch ran
	expect_failure 1 'No space left' record -o /dev/full touch ran
	expect_failure 1 'makes a directory' record --kcore -o - touch ran
	expect_eq "$(echo *)" 'folder perf.data perf.data.old'
	expect_eq "$(cat perf.data perf.data.old | xargs)" 'precious older'
}

test_earlier_recording_is_kept() {
	need_events
	echo precious >perf.data
	umask 0
	record true
	expect_eq "$(<perf.data.old)" precious
	expect_eq "$(stat -c %a perf.data)" 600
	: >perf.data
	record true
	expect_eq "$(<perf.data.old)" precious 'after an empty file'

	mkdir -p with-kcore/kcore_dir with-kcore.old/kcore_dir
	touch with-kcore/data with-kcore.old/{data,kcore_dir/kcore}
	ln -s with-kcore link
	record -o link true
	[[ -L link && -f with-kcore && ! -e with-kcore.old/kcore_dir/kcore ]] || fail "$(ls -lR)"
}

test_status_is_the_commands() {
	need_events
	expect_failure 7 'wrote [0-9]+ bytes to perf.data' record sh -c 'exit 7'
	expect_match "$(record true 2>&1)" "wrote $(stat -c %s perf.data) bytes"
	expect_failure 137 wrote record sh -c 'kill -KILL $$'
	(
		trap '' CHLD
		expect_failure 7 '^$' record -q sh -c 'exit 7'
	)
}

test_command_keeps_its_surroundings() {
	local show='grep ^Sig[BI] /proc/self/status; ls /proc/self/fd; ulimit -n; cat'

	need_events
	ulimit -Sn 200
	expect_eq "$(echo input | record sh -c "$show")" "$(echo input | sh -c "$show")"
}

test_pipe() {
	need_events
	record -o - sh -c 'echo noise; spinner 30' 2>messages >piped
	expect_match "$(<messages)" 'noise.*standard output'
	expect_eq "$(work - <piped)" main_work
}

test_inheritance() {
	need_events
	record spinner 30 2
	expect_eq "$(work)" 'main_work thread_work'
	record --per-thread spinner 30 2
	expect_eq "$(work)" main_work
}

test_call_chains() {
	need_events
	expect_match "$(record -g -F max spinner 30 2>&1)" 'with [1-9][0-9]* samples'
	expect_match "$(perf evlist -v)" 'sample_type: [A-Z|]*CALLCHAIN'
	expect_match "$(perf script -F ip,sym)" $'\n\t +[0-9a-f]+ main_work\n'
	expect_failure 1 'does not unwind with DWARF' record --call-graph dwarf true
	expect_failure 1 "takes fp.*not 'stack'" record --call-graph stack true
}

test_rates() {
	local most messages

	need_events
	most=$(</proc/sys/kernel/perf_event_max_sample_rate)
	expect_match "$(record -F $((most + 1)) true 2>&1)" 'the most that kernel.perf_event_max'
	messages=$(pmukit record -e page-faults:uP -c 1 -d true 2>&1)
	expect_match "$messages" "with $(perf script -F addr | grep -cv '^ *0$') samples; nothing"
	expect_match "$(record -c 1000000000000 true 2>&1)" 'no samples: the target ran too briefly'
}

test_branch_stacks_need_hardware() {
	need_events
	expect_failure 1 'cannot record these branch stacks.*BRBE' record -b true
	expect_failure 1 "-j takes branch filters.*not 'some'" record -j some true
}

test_compression() {
	local messages

	need_events
	messages=$(record -z -g -F 10000 spinner 100 2 2>&1)
	expect_match "$messages" "with $(perf script -G -F tid | wc -l) samples"
	expect_eq "$(work)" 'main_work thread_work'
	expect_eq "$(pmukit decode --format csv --symbol main_work | tail -n +2 | wc -l)" \
		"$(perf script -G -F ip,sym | grep -c main_work)" 'samples in main_work'
	((3 * $(stat -c %s perf.data) < 80 * $(perf script -G -F tid | wc -l) + 60000)) || fail "$messages"
	record -z9 -o - spinner 30 >piped
	expect_eq "$(work - <piped)" main_work
}

test_delay() {
	need_events
	expect_match "$(record -D 100000 spinner 10 2>&1)" 'no samples: the target ended before the delay'
	record -D 1 sh -c 'sleep 0.2; exec spinner 30'
	expect_eq "$(work)" main_work
}

build_id() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

# expect_cached PROGRAM PATH: in perf's layout, under the path that it ran as.
expect_cached() {
	local id

	id=$(build_id "$1")
	expect_eq "$(readlink "$PERF_BUILDID_DIR/.build-id/${id:0:2}/${id:2}")" "../..$2/$id"
	cmp "$1" "$PERF_BUILDID_DIR$2/$id/elf"
}

test_programs_outlive_their_files() {
	need_events
	cp "$(command -v spinner)" app
	record -N ./app 1
	[[ ! -e $PERF_BUILDID_DIR ]] || fail "-N kept something"
	start_recorder sh -c 'exec ./app 0'
	wait_until size_exceeds 30000
	rm app
	kill "$recorder"
	wait "$recorder"
	expect_cached "$(command -v spinner)" "$PWD/app"
	expect_match "$(perf --buildid-dir "$PERF_BUILDID_DIR" script -F ip,sym)" main_work
}

test_cache_never_fails_a_recording() {
	need_events
	touch file
	expect_match "$(record --buildid-dir file/cache spinner 1 2>&1)" 'lacks a copy of 1 program.*wrote'
	cp "$(command -v spinner)" huge
	truncate -s 1025M huge
	expect_match "$(record ./huge 1 2>&1)" 'huge is past the limit of 1024 MiB.*wrote'
	expect_eq "$(find "$PERF_BUILDID_DIR" -type f)" ''
}

is_app() {
	[[ $(<"/proc/$1/comm") == app ]]
}

test_program_that_was_replaced() {
	need_events
	cp "$(command -v spinner)" app
	./app 0 &
	wait_until is_app $!
	rm app
	cp "$(command -v flows)" app
	record -p $! true
	expect_match "$(perf script --show-mmap-events)" "<$(build_id "$(command -v spinner)")>[^<]*/app"$'(\n|$)'
	expect_cached "$(command -v spinner)" "$PWD/app"
}

# With CAP_SYS_RESOURCE the recorder would raise the hard limit too.
test_descriptor_limit() {
	local drop=()

	need_events
	((EUID)) || drop=(setpriv --bounding-set -sys_resource)
	ulimit -Sn 20
	record true
	ulimit -n 20
	expect_failure 1 "needs $((32 + 2 * $(getconf _NPROCESSORS_ONLN))) open files.*limit is 20" \
		"${drop[@]}" pmukit record -e cpu-clock:u true
}

test_running_tasks() {
	local spinner tid

	need_events
	spinner 0 2 &
	spinner=$!
	wait_until has_threads "$spinner" 2
	start_recorder -d -p "$spinner, $spinner"
	wait_until size_exceeds $(($(stat -c %s perf.data) + 20000))
	kill -INT "$recorder"
	wait "$recorder"
	expect_eq "$(work)" 'main_work thread_work'
	expect_match "$(perf script --show-mmap-events)" '<[0-9a-f]{40}>.*/spinner.*\[stack\]'

	rm perf.data
	tid=$(find "/proc/$spinner/task" -mindepth 1 -maxdepth 1 ! -name "$spinner" -printf %f)
	start_recorder -t "$tid"
	wait_until size_exceeds $(($(stat -c %s perf.data) + 2000))
	kill "$spinner"
	wait "$recorder"
	expect_eq "$(work)" thread_work
}

test_signal_ends_the_command_too() {
	need_events
	start_recorder sh -c 'echo $$ >pid; exec spinner 0'
	wait_until size_exceeds 20000
	kill -USR2 "$recorder"
	wait_until grep -q 'snapshots need -S' messages
	kill -TERM "$recorder"
	wait "$recorder"
	[[ ! -d /proc/$(<pid) ]] || fail "the command still runs"
	expect_eq "$(work)" main_work
}

test_losses_at_the_very_end_are_reported() {
	need_events
	# shellcheck disable=SC2016
	start_recorder -m 1 sh -c 'until [ -e go ]; do sleep 0.01; done; exec spinner 200'
	kill -STOP "$recorder"
	touch go
	wait_until pgrep -P "$recorder" -r Z
	kill -CONT "$recorder"
	wait "$recorder"
	expect_match "$(<messages)" 'lost [0-9]+ records.*-m 16K'
	expect_match "$(perf script --show-lost-events 2>&1)" PERF_RECORD_LOST
}

# Typed at a terminal, so that the command gets it too.
# shellcheck disable=SC2094
test_ctrl_c() {
	need_events
	{
		wait_until size_exceeds 30000
		printf '\003'
		wait_until grep -q wrote screen
	} | script -qec 'exec env --default-signal pmukit record -e cpu-clock:u spinner 0' /dev/null >screen
	expect_eq "$(work)" main_work
}

test_kernel() {
	perf stat -e cpu-clock:k true 2>/dev/null || skip "this user cannot profile the kernel"
	pmukit record -e cpu-clock:k dd if=/dev/zero of=/dev/null count=100000
	expect_match "$(perf script -F ip,sym)" 'read_zero|vfs_read'
}

test_progress_on_a_terminal() {
	need_events
	expect_match "$(script -qec 'pmukit record -e cpu-clock:u sleep 0.3' /dev/null)" 'so far.*wrote'
	expect_match "$(script -qc 'pmukit record -e cpu-clock:u -o - true' /dev/null)" 'a terminal'
}

run_tests
