#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# pmukit report: planted answers, and every figure against one worked out from decode's rows.
# shellcheck source=selftests/host/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

# expect_figures BY MEMBERS [FILTER...]
expect_figures() {
	pmukit report perf.data --by "$1" --format json "${@:3}" >report.json 2>/dev/null
	expect_eq "$(pmukit decode perf.data --format jsonl "${@:3}" 2>/dev/null | jq -c "${WHERE:-.}" |
		jq -rs --arg keys "$2" --slurpfile got report.json -f "$INPUTS/figures.jq")" same "by $1"
}

test_finds_the_slow_load() {
	assemble "$INPUTS/planted.trace"
	expect_eq "$(cells symbol,symbol_offset,line,llc_miss_pct,from_dram --by instruction,line \
		--sort sum_lat -n 1)" "lookup 0x4 41 100 200"
}

test_finds_the_mispredicted_branch() {
	assemble "$INPUTS/planted.trace"
	expect_lines "$(cells symbol_offset,count,mispredict_pct,taken_pct --by branch \
		--sort mispredicts)" "0x4 400 50 50" "0x8 600 0 100"
}

# Both threads also read the lines at 0x600000, but nobody writes those.
test_tells_false_sharing_from_true() {
	assemble "$INPUTS/planted.trace"
	expect_lines "$(cells cacheline,sharing,line_count,offset,tid,symbol,count --by cacheline)" \
		"0x420040 false 1200 0x0 100 count_hit 600" \
		"0x420040 false 1200 0x8 101 count_miss 600" \
		"0x420100 true 400 0x0 100 take_lock 200" \
		"0x420100 true 400 0x0 101 take_lock 200"
	expect_eq "$(cells cacheline,sharing --by cacheline --line-size 512 | sort -u)" "0x420000 both"
	expect_eq "$(cells cacheline --by cacheline -n 1 | sort -u)" 0x420040
}

test_processes_share_only_physical_lines() {
	assemble <<-EOF
		trace spe context
		thread 1 one
		store 0x1000 va=0x5000
		store 0x1000 va=0x6000 pa=0x90000
		thread 2 two
		store 0x1000 va=0x5008
		load 0x1000 va=0x7008 pa=0x90008
	EOF
	expect_lines "$(cells cacheline,physical_line,pid --by cacheline)" "0x6000 0x90000 1" \
		"0x7000 0x90000 2"
	expect_match "$(pmukit report perf.data --by cacheline --tid 1)" "No cache line was touched"
}

test_spe_figures_match_the_rows() {
	assemble "$INPUTS/planted.trace"
	expect_figures symbol symbol,dso
	expect_figures thread,cpu pid,tid,comm,cpu --min-latency 5
	expect_figures instruction,operation pc,op --cpu 1
	expect_figures program dso --time 700000,900000
	expect_figures branch,target pc,target --op branch
	WHERE='select(.va)' expect_figures page page,pid --symbol parse --tid 100
	expect_figures source source,source_name --op load --event l1d-refill
}

# Enough records to be folded into histograms, with latencies small, huge and absent.
test_percentiles_are_exact_and_the_same_for_every_j() {
	local jobs

	assemble <<-EOF
		trace spe cpus=3
		repeat 12 round
		  cpu round%3
		  repeat 100 i
		    load 0x1000 lat=(i*7+round)%61
		    load 0x1004+i%3*4 lat=(i*i*977+round)%65536
		    other 0x1000+i%7*4
		  done
		  flush
		done
	EOF
	expect_figures instruction pc
	for jobs in 2 7; do
		cmp report.json <(pmukit report perf.data --by instruction --format json -j "$jobs")
	done
}

# Far more addresses than a worker holds at once, some of them odd, from two processes.
test_scattered_instructions_each_get_one_row() {
	local jobs

	assemble <<-EOF
		trace spe context
		repeat 2 pid
		  thread 1+pid app
		  map /absent/app at=0x400000 size=0x10000000
		  repeat 90000 i
		    other 0x400000+i*(133+pid*133)
		  done
		done
	EOF
	pmukit decode perf.data --format csv --fields pc 2>/dev/null | tail -n +2 | sort | uniq -c |
		awk '{ print $2 "," $1 }' | sort >expected
	for jobs in 1 3; do
		pmukit report perf.data --by instruction --format csv -j $jobs 2>/dev/null | tail -n +2 |
			cut -d, -f1,5 | sort | cmp - expected
	done
}

