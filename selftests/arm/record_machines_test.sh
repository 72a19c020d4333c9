#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recorder on stand-ins that are as awkward as real machines.
# shellcheck disable=SC2119
# shellcheck source=selftests/arm/awkward.sh
. "$(dirname "$0")/awkward.sh"

test_every_quirk() {
	load_awkward
	expect_hot_functions env
}

# Its root has CAP_IPC_LOCK, but only in a namespace where that does not count.
test_every_quirk_in_a_rootless_container() {
	load_awkward option=context=1
	expect_hot_functions "${NOBODY[@]}" unshare --map-root-user --pid --fork --mount-proc
}

# With branch_broadcast each lap takes some bytes. The program calls mark() only at its start.
test_tmc_keeps_the_whole_of_a_long_run() {
	local ring=$((PAGE > 16384 ? PAGE : 16384)) kept
	local laps=$((6 * ring))
	local run=(-e cs_etm/branch_broadcast/u -m ",${ring}B" -- flows 'faults,loop' "$laps")

	load_model etm option=watermark=0
	perf_record -a "${run[@]}"
	expect_fact ".trace_bytes > 0 and .trace_bytes <= $ring"
	expect_eq "$(rows symbol --comm flows | grep -cx mark)" 0 "the start, in perf's"
	pmukit record "${run[@]}" >printed
	rows symbol | uniq -c >order
	kept=$(awk '$2 == "loop" { n += $1 } END { print n }' order)
	note "$kept of $laps laps, in $(fact .trace_bytes) bytes with a ring of $ring"
	expect_match "$(<order)" ' mark.* loop.* _exit'
	# All of them, unless a busy host keeps the recorder's CPU waiting.
	((kept > laps / 2)) || fail "too few laps"
	expect_fact ".trace_bytes > 6 * $ring"
}

test_too_many_filters_are_refused() {
	local range="filter fib @ $FLOWS"

	load_model etm option=comparators=1
	expect_failure 1 'has 2 address comparators, and the filters need 4' \
		pmukit record -e cs_etm//u --filter "$range, $range" flows recursion
	expect_failure 1 'needs a kernel that runs at EL2' pmukit record -e cs_etm/contextid2/u true
}

test_spe_ring_has_four_pages() {
	load_model spe option=page_limit=1
	pmukit record -e arm_spe//u -m ,2 spinner 1 2>messages
	expect_match "$(<messages)" "AUX ring of $((PAGE / 256)) KiB: the driver needs 4 pages"
}

# The allowance is the user's, and the outer recording has taken part of it.
test_short_of_locked_memory() {
	load_awkward
	"${NOBODY[@]}" pmukit record -q -e dummy -m 128K -o outer \
		pmukit record -e arm_spe//u spinner 100 2>messages
	expect_match "$(<messages)" 'locked memory is short, so each ring takes only'
	expect_eq "$(hottest)" main_work
}

run_tests
