#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What each released version wrote must still be read the same way. Add files to compat/ for a new
# version, and never change the old ones. NAME.data is checked by NAME.trace or NAME.check.
. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/traces/run.sh"

check_promise() {
	local name=${1##*/}

	pmukit asm "${1%/*}/${name%%-*}-programs.trace" -o perf.data
	if [[ $1 == *.trace ]]; then
		pmukit asm "$1" -o perf.data
		check_commands "$1"
	fi
	if [[ -e ${1%.*}.data ]]; then
		cp "${1%.*}.data" perf.data
		check_commands "$1"
	fi
}

run_files check_promise "$SELFTESTS"/compat/*.{trace,check}
