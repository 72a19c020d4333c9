#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each arm64 guest's own perf, old or new, records live trace from both models.
# shellcheck source=selftests/guest/live.sh
. "$(dirname "$0")/../guest/live.sh"

test_perf_records_spe() {
	load_module models=spe
	perf_record -e arm_spe_0// straight-loop "$(laps_for 2000)"
	expect_every_access
}

test_perf_records_etm() {
	load_module models=etm
	[[ $(uname -r) != 6.* ]] ||
		expect_eq "$(</sys/bus/event_source/devices/cs_etm/format/timestamp)" config:28
	perf_record -e cs_etm//u flows recursion,signals,threads,exclusives,aborts 9
	expect_calls
}

run_tests
