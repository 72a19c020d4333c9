#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Describing a whole PMU: pmukit sim clone, seen, and conform on the result.

# shellcheck source=selftests/guest/recorder.sh
. "$(dirname "$0")/recorder.sh"

PMUS=/sys/bus/event_source/devices

# A copy of an interconnect's folder, from a machine with more CPUs than this one.
write_mesh() {
	local i

	mkdir -p mesh_0/{format,events,caps,power,debug}
	echo 99 >mesh_0/type
	echo 64 >mesh_0/cpumask
	echo 7 >mesh_0/perf_event_mux_interval_ms
	echo 43600 >mesh_0/identifier
	printf 'two\n\tlines\n' >mesh_0/debug/notes
	echo auto >mesh_0/power/control
	ln -s ../../bus/event_source mesh_0/subsystem
	echo config:0-7 >mesh_0/format/type
	echo config:16-26 >mesh_0/format/eventid
	echo config1:3,0-1 >mesh_0/format/node
	echo 1 >mesh_0/caps/filter
	echo config=0x10005 >mesh_0/events/raw
	echo MiB >mesh_0/events/raw.unit
	for ((i = 0; i < $1; i++)); do
		echo "type=0x5,eventid=$i,node=?" >mesh_0/events/hnf_$i
	done
}

test_a_clone_has_its_originals_files() {
	load_module
	write_mesh 450
	expect_eq "$(pmukit sim clone mesh_0/ 2>&1)" ''
	diff -r -x type -x cpumask -x uevent -x subsystem -x power -x simulated -x model \
		mesh_0 $PMUS/mesh_0/
	expect_eq "$(cat $PMUS/mesh_0/{format/type,cpumask,caps/model})" $'config:0-7\n0\nuncore'
	expect_failure 1 'already registered.*--name' pmukit sim clone mesh_0
	expect_failure 1 'not the sysfs directory' pmukit sim clone .
}

test_a_copy_may_have_been_mailed_and_changed() {
	load_module
	write_mesh 0
	printf '\xef\xbb\xbfconfig:0-7\r\n\r\n' >mesh_0/format/type
	printf '43600\n\0\0\0' >mesh_0/identifier
	echo x >'mesh_0/events/raw~'
	expect_match "$(pmukit sim clone mesh_0 --name twin --cap filter=0 --counters 3 2>&1)" \
		'one file was left out: events/raw~'
	expect_eq "$(cat $PMUS/twin/{format/type,identifier,caps/filter})" $'config:0-7\n43600\n0'
	expect_match "$(pmukit sim list twin)" counters=3
}

test_parameters_reach_rates_counters_and_files() {
	load_module 'pmu=name=ddr;model=uncore;counters=2;rate=occupancy:7;file=identifier=ddr5'
	expect_eq "$(<$PMUS/ddr/identifier)" ddr5
	expect_match "$(pmukit sim list ddr)" counters=2
	expect_failure 1 'no event that matches' pmukit sim add ddr read_bytes:1
}

test_a_retry_does_not_hide_the_refusal() {
	local json

	load_module
	# perf tries again with the kernel excluded.
	(($(</proc/sys/kernel/perf_event_paranoid) > 1)) || skip "needs perf_event_paranoid above 1"
	pmukit sim fault test_pmu refuse-open --errno EACCES --at 1
	perf stat -e test_pmu/tag=3/ true
	json=$(pmukit sim seen test_pmu --json && pmukit sim seen test_pmu --json --all)
	expect_eq "$(jq -sc '[.[0].error, .[0].attr.exclude_kernel, .[0].refused_before[0].reason,
		.[1][0].error, .[1][-1].sequence == .[0].sequence]' <<<"$json")" \
		'[null,1,"the refuse-open fault fired","EACCES",true]'
	set_fields test_pmu/freq=99/
	expect_match "$(pmukit sim seen test_pmu)" 'sample_freq=99.* freq=1'
	expect_match "$(pmukit sim seen test_pmu --json)" '"period": ?null,.*"frequency": ?99'
}

test_conform_takes_any_pmu() {
	local report

	load_module 'pmu=name=mine;format=mode=config:0-3;format=level=config:8-9;alias=raw=config=0x105'
	report=$(pmukit conform --model spe --layouts 1 -- set_fields mine/mode=1/) && fail 'status 0'
	expect_match "$report" 'mine was opened, but is not under test: add --pmu mine'
	expect_match "$(pmukit conform --pmu mine --layouts 1 -- set_fields mine/raw/)" $'\nok 2 seed 1'
}

run_tests
