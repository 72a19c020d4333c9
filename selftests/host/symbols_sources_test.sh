#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Names for code that is in no plain ELF file at its recorded path, and what is said when there are
# none.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

CROSS=aarch64-linux-gnu-
ID=1122334455667788990011223344556677889900
KERNEL='map [kernel.kallsyms]_text at=0xffff800080000000 offset=0xffff800080000000 size=0x100000 kernel'
export DEBUGINFOD_URLS=

# library FILE FLAG...: sets $hot to the address of its local function, which is on line 2.
library() {
	printf 'volatile int g;\nstatic void hot(void) { g = 1; }\nvoid (*entry)(void) = hot;\n' >app.c
	"${CROSS}gcc" -g -O1 -shared -nostdlib -Wl,--build-id=0x$ID -o "$@" app.c
	hot=0x$("${CROSS}nm" "$1" | sed -n 's/ t hot$//p')
}

# record STATEMENT...
record() {
	printf '%s\n' 'trace spe context' "thread ${PID:-100} app" "$@" | pmukit asm - -o perf.data
}

# record_hot PATH [MAP_OPTION...]
record_hot() {
	record "map \"$1\" at=0xaaaa00000000 size=0x20000 ${*:2}" "load 0xaaaa00000000+$hot"
}

symbols() {
	pmukit decode perf.data --format csv --fields symbol "$@" | tail -n +2 | tr -d '"' | paste -sd,
}

place() {
	pmukit report perf.data --by symbol,line --format json "$@" |
		jq -r '.rows[] | "\(.symbol):\(.line)"' | paste -sd,
}

said() {
	pmukit report perf.data "$@" 2>&1
}

# pack TEMPLATE VALUE...: as Perl's pack(). A value that starts with 0x is a number.
pack() {
	perl -e 'no warnings; print pack(shift, map { /^0x/ ? hex : $_ } @ARGV)' "$@"
}

test_rust_names() {
	record 'program app' 'function _RNvNtCs1234_7mycrate6parser10next_token' 'v0:' nop \
		'function _ZN4core3fmt5write17h0123456789abcdefE' 'legacy:' nop \
		'map app' 'other v0' 'other legacy'
	expect_eq "$(symbols)" "mycrate::parser::next_token,core::fmt::write"
}

test_a_debug_file_alone_gives_names_and_lines() {
	mkdir -p root/lib "root/usr/lib/debug/.build-id/${ID:0:2}"
	library full -Wl,-z,separate-code
	"${CROSS}objcopy" --only-keep-debug full root/lib/app.so
	record_hot /lib/app.so "build-id=$ID"
	expect_eq "$(place --symfs root)" hot:2
	mv root/lib/app.so "root/usr/lib/debug/.build-id/${ID:0:2}/${ID:2}.debug"
	expect_eq "$(place --symfs root)" hot:2
}

test_a_deleted_program_needs_its_build_id() {
	library app
	record_hot "$PWD/app (deleted)" "build-id=$ID"
	expect_eq "$(symbols)" hot
	record_hot "$PWD/app (deleted)"
	expect_eq "$(symbols)" ""
}

test_mini_debug_info() {
	library full
	"${CROSS}objcopy" --only-keep-debug full mini
	xz mini
	"${CROSS}objcopy" --strip-all --add-section .gnu_debugdata=mini.xz full app
	record_hot "$PWD/app"
	expect_eq "$(symbols)" hot
}

test_debuginfod_is_asked_only_if_named() {
	mkdir -p "store/buildid/$ID"
	library full
	"${CROSS}objcopy" --only-keep-debug full "store/buildid/$ID/debuginfo"
	"${CROSS}strip" -o app full
	record_hot "$PWD/app" "build-id=$ID"
	export DEBUGINFOD_CACHE_PATH=$PWD/cache
	expect_eq "$(place)" null:null
	[[ ! -e cache ]]
	export DEBUGINFOD_URLS=file://$PWD/store
	[[ $(said) != *"static build"* ]] || skip "a static build has no debuginfod client"
	expect_eq "$(place)" hot:2

	# ETM needs the program's code too.
	mv app "store/buildid/$ID/executable"
	printf '%s\n' 'trace etm context' 'thread 1 app' "map /gone at=0x10000 size=0x1000 build-id=$ID" \
		"start 0x10000+$hot" 'atoms E' | pmukit asm - -o perf.data
	expect_eq "$(symbols)" hot
}

