#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each cause that the doctor knows, in a constructed sysfs and procfs.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/host/sysfs.sh
. "$SELFTESTS/host/sysfs.sh"

CPUS=sys/devices/system/cpu

# A Neoverse N1 server with two CPUs, no trace PMU, and an ordinary user.
arm_machine() {
	put_pmu software
	put $CPUS/online 0-1 $CPUS/cpu0/regs/identification/midr_el1 0x00000000410fd0c1 \
		proc/sys/kernel/perf_event_paranoid -1 proc/sys/kernel/perf_event_mlock_kb 516 \
		proc/self/status $'Name:\tpmukit\nCapEff:\t0000000000000000' \
		proc/self/limits 'Max locked memory         65536                65536                bytes'
}

tracing_machine() {
	arm_machine
	put_pmu arm_spe_0 cpumask 0-1
	put_pmu cs_etm cpu0/trcidr/trcidr0 0x1 cpu1/trcidr/trcidr0 0x1 sinks/tmc_etr0 0x1
}

doctor() {
	pmukit doctor --proc proc "$@" || expect_eq $? 1 status
}

# expect_causes spe|etm IDS [REGEX]: a cause that only limits is written in brackets.
expect_causes() {
	expect_eq "$(doctor --json |
		jq -r ".$1.causes"' | map(if .blocks then .id else "(\(.id))" end) | join(" ")')" "$2" "$1"
	expect_match "$(doctor)" "${3:-.}"
}

expect_command() {
	expect_eq "$(doctor --json | jq -r ".$1.command")" "$2"
}

test_all_is_well() {
	tracing_machine
	pmukit doctor --proc proc >/dev/null
	expect_causes spe '' 'SPE: can be recorded\..*ETM: can be recorded\.'
	expect_command spe 'pmukit record -e arm_spe_0// -- true'
	expect_command etm 'pmukit record -e cs_etm// -- true'
	put_pmu arm_spe_1 caps/simulated 1
	expect_command spe 'pmukit record -e arm_spe// -- true'
	expect_causes spe '' 'from a simulated PMU'
}

test_not_arm() {
	put_pmu software
	put proc/cpuinfo 'vendor_id : GenuineIntel'
	expect_failure 1 '^$' pmukit doctor --proc proc
	expect_causes spe not-arm 'not an Arm machine'
	expect_causes etm not-arm
	expect_command spe null
}

test_virtual_machine() {
	arm_machine
	put sys/class/dmi/id/sys_vendor 'Amazon EC2' sys/class/dmi/id/product_name c7g.large
	expect_causes spe 'virtual-machine driver firmware' 'virtual machine \(Amazon EC2\).*bare-metal'
	expect_causes etm 'virtual-machine driver firmware'
	put sys/class/dmi/id/product_name c7g.metal
	expect_causes spe 'driver firmware'
}

test_cpus_without_spe() {
	arm_machine
	put $CPUS/cpu0/regs/identification/midr_el1 0x410fd083 \
		$CPUS/cpu1/regs/identification/midr_el1 0x410fd083
	expect_causes spe cpu 'Cortex-A72'
}

test_driver_not_loaded() {
	arm_machine
	put sys/bus/platform/devices/arm,spe-v1/modalias platform:arm,spe-v1
	expect_causes spe driver 'modprobe arm_spe_pmu'
	put_pmu cs_etm
	expect_causes etm 'driver firmware' 'modprobe -a coresight-etm4x'
}

test_kpti() {
	arm_machine
	put sys/module/arm_spe_pmu/refcnt 0 sys/bus/platform/devices/spe-pmu/modalias \
		'of:Nspe-pmuT(null)Carm,statistical-profiling-extension-v1'
	expect_causes spe 'kpti firmware' 'KPTI\) may be on'
	put proc/cmdline 'quiet kpti=on'
	expect_causes spe kpti
	put proc/cmdline quiet $CPUS/vulnerabilities/meltdown 'Mitigation: PTI'
	expect_causes spe kpti 'KPTI\) is on.*kpti=off'
}

test_firmware_describes_nothing() {
	arm_machine
	mkdir -p sys/bus/platform/drivers/arm_spe_pmu sys/bus/amba/drivers/coresight-etm4x
	expect_causes spe firmware 'describes no SPE interrupt'
	expect_causes etm firmware 'describes no tracer'
}

