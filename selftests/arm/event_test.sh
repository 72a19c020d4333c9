#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What needs perf for arm64, or a live source: replaced fields, the doctor's commands, conform.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

teardown() {
	[[ ! -d /sys/module/test_pmu ]] || rmmod test_pmu
}

test_same_words_as_perf_where_fields_replace() {
	local result

	result=$(versus_perf 100 1 200)
	note "$result"
}

test_the_doctors_commands_work() {
	local command

	expect_match "$(pmukit doctor || true)" '1. Cause: this is a virtual machine'
	insmod "$TEST_PMU_KO" models=spe,etm
	pmukit doctor --json | jq -r '.[].command' >commands
	expect_eq "$(wc -l <commands)" 2
	while read -ra command; do
		"${command[@]}" </dev/null
	done <commands
}

test_doctor_finds_the_pmu_in_use() {
	insmod "$TEST_PMU_KO" models=spe
	expect_match "$(pmukit record -a -e arm_spe_0/period=1000000/ -- pmukit doctor || true)" \
		'Cause: arm_spe_0 is in use by process [0-9]+ \(pmukit record\)'
}

test_conform_passes_perf() {
	insmod "$TEST_PMU_KO"
	pmukit conform --model etm --layouts 1 -- \
		perf record -N -B --no-bpf-event -e cs_etm/cycacc,@tmc_etf0/u -- true
}

test_conform_reports_a_tool_that_misbehaves() {
	expect_failure 1 'not loaded' pmukit conform -- true
	insmod "$TEST_PMU_KO"
	expect_failure 1 'cannot run /none' pmukit conform -- /none
	expect_match "$(pmukit conform -- sh -c 'echo oops; exit 3' || true)" \
		'# tool: oops.not ok 1 own layout: the tool ended with status 3; the tool opened no event.*SKIP'
	expect_match "$(pmukit conform --timeout 1 -- sleep 600 || true)" 'did not end in time'
	expect_match "$(pmukit conform --layouts 1 -- set_fields test_pmu// config+0x10 || true)" \
		'not ok 1 own layout: bits 0x10 of config are set outside any field'
	# shellcheck disable=SC2016
	expect_failure 1 interrupted pmukit conform -- sh -c 'kill $PPID; sleep 600'
	expect_eq "$(pmukit sim list --json | jq length)" 1 'PMUs left'
}

run_tests
