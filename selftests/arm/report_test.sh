#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Reports on live ETM trace, against the calls that the traced program counted for itself.
# shellcheck source=selftests/guest/recorder.sh
. "$(dirname "$0")/../guest/recorder.sh"

# expect_calls OUTERMOST WORKLOAD...: and all of those calls lie below the function OUTERMOST.
expect_calls() {
	load_module models=etm
	pmukit record -q -e cs_etm//u flows "${@:2}" | sort >counted
	[[ -s counted ]] || fail "the program counted nothing"
	pmukit report perf.data --format csv | awk -F, '$1 ~ /^(fib|mark|tick)$/ { print $1, $5 }' |
		sort | diff -u counted -
	pmukit report perf.data --format csv --call-tree | awk -F, -v outermost="$1" '
		{ below[$1] = below[$1 - 1] || $2 == outermost }
		below[$1] && $2 ~ /^(fib|mark|tick)$/ { calls[$2] += $8 }
		END { for (name in calls) print name, calls[name] }' | sort | diff -u counted -
}

test_signals_that_strike_anywhere() {
	expect_calls main signals 3
}

test_faults_and_longjmp() {
	expect_calls main faults
}

test_threads_that_migrate() {
	expect_calls migrate threads 8
}

run_tests
