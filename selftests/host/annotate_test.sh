#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# pmukit annotate, on text traces and on programs that GCC and Clang built.
# shellcheck source=selftests/host/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

# rows COLUMNS OPTION...
rows() {
	pmukit annotate perf.data --format json "${@:2}" 2>/dev/null | pick "$1"
}

# What objdump makes of the whole file: address, mnemonic and function.
disassembly() {
	aarch64-linux-gnu-objdump -d --no-show-raw-insn -j .text "$1" |
		awk '/>:$/ { name = substr($2, 2, length($2) - 3) }
			/^ +[0-9a-f]+:/ { print "0x" substr($1, 1, length($1) - 1), $2, name }'
}

# record_program COMPILER...: the program "app", and some samples at most of its instructions.
record_program() {
	mkdir -p src
	cp "$INPUTS/table.c" src
	"$@" -O2 -g -c "$PWD/src/table.c" -o table.o
	aarch64-linux-gnu-gcc -nostdlib -static -Wl,-e,find,--eh-frame-hdr table.o -o app
	disassembly app >code
	{
		echo "trace spe context"
		echo "thread 1 app"
		echo "map $PWD/app at=0x400000 size=0x10000"
		awk '{ print "repeat " NR % 4 * ($3 == "find" ? 9 : 1)
			print ($2 ~ /^ld/ ? "load " : "other ") $1 " lat=5\ndone" }' code
	} | assemble
}

expect_whole_program() {
	record_program "$@"
	diff <(cells symbol,count | sort) <(rows symbol,count --functions 0 |
		awk '{ counts[$1] += $2 } END { for (name in counts) print name, counts[name] }' | sort)
	rows address,instruction | cut -d' ' -f1,2 >ours
	diff ours <(awk '$3 == "find" { print $1, $2 }' code | head -n "$(wc -l <ours)")
	diff <(rows line) <(cut -d' ' -f1 ours | aarch64-linux-gnu-addr2line -e app |
		sed 's/.*://; s/ .*//; s/^[?0]$/-/')
	pmukit annotate perf.data -n 0 >text
	expect_match "$(<text)" 'table.c:[0-9]+ \(inlined mix < hash\)  return key \* 2654435761'
	expect_match "$(<text)" 'ldr [^'$'\n'']*// struct node\.(next|key)'
	expect_eq "$(rows symbol --symbol hash | sort -u | xargs)" "find insert"
}

test_gcc() {
	expect_whole_program aarch64-linux-gnu-gcc
}

test_clang() {
	expect_whole_program clang --target=aarch64-linux-gnu -ffreestanding
}

test_llvm_objdump_agrees() {
	record_program aarch64-linux-gnu-gcc -march=armv8.2-a
	diff <(rows address,target,is_target --functions 0) \
		<(rows address,target,is_target --functions 0 --objdump llvm-objdump)
	expect_match "$(rows instruction --symbol insert --objdump llvm-objdump)" ldadd
}

test_stripped_code() {
	record_program aarch64-linux-gnu-gcc
	rows address,instruction,count >named
	aarch64-linux-gnu-strip app
	diff named <(rows address,instruction,count)
	diff named <(rows address,instruction,count --address "$(tail -n 1 named | cut -d' ' -f1)")
	expect_match "$(pmukit annotate perf.data 2>&1)" "The code at 0x4[0-9a-f]+ in app.*note: .*app"
}

test_another_machines_recording() {
	record_program aarch64-linux-gnu-gcc
	rows instruction,source >here
	mkdir -p "root$PWD" elsewhere
	mv app "root$PWD"
	mv src elsewhere
	expect_match "$(pmukit annotate perf.data --symfs root 2>&1)" "no source: cannot read .*src/table.c"
	diff here <(rows instruction,source --symfs root --source-dir elsewhere)
	expect_match "$(pmukit annotate perf.data 2>&1)" "no disassembly of app"
	expect_eq "$(rows count --functions 0 | sum)" "$(cells count | sum)"
}