test_no_sink() {
	tracing_machine
	rm "$PMUS"/cs_etm/sinks/*
	expect_causes etm no-sink 'modprobe -a coresight-tmc'
	expect_command etm null
	put $CPUS/vulnerabilities/meltdown 'Mitigation: PTI'
	expect_causes etm 'no-sink kpti' 'TRBE'
}

test_paranoid() {
	tracing_machine
	put proc/sys/kernel/perf_event_paranoid 3
	expect_causes spe paranoid 'perf_event_paranoid is 3.*sysctl kernel.perf_event_paranoid=2'
	put proc/sys/kernel/perf_event_paranoid 1
	expect_causes spe '(paranoid)' 'whole CPUs'
	put proc/sys/kernel/perf_event_paranoid 2
	expect_command etm 'pmukit record -e cs_etm//u -- true'
	put proc/self/status $'CapEff:\t0000004000000000'
	expect_causes spe ''
}

test_locked_memory() {
	tracing_machine
	put proc/sys/kernel/perf_event_paranoid 0 proc/sys/kernel/perf_event_mlock_kb 300
	expect_causes spe '(locked-memory)' 'leaves 332 KiB'
	expect_command spe 'pmukit record -e arm_spe_0// -m 128K,128K -- true'
	put proc/sys/kernel/perf_event_mlock_kb 4 $CPUS/online 0-143
	expect_causes etm 'locked-memory (some-cpus)' 'ulimit -l'
	put proc/self/limits 'Max locked memory         unlimited            unlimited            bytes'
	expect_causes etm '(some-cpus)' 'no ETM on CPU 2-143'
}

test_in_use() {
	tracing_machine
	mkdir proc/77 proc/78
	printf '%s\0' grep record cs_etm >proc/77/cmdline
	printf '%s\0' /usr/bin/perf record -a -e arm_spe// >proc/78/cmdline
	expect_causes spe in-use 'in use by process 78 \(perf record\)'
	expect_causes etm ''
	put "$PMUS/cs_etm/cpu1/enable_source" 1
	expect_causes etm in-use 'CPU 1 is in use'
}

test_root_of_a_user_namespace() {
	tracing_machine
	put proc/sys/kernel/perf_event_paranoid 2 proc/self/status $'CapEff:\t000001ffffffffff'
	expect_causes spe ''
	mkdir proc/self/ns
	ln -s 'user:[4026532200]' proc/self/ns/user
	expect_causes spe '(paranoid)'
}

test_threads_cannot_be_told_apart() {
	tracing_machine
	echo '# CONFIG_PID_IN_CONTEXTIDR is not set' | gzip >proc/config.gz
	expect_causes etm '(attribution)' 'lacks CONFIG_PID_IN_CONTEXTIDR'
	put "$PMUS/cs_etm/cpu0/ts_source" 1
	expect_causes etm ''
}

test_collection_gives_the_same_diagnosis() {
	tracing_machine
	put proc/sys/kernel/perf_event_paranoid 2
	pmukit doctor --proc proc --collect report >before
	tar -xzf report
	cd pmukit-doctor
	doctor --sysfs sys | diff ../before -
	expect_eq "$(jq -c . doctor.json)" "$(doctor --sysfs sys --json | jq -c .)"
	expect_failure 1 'cannot create absent/report' pmukit doctor --collect absent/report
	expect_failure 1 'cannot write /dev/full: No space' pmukit doctor --collect /dev/full
}

test_damaged_input() {
	arm_machine
	put "$PMUS/arm_spe_0/type" junk
	expect_causes spe sysfs 'not a number'
	expect_failure 1 'CONFIG_PERF_EVENTS' pmukit doctor --sysfs /none
	expect_failure 1 'cannot read /none' pmukit doctor --proc /none
}

test_record_gives_the_same_reasons() {
	arm_machine
	put $CPUS/vulnerabilities/meltdown 'Mitigation: PTI'
	expect_failure 1 "no PMU is named 'arm_spe'.*KPTI.*modprobe arm_spe_pmu" \
		pmukit record -e arm_spe// -- true
}

run_tests
