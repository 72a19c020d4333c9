#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each text trace: its own checks, then those that hold for any recording.
. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/traces/run.sh"

# The rows, the counts and the messages. Only the fast path's share may depend on the options.
outcome() {
	pmukit decode "$@" --format jsonl 2>&1 || echo "status $?"
	pmukit report "$@" --format csv 2>&1 || echo "status $?"
}

check_bytes_add_up() {
	local figures

	# A recording that is refused has no figures.
	figures=$(pmukit info perf.data --json 2>/dev/null | sed -En 's/^  "(.*_bytes)": ([0-9]+),?$/\1=\2/p') || true
	[[ $figures ]] || return 0
	local trace_bytes decoded_bytes padding_bytes undecodable_bytes
	eval "$figures"
	expect_eq $((decoded_bytes + padding_bytes + undecodable_bytes)) "$trace_bytes" "sum of bytes"
}

check_trace() {
	local expected

	pmukit asm "$1" -o perf.data
	check_commands "$1"
	check_bytes_add_up
	expected=$(outcome perf.data -j 1)
	expect_eq "$(outcome perf.data -j 2)" "$expected" "-j 2"
	expect_eq "$(outcome perf.data -j 7)" "$expected" "-j 7"
	expect_eq "$(outcome perf.data --opencsd)" "$expected" "OpenCSD alone"
	pmukit asm "$1" --pipe -o perf.data
	expect_eq "$(outcome perf.data)" "$expected" "pipe layout"
}

run_files check_trace "$SELFTESTS"/traces/*.trace
