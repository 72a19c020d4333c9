#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The options that make the stand-ins as awkward as real machines, as unmodified perf meets them.
# shellcheck source=selftests/arm/awkward.sh
. "$(dirname "$0")/awkward.sh"

# "SIZE FLAGS" for each AUX record.
aux_records() {
	perf report -D 2>/dev/null | sed -n 's/.*PERF_RECORD_AUX offset: .* size: \(.*\) flags: \([0-9a-fx]*\).*/\1 \2/p'
}

test_wrong_values() {
	load_module
	expect_failure 1 "no watermark '2'" pmukit sim create new --model etm --option watermark=2
	expect_failure 1 'from 0 to 8' pmukit sim create new --model etm --option comparators=9
	expect_failure 1 "no awkward 'x'" pmukit sim create new --model spe --option awkward=x
}

# However quick the reader is, the page before the tail cannot be used.
test_spe_truncates_a_ring_of_two_pages() {
	load_model spe option=page_limit=1
	perf_record -e arm_spe_0//u -m ,2 --per-thread straight-loop "$(laps_for $((PAGE / 20)))"
	expect_match "$(aux_records)" '(^|[^x])0 0x1'
	expect_fact '.undecodable_bytes == 0'
}

test_spe_unretired_and_no_context() {
	load_model spe option=awkward=1
	record_at_least 200 -e arm_spe_0//u spinner MS
	(($(rows event_names | grep -vc RETIRED))) || fail "every operation retired"
	expect_eq "$(pmukit dump perf.data | grep -c CONTEXT)" 0 "context packets"
	record_at_least 100 -e arm_spe_0/event_filter=2/u spinner MS
	expect_eq "$(rows event_names | grep -vc RETIRED)" 0 "operations that did not retire"
}

# The command is process 2 of its namespace.
test_spe_contexts_are_the_hosts() {
	load_model spe option=awkward=1 option=context=1
	unshare --pid --fork --mount-proc pmukit record -q -e arm_spe_0//u spinner 100
	expect_match "$(pmukit dump perf.data | grep -m1 CONTEXT)" 'CONTEXT 0x[0-9a-f]{2,} '
}

test_tmc_is_shared_and_copied_by_its_last_user() {
	load_model etm option=watermark=0
	perf_record -e cs_etm//u -m ,4M flows threads,signals 9
	expect_calls
	pmukit record -q -e cs_etm//u -a -Se flows wander 9 >printed
	expect_eq "$(aux_records | wc -l)" 1 "AUX records"
	expect_eq "$(values cpu --symbol fib)" '0 1'
}

test_tmc_wraps() {
	load_model etm option=watermark=0
	perf_record -e cs_etm/@tmc_etf0,branch_broadcast/u -a flows loop 20000
	expect_eq "$(aux_records)" '0x8000 0x1'
	expect_match "$(perf report -D | grep -m1 -A3 'CoreSight .* Trace data')" 'NOT_SYNC|ASYNC'
}

test_start_fails_with_an_empty_record() {
	local range="filter fib @ $FLOWS"

	load_model etm option=watermark=0 option=comparators=1
	perf_record -e cs_etm//u --per-thread --filter "$range" flows recursion 9
	expect_eq "$(traced_functions)" fib
	perf_record -e cs_etm//u --per-thread --filter "$range, $range" flows recursion 9
	expect_eq "$(aux_records | sort -u)" '0 0x1'
}

test_etm_with_another_clock_and_no_context() {
	load_model etm option=awkward=1
	expect_eq "$(cat /sys/bus/event_source/devices/cs_etm/cpu0/{ts_source,nr_addr_cmp} | xargs)" '-1 0x4'
	perf_record -e cs_etm//u flows recursion 5
	perf report -D >packets 2>/dev/null
	expect_eq "$(grep -o 'CID=0x[0-9a-f]*' packets | sort -u)" CID=0x00000000
	expect_match "$(grep -m1 I_TIMESTAMP packets)" '0x1[0-9a-f]{10}'
}

run_tests
