# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of reports share.
# shellcheck source=selftests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"

export INPUTS=$SELFTESTS/host/reports
unset COLUMNS

assemble() {
	pmukit asm "${1:--}" -o perf.data
}

# pick COLUMNS: those columns of each row of a JSON report, joined by spaces.
pick() {
	jq -r ".rows[] | [.${1//,/,.}] | map(. // \"-\") | join(\" \")"
}

# cells COLUMNS OPTION...
cells() {
	pmukit report perf.data --format json "${@:2}" 2>/dev/null | pick "$1"
}

sum() {
	awk '{ total += $1 } END { print total }'
}

expect_lines() {
	diff -u <(printf '%s\n' "${@:2}") <(printf '%s\n' "$1")
}
