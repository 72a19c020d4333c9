#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Decoding a long recording from the ETM stand-in, in which no chunk repeats another.
# shellcheck source=selftests/bench/lib.sh
. "$SELFTESTS/bench/lib.sh"

# shellcheck disable=SC2016 # for the guest's shell
"$SELFTESTS/vm/run" --timeout 900 --results . -- bash -ec '
	insmod "$TEST_PMU_KO" models=etm
	mkdir -p results
	pmukit record -q -e cs_etm//u -o results/perf.data -- flows recursion "$0" >/dev/null
	cp --parents "$(realpath "$(command -v flows)")" results' "${LIVE_SIZE:-28}"

pmukit info perf.data --symfs . --strict | grep -E '^(trace|event|bytes|ranges|instructions|decoder) '
race_heading 'Live trace from the ETM stand-in'
race 'report, ETM' 10 'pmukit report perf.data --symfs .' "$PERF_REPORT_ETM --symfs ."
finish
