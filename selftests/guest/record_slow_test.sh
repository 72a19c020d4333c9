#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# More of the recorder on every kernel: cgroups, branch stacks and BPF programs.
# shellcheck disable=SC2119
# shellcheck source=selftests/guest/recorder.sh
. "$(dirname "$0")/recorder.sh"

# shellcheck disable=SC2016
test_cgroup() {
	load_module
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	mkdir -p /sys/fs/cgroup/box
	grep -qw pids /sys/fs/cgroup/cgroup.controllers || skip "this kernel has no pids controller"
	# Until some controller is on, new cgroups lack the one for perf events too.
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	cp "$(command -v spinner)" inside
	record_at_least 20 -e test_pmu/stream=1/u -G box \
		sh -c 'spinner 30; echo $$ >/sys/fs/cgroup/box/cgroup.procs; exec ./inside MS'
	expect_eq "$(values comm --symbol main_work)" inside
	expect_failure 1 "no cgroup 'absent'" pmukit record -e cpu-clock -G absent true
}

test_branch_stacks() {
	[[ $HOSTTYPE != aarch64 ]] || skip "the guest has a real PMU, which rules out the core model"
	load_module
	pmukit sim create core --model core
	pmukit record -g -b -e core//u -c 100000 spinner 100
	expect_match "$(perf report --header-only)" 'contains samples with branch stack'
	expect_match "$(perf script -G -F brstacksym | grep -m1 main_work)" 'main_work[^/]*/main_work'
}

test_bpf_programs() {
	[[ -e /proc/sys/kernel/unprivileged_bpf_disabled ]] || skip "this kernel has no BPF"
	load-bpf before pmukit record -q -e cpu-clock load-bpf during true
	expect_eq "$(grep -ao 'bpf_prog_[0-9a-f]*_[a-z]*' perf.data | cut -d_ -f4 | uniq | xargs)" \
		'before during'
	expect_eq "$(grep -ao 'bpf_prog_[0-9a-f]*' perf.data | uniq | wc -l)" 1 tags
}

run_tests
