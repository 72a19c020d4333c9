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

	expect_match "$(pmukit record -e cpu-clock -a sh -c "echo 0 >$online; echo 1 >$online" 2>&1)" \
		'not recorded: CPU 1 came online.* samples?$'
	echo 0 >$online
	expect_match "$(pmukit record -e cpu-clock:u sh -c "echo 1 >$online" 2>&1)" 'CPU 1 came online'
	expect_match "$(pmukit record -e cpu-clock:u sh -c "echo 0 >$online; echo 1 >$online" 2>&1)" \
		'nothing was lost'
}

# shellcheck disable=SC2016
test_cgroup() {
	load_module
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	mkdir -p /sys/fs/cgroup/box
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	cp "$(command -v spinner)" inside
	record_at_least 20 -e test_pmu/stream=1/u -G box \
		sh -c 'spinner 30; echo $$ >/sys/fs/cgroup/box/cgroup.procs; exec ./inside MS'
	expect_eq "$(values comm --symbol main_work)" inside
	expect_failure 1 "no cgroup 'absent'" pmukit record -e cpu-clock -G absent true
}

test_branch_stacks() {
	load_module
	pmukit sim create core --model core
	pmukit record -g -b -e core//u -c 100000 spinner 100
	expect_match "$(perf report --header-only)" 'contains samples with branch stack'
	expect_match "$(perf script -G -F brstacksym | grep -m1 main_work)" 'main_work[^/]*/main_work'
}

test_bpf_programs() {
	load-bpf before pmukit record -q -e cpu-clock load-bpf during true
	expect_eq "$(grep -ao 'bpf_prog_[0-9a-f]*_[a-z]*' perf.data | cut -d_ -f4 | uniq | xargs)" \
		'before during'
	expect_eq "$(grep -ao 'bpf_prog_[0-9a-f]*' perf.data | uniq | wc -l)" 1 tags
}

run_tests