test_a_library_inside_an_apk() {
	local offset

	library libgame.so
	zip -q base.apk app.c
	zip -q -0 base.apk libgame.so
	offset=$(grep -abo $'\x7fELF' base.apk | cut -d: -f1)
	record_hot "$PWD/base.apk" "offset=$offset"
	expect_eq "$(pmukit decode perf.data --format csv --fields symbol,dso | tail -1)" hot,libgame.so
	record_hot "$PWD/base.apk!/libgame.so" "build-id=$ID"
	expect_eq "$(symbols)" hot
	record_hot "$PWD/base.apk!/app.c"
	expect_match "$(said)" "base.apk has no uncompressed library"
}

test_a_program_in_another_mount_namespace() {
	unshare -rm true || skip "needs user namespaces"
	library full
	mkdir box
	coproc unshare -rm sh -c 'mount -t tmpfs box box && cp full box/app && echo && exec cat'
	read -r <&"${COPROC[0]}"
	PID=$COPROC_PID record_hot "$PWD/box/app" "build-id=$ID"
	expect_eq "$(place)" hot:2
}

test_code_that_moved_to_huge_pages() {
	local program=('program server' 'function start' nop 'function hot at=0x600100' ldr
		'function last at=0x800100' ret)

	record "${program[@]}" 'map server' 'map //anon at=0x600000 size=0x200000' 'load hot'
	expect_eq "$(symbols)" hot
	record "${program[@]}" 'map server' 'map //anon at=0x600000 size=0x1000' 'load hot'
	expect_eq "$(symbols)" ""
}

test_copies_of_one_build_share_the_best_file() {
	library full
	"${CROSS}strip" -o stripped full
	record "map $PWD/stripped at=0x10000 size=0x1000 build-id=$ID" \
		"map /gone at=0x20000 size=0x1000 build-id=$ID" \
		"map $PWD/full at=0x30000 size=0x1000 build-id=$ID" "load 0x10000+$hot" "load 0x20000+$hot"
	expect_eq "$(symbols)" hot,hot
}

test_what_is_wrong_with_a_file_is_said() {
	library full
	record_hot "$PWD/app"
	expect_match "$(said)" "program is missing: $PWD/app"
	echo text >app
	expect_match "$(said)" "app is not a program"
	head -c 3000 full >app
	expect_match "$(said)" "app is cut short"
	"${CROSS}strip" -o app full
	expect_match "$(said)" "app is stripped"
	"${CROSS}strip" --strip-debug -o app full
	expect_match "$(said --by line)" "app has no line table"
	[[ $(said) != *"line table"* ]]

	cp "$(command -v pmukit)" .
	chmod 0 app
	if ((EUID)); then
		expect_match "$(said)" "permission denied"
	else
		expect_match "$(setpriv --reuid=65534 --regid=65534 --clear-groups ./pmukit report perf.data 2>&1)" \
			"permission denied"
	fi
}

test_compressed_modules() {
	local packer

	echo 'int irq(int *p) { return *p; }' | "${CROSS}gcc" -xc -c -o disk.ko -
	for packer in gzip:gz xz:xz zstd:zst; do
		"${packer%:*}" -c disk.ko >"disk.ko.${packer#*:}"
		record "map $PWD/disk.ko.${packer#*:} at=0xffff800001000000 size=0x1000 kernel" \
			'load 0xffff800001000004'
		expect_eq "$(symbols)" irq "$packer"
		truncate -s -8 "disk.ko.${packer#*:}"
		expect_eq "$(symbols)" "" "$packer, cut short"
	done
}

test_kallsyms_as_people_save_it() {
	record "$KERNEL" 'load 0xffff800080000004' 'load 0xffff800080000104'
	printf '\xef\xbb\xbfffff800080000000 T _text\r\n\r\n  FFFF800080000100\tt  idle \r\n' >kallsyms
	expect_eq "$(symbols --kallsyms kallsyms)" _text,idle
	iconv -f UTF-8 -t UTF-16 kallsyms >wide
	expect_match "$(said --kallsyms wide)" "wide is not kallsyms.*UTF-8"
	printf '0000000000000000 T %s\n' _text idle >kallsyms
	expect_match "$(said --kallsyms kallsyms)" "hidden.*kptr_restrict"
}

