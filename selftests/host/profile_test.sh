#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a row stands for, which rows a filter passes, and which inputs a report takes.
# shellcheck source=selftests/host/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

# shared_library OUTPUT PATH: two processes run one build, at different addresses.
shared_library() {
	pmukit asm - -o "$1" <<-EOF
		trace spe context
		program $2 pie build-id=00112233445566778899aabbccddeeff00112233
		  function tree_insert
		    ldr
		  function tree_remove
		    ldr
		thread 7 indexer
		map $2 at=0x7f200000
		load tree_insert events=retired,l1d-access,l1d-refill,llc-access,llc-refill
		repeat 3
		  load tree_remove
		done
		thread 8 importer
		map $2 at=0x7f100000
		thread 9 helper pid=8
		repeat 3
		  load tree_insert events=retired,l1d-access
		done
	EOF
}

test_an_instruction_is_one_row_in_every_process() {
	shared_library perf.data libtree.so
	expect_lines "$(cells symbol,pc,count --by instruction)" "tree_insert 0x7f101000 4" \
		"tree_remove 0x7f201004 3"
}

test_a_process_has_its_main_threads_name() {
	shared_library perf.data libtree.so
	expect_lines "$(cells pid,comm,count --by process)" "7 indexer 4" "8 importer 3"
}

test_text_gives_last_level_misses_per_access() {
	shared_library perf.data libtree.so
	expect_lines "$(cells llc_miss_pct --symbol tree_insert)" 100
	expect_match "$(pmukit report --symbol tree_insert | grep -m1 'tree_insert  ')" \
		' 25\.00% +25\.00% '
}

test_recordings_merge_by_build() {
	shared_library a.data libtree.so
	shared_library b.data libtree-copy.so
	expect_lines "$(pmukit report a.data b.data --by instruction --format json | pick symbol,count)" \
		"tree_insert 8" "tree_remove 6"
}

test_the_input_is_perf_data_unless_named() {
	expect_failure 2 'perf\.data' pmukit report
	shared_library perf.data libtree.so
	cp perf.data other.data
	diff <(pmukit report --format csv) <(pmukit report -i other.data --format csv)
	expect_match "$(pmukit info)" 'arm_spe'
}

test_names_fall_back_to_patterns_and_then_to_advice() {
	shared_library perf.data libtree.so
	expect_lines "$(cells symbol --symbol 'tree_*')" tree_insert tree_remove
	expect_lines "$(cells count --dso 'libtr??.*' --by program)" 7
	expect_lines "$(cells tid --comm 'ind*' --by thread)" 7
	expect_match "$(pmukit report --symbol tree_insret 2>&1)" 'tree_insert'
}

test_shortened_names_stay_distinct() {
	local class=_ZN8database6engine5index17BalancedSearchMapISt6vectorIiSaIiEESt4lessIiEE

	assemble - <<-EOF
		trace spe
		program app
		  function ${class}5eraseEi
		    nop
		  function ${class}7emplaceEi
		    nop
		thread 1 app
		switch 1
		map app
		other 0x401000
		other 0x401004
	EOF
	COLUMNS=80 pmukit report >table
	grep -q erase table
	grep -q emplace table
	(($(wc -L <table) <= 80)) || fail "too wide"
}

# The same address is first in one plug-in and then in another.
plug_ins() {
	local name time=100

	{
		echo 'trace etm context timestamps'
		printf 'program %s.so pie\nfunction %s\nnop 3\nret\n' gzip gzip zstd zstd
		printf '%s\n' 'program app' 'function main' 'bl pack' 'b main' 'function pack' blr ret \
			'thread 1 app' 'map app time=10'
		for name in gzip zstd; do
			printf '%s\n' "map $name.so at=0x900000 time=$time" 'start main' \
				"timestamp $((time + 10))" 'repeat 2' 'atoms EE' "address $name" 'atoms E' \
				'address pack+4' 'atoms E' 'address main+4' 'atoms E' 'done' \
				"timestamp $((time + 20))" flush
			time=$((time + 100))
		done
	} | assemble -
}

test_a_target_is_named_by_the_mapping_of_its_time() {
	plug_ins
	expect_lines "$(cells target_symbol,count --by target | grep -E 'gzip|zstd')" "gzip 2" "zstd 2"
}

test_a_filter_changes_no_target_and_no_caller() {
	plug_ins
	expect_lines "$(cells target_symbol --last 99 --dso zstd.so)" pack pack
	expect_lines "$(cells branch,target_symbol --last 99 --symbol pack | grep call | uniq)" \
		"indirect-call gzip" "indirect-call zstd"
	expect_lines "$(pmukit export --to folded --symbol gzip)" 'app;main;pack;gzip 8'
	expect_lines "$(cells symbol,calls --call-tree --symbol pack | tail -n 1)" "pack 4"
}

test_last_branches_name_the_exception() {
	assemble - <<-EOF
		trace etm
		program app
		  function main
		    b crash
		  function crash
		    nop
		    str
		thread 1 app
		map app
		start main
		atoms E
		exception data-fault crash+4
	EOF
	expect_match "$(pmukit report --last 1 | tail -n 1)" 'data.fault'
}

test_the_example_ranks_functions() {
	shared_library perf.data libtree.so
	expect_match "$(rank perf.data | xargs)" 'tree_insert.*tree_remove'
}

run_tests
