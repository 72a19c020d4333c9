#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Callers, time, cycles and findings, on text traces with planted answers.
# shellcheck source=selftests/host/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

test_callers() {
	assemble "$INPUTS/callers.trace"
	expect_lines "$(cells symbol,count,calls --callers hash)" "insert 8 2" "find 4 1"
	expect_lines "$(cells symbol,count --callers 'h?sh')" "insert 8" "find 4"
	expect_lines "$(pmukit report perf.data --callers mix | tail -n +6 | sed 's/  app$//; s/ *$//' |
		cut -c1-9,25-)" \
		"        6  mix" "        6    hash" "        4      insert" "        4        main" \
		"        2      find" "        2        main"
	expect_lines "$(cells symbol,count --callers main)" "- 22"
	expect_match "$(pmukit report perf.data --callers hush 2>&1)" "No stack has a function called"
}

test_inverted_tree() {
	assemble "$INPUTS/callers.trace"
	expect_lines "$(cells depth,symbol,count --call-tree --invert | head -n 6)" "0 hash 6" \
		"1 insert 4" "2 main 4" "1 find 2" "2 main 2" "0 mix 6"
	diff <(cells symbol,count | sort) <(cells depth,symbol,count --invert | sed -n 's/^0 //p' | sort)
	expect_lines "$(cells symbol --invert -n 2)" hash mix
}

# Each instruction counts once for a caller, however often that is on its stack.
test_callers_of_a_recursion() {
	assemble <<-EOF
		trace etm
		program app
		  function main
		    bl down
		    ret
		  function down
		    b.eq out
		    bl down
		  out:
		    ret
		thread 1 app
		map app
		start main
		atoms ENENEEE
		address out
		atoms E
		address out
		atoms E
		address main+4
		atoms E
	EOF
	expect_lines "$(cells symbol,count,calls --callers down)" "main 8 1" "down 5 2"
}

test_spe_has_no_callers_of_its_own() {
	assemble "$INPUTS/planted.trace"
	expect_failure 1 "call chains" pmukit report perf.data --callers lookup
}

# From 5 s on: a millisecond of parse(), a pause of one, then two of lookup(), which waits for the TLB.
assemble_phases() {
	assemble <<-EOF
		trace spe context
		program app
		  function parse
		    ldr
		  function lookup
		    ldr
		thread 1 app
		map app
		repeat 100 i
		  load parse lat=10 issue=4 xlat=1 time=5000000000+i*10000
		done
		repeat 201 i
		  load lookup lat=90 issue=6 xlat=70 time=5002000000+i*10000
		done
	EOF
}

test_phases() {
	assemble_phases
	expect_lines "$(cells time,count,top_symbol,mean_xlat_lat --by time --interval 1000000)" \
		"5000000000 100 parse 1" "5002000000 100 lookup 70" "5003000000 100 lookup 70" \
		"5004000000 1 lookup 70"
	cmp <(cells time,count --by time --interval 1ms) <(cells time,count --by time --interval 0.001)
	expect_lines "$(cells time,symbol,count --by time,symbol --interval 3ms)" \
		"5000000000 lookup 100" "5000000000 parse 100" "5003000000 lookup 101"
	expect_eq "$(cells time --by time | sed -n 2p)" 5000500000
	expect_match "$(pmukit report perf.data --by time --interval 1ms)" $'\n *\\+0\\.002s +100 '
	expect_eq "$(cells count --by time --interval 2ms --sort sum_lat -n 1)" 200
}

test_time_from_the_start() {
	assemble_phases
	expect_lines "$(cells symbol,count --time +0,+0.001)" "parse 100"
	expect_lines "$(cells symbol,count --time ' +500us , +2.5 MS')" "lookup 51" "parse 50"
	expect_lines "$(cells symbol,count --time 75%,)" "lookup 101"
	expect_lines "$(cells symbol,count --time ,12.5%)" "parse 51"
	expect_lines "$(cells symbol,count --time 5.004,+1)" "lookup 1"
	# The start is the recording's, whatever else is filtered out.
	expect_lines "$(cells count --time +0,+2ms --symbol lookup)" 1
	expect_eq "$(pmukit decode perf.data --format csv --time 100%, | wc -l)" 2
}

test_times_in_ticks() {
	assemble <<-EOF
		trace etm timestamps ts-source=0xffffffffffffffff
		program app
		  function main
		    b main
		thread 1 app
		map app
		start main
		repeat 4 i
		  timestamp 7000+i*100
		  atoms EE
		done
	EOF
	expect_match "$(pmukit report perf.data --by time --interval 200 2>&1)" $'Ticks.*\n *\\+200 +4 '
	expect_eq "$(cells count --time +100,+200)" 4
	expect_failure 1 "ticks of unknown length" pmukit report perf.data --time +0.5,
}

test_last_branches_count_time_from_the_start() {
	assemble "$INPUTS/calls.trace"
	expect_match "$(pmukit report perf.data --last 1)" $'\n *\\+0\\.000001000s '
	expect_eq "$(cells time --last 1)" 2000
}

