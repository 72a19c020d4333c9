#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Live ETM on a guest CPU with pointer authentication, BTI and 52-bit addresses.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

in_guest() {
	set -e
	grep -qw paca /proc/cpuinfo || fail "this CPU has no pointer authentication"
	for tracer in etm4 ete; do
		load_model etm option=tracer=$tracer
		perf_record -e cs_etm/retstack/u flows authenticated,faults,restarts,exclusives 5
		expect_calls
		rmmod test_pmu
	done
}

test_authenticated_calls_and_returns() {
	mkdir tests
	cp -r "$KSFT_DIR/kselftest" tests
	mkdir tests/pmukit
	cp -r "$SELFTESTS"/{lib.sh,guest} tests/pmukit
	"$SELFTESTS/vm/run" --cpu max,pauth-impdef=on --copy tests -- \
		bash -c ". tests/pmukit/guest/live.sh; $(declare -f in_guest); in_guest"
}

run_tests
