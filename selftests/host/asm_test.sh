#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The text-trace language itself. What its traces decode to is in traces_test.sh.
. "$(dirname "$0")/../lib.sh"

# hex LINE...: the bare bytes.
hex() {
	printf '%s\n' "$@" | pmukit asm - --raw -o - | od -An -v -tx1 | xargs
}

# refused REGEX LINE...
refused() {
	printf '%s\n' "${@:2}" >text
	expect_failure 1 "$1" pmukit asm text -o out
	[[ ! -e out ]] || fail "an output was left after: ${*:2}"
}

test_spe_bytes() {
	expect_eq "$(hex 'trace spe' 'store 0x401000 lat=0x123 time=5')" \
		"b0 00 10 40 00 00 00 00 80 49 01 52 02 00 98 23 01 71 05 00 00 00 00 00 00 00"
	expect_eq "$(hex 'trace spe' 'counter 19 1' 'source 0x100' end 'pad 2')" \
		"22 9b 01 00 53 00 01 01 00 00"
}

test_etm_bytes() {
	expect_eq "$(hex 'trace etm unframed' 'start 0x400000 id=1234' 'timestamp 100 bytes=1')" \
		"00 00 00 00 00 00 00 00 00 00 00 80 01 00 04 85 00 00 40 00 00 00 00 00 b0 d2 04 00 00 02 64"
	expect_eq "$(hex 'trace etm unframed' 'exception call 0x40001c bytes=1' 'info threshold=256')" \
		"06 05 95 07 01 09 01 80 02"
	expect_eq "$(hex 'trace etm unframed' discard mispredict 'cycles 200 commit=3')" \
		"00 03 30 0e 03 c8 01"
}

test_frames() {
	expect_eq "$(hex 'trace etm' 'bytes 11 23' 'trace-id 0x20' 'bytes 45')" \
		"21 11 41 23 01 45 00 00 00 00 00 00 00 00 00 06"
}

test_expressions_and_repeats() {
	expect_eq "$(hex 'trace spe' 'repeat 2 i' 'repeat 2 j' 'source 16*(i+1)+j-7%4/3' 'done' 'done' \
		'repeat 0' end 'done')" "43 0f 43 10 43 1f 43 20"
}

test_text_as_people_save_it() {
	printf 'trace spe\nthread 1 "a #b"\nload 0x10 lat=5\n' | pmukit asm - -o clean
	printf '\xef\xbb\xbfTRACE Spe\r\n\r\n\tThread 1 "a\\x20#b" \r\nLOAD 0X10  Lat = 5# why' >text
	pmukit asm text -o messy
	cmp clean messy
	printf 't\0r\0' >text
	expect_failure 1 UTF-16 pmukit asm text -o out
}

