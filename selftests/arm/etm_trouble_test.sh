#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Live ETM when things get in its way. Each test ends with rmmod, and any kernel warning fails.
# shellcheck source=selftests/guest/live.sh
. "$(dirname "$0")/../guest/live.sh"

FOREVER=1000000000000

produced() {
	pmukit sim list cs_etm --json | jq '.[0].produced'
}

more_than() {
	(($(produced) > $1))
}

await_more_trace() {
	wait_until more_than $(($(produced) + $1))
}

# trace_loop PARENT [OPTION]...: records its child "flows", process $looper, once that is looping.
trace_loop() {
	wait_until pgrep -xP "$1" flows >/dev/null
	looper=$(pgrep -xP "$1" flows)
	start_recorder -e cs_etm/branch_broadcast/u -m ,2 -p "$looper" "${@:2}"
	wait_until holds '.ranges > 500'
}

start_loop() {
	local self=$BASHPID

	flows loop $FOREVER &
	trace_loop $self
}

test_killed_task() {
	load_model etm
	start_loop
	kill -KILL "$looper"
	wait "$recorder"
	expect_eq "$(hottest --by symbol)" loop
}

is_stepping() {
	[[ -e steps ]] && (($(wc -l <steps) > 600))
}

# The loop has two instructions, and the debugger must go on seeing each in turn.
test_debugger() {
	load_model etm
	taskset 1 single-step steps flows cue,loop $FOREVER &
	wait_until is_stepping
	trace_loop $!
	kill -KILL "$looper"
	wait "$recorder"
	expect_eq "$(tail -n +500 steps | uniq -d)" '' "skipped steps"
	expect_eq "$(traced_functions)" loop
}

stalled() {
	local before

	before=$(produced)
	sleep 0.2
	! more_than "$before"
}

test_full_ring() {
	load_model etm
	start_loop
	kill -STOP "$recorder"
	wait_until stalled
	kill -CONT "$recorder"
	await_more_trace 4096
	stop_recorder
	expect_match "$(fact '.loss[].reason')" trunc
	expect_eq "$(traced_functions)" loop
}

test_cpu_hotplug() {
	load_model etm
	start_loop
	for state in 0 1 0 1; do
		echo $state >/sys/devices/system/cpu/cpu1/online
		await_more_trace 500
	done
	taskset -p 2 "$looper"
	await_more_trace 500
	stop_recorder
	expect_eq "$(traced_functions)" loop
}

test_no_free_breakpoint() {
	load_model etm
	single-step --hog pmukit record -q -e cs_etm//u true && fail "recorded without a breakpoint"
	expect_match "$(pmukit sim seen cs_etm)" 'No space left|ENOSPC'
	pmukit record -q -e cs_etm//u flows recursion >printed
	expect_eq "$(calls_by_pmukit)" "$(calls_by_program)"
}

test_kernel_mode_is_a_gap() {
	load_model etm
	expect_failure 1 . pmukit record -e cs_etm//k true
	pmukit record -q -e cs_etm// flows restarts 2 >printed
	expect_eq "$(values el)" 0 "exception levels"
}

# Another user's busy task shares the CPU.
test_unprivileged() {
	load_model etm
	chmod 777 .
	sysctl -q kernel.perf_event_paranoid=2
	taskset 1 flows loop $FOREVER &
	setpriv --reuid nobody --regid nogroup --clear-groups \
		taskset 1 pmukit record -q -e cs_etm//u flows recursion 16 >printed
	expect_eq "$(calls_by_pmukit)" "$(calls_by_program)"
	expect_eq "$(values pid | wc -w)" 1 processes
	expect_eq "$(rows symbol | grep -cx loop)" 0 "ranges of the other task"
}

test_beside_spe() {
	load_module models=spe,etm
	pmukit record -q -o spe.data -e arm_spe_0//u \
		pmukit record -q -e cs_etm//u flows recursion,exclusives >printed
	expect_eq "$(calls_by_pmukit)" "$(calls_by_program)"
}

# A collision loses nothing; a truncation loses trace, and tracing goes on after it.
test_faults() {
	load_model etm
	pmukit sim fault cs_etm collision
	pmukit record -q -e cs_etm//u flows recursion >printed
	expect_match "$(fact '.loss[].reason')" collision
	expect_eq "$(calls_by_pmukit)" "$(calls_by_program)"
	pmukit sim fault cs_etm --clear
	start_loop
	pmukit sim fault cs_etm truncate --at 1
	await_more_trace 10000
	stop_recorder
	expect_match "$(fact '.loss[].reason')" trunc
	expect_eq "$(traced_functions)" loop
}

run_tests
