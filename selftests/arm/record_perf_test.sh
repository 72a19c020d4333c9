#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recorder beside perf: both must tell the driver, and the file, the same.
# shellcheck source=selftests/guest/recorder.sh
. "$(dirname "$0")/../guest/recorder.sh"

# set_up PMU: what the driver was given, and the file's trace metadata.
set_up() {
	pmukit sim seen "$1" --json | jq -c '[.fields, .period, .stray]'
	trace-metadata perf.data
}

# expect_same_set_up PMU TERMS
expect_same_set_up() {
	local mode

	for mode in '' --per-thread --snapshot; do
		perf record -q -N -B --no-bpf-event -e "$1/$2/u" $mode true
		set_up "$1" >theirs
		pmukit record -q -e "$1/$2/u" $mode true
		set_up "$1" >ours
		diff ours theirs
	done
}

test_same_set_up_as_perf_for_spe() {
	load_module models=spe
	expect_same_set_up arm_spe_0 jitter=1,min_latency=9
}

test_same_set_up_as_perf_for_etm() {
	local sinks

	load_module models=etm
	sinks=(/sys/bus/event_source/devices/cs_etm/sinks/*)
	expect_same_set_up cs_etm "@${sinks[0]##*/},retstack=1,branch_broadcast=1"
}

test_same_set_up_as_perf_for_ete() {
	load_module
	pmukit sim create cs_etm --model etm --option tracer=ete
	expect_same_set_up cs_etm cycacc=1
}

run_tests
