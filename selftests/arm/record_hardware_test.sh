#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What must hold of any SPE or CoreSight: the machine's own if it has them, else the stand-ins.
# shellcheck source=selftests/guest/recorder.sh
. "$(dirname "$0")/../guest/recorder.sh"

# use MODEL NAME_PATTERN
use() {
	compgen -G "/sys/bus/event_source/devices/$2" >/dev/null && return
	[[ ${TEST_PMU_KO:-} ]] || skip "this machine has no $2"
	load_module "models=$1"
}

has_run() {
	(($(awk '{ print $14 }' "/proc/$1/stat") >= $2))
}

# let_run PID: for another 300 ms of its own time.
let_run() {
	wait_until has_run "$1" $(($(awk '{ print $14 }' "/proc/$1/stat") + 30))
}

expect_targets_work() {
	local event=$1 spinner

	spinner 0 &
	spinner=$!
	start_recorder -e "$event" -p "$spinner" -S
	let_run "$spinner"
	kill -USR2 "$recorder"
	wait_until holds '.trace_bytes > 0'
	stop_recorder
	expect_eq "$(hottest)" main_work 'with -p and -S'

	# No decoding meanwhile: the ETM stand-in would trace the decoder too, and slowly.
	start_recorder -e "$event" -a -Se
	let_run "$spinner"
	stop_recorder
	expect_eq "$(hottest --pid "$spinner")" main_work 'with -a and -Se'
}

test_spe_profile() {
	use spe 'arm_spe_*'
	record_at_least 40 -e arm_spe//u -c 16384 spinner MS
	expect_eq "$(hottest)" main_work
	expect_eq "$(values comm --symbol main_work)" spinner
	expect_fact '.undecodable_bytes == 0'
}

test_spe_filter() {
	use spe 'arm_spe_*'
	record_at_least 40 -e arm_spe/load_filter=1/u spinner MS
	expect_eq "$(values op --symbol main_work)" load
	record_at_least 40 -e arm_spe/store_filter=1/u spinner MS
	expect_eq "$(values op --symbol main_work)" store
}

test_spe_targets() {
	use spe 'arm_spe_*'
	expect_targets_work arm_spe//u
}

test_etm_calls() {
	local mode

	use etm cs_etm
	for mode in --timestamp --per-thread; do
		pmukit record -e cs_etm//u $mode flows recursion 10 >printed
		expect_eq "fib $(rows branch --symbol fib | grep -c return)" "$(<printed)" "with $mode"
	done
}

test_etm_address_filter() {
	use etm cs_etm
	pmukit record -e cs_etm//u --filter "filter fib @$(command -v flows)" flows recursion 10
	expect_eq "$(rows kind,symbol | grep ^range | sort -u)" range,fib
}

test_etm_targets() {
	use etm cs_etm
	expect_targets_work cs_etm//u
}

run_tests
