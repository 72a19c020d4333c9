#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stacks follow the return addresses in the trace, whatever the symbols suggest.
# shellcheck source=selftests/host/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

# run STATEMENT...: main calls through a pointer, then the statements, then main ends.
run() {
	assemble - <<-EOF
		trace etm context
		program libc.so pie
		  worker:
		    nop 19
		    ret
		  each:
		    blr
		    ret
		  handler:
		    nop 4
		    ret
		  sigreturn:
		    svc
		  function alias
		    b worker
		  function longjmp
		    nop
		    br
		  function throw
		    nop 2
		    ret
		program app
		  function main
		    blr
		    nop
		  landing:
		    b main
		  function "alias@plt"
		  stub:
		    br
		  function check
		    cbz unlikely
		  checked:
		    ret
		  function check.cold
		  unlikely:
		    bl leaf
		    b checked
		  function deep
		    blr
		    ret
		  function leaf
		    nop 2
		    ret
		thread 1 app
		map app
		map libc.so at=0x7f0000
		start main
		atoms E
		$(printf '%s\n' "$@")
		atoms E
	EOF
}

# Stripped code has its file address for a name, which here becomes "?".
expect_stacks() {
	expect_lines "$(pmukit export --to folded | sed -E 's/^app;//; s/;[^; ]*(0x|libc)[^; ]*/;?/g' |
		awk '{ sums[$1] += $2 } END { for (stack in sums) print stack, sums[stack] }' | sort)" "$@"
}

inclusive() {
	cells symbol,count --call-tree | sed -n "s/^$1 //p" | sum
}

test_a_jump_into_stripped_code_is_no_return() {
	run 'address stub' 'atoms E' 'address alias' 'atoms EE' 'address main+4'
	expect_eq "$(inclusive main)" 25
}

test_a_callback_from_stripped_code() {
	run 'address each' 'atoms E' 'address leaf' 'atoms E' 'address each+4' 'atoms E' 'address main+4'
	expect_stacks 'main 3' 'main;? 2' 'main;?;leaf 3'
}

test_a_cold_part_belongs_to_its_function() {
	run 'address check' 'atoms EEE' 'address unlikely+4' 'atoms EE' 'address main+4'
	expect_eq "$(inclusive check)" 7
	expect_match "$(pmukit export --to folded)" 'main;check;(check.cold;)?leaf 3'
}

test_a_nameless_signal_handler_keeps_the_interrupted_stack() {
	run 'address leaf' 'exception irq leaf+4' on 'address handler' 'atoms E' 'address sigreturn' \
		'exception call sigreturn+4' on 'address leaf+4' 'atoms E' 'address main+4'
	expect_eq "$(inclusive main)" 12
	expect_match "$(pmukit export --to folded)" 'main;leaf 3'
}

test_longjmp_leaves_the_frames_between() {
	run 'address deep' 'atoms E' 'address longjmp' 'atoms E' 'address main+4'
	expect_stacks 'main 3' 'main;deep 1' 'main;deep;longjmp 2'
}

test_an_exception_lands_where_no_call_returns() {
	run 'address deep' 'atoms E' 'address throw' 'atoms E' 'address landing'
	expect_stacks 'main 2' 'main;deep 1' 'main;deep;throw 3'
}

# Our decoder joins the ranges between two calls, and OpenCSD gives each by itself.
test_every_way_to_a_real_tree_agrees() {
	local input=$PMUKIT_CORPUS/snapshots/juno_r1_1

	need_corpus
	pmukit report "$input" --call-tree --format csv -j 1 >serial
	(($(wc -l <serial) > 50)) || fail "the tree is too small"
	pmukit report "$input" --call-tree --format csv -j 32 | diff serial -
	pmukit report "$input" --call-tree --format csv --opencsd | diff serial -
}

run_tests
