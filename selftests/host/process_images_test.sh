#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Finding the right file for a mapping, with programs from a real compiler. binutils says what the
# names and lines should be.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

CROSS=aarch64-linux-gnu-
BASE=0xaaaa00000000
ID=00112233445566778899aabbccddeeff

# build OUTPUT FLAG...
build() {
	cat >app.c <<-EOF
		int puts(const char *), putchar(int);
		static int helper(int n) { return putchar(n); }
		int method(int n) __asm__("_ZN5shape4areaEi");
		int method(int n)
		{
			return helper(n) + puts("");
		}
		int main(void) { return method(1); }
	EOF
	"${CROSS}gcc" -g -Wl,--build-id=0x$ID -o "$@" app.c
}

address_of() {
	echo "0x$("${CROSS}objdump" -d "$1" | sed -n "s/ <$2>:\$//p")"
}

# record MAP_OPTIONS ADDRESS...: one SPE record at each address.
record() {
	{
		printf 'trace spe context\nthread 1 app\n%s\n' "$1"
		printf 'other %s\n' "${@:2}"
	} | pmukit asm - -o perf.data
}

# record_main FILE PATH [MAP_OPTION...]: FILE, known as PATH, runs its main().
record_main() {
	record "map $2 at=$BASE size=0x10000 ${*:3}" "$BASE+$(address_of "$1" main)"
}

symbols() {
	pmukit decode perf.data --format csv --fields symbol "$@" | tail -n +2 | paste -sd' '
}

place() {
	pmukit report perf.data --by symbol,line --format json "$@" |
		jq -r '.rows[] | "\(.symbol) \(.file):\(.line)"'
}

test_pie_library_and_plt() {
	local flags name addresses

	for flags in -pie '-shared -fPIC -Wl,-z,separate-code' '-pie -Wl,-z,pac-plt'; do
		# shellcheck disable=SC2086
		build app $flags
		addresses=()
		for name in helper _ZN5shape4areaEi puts@plt putchar@plt; do
			addresses+=("$BASE+$(address_of app "$name")+8")
		done
		record "map $PWD/app at=$BASE size=0x20000" "${addresses[@]}"
		expect_eq "$(symbols)" "helper shape::area(int) puts@plt putchar@plt" "$flags"
	done
}

# Each argument is a pair of the one before it, so the last would take a terabyte.
test_a_name_that_explodes_stays_mangled() {
	local name=_Z1f1PI1AS0_E id

	for id in {1..9} {A..Z}; do
		name+=S_IS${id}_S${id}_E
	done
	pmukit asm - -o perf.data <<-EOF
		trace spe context
		program app
		  function $name
		    nop
		  function ${name:0:23}
		    nop
		thread 1 app
		map app
		other $name
		other ${name:0:23}
	EOF
	expect_eq "$(symbols)" "$name \"f(P<A, A>, P<P<A, A>, P<A, A> >)\""
}

test_lines_match_addr2line() {
	local addresses

	build app -no-pie -O1
	mapfile -t addresses < <(seq $(($(address_of app _ZN5shape4areaEi))) 4 $(($(address_of app main) + 8)))
	record "map $PWD/app at=0x400000 size=0x10000" "${addresses[@]}"
	diff -u <(printf '%#x\n' "${addresses[@]}" | "${CROSS}addr2line" -e app | cut -d' ' -f1) \
		<(pmukit report perf.data --by instruction,line --format json |
			jq -r '.rows[] | "\(.file):\(.line)"')
}

test_build_id_cache() {
	unset PERF_BUILDID_DIR
	build app
	record_main app /gone/app "build-id=${ID}00000000"
	expect_match "$(HOME=$PWD symbols 2>&1)" "/gone/app"
	mkdir -p ".debug/.build-id/${ID:0:2}" ".debug/gone/app/$ID"
	cp app ".debug/gone/app/$ID/elf"
	ln -s "../../gone/app/$ID" ".debug/.build-id/${ID:0:2}/${ID:2}"
	expect_eq "$(HOME=$PWD symbols)" main
	mkdir -p "old/.build-id/${ID:0:2}"
	cp app "old/.build-id/${ID:0:2}/${ID:2}"
	expect_eq "$(symbols --buildid-dir old)" main
}