test_a_kernel_that_the_recording_does_not_place() {
	record 'program vmlinux base=0xffff800008000000 text=0xffff800008010000' 'function _stext' nop \
		'function idle' nop 'load 0xffff800080000004'
	echo 'ffff800080000000 T _stext' >kallsyms
	expect_eq "$(symbols --kallsyms kallsyms)" _stext
	expect_eq "$(symbols --kallsyms kallsyms --vmlinux vmlinux)" idle
	expect_match "$(said --vmlinux vmlinux)" KASLR

	# simpleperf puts the symbol's address in the mapping's start alone.
	record 'map [kernel.kallsyms]_stext at=0xffff800080000000 size=0x100000 offset=0 kernel' \
		'load 0xffff800080000004'
	expect_eq "$(symbols --vmlinux vmlinux)" idle
}

test_modules_keep_their_names_beside_vmlinux() {
	record 'program vmlinux base=0xffff80007fff0000 text=0xffff800080000000' 'function _text' nop \
		'function idle' nop "$KERNEL" 'map [nvme] at=0xffff800001200000 size=0x4000 kernel' \
		'load 0xffff800080000004' 'load 0xffff800001200110'
	printf 'ffff800080000000 T _text\nffff800001200100 t nvme_poll\t[nvme]\n' >kallsyms
	expect_eq "$(symbols --kallsyms kallsyms --vmlinux vmlinux)" idle,nvme_poll
}

test_following_vmlinux_gets_a_note() {
	printf '%s\n' 'trace etm context' 'program vmlinux base=0xffff80007fff0000 text=0xffff800080000000' \
		'function _text' 'b _text' 'thread 1 app' "$KERNEL" 'start _text el=1' 'atoms EE' |
		pmukit asm - -o perf.data
	expect_match "$(said --vmlinux vmlinux)" "patches its code"
}

# ksymbol NAME FLAGS
ksymbol() {
	echo "record 17 $(pack 'QLSSa16' 0xffff800080a40000 512 1 "$2" "$1" | od -An -v -tx1 | tr -d ' \n')"
}

test_bpf_programs_that_share_an_address() {
	record "$(ksymbol bpf_prog_first 0)" 'load 0xffff800080a40040' "$(ksymbol bpf_prog_first 1)" \
		"$(ksymbol bpf_prog_second 0)" 'load 0xffff800080a40040'
	expect_eq "$(symbols)" bpf_prog_first,bpf_prog_second
}

test_each_process_has_its_own_perf_map() {
	local map='map //anon at=0x70000000 size=0x10000'

	record "$map" 'load 0x70001010' 'load 0x70002000' 'thread 200 app' "$map" 'load 0x70001010'
	mkdir tmp
	expect_match "$(said --symfs .)" "perf map"
	printf '\xef\xbb\xbf70001000 200 JS:*parse app.js:10\r\n\r\n0x70002000 0x80 push\r\n' >tmp/perf-100.map
	printf '70001000 20 old\n70001008 20 new\n' >tmp/perf-200.map
	expect_eq "$(symbols --symfs .)" "JS:*parse app.js:10,push,new"
	expect_match "$(said --symfs .)" "different functions at one address"
}

# jit_record KIND TEMPLATE VALUE...
jit_record() {
	pack "${@:2}" >body
	pack LLQ "$1" $((16 + $(wc -c <body))) 0
	cat body
}

test_jitdump_gives_names_lines_and_code() {
	local maps=("map $PWD/jit-100.dump at=0x90000000 size=0x1000" 'map //anon at=0x70000000 size=0x10000')
	local nop=0xd503201f ret=0xd65f03c0

	{
		pack L6Q2 0x4a695444 1 40 183 0 100 0 0
		jit_record 2 'QQ QLLZ* QLLZ*' 0x70001000 2 0x70001000 7 0 A.java 0x70001008 9 0 A.java
		jit_record 0 'LLQ4 Z* L3' 100 100 0 0x70001000 12 1 A::run $nop $nop $ret
		jit_record 1 LLQ5 100 100 0 0x70001000 0x70002000 12 1
		jit_record 0 'LLQ4 Z* L' 100 100 0 0x70003000 4 2 cut $ret | head -c -2
	} >jit-100.dump
	record "${maps[@]}" 'load 0x70001004' 'load 0x70001004' 'load 0x70002008'
	expect_eq "$(place)" A::run:7,A::run:9
	printf '%s\n' 'trace etm context' 'thread 100 java' "${maps[@]}" 'start 0x70001000' 'atoms E' |
		pmukit asm - -o perf.data
	expect_eq "$(pmukit decode perf.data --format csv --fields instructions,symbol | tail -1)" 3,A::run
}

run_tests