test_a_rate_without_evidence_is_empty() {
	assemble <<<$'trace spe\nother 0x1000'
	expect_lines "$(pmukit report perf.data --format csv | cut -d, -f1-15)" \
		"symbol,dso,count,share_pct,mean_lat,median_lat,p99_lat,sum_lat,l1_miss_pct,llc_miss_pct,tlb_miss_pct,mispredict_pct,taken_pct,sve_partial_pct,sve_empty_pct" \
		",,1,100.00,,,,,,,,,,,"
	expect_match "$(pmukit report perf.data --by page --format csv 2>&1)" "No record has a data"
}

test_states_loss_and_simulation() {
	assemble "$INPUTS/planted.trace"
	expect_match "$(pmukit report perf.data)" $'6,600 records.*\nLoss: [^\n]*collid.*\nSimulated: yes'
	expect_match "$(pmukit report perf.data --format csv 2>&1 >/dev/null)" "simulated.*loss"
	expect_eq "$(pmukit report perf.data --format json | jq -c '[.simulated, .loss[].reason]')" \
		'[true,"collision"]'
	expect_failure 1 loss pmukit report perf.data --strict
	assemble "$INPUTS/calls.trace"
	expect_match "$(pmukit report perf.data)" $'Loss: none\nSimulated: no'
}

test_etm_counts() {
	assemble "$INPUTS/calls.trace"
	expect_lines "$(cells symbol,count,entries,calls,taken,not_taken)" "work 24 3 3 9 3" \
		"main 8 1 4 6 1" "leaf 6 3 0 3 0" "crash 1 1 0 0 0" "finish 1 1 0 1 0"
	expect_lines "$(cells line,count --by line -n 4)" "10 12" "3 6" "11 6" "12 6"
	expect_lines "$(cells symbol,count,taken,not_taken --by branch -n 1)" "work 6 3 3"
	expect_eq "$(cells target_symbol,count --by target --symbol finish)" "crash 1"
	expect_eq "$(cells count --by instruction | sum)" \
		"$(pmukit info perf.data --json | jq .instructions)"
}

test_a_range_is_split_between_functions() {
	assemble <<-EOF
		trace etm
		program app
		  function first
		    nop 3
		  function second
		    nop
		    ret
		thread 1 app
		map app
		start first
		atoms E
	EOF
	expect_lines "$(cells symbol,count,entries,taken)" "first 3 1 0" "second 2 1 1"
}

test_call_tree() {
	assemble "$INPUTS/calls.trace"
	expect_lines "$(cells depth,symbol,count,self,calls --call-tree)" "0 app 40 0 -" \
		"1 main 40 8 0" "2 work 30 24 3" "3 leaf 6 6 3" "2 finish 1 1 1" "2 crash 1 1 1"
	expect_lines "$(cells symbol --call-tree -n 3)" app main work
	aarch64-linux-gnu-strip app
	expect_lines "$(cells depth,dso,entry,count --call-tree)" "0 - - 40" "1 app - 40" \
		"2 app 0x401010 30" "3 app 0x401024 6" "2 app 0x40102c 2"
}

# The interrupt comes between a call and its first instruction; the system call's handler is not
# traced; and outer() then returns to a caller that the trace never saw.
test_call_tree_across_exceptions() {
	assemble <<-EOF
		trace etm
		program app
		  function unseen
		    nop
		    ret
		  function outer
		    bl inner
		    ret
		  function inner
		    svc
		    ret
		  function vector
		    bl handler
		    eret
		  function handler
		    ret
		thread 1 app
		map app
		start outer
		atoms E
		exception irq inner
		address vector
		atoms EE
		address vector+4
		atoms E
		address inner
		exception call inner+4
		on
		address inner+4
		atoms E
		address outer+4
		atoms E
		address unseen
		atoms E
	EOF
	expect_lines "$(cells depth,symbol,count,calls --call-tree)" "0 app 9 -" "1 outer 7 0" \
		"2 vector 3 1" "3 handler 1 1" "2 inner 2 1" "1 unseen 2 0"
}

# As it looks when the kernel is not traced. The second gap is loss, since it ends in mid-function.
test_call_tree_across_a_signal_and_a_gap() {
	assemble <<-EOF
		trace etm
		program app
		  function main
		    bl wait
		    svc
		  function wait
		    svc
		    ret
		  function on_signal
		    ret
		  function sigreturn
		    svc
		  function elsewhere
		    nop
		    ret
		thread 1 app
		map app
		start main
		atoms E
		exception call wait+4
		on
		address on_signal
		atoms E
		address sigreturn
		exception call sigreturn+4
		on
		address wait+4
		atoms E
		address main+4
		exception call main+8
		on
		address elsewhere+4
		atoms E
	EOF
	expect_lines "$(cells depth,symbol,count --call-tree)" "0 app 7" "1 main 6" "2 wait 4" \
		"3 on_signal 1" "3 sigreturn 1" "1 elsewhere 1"
}