test_the_cache_replaces_a_rebuilt_program() {
	build app
	record_main app "$PWD/app" "build-id=$ID"
	mkdir -p "cache/$PWD/app/$ID"
	mv app "cache/$PWD/app/$ID/elf"
	build app -Wl,--build-id=none -Dmain=wrong -shared
	expect_match "$(symbols 2>&1)" "build ID"
	expect_eq "$(symbols 2>/dev/null | tr -d '"')" ""
	expect_eq "$(symbols --buildid-dir cache)" main
}

test_separate_debug_files() {
	local debug=root/usr/lib/debug/.build-id/${ID:0:2}

	build full
	record_main full /bin/app
	mkdir -p root/bin/.debug "$debug"
	"${CROSS}objcopy" --only-keep-debug --compress-debug-sections full "$debug/${ID:2}.debug"
	"${CROSS}strip" -o root/bin/app full
	expect_eq "$(place --symfs root)" "main $PWD/app.c:8"

	# With no build ID, the link's checksum decides.
	"${CROSS}objcopy" -R .note.gnu.build-id full
	"${CROSS}objcopy" --only-keep-debug full root/bin/.debug/app.debug
	"${CROSS}objcopy" --strip-all --add-gnu-debuglink=root/bin/.debug/app.debug full root/bin/app
	expect_eq "$(place --symfs root)" "main $PWD/app.c:8"
	echo >>root/bin/.debug/app.debug
	expect_eq "$(place --symfs root)" "null null:null"
}

KERNEL='map [kernel.kallsyms]_text at=0xffff800080010000 offset=0xffff800080010000 size=0x10000 kernel
map /lib/modules/disk.ko at=0xffff800070000000 size=0x1000 kernel'

test_kallsyms_and_modules() {
	record "$KERNEL" 0xffff800080010104 0xffff800070000044
	printf '%s\n' 'ffff800080010000 T _text' 'ffff800080010100 t __schedule' \
		'ffff800080010100 T schedule' $'ffff800070000040 t disk_read\t[disk]' >kallsyms
	expect_eq "$(symbols --kallsyms kallsyms)" "schedule disk_read"

	# After another boot the kernel can be placed by _text, and modules only by their files.
	sed -i 's/^ffff8000800/ffff8000aa0/; s/$/\r/' kallsyms
	mkdir -p root/lib/modules
	printf '.text\n.skip 0x40\n.type from_ko, %%function\nfrom_ko: .skip 8\n.size from_ko, 8\n' |
		"${CROSS}as" -o root/lib/modules/disk.ko
	expect_eq "$(symbols --kallsyms kallsyms --symfs root)" "schedule from_ko"
}

# A kernel whose code is linked 16 MiB below where it ran.
kernel_trace() {
	pmukit asm - -o perf.data <<-EOF
		trace etm
		program $1 base=$2 text=$2+0x10000
		  function _text
		    bl schedule
		  function schedule
		    nop 2
		    ret
		thread 1 app
		$KERNEL
		start 0xffff800080010000 el=1
		atoms EE
	EOF
}

ranges() {
	pmukit decode "$@" --format csv --fields instructions,symbol | tail -n +2 | paste -sd' '
}

test_code_from_vmlinux() {
	kernel_trace vmlinux 0xffff80007f000000
	expect_eq "$(ranges perf.data --vmlinux vmlinux)" "1,_text 3,schedule"
	expect_eq "$(ranges perf.data --symfs .)" "1,_text 3,schedule"
}

test_code_from_kcore() {
	kernel_trace kcore 0xffff800080000000
	mkdir -p recording/kcore_dir
	mv perf.data recording/data
	mv kcore recording/kcore_dir
	printf '%s\n' 'ffff800080010000 T _text' 'ffff800080010004 T patched' >recording/kcore_dir/kallsyms
	expect_eq "$(ranges recording)" "1,_text 3,patched"
}

# Headers, symbols and line tables each get their share of the damage.
test_damaged_programs() {
	local size round at

	build whole
	record_main whole "$PWD/app"
	size=$(wc -c <whole)
	RANDOM=1
	for ((round = 0; round < 60; round++)); do
		head -c $((round % 10 ? size : RANDOM * 4 % size)) whole >app
		for at in $((RANDOM % 2500)) $((size - RANDOM % 2400)) $((size - RANDOM % 8000)); do
			printf '%b' "\\x$((RANDOM % 100))\\xff" | dd of=app bs=1 seek=$at conv=notrunc status=none
		done
		pmukit report perf.data --by symbol,line >/dev/null
	done
}

run_tests
