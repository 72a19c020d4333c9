#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf reads each text trace and agrees with pmukit, unless docs/perf-differences.md names the
# trace. Then it must disagree, so that the page stays true.
. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/traces/run.sh"

DIFFERENCES=$PWD/docs/perf-differences.md

# Thread, address and symbol: of each SPE record, or of each ETM instruction.
perf_samples() {
	HOME=$PWD timeout 20 perf script -i perf.data --itrace=i1i -F tid,ip,sym 2>/dev/null |
		awk '{ print $1 == -1 ? "" : $1, $2, $3 == "[unknown]" ? "" : $3 }'
}

spe_samples() {
	rows tid,pc,symbol | awk -F, '{ print $1, substr($2, 3), $3 }'
}

etm_samples() {
	local tid start end count symbol at
	local options=()

	# perf looks for the kernel here without being told.
	[[ ! -e vmlinux ]] || options=(--vmlinux vmlinux)
	while IFS=, read -r tid start end count symbol; do
		for ((at = start; at != end; at += (end - start) / count)); do
			printf '%s %x %s\n' "$tid" "$at" "$symbol"
		done
	done < <(ranges tid,start,end,instructions,symbol "${options[@]}")
}

spe_packets() {
	grep -aE '^\.  [0-9a-f]{8}:.{49} [A-Z]'
}

compare() {
	if grep -q '^trace spe' "$1"; then
		diff -u <(spe_samples) <(perf_samples) &&
			diff -u <(pmukit dump perf.data 2>/dev/null | spe_packets) \
				<(timeout 20 perf report -D -i perf.data 2>/dev/null | spe_packets)
	else
		diff -u <(etm_samples) <(perf_samples)
	fi
}

check_agreement() {
	pmukit asm "$1" -o perf.data
	if grep -qF "\`$(basename "$1" .trace)\`" "$DIFFERENCES"; then
		! compare "$1" >/dev/null || fail "perf agrees: take this trace out of the manual"
	else
		compare "$1"
	fi
}

run_files check_agreement "$SELFTESTS"/traces/{empty,etm,map,spe}-*.trace