test_wrong_times() {
	local text

	assemble_phases
	for text in '+,' '+1.2.3,' '101%,' '+5%,' '1h,' '-1,' '+99999999999.0,'; do
		expect_failure 2 "--time takes" pmukit report perf.data --time "$text"
	done
	expect_failure 2 "ends before it starts" pmukit report perf.data --time +2,+1.5
	expect_failure 1 "ends before it starts" pmukit report perf.data --time +1,50%
	expect_failure 2 "--interval takes" pmukit report perf.data --by time --interval 0
	expect_failure 2 "needs --by time" pmukit report perf.data --interval 5
	assemble <<<$'trace spe timeless\nother 0x1000'
	expect_failure 1 "has a time" pmukit report perf.data --by time
	expect_failure 1 "has a time" pmukit report perf.data --time 10%,
}

# The third count covers two blocks; the next is unknown, and the last includes untraced time.
test_cycles() {
	local decoder

	assemble <<-EOF
		trace etm cycles
		program app
		  function main
		    nop
		    bl slow
		    b main
		  function slow
		    ldr 2
		    ret
		thread 1 app
		map app
		start main threshold=4
		atoms E
		cycles 2
		atoms E
		address main+8
		cycles 296
		atoms EE
		cycles 5
		atoms E
		address main+8
		cycles unknown
		on
		address main+8
		atoms E
		cycles 90000
	EOF
	for decoder in -j1 --opencsd; do
		expect_lines "$(cells symbol,count,cycles,cpi "$decoder")" "main 6 15 3" "slow 6 300 100"
	done
	expect_lines "$(cells symbol,symbol_offset,cycles --by block --sort cycles)" "slow 0x0 300" \
		"main 0x0 12" "main 0x8 3"
	expect_eq "$(cells cycles --by instruction | sum)" 315
	assemble "$INPUTS/calls.trace"
	expect_eq "$(cells cycles | sort -u)" -
}

test_findings() {
	assemble "$INPUTS/planted.trace"
	expect_lines "$(cells kind,symbol,line,cacheline --findings)" "sharing count_hit 7 0x420040" \
		"slow-load lookup 41 -" "mispredict parse 14 -" "tlb lookup 41 -" "sve checksum 30 -"
	pmukit report perf.data >text 2>/dev/null
	expect_match "$(<text)" $'\nFindings[^\n]*model[^\n]*\n1. False sharing.*\n5. Part-empty'
	expect_match "$(<text)" "Slow load in lookup at table.c:41.*77% of all load latency: 709 cycles"
	expect_match "$(<text)" "mispredicted in 50% of its 400 records"
	expect_eq "$(pmukit report perf.data --by cpu 2>/dev/null | grep -c Findings)" 0
}

test_the_commands_of_findings_run() {
	local command

	sed 's/lookup/"it'\''s(a, b)"/; s/load "it.*" va/load slow-4 va/' "$INPUTS/planted.trace" |
		pmukit asm - -o 'my perf.data'
	pmukit report 'my perf.data' --pid 100 2>/dev/null | sed -n 's/^  \$ //p' >commands
	expect_eq "$(grep -c -- '--pid 100' commands)" 5
	while read -r command; do
		bash -c "$command" >output 2>/dev/null
		(($(wc -l <output) > 5)) || fail "$command shows nothing"
	done <commands
}

# Cached loads, steady branches, and a few slow samples that could be chance.
test_no_evidence_no_finding() {
	assemble <<-EOF
		trace spe context
		thread 1 app
		repeat 500 i
		  load 0x1000 va=0x5000 lat=30 events=retired,l1d-access,tlb-access
		  branch 0x1004 op=cond target=0x1000
		  other 0x1008 op=sve,pred
		done
		repeat 3
		  load 0x2000 va=0x9000 lat=900 events=retired,l1d-access,l1d-refill,tlb-access,tlb-refill
		  branch 0x2004 op=cond target=0x1000 events=retired,mispred
		done
	EOF
	expect_eq "$(pmukit report perf.data 2>/dev/null | grep -c Findings)" 0
	expect_match "$(pmukit report perf.data --findings 2>/dev/null)" "Nothing stands out"
}

test_an_address_with_other_operations_is_no_slow_load() {
	assemble - <<-EOF
		trace spe
		repeat 100
		  load 0x1000 lat=90 events=retired,l1d-access,l1d-refill
		  other 0x1000 lat=90
		  load 0x2000 lat=30 events=retired,l1d-access,l1d-refill
		done
	EOF
	expect_match "$(cells address,evidence --findings)" '^0x2000 It has 25% of all load latency'
}

test_findings_from_part_of_a_large_trace() {
	assemble <<-EOF
		trace spe context cpus=3
		thread 1 app
		repeat 3 cpu
		  cpu cpu
		  repeat 500
		    repeat 99 i
		      load 0x1000+i*4 va=0x5000 lat=4 events=retired,l1d-access
		    done
		    load 0x2000 va=0x9000 lat=400 events=retired,l1d-access,l1d-refill
		  done
		done
	EOF
	pmukit report perf.data -j 1 >text 2>/dev/null
	expect_match "$(<text)" "150,000 records.*from 3[0-9],... samples.*Slow load .* at 0x2000.* (4[5-9]|5[0-5])% of all"
	cmp text <(pmukit report perf.data -j 5 2>/dev/null)
	expect_eq "$(cells count --findings)" 1500
}

run_tests
