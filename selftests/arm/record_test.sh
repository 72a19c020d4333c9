#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recorder when things go wrong, without privilege or libraries, and on odd machines.
# shellcheck source=selftests/guest/recorder.sh
. "$(dirname "$0")/../guest/recorder.sh"

as_nobody() {
	setpriv --reuid nobody --regid nogroup --clear-groups "$@"
}

test_perf_reads_the_generic_model() {
	load_module
	record_at_least 40 -e test_pmu/stream=1/u spinner MS 2
	expect_perf_finds_same_samples
	# In the pipe layout, perf misses samples of a task that moves between CPUs.
	taskset -c 0 pmukit record -e test_pmu/stream=1/u -o - spinner 200 | cat >perf.data
	expect_perf_finds_same_samples
}

test_interrupted() {
	load_module models=spe
	start_recorder -e arm_spe//u -m ,4 spinner 0
	wait_until holds '.records > 0'
	stop_recorder
	expect_fact '.loss == []'
	expect_perf_finds_same_samples
}

test_killed() {
	local event

	load_module models=spe,etm
	spinner 0 &
	for event in arm_spe//u cs_etm//u; do
		start_recorder -e $event -m ,4 -p "$(jobs -p | head -1)"
		wait_until holds '.trace_bytes > 0'
		kill -KILL "$recorder"
		wait "$recorder" || true
		expect_fact '.simulated and .loss != []'
		expect_eq "$(hottest)" main_work "$event"
	done
}

test_full_disk() {
	load_module models=spe
	mkdir disk
	mount -t tmpfs -o size=64k small disk
	expect_failure 1 'No space left.*can be decoded' \
		pmukit record -e arm_spe//u -m ,4 -o disk/perf.data spinner 0
	cp disk/perf.data .
	expect_failure 1 'No space left' pmukit record -e arm_spe//u -o disk/perf.data true
	expect_eq "$(echo disk/*)" disk/perf.data
	cmp perf.data disk/perf.data
	umount disk
	expect_fact '.records > 400'
	expect_eq "$(hottest)" main_work
}

test_closed_pipe() {
	load_module models=spe
	pmukit record -e arm_spe//u -o - spinner 0 2>messages | head -c 30000 >perf.data || true
	expect_match "$(<messages)" 'Broken pipe'
}

test_unprivileged() {
	local paranoid=/proc/sys/kernel/perf_event_paranoid before

	load_module models=spe,etm
	chmod 777 .
	before=$(<$paranoid)
	echo 2 >$paranoid
	ulimit -l 0
	expect_match "$(as_nobody pmukit record -e arm_spe// spinner 300 2>&1)" 'user mode only'
	expect_eq "$(stat -c '%U %a' perf.data) $(values el) $(hottest)" 'nobody 600 0 main_work'
	as_nobody pmukit record -e cs_etm//u flows recursion 8
	expect_eq "$(hottest --dso flows --symbol fib)" fib

	expect_failure 1 perf_event_paranoid as_nobody pmukit record -e arm_spe//k true
	expect_failure 1 perf_event_paranoid as_nobody pmukit record -e arm_spe//u -a true
	expect_failure 1 'perf_event_mlock_kb|ulimit -l' as_nobody pmukit record -e arm_spe//u -m ,16M true
	expect_failure 1 'needs root' as_nobody pmukit record -e arm_spe//u --kcore true
	echo "$before" >$paranoid
}

test_reasons_in_place_of_an_errno() {
	expect_failure 1 'virtual machine|driver' pmukit record -e arm_spe// true
	load_module models=spe
	start_recorder -e arm_spe// -a
	expect_failure 1 'in use|using' pmukit record -e arm_spe// -o second true
	stop_recorder
}

# shellcheck disable=SC2016
test_static_command_needs_no_libraries() {
	load_module models=spe,etm
	mkdir -p root/{proc,sys}
	cp "$(command -v pmukit)" "$(command -v spinner)" root
	unshare --mount sh -ec '
		mount -t proc proc root/proc
		mount -t sysfs sys root/sys
		for event in arm_spe//u:300 cs_etm//u:20; do
			chroot root /pmukit record -e ${event%:*} /spinner ${event#*:}
			chroot root /pmukit report perf.data --format csv | sed -n "2s/,.*//p"
		done' >printed
	expect_eq "$(xargs <printed)" 'main_work main_work'
}

test_a_pmu_for_each_cpu() {
	local both=(sh -c 'taskset 1 spinner MS & taskset 2 spinner MS; wait')

	load_module
	pmukit sim create arm_spe_0 --model spe --cpus 0
	pmukit sim create arm_spe_1 --model spe --cpus 1 --scramble 1
	record_at_least 100 -e arm_spe/load_filter=1/u "${both[@]}"
	expect_eq "$(values cpu --symbol main_work) $(values op)" '0 1 load'
	expect_perf_finds_same_samples
	record_at_least 100 -e arm_spe//u -C 1 "${both[@]}"
	expect_eq "$(values cpu --symbol main_work)" 1
	record_at_least 10 -e arm_spe//u --per-thread taskset 2 spinner MS
}

test_spe_fields_that_change_the_recording() {
	load_module models=spe
	record_at_least 10 -e arm_spe/pa_enable=1,load_filter=1/u -c 2048 spinner MS
	expect_match "$(values pa)" 0x
	expect_eq "$(pmukit sim seen arm_spe_0 --json | jq .period)" 2048
	expect_match "$(pmukit record -e arm_spe/discard=1/ spinner 10 2>&1)" 'no trace: .*discard'
	expect_fact '.trace_bytes == 0'
}

# After many laps the oldest bytes of the ring are the middle of something.
test_snapshot_of_a_wrapped_ring() {
	local page

	page=$(getconf PAGESIZE)
	load_module models=spe,etm
	record_at_least 80 -e arm_spe//u -Se6001 -m ,2 taskset 1 spinner MS
	expect_fact '.undecodable_bytes == 0'
	expect_perf_finds_same_samples
	pmukit record -e cs_etm//u -Se -m ,2 --per-thread flows recursion $((page > 4096 ? 23 : 17))
	expect_fact ".trace_bytes == 2 * $page and .ranges > 100"
}

# first_instruction CORE: the four bytes at _stext, by way of the 64-bit program headers.
first_instruction() {
	local text offset address size

	text=0x$(awk '$3 == "_stext" { print $1; exit }' /proc/kallsyms)
	while read -r _ offset address _ size _; do
		if ((text >= 0x$address && text - 0x$address < 0x$size && 0x$address)); then
			dd if="$1" bs=4 count=1 iflag=skip_bytes skip=$((0x$offset + text - 0x$address)) |
				od -An -tx4
			return
		fi
	done < <(od -An -v -tx8 -w56 -j64 -N$((56 * $(od -An -tu2 -j56 -N2 "$1"))) "$1")
	fail "$1 lacks _stext"
}

test_kernel_code() {
	load_module models=spe
	pmukit record -e arm_spe//k --kcore dd if=/dev/zero of=/dev/null bs=1M count=100
	expect_eq "$(stat -c %a perf.data perf.data/data | xargs)" '700 600'
	expect_match "$(hottest)" 'clear_user|read_zero'
	expect_eq "$(first_instruction perf.data/kcore_dir/kcore)" "$(first_instruction /proc/kcore)"
}

# On another machine the vDSO is another one, or none.
test_vdso_is_in_the_file() {
	load_module models=etm
	pmukit record -e cs_etm//u flows clocks
	expect_match "$(values symbol --dso '[vdso]')" clock_gettime
	expect_fact '.missing_binaries == []'
}

run_tests
