#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The event library, the doctor and conform against a running kernel.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

PARANOID=/proc/sys/kernel/perf_event_paranoid
usual_paranoid=$(<$PARANOID)

teardown() {
	echo "$usual_paranoid" >$PARANOID
}

as_nobody() {
	setpriv --reuid nobody --regid 65534 --clear-groups "$@"
}

test_list_and_check_real_and_test_pmus() {
	expect_match "$(pmukit list)" 'software: type 1.*test_pmu: type'
	expect_match "$(pmukit list --check)" "test_pmu/format/op_filter: note: overlaps.*[^0-9]0 faults"
}

# A tree that claims config4 for the software PMU reaches a kernel that may have none.
test_an_old_kernel_names_the_field() {
	local pmu=bus/event_source/devices/soft

	mkdir -p $pmu/format
	echo 1 >$pmu/type
	echo config4:0-3 >$pmu/format/newest
	SYSFS_PATH=. set_fields soft/newest=0/
	if grep -q config4 /sys/bus/event_source/devices/test_pmu/format/*; then
		SYSFS_PATH=. set_fields soft/newest=1/
	else
		SYSFS_PATH=. expect_failure 1 "'newest' needs a kernel whose perf_event_attr has config4" \
			set_fields soft/newest=1/
	fi
}

test_doctor_and_record_blame_paranoia() {
	echo 3 >$PARANOID
	expect_match "$(as_nobody pmukit doctor || true)" 'Cause: perf_event_paranoid is 3'
	echo 2 >$PARANOID
	expect_match "$(as_nobody pmukit doctor)" 'record -e arm_spe_0//u'
	expect_failure 1 'Cause: perf_event_paranoid is 2.*sysctl' \
		as_nobody pmukit record -a -e arm_spe_0//u -o - -- true
}

test_conform_passes_pmukit() {
	local before

	before=$(pmukit list)
	expect_eq "$(pmukit conform --layouts 2 -- pmukit record -e cs_etm/cycacc,@tmc_etf0/u -- true)" \
		$'KTAP version 1\n1..3\nok 1 own layout\nok 2 seed 1\nok 3 seed 2'
	expect_eq "$(pmukit list)" "$before"
}

test_conform_names_the_hard_coded_field() {
	local report

	report=$(pmukit conform --model spe --layouts 3 --seed 7 -- \
		set_fields arm_spe_0/ts_enable/ min_latency=0x321 config+0x200000000) &&
		fail 'status 0'
	# The stray bit may also land in a field that makes the driver refuse the event.
	expect_eq "$(sed -n 's/; the tool ended.*//; /^not ok/p' <<<"$report")" \
		"$(printf 'not ok %s: load_filter is hard-coded on arm_spe_0\n' '2 seed 7' '3 seed 8' '4 seed 9')"
}

test_conform_on_perf() {
	local conform=(pmukit conform --model spe --layouts 1 --seed 2 --)

	if [[ $HOSTTYPE == aarch64 && $(perf --version) == *' 6.1.'* ]]; then
		expect_match "$("${conform[@]}" perf record -N -B -e arm_spe_0// true || true)" \
			'not ok 2 seed 2: ts_enable is hard-coded on'
	else
		"${conform[@]}" perf stat -e arm_spe_0/jitter,min_latency=100/ true
	fi
}

insmod "$TEST_PMU_KO" models=spe,etm || exit
trap 'rmmod test_pmu' EXIT
run_tests