test_recursion_past_the_depth_limit() {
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
		atoms E
		repeat 1500
		  atoms NE
		done
		atoms E
		repeat 1500
		  atoms E
		  address out
		done
		atoms E
		address main+4
		atoms E
	EOF
	expect_lines "$(cells depth,symbol,self --call-tree | sed -n '2p; 3p; $p')" "1 main 2" \
		"2 down 3" "1024 down $((3 * (1500 - 1022) + 2))"
}

test_last_branches() {
	assemble "$INPUTS/calls.trace"
	expect_lines "$(cells symbol,branch,taken,target_symbol,then,exception_pc --last 4)" \
		"work return 1 main - -" "main jump 0 - - -" "main call 1 finish - -" \
		"finish jump 1 crash exception 0x401034"
	expect_eq "$(cells pc --last 1000 | wc -l)" 23
}

test_real_trace_adds_up() {
	local view

	need_corpus
	"$PMUKIT_CORPUS/../tools/make-recording" etm . --copies 1
	expect_eq "$(pmukit report perf.data --format csv 2>/dev/null |
		awk -F, 'NR > 1 { sum += $3 } END { print sum }')" 7581461
	expect_eq "$(cells count --call-tree -n 1)" 7581461
	for view in --by=branch,target --by=instruction; do
		cmp <(pmukit report perf.data --format csv "$view" -j 1 2>&1) \
			<(pmukit report perf.data --format csv "$view" -j 7 2>&1)
	done
}

# A walk that took a wrong size would miss the branch at a range's end.
test_thumb_instructions_are_counted_one_by_one() {
	need_corpus
	ln -s "$PMUKIT_CORPUS/snapshots/TC2" perf.data
	expect_eq "$(cells count --by instruction | sum)" 26171
	expect_eq "$(comm -23 <(cells pc --by branch | sort) <(cells pc --by instruction | sort))" ""
}

test_tables_fit_the_terminal() {
	local width view

	sed "s/lookup/$(printf 'long_name_%.0s' {1..20})/; s|table.c|/$(printf 'deep/%.0s' {1..30})table.c|" \
		"$INPUTS/planted.trace" | assemble
	for width in 60 80 132; do
		for view in symbol line instruction cacheline branch; do
			COLUMNS=$width pmukit report perf.data --by "$view" >"$view.txt" 2>/dev/null
			(($(wc -L <"$view.txt") <= width)) || fail "wider than $width: $(cat "$view.txt")"
		done
		expect_match "$(cat symbol.txt line.txt)" 'long_name_.*\.\.\..*\.\.\..*/table\.c'
	done
}

test_hostile_names_stay_text() {
	assemble <<-'EOF'
		trace spe context
		thread 1 "=1+\"2\",\x1b[2J"
		other 0x1000
	EOF
	expect_eq "$(pmukit report perf.data --by thread --format csv | tail -n 1 | cut -d, -f3-5)" \
		"\"'=1+\"\"2\"\",\\x1b[2J\",1"
	expect_eq "$(cells comm --by thread)" $'=1+"2",\e[2J'
	expect_match "$(pmukit report perf.data --by thread)" ',\\x1b\[2J$'
}

test_keys_as_people_type_them() {
	assemble "$INPUTS/planted.trace"
	cmp <(cells count --by 'Cache-Line, SYM') <(cells count --by cacheline --by symbol,symbol)
}

test_wrong_requests() {
	assemble "$INPUTS/planted.trace"
	expect_failure 2 "no key 'colour'.*cacheline" pmukit report perf.data --by colour
	expect_failure 2 "power of two" pmukit report perf.data --page-size 5000
	expect_failure 2 "do not go with" pmukit report perf.data --by cpu --call-tree
	expect_failure 2 "overwrite the recording" pmukit report perf.data --html ./perf.data
	expect_failure 1 "cannot sort by 'speed'.*p99_lat" pmukit report perf.data --sort speed
	expect_failure 1 "needs ETM trace" pmukit report perf.data --last 5
	expect_failure 1 "nowhere/page.html" pmukit report perf.data --html nowhere/page.html
	assemble "$INPUTS/calls.trace"
	expect_failure 1 "page needs SPE trace" pmukit report perf.data --by page
}

run_tests
