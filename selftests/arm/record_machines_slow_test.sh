#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# More of the recorder, and the doctor, on stand-ins that are as awkward as real machines.
# shellcheck disable=SC2119
# shellcheck source=selftests/arm/awkward.sh
. "$(dirname "$0")/awkward.sh"

test_every_quirk_unprivileged() {
	load_awkward
	expect_hot_functions "${NOBODY[@]}"
}

test_every_quirk_in_a_container() {
	load_awkward
	expect_hot_functions "${CONTAINER[@]}"
	expect_failure 1 'another PID namespace' unshare --pid --fork pmukit record -e arm_spe//u -p 1
}

# SPE then has context packets, with IDs that mean nothing inside.
test_container_with_the_hosts_context_ids() {
	load_awkward option=context=1
	expect_hot_functions "${CONTAINER[@]}"
}

test_every_quirk_with_two_programs_at_once() {
	load_awkward
	cp "$(command -v spinner)" other
	pmukit record -q -e cs_etm//u sh -c 'taskset 1 spinner 60 2 & taskset 2 ./other 30; wait'
	expect_eq "$(values dso --symbol thread_work | xargs -n1 basename)" spinner
	expect_eq "$(values comm --symbol main_work)" 'other spinner'
}

# Two processes that the kernel would switch between without stopping the tracer.
test_processes_that_share_a_cpu() {
	load_awkward
	cp "$FLOWS" other
	taskset 1 pmukit record -q -e cs_etm//u --drain 0 \
		sh -c 'flows recursion 16 & ./other loop 5000; wait' >printed
	expect_eq "$(values comm --symbol fib) $(values comm --symbol loop)" 'flows other'
	expect_eq "$(calls_by_pmukit)" "$(calls_by_program)"
}

is_server() {
	[[ $(pgrep -x server) ]]
}

# Its program is only in its own mount namespace, and is gone before the report.
test_container_from_the_host() {
	local event

	load_awkward option=context=1
	mkdir box
	for event in arm_spe//u cs_etm//u; do
		rm -rf "$PERF_BUILDID_DIR"
		"${CONTAINER[@]}" sh -c "mount -t tmpfs box box; cp $(command -v spinner) box/server
			exec box/server 0" &
		wait_until is_server
		start_recorder -e $event -p "$(pgrep -x server)"
		wait_until holds '.trace_bytes > 0'
		kill -KILL "$(pgrep -x server)"
		wait "$recorder"
		wait
		expect_eq "$(hottest) $(values comm --symbol main_work)" 'main_work server' $event
	done
}

# Neither thread leaves its CPU unless it must.
test_tmc_with_threads_that_run_at_once() {
	load_model etm option=watermark=0
	pmukit record -e cs_etm//u -m ,128K sh -c 'taskset 1 spinner 200 & taskset 2 spinner 200; wait' \
		2>messages
	expect_match "$(<messages)" 'not traced: [0-9.]+ ms .* of CPU time, in [0-9]+ stops to drain'
	expect_eq "$(values cpu --symbol main_work)" '0 1'
	expect_fact 'any(.loss[]; .reason == "untraced")'
	expect_match "$(perf_script --itrace=e)" 'ms of CPU time was not traced'
}

# The first recorder's thread never leaves CPU 1, so it never lets go of the sink.
test_sink_in_use() {
	load_model etm option=watermark=0
	taskset 2 chrt -f 1 flows loop 1000000000000 &
	sysctl -q kernel.sched_rt_runtime_us=-1
	taskset -p 1 $BASHPID
	start_recorder -e cs_etm//u -S -p $!
	expect_failure 1 'failed to start.*sink may be in use' pmukit record -e cs_etm//u -o second true
	expect_match "$(pmukit info second --json | jq -r '.loss[].reason')" not_started
	expect_eq "$(pmukit doctor --json | jq -r '.etm | .command, .causes[].id' | xargs)" \
		'null in-use no-start'
	kill %1
	wait "$recorder"
}

test_doctor_tries_a_recording() {
	load_awkward
	"${NOBODY[@]}" unshare --map-root-user pmukit doctor --json | jq -r '.[].command' >commands
	expect_eq "$(xargs <commands)" \
		'pmukit record -e arm_spe_0//u -- true pmukit record -e cs_etm//u -- true'
	pmukit sim fault cs_etm refuse-buffer
	expect_match "$(pmukit doctor)" 'ETM: cannot be recorded.*trial recording failed: cannot map an AUX'
}

test_doctor_collects() {
	load_awkward
	pmukit doctor --collect report.tar.gz
	gzip -dc report.tar.gz | tar -x
	cd pmukit-doctor
	expect_match "$(<summary.txt)" 'arm_spe_0: [1-9][0-9]* bytes.*cs_etm: [1-9][0-9]* bytes'
	expect_eq "$(pmukit doctor --sysfs sys --proc proc --json | jq -c 'map(.command)')" \
		"$(jq -c 'map(.command)' doctor.json)"
	cmp programs/.build-id/*/*/elf "$(command -v pmukit)"
	expect_match "$(pmukit report cs_etm.data --format csv)" shuffle
}

run_tests
