#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Live ETM trace is exact, as unmodified perf records and decodes it.
# shellcheck source=selftests/guest/live.sh
. "$(dirname "$0")/../guest/live.sh"

USUAL=recursion,indirect,signals,threads,exclusives,fork-exec
UNUSUAL=faults,restarts,clocks,aborts
FLOWS=$(command -v flows)

packets() {
	pmukit dump perf.data | grep -ci -- "$1" || true
}

# expect_exact TERMS WORKLOADS [OPTION]...
expect_exact() {
	perf_record -e "cs_etm/$1/u" "${@:3}" flows "$2" 9
	expect_calls
}

test_etm4() {
	load_model etm
	expect_exact '' $USUAL,$UNUSUAL
	expect_fact '.simulated and .undecodable_bytes == 0'
}

test_ete() {
	load_model etm option=tracer=ete
	expect_exact '' $USUAL,$UNUSUAL
}

# Of 5,167 calls and returns, the stack saves most an address, and broadcast costs each one.
expect_options() {
	local -A size
	local terms

	expect_exact retstack,cycacc,cc_threshold=16 $USUAL
	(($(packets 'CCNT') > 100)) || fail "no cycle counts"
	expect_exact branch_broadcast $USUAL
	for terms in retstack retstack=0 branch_broadcast; do
		pmukit record -q -e "cs_etm/$terms,timestamp=0/u" flows recursion 17 >printed
		size[$terms]=$(fact .decoded_bytes)
		expect_eq "$(packets CCNT)" 0 "cycle counts"
	done
	((size[retstack] + 3000 < size[retstack=0])) || fail "$(declare -p size)"
	((size[branch_broadcast] - 3000 > size[retstack=0])) || fail "$(declare -p size)"
}

test_etm4_options() {
	load_model etm
	expect_options
}

test_ete_options() {
	load_model etm option=tracer=ete
	expect_options
}

# The one call from outside the range is where the trace starts, not a branch in it.
expect_range_filter() {
	perf_record -e cs_etm//u --filter "filter fib @ $FLOWS" flows recursion,indirect 9
	expect_eq "$(traced_functions)" fib functions
	echo 'fib 108' >printed
	expect_calls
}

test_etm4_range_filter() {
	load_model etm
	expect_range_filter
}

test_ete_range_filter() {
	load_model etm option=tracer=ete
	expect_range_filter
}

test_start_and_stop_filters() {
	load_model etm
	pmukit record -q -e cs_etm//u --per-thread --filter "start fib @ $FLOWS, stop mark @ $FLOWS" \
		flows recursion,indirect 9 >printed
	rows kind,symbol | sed -n 's/^range,//p' >functions
	expect_eq "$(sed -n '1p;$p' functions | xargs)" 'fib mark' "first and last"
	expect_eq "$(grep -cx mark functions)" 1 "ranges in mark"
}

test_per_thread() {
	load_model etm option=tracer=ete
	expect_exact '' recursion,restarts,wander --per-thread
	expect_exact @tmc_etr0 recursion,restarts,wander --per-thread
}

# The tracer then follows every task, and perf does not stop it at a switch.
test_system_wide() {
	load_model etm
	perf_record -e cs_etm//u -a flows threads,signals 9
	expect_calls
}

# Many wake-ups, each of which ends an AUX record in mid-run.
test_small_ring() {
	load_model etm
	perf_record -e cs_etm//u -m ,8 flows recursion 19
	(($(packets 'I_ASYNC') > 3)) || fail "too few syncs"
	expect_calls
}

# Of a ring that has wrapped, perf copies only the part since the last wrap.
test_snapshot() {
	local calls

	load_model etm
	expect_exact '' recursion,indirect -m ,64 -Se
	taskset 1 pmukit record -q -e cs_etm//u -m ,16K -Se \
		flows recursion $(($(getconf PAGESIZE) > 4096 ? 22 : 20)) >printed
	calls=$(calls_by_pmukit | cut -d' ' -f2)
	((calls > 100 && calls < $(cut -d' ' -f2 printed))) || fail "$calls calls, of $(<printed)"
	expect_match "$(traced_functions)" _exit
}

test_time_is_on_the_clock_of_perf() {
	load_model etm
	perf_record -e cs_etm//u flows restarts 5
	perf_script --itrace=b --ns --show-task-events -F time,ip >timed
	awk '{ time = $1 + 0 } /COMM exec/ { start = time; next } /EXIT/ { end = time; next }
		/PERF_RECORD/ { next } !first || time < first { first = time } time > last { last = time }
		END { print start, first, last, end
			exit !(start < first && first + 0.025 < last && last < end) }' timed
}

# Only wander lies between the first sched_setaffinity() and the pipe() of restarts.
test_aux_pause() {
	local events=cs_etm/aux-action=start-paused/u options

	[[ -d /sys/kernel/tracing/events/syscalls ]] || skip "needs CONFIG_FTRACE_SYSCALLS"
	events+=,syscalls:sys_enter_sched_setaffinity/aux-action=resume/
	events+=,syscalls:sys_enter_pipe2/aux-action=pause/
	for options in option=watermark={1,0}; do
		load_model etm "$options"
		perf_record -e "{$events}" --per-thread flows indirect,wander,restarts,loop 9
		expect_eq "fib $(rows branch --symbol fib | grep -c return)" "$(grep fib printed)"
		expect_eq "$(traced_functions | grep -Ewo 'mark|tick|loop')" '' "traced while paused"
		rmmod test_pmu
	done
	load_model etm
	taskset 2 pmukit record -q --per-thread \
		-e '{cs_etm/aux-action=start-paused/u,cpu-migrations/aux-action=resume,period=1/}' \
		flows indirect,wander 9 >printed
	expect_eq "$(traced_functions | grep -Ewo 'fib|mark')" fib
}

# env makes the two runs' stacks and environments equal.
test_same_as_single_steps() {
	local plainly=(taskset 1 setarch -R env -i) command=("$FLOWS" 'cue,recursion,indirect' 3)

	load_model etm
	"${plainly[@]}" "$(command -v single-step)" stops "${command[@]}" >printed
	uniq stops >steps # ptrace stops twice at the instruction after a system call
	"${plainly[@]}" "$(command -v pmukit)" record -q -e cs_etm//u "${command[@]}" >printed
	perf_script --itrace=i1i -F ip | tr -d ' ' >decoded
	(($(wc -l <steps) > 3000)) || fail "too few steps"
	tail -n "$(wc -l <steps)" decoded | diff - steps
	expect_eq "$(fact .instructions)" "$(wc -l <decoded)" instructions
}

run_tests