test_errors_give_the_line() {
	refused 'no statements' '# nothing'
	refused "line 1: .*'trace spe'" 'load 0'
	refused "line 3: unknown statement 'lod'" 'trace spe' '' 'lod 0'
	refused 'line 2: .*other protocol' 'trace spe' 'atoms E'
	refused "line 2: 'load' lacks its address" 'trace spe' 'load lat=1'
	refused "line 2: 'load' does not take 'latency='" 'trace spe' 'load 0 latency=1'
	refused 'line 2: .*twice' 'trace spe' 'load 0 lat=1 lat=2'
	refused 'line 2: lat 65536 is not from 0 to 65535' 'trace spe' 'load 0 lat=65536'
	refused "line 2: 'l1' is not one of: .*l1d-access" 'trace spe' 'load 0 events=l1'
	refused "line 2: 'main' is not a function" 'trace spe' 'load main'
	refused 'line 2: .*64 bits' 'trace spe' 'load 0x10000000000000000'
	refused 'line 2: .*by zero' 'trace spe' 'load 1/0'
	refused 'line 2: .*not a number' 'trace spe' 'load (1'
	refused 'line 2: .*does not fit' 'trace spe' 'source 256 bytes=1'
	refused 'line 2: .*hex digits' 'trace spe' 'bytes 0x1'
	refused 'line 2: .*closing quote' 'trace spe' 'thread 1 "a'
	refused 'line 2: .*backslash' 'trace spe' 'thread 1 "\q"'
	refused "line 2: .*no 'done'" 'trace spe' 'repeat 2'
	refused "line 2: .*no 'repeat'" 'trace spe' 'done'
	refused 'line 2: .*only one' 'trace spe' 'trace spe'
	refused 'line 2: number 1 is not from 0 to 0' 'trace spe' 'cpu 1'
	refused 'line 3: .*before the first record' 'trace spe' 'thread 1 a' 'cpu 0 midr=1'
	refused 'line 2: .*framed' 'trace spe' barrier
	refused 'line 2: .*not a run of E' 'trace etm' 'atoms ETN'
	refused 'line 2: no instruction can start' 'trace etm' 'address 2'
	refused "line 2: .*'at=' and 'size='" 'trace etm' 'map app'
	refused 'line 2: .*in a program' 'trace etm' nop
	refused "line 3: 'nowhere'" 'trace etm' 'program p' 'b nowhere' nop
	refused 'line 3: .*cannot reach' 'trace etm' 'program p' 'tbz 0x409000'
	refused "line 4: .*already has a 'f'" 'trace etm' 'program p' 'function f' f:
}

test_limits() {
	refused 'line 4: .*over 1024 MiB' 'trace spe' 'repeat 100000' 'repeat 100000' end 'done' 'done'
	refused 'line 3: .*64 MiB of code' 'trace spe' 'program p' 'nop 1000000000'
	refused 'line 2: .*at most 16' 'trace spe' "load $(printf '(%.0s' {1..17})1"
	refused 'line 2: .*32768 characters' 'trace spe' "exec $(printf '%040000d' 0)"
}

test_programs() {
	mkdir out
	printf '%s\n' 'trace etm' 'program app build-id=c0ffee00' 'function main' 'line 7 a.c' \
		'b later' 'line 3 b.c' 'later:' 'cbz main' >text
	pmukit asm text -o out/perf.data
	expect_eq "$(od -An -tx4 -j 4096 -N 8 out/app | xargs)" "14000001 b4ffffe0"
	expect_match "$(readelf -Wsn out/app)" '401000 +8 FUNC .* main.*Build ID: c0ffee00'
	expect_match "$(readelf -wL out/app)" 'a.c +7 +0x401000.*b.c +3 +0x401004'
	pmukit asm text -o out/perf.data
}

test_other_files_are_safe() {
	echo precious | tee app >kept
	refused 'would overwrite .*/app' 'trace spe' 'program app'
	refused 'would overwrite .*/out' 'trace spe' 'program out'
	refused "line 2: .*'\.\.'" 'trace spe' 'program ../app'
	expect_failure 1 'line 2' pmukit asm text -o kept
	expect_failure 1 'overwrite the text' pmukit asm text -o text
	expect_eq "$(cat app kept | xargs)" "precious precious"
}

test_full_disk_names_the_output() {
	printf '%s\n' 'trace spe' 'repeat 2000' 'load 0x401000' 'done' >text
	trap '' XFSZ
	ulimit -f 8
	expect_failure 1 'cannot write out: File too large' pmukit asm text -o out
}

test_perf_c2c_reads_it() {
	printf '%s\n' 'trace spe context' 'thread 100 app' 'load 0x401000 va=0x5000 source=9' >text
	pmukit asm text -o perf.data
	expect_match "$(perf c2c report --stdio 2>&1)" 'Total records +: +1'
}

test_usage() {
	expect_failure 2 'one text' pmukit asm -o out
	expect_failure 2 '-o FILE' pmukit asm text
	expect_failure 2 'cannot go with' pmukit asm text -o out --raw --pipe
	expect_failure 1 'cannot open absent' pmukit asm absent -o out
	expect_failure 1 'cannot create no/out' pmukit asm /dev/null -o no/out
}

run_tests
