#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What perf's other commands need of the recorder's files.
# shellcheck disable=SC2119
# shellcheck source=selftests/guest/live.sh
. "$(dirname "$0")/../guest/live.sh"

test_perf_c2c_mem_and_build_ids() {
	load_model spe
	record_at_least 100 -e arm_spe// spinner MS
	expect_match "$(perf c2c report --stdio 2>&1)" 'Total records +: +[1-9]'
	expect_match "$(perf mem report --stdio -s mem,sym)" 'L1 hit .*main_work'
	perf buildid-list --with-hits >listed
	expect_match "$(sort -k2 listed)" '/spinner.*kernel.kallsyms'
	# perf archive packs these links, and the folders that they lead to.
	sed -E "s|^(..)([0-9a-f]*) .*|$HOME/.debug/.build-id/\1/\2/|" listed | xargs ls >kept
	expect_eq "$(grep -x '[a-z]\+' kept | sort | xargs)" 'elf kallsyms'
}

test_compressed() {
	load_module models=spe,etm
	record_at_least 40 -z -e arm_spe//u spinner MS
	expect_perf_finds_same_samples
	pmukit record -q -z -e cs_etm//u flows threads,fork-exec 9 >printed
	expect_calls
}

test_call_chains_beside_trace() {
	load_model spe
	record_at_least 40 -g -e arm_spe//u,cpu-clock:u spinner MS
	expect_eq "$(hottest)" main_work
	expect_match "$(perf_script --no-itrace -F event,ip,sym)" 'cpu-clock:u:[^:]* main_work[^:]* spin'
}

run_tests
