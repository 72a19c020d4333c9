#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recorder on every kernel, with the generic model.
# shellcheck disable=SC2119
# shellcheck source=selftests/guest/recorder.sh
. "$(dirname "$0")/recorder.sh"

test_profile() {
	load_module
	record_at_least 40 -e test_pmu/stream=1,load_filter=1/u spinner MS
	expect_fact '.kind == "spe" and .simulated and .loss == []'
	expect_eq "$(hottest)" main_work
	expect_match "$(pmukit info perf.data)" 'load_filter=(0x)?1.*ts_enable=(0x)?1'
}

# The kernel disables the event at each truncation, so only a restart brings a second one.
test_goes_on_after_truncation() {
	load_module
	pmukit sim fault test_pmu truncate
	start_recorder -e test_pmu/stream=1/ --per-thread -m ,2 spinner 0
	wait_until truncated_thrice
	stop_recorder
	expect_match "$(<messages)" 'truncated [0-9]+ times; try a larger AUX ring'
}

truncated_thrice() {
	(($(pmukit sim list test_pmu --json | jq '.[0].faults') >= 3))
}

# The events of a whole CPU end when it goes offline; a task's were never opened on it.
test_cpu_that_comes_online() {
	local online=/sys/devices/system/cpu/cpu1/online

	expect_match "$(pmukit record -N -e cpu-clock:u -a sh -c "echo 0 >$online; echo 1 >$online" 2>&1)" \
		'not recorded: CPU 1 came online.* samples?$'
	expect_eq "$(fact '.loss[].reason')" untraced_cpu
	echo 0 >$online
	expect_match "$(pmukit record -N -e cpu-clock:u sh -c "echo 1 >$online" 2>&1)" 'CPU 1 came online'
	expect_match "$(pmukit record -N -e cpu-clock:u sh -c "echo 0 >$online; echo 1 >$online" 2>&1)" \
		'nothing was lost'
}

run_tests