test_damaged_debug_data_loses_no_count() {
	local section

	record_program aarch64-linux-gnu-gcc
	rows address,count >whole
	cp app sound
	for section in info abbrev line; do
		aarch64-linux-gnu-objcopy --dump-section ".debug_$section=bytes" sound
		head -c "$(($(wc -c <bytes) / 2))" bytes >half
		aarch64-linux-gnu-objcopy --update-section ".debug_$section=half" sound app
		diff whole <(rows address,count)
		expect_match "$(pmukit annotate perf.data 2>&1 >/dev/null)" "note: .*app"
	done
}

test_source_that_changed() {
	record_program aarch64-linux-gnu-gcc
	touch -d tomorrow src/table.c
	expect_match "$(pmukit annotate perf.data 2>&1)" "table.c is newer than app"
	expect_eq "$(rows source --no-source | sort -u)" -
}

test_without_a_disassembler() {
	local pmukit

	assemble "$INPUTS/planted.trace"
	pmukit=$(command -v pmukit)
	expect_match "$(PATH=/nowhere "$pmukit" annotate --symbol lookup 2>&1)" \
		"table.c:41.*709.23.*\\.inst 0x.*install aarch64-linux-gnu-objdump or llvm-objdump"
	expect_match "$(pmukit annotate --objdump false 2>&1)" "false cannot be run, or cannot"
}

test_spe_figures() {
	assemble "$INPUTS/planted.trace"
	expect_lines "$(rows symbol,address,line,count,mean_lat,l1_miss_pct,from_dram --symbol lookup)" \
		"lookup 0x40100c 40 600 5 0 0" "lookup 0x401010 41 200 709.23 100 200" \
		"lookup 0x401014 41 0 - - -"
	expect_eq "$(rows symbol | sort -u)" parse
	expect_eq "$(rows symbol --symbol 'count_*' | xargs)" "count_hit count_miss"
	expect_failure 1 "no function that ran is called 'lookop'; the nearest: 'lookup'" \
		pmukit annotate --symbol lookop
}

test_etm_counts_and_targets() {
	assemble "$INPUTS/callers.trace"
	expect_eq "$(rows instruction,count --symbol hash | head -n 1)" "bl 0x401028 <mix> 3"
	assemble "$INPUTS/calls.trace"
	expect_eq "$(rows count --functions 0 | sum)" 40
	expect_match "$(rows count,taken_pct,target --symbol work)" "6 50 0x401010"
	expect_match "$(pmukit annotate 2>&1)" $'0x401010  >  [^\n]*\n.*50.00% [^\n]* \\^ b'
}

test_cold_code_folds_and_hot_code_stands_out() {
	assemble <<-EOF
		trace spe context
		program app
		  function long
		    nop 1000
		thread 1 app
		map app
		repeat 300 i
		  other long+i*4 lat=1
		done
		other long+2000 lat=90
	EOF
	pmukit annotate -n 2 --color always >text 2>/dev/null
	expect_match "$(<text)" $'\n +296 [^\n]*493 more instructions\n.*\e\\[1;31m[^\n]*0x4017d0.*496 more'
	expect_eq "$(grep -c nop text)" 11
	expect_eq "$(pmukit annotate -n 0 2>/dev/null | grep -v $'\e' | grep -c nop)" 1000
}

test_source_stays_text() {
	printf '\357\273\277=1+1 \033[2J%0200d\r\n' 0 >evil.c
	assemble <<-EOF
		trace spe context
		program app
		  function f
		    line 1 $PWD/evil.c
		    nop
		thread 1 app
		map app
		other f
	EOF
	COLUMNS=70 pmukit annotate >text
	expect_match "$(<text)" 'evil.c:1  =1\+1 \\x1b\[2J0+\.\.\.'
	(($(wc -L <text) <= 70)) || fail "too wide: $(<text)"
	expect_match "$(pmukit annotate --format csv)" ",'=1\\+1 "
}

# The snapshot does not say that its code is Thumb.
test_aarch32_is_not_passed_off_as_aarch64() {
	need_corpus
	ln -s "$PMUKIT_CORPUS/snapshots/TC2" perf.data
	expect_eq "$(rows instruction | sort -u)" -
	expect_eq "$(rows count --functions 0 | sum)" 26171
}

run_tests
