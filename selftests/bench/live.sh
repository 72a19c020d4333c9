#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How fast the live sources are in the arm64 guest: ETM branches and SPE samples a second.
set -eu -o pipefail

[[ ${TEST_PMU_KO:-} ]] || exec "$SELFTESTS/vm/run" --copy "$0" -- bash "${0##*/}"

# rate TITLE TARGET: the rows in perf.data that stdin lists, over the time from first to last.
rate() {
	awk -F, -v title="$1" -v target="$2" '
		!n++ { first = $1 }
		END {
			rate = n > 1 ? n / (($1 - first) / 1e9) : 0
			printf "%-34s %8d a second (target %d)\n", title, rate, target
			exit rate < target
		}'
}

branches() {
	pmukit record -q -e cs_etm//u flows "$@" >/dev/null
	pmukit decode perf.data --format csv --fields time,branch | grep -E '^[0-9]+,.' |
		rate "ETM branches, flows $*" 20000
}

insmod "$TEST_PMU_KO" models=spe,etm
status=0
branches recursion 22 || status=1
branches indirect 400 || status=1
branches loop 100000 || status=1
pmukit record -q -e arm_spe_0//u flows recursion 38 >/dev/null
pmukit decode perf.data --format csv --fields time | tail -n +2 |
	rate "SPE samples, default period" 2000 || status=1
exit $status
