#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Inputs as people send them: compressed, in tar files and archives, from simpleperf, or bare.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/host/snapshot.sh
. "$SELFTESTS/host/snapshot.sh"

LOOP=('program app' 'function main' 'line 7 main.c' nop 'b main')

# assemble [OPTION]: a loop that runs three times, in a program with a build ID and one without.
assemble() {
	printf '%s\n' 'trace etm context' "${LOOP[@]}" 'program lib.so pie build-id=0102030405060708' \
		'function helper' 'b helper' 'program unused' 'function idle' nop 'thread 100 app' \
		'map app' 'map lib.so at=0x7000000000' 'map unused at=0x800000' 'start main' \
		'atoms EEE' 'start helper' 'atoms E' | pmukit asm - "$@" -o perf.data
}

counts() {
	pmukit report --format csv "$@" | tail -n +2 | cut -d, -f1,3 | xargs
}

losses() {
	pmukit info --json "$@" | jq -r '[.loss_totals[].reason] | join(" ")'
}

# Later commands make their temporary files in an empty folder, which expect_clean checks.
watch_temporary_files() {
	mkdir tmp
	export TMPDIR=$PWD/tmp
}

expect_clean() {
	expect_eq "$(ls -A "$TMPDIR")" "" "temporary files"
}

test_a_compressed_recording_is_read_from_a_file_or_a_pipe() {
	local tool

	assemble
	for tool in gzip xz zstd; do
		$tool -c perf.data >sent
		expect_eq "$(counts --strict sent)" "main,6 helper,1" $tool
		expect_eq "$(counts --strict - < <(cat sent))" "main,6 helper,1" "$tool in a pipe"
	done
}

test_a_cut_compressed_recording_gives_what_it_has() {
	assemble --pipe
	gzip -c perf.data | head -c -4 >sent
	expect_eq "$(counts sent) $(losses sent)" "main,6 helper,1 cut_file"
	head -c 11 sent >stub
	expect_failure 1 'cut or damaged at its start' pmukit info stub
}

test_other_compression_is_named() {
	printf 'BZh91AY&SY' >sent
	expect_failure 1 'compressed with bzip2: unpack it' pmukit info sent
	assemble
	gzip -c perf.data | gzip >sent
	expect_failure 1 'compressed twice' pmukit info sent
}

test_compressed_bytes_that_are_no_recording_are_refused_at_once() {
	head -c 10M /dev/zero | zstd >sent
	(
		ulimit -f 100
		expect_failure 1 'not a perf.data recording' pmukit info sent
	)
}

test_an_archive_reports_the_same_after_its_programs_are_gone() {
	local name

	watch_temporary_files
	assemble
	pmukit report perf.data --by symbol,line --format csv >expected
	pmukit archive perf.data -o sent.tar
	pmukit archive perf.data -o sent.tar.gz
	pmukit archive sent.tar -o - | zstd >sent.tar.zst
	gzip -t sent.tar.gz
	expect_eq "$(tar -tf sent.tar | grep -c unused)" 0 "programs that the trace does not reach"
	rm app lib.so unused perf.data
	for name in sent.tar sent.tar.gz sent.tar.zst; do
		pmukit report $name --strict --by symbol,line --format csv | cmp - expected
	done
	pmukit report - --by symbol,line --format csv < <(cat sent.tar) | cmp - expected
	expect_clean
}

test_an_archive_uses_nothing_of_this_machine() {
	assemble
	mv app away
	expect_match "$(pmukit archive perf.data -o sent.tar 2>&1)" 'missing: .*/app'
	mv away app
	expect_eq "$(counts sent.tar) $(losses sent.tar)" "helper,1 missing_program"
}

test_an_archive_has_the_kernel_and_jit_names() {
	mkdir -p root/tmp
	printf '%s\n' 'trace spe context' 'thread 100 app' 'map //anon at=0x70000000 size=0x1000' \
		'map [kernel.kallsyms]_text at=0xffff800080000000 size=0x10000 offset=0xffff800080000000 kernel' \
		'other 0x70000010' 'repeat 2' 'other 0xffff800080000104' 'done' | pmukit asm - -o perf.data
	printf 'ffff80008000%s\n' '0000 T _text' '0100 T copy_page' >kallsyms
	echo '70000000 100 compiled' >root/tmp/perf-100.map
	pmukit archive perf.data --symfs root --kallsyms kallsyms -o sent.tar
	rm -r root kallsyms
	expect_eq "$(counts sent.tar)" "copy_page,2 compiled,1"
}

test_an_archive_never_replaces_its_input() {
	assemble
	expect_failure 1 perf.data pmukit archive perf.data -o ./perf.data
	expect_failure 2 '-o' pmukit archive perf.data
	expect_eq "$(counts perf.data)" "main,6 helper,1"
}

test_any_tar_file_with_one_recording_or_snapshot_is_an_input() {
	local format long

	assemble
	long=$(printf %090d 0)/$(printf %060d 0)
	mkdir -p "$long"
	cp perf.data "$long/run"
	for format in gnu pax ustar; do
		tar -czf sent --format=$format "${long%/*}"
		expect_eq "$(counts --strict sent)" "main,6 helper,1" $format
	done
	make_snapshot s
	tar -cf sent ./s
	expect_eq "$(pmukit info sent --json | jq .instructions)" 6
	cp perf.data first
	cp perf.data second
	tar -cf sent first second
	expect_failure 1 'holds 2 recordings' pmukit info sent
	tar -cf sent first perf.data second
	expect_eq "$(counts sent)" "main,6 helper,1"
	tar -cf sent app
	expect_failure 1 'holds no recording' pmukit info sent
}

test_a_cut_tar_file_gives_what_it_has() {
	assemble
	tar -cf sent perf.data app
	truncate -s $(($(stat -c %s perf.data) + 1600)) sent
	expect_eq "$(counts sent) $(losses sent)" "main,6 helper,1 cut_file"
}

test_no_member_is_written_outside_the_temporary_folder() {
	watch_temporary_files
	assemble
	mkdir outside
	echo text >file
	tar -Pcf sent perf.data --transform 's|^file|a/../../../outside/file|' file
	expect_failure 1 'leads out of its folder' pmukit info sent
	tar -Pcf sent perf.data --transform "s|^file|$PWD/outside/file|" file
	expect_failure 1 'leads out of its folder' pmukit info sent
	ln -s "$PWD/outside" link
	mkfifo fifo
	tar -cf sent perf.data link fifo --transform 's|^file|link/file|' file
	expect_eq "$(counts sent)" "main,6 helper,1"
	expect_eq "$(ls -A outside)" ""
	tar -cf sent perf.data --transform "s|^file|$(printf 'a/%.0s' {1..70})file|" file
	expect_failure 1 'nested more than 64 deep' pmukit info sent
	expect_clean
}

test_the_temporary_folder_goes_when_the_command_is_stopped() {
	local pid

	watch_temporary_files
	printf '%s\n' 'trace spe' 'repeat 20000' 'other 0x1000' 'done' | pmukit asm - -o perf.data
	tar -cf sent perf.data
	pmukit decode sent | head -n 1 || true
	expect_clean
	mkfifo rows
	pmukit decode sent >rows &
	pid=$!
	exec 3<rows
	read -r -u 3
	[[ $(ls -A tmp) ]] || fail "nothing was unpacked"
	kill $pid
	wait $pid || expect_eq $? 143 status
	expect_clean
}

# le SIZE NUMBER...: little-endian bytes.
le() {
	local number i

	for number in "${@:2}"; do
		for ((i = 0; i < $1; i++)); do
			printf %02X $((number >> 8 * i & 255))
		done
	done | basenc --decode --base16
}

# A COMPRESSED record with the records on standard input.
packed() {
	zstd -q -c >frame
	le 4 81 $((8 + $(stat -c %s frame) << 16))
	cat frame
}

test_simpleperf_compresses_each_buffer_of_trace() {
	local text=('trace etm context' "${LOOP[@]}" 'thread 100 app' 'map app' 'start main' 'atoms EEE')

	printf '%s\n' "${text[@]}" | pmukit asm - --raw -o trace.bin
	printf '%s\n' "${text[@]}" 'flush missing' | pmukit asm - --pipe -o perf.data
	zstd -q trace.bin
	{
		le 4 68 $((8 << 16)) | packed
		le 4 71 $((48 << 16))
		le 8 "$(stat -c %s trace.bin.zst)" 0 0
		le 4 0 -1 0 0
		cat trace.bin.zst
	} >>perf.data
	expect_eq "$(counts --strict perf.data)" main,6
	truncate -s -2 perf.data
	expect_match "$(losses perf.data)" cut_file
}

word_at() {
	od -An -tu8 -j "$1" -N 8 perf.data
}

put_at() {
	le 8 "${@:2}" | dd of=perf.data bs=1 seek="$1" conv=notrunc status=none
}

# Make the bytes of the file "maps" the recording's only feature, which is number 134.
use_as_first_maps() {
	put_at 72 0 0 $((1 << 6)) 0
	put_at $(($(word_at 40) + $(word_at 48))) "$(stat -c %s perf.data)" "$(stat -c %s maps)"
	cat maps >>perf.data
}

test_simpleperf_keeps_earlier_mappings_in_a_feature() {
	local filter

	for filter in cat packed; do
		printf '%s\n' 'trace etm context' "${LOOP[@]}" 'thread 100 app' 'start main' 'atoms EEE' |
			pmukit asm - -o perf.data
		{
			le 4 1 $((80 << 16 | 2)) 100 100
			le 8 0x401000 0x1000 0x1000
			printf 'app\0\0\0\0\0'
			le 8 0 0 0 0
		} | $filter >maps
		use_as_first_maps
		expect_eq "$(counts --strict perf.data)" main,6 $filter
	done
}

# bare OPTIONS STATEMENT...
bare() {
	printf '%s\n' "trace etm context $1" "${LOOP[@]}" 'thread 100 app' "${@:2}" |
		pmukit asm - --raw -o trace.bin
}

test_a_bare_dump_of_a_sink_needs_only_its_code() {
	bare '' 'start main' 'atoms EEE' 'trace-id 0x2a' 'start main id=7' 'atoms E'
	expect_eq "$(pmukit decode trace.bin --raw etm --code app --strict --format csv \
		--fields trace_id,tid,symbol | tail -n +2 | sort | uniq -c | xargs)" "3 16,100,main 1 42,7,main"
	expect_eq "$(counts trace.bin --raw etm --vmlinux app)" main,8
	expect_match "$(pmukit info trace.bin --raw etm --code app)" 'assuming.*TRCIDR2=.*--regs'
	expect_match "$(pmukit report trace.bin --raw etm 2>&1)" 'no known mapping.*--code'
}

test_bare_code_goes_where_its_user_says() {
	bare 'ete unframed' 'start 0x90000+main' 'atoms EE' 'start 0x8000' 'atoms E'
	printf '\x1f\x20\x03\xd5\xff\xff\xff\x17' >rom@1
	expect_eq "$(pmukit decode trace.bin --raw trbe --code app@0x90000 --code rom@1@0x8000 --strict \
		--format csv --fields kind,dso,symbol | grep ^range | uniq | xargs)" "range,app,main range,rom@1,"
	cp rom@1 rom
	expect_failure 1 'needs its address' pmukit info trace.bin --raw trbe --code rom
	expect_failure 2 'are for --raw etm' pmukit info trace.bin --code app
}

test_a_bare_dump_takes_its_tracers_registers() {
	# An address with a context whose VMID has one byte.
	bare '' sync info on 'bytes 85 00 08 40 00 00 00 00 00 f0 00 64 00 00 00' 'atoms EEE'
	expect_eq "$(counts trace.bin --raw etm --code app --strict --regs ' trcidr2 = 0x488,')" main,6
	expect_failure 1 "no register 'TRCIDR22'" pmukit info trace.bin --raw etm --regs TRCIDR22=1
	expect_failure 1 'needs a 32-bit value' pmukit info trace.bin --raw etm --regs TRCIDR2
	expect_failure 1 'has no ETMIDR' pmukit info trace.bin --raw etm --regs ETMCR=0
}

test_a_real_sink_decodes_bare_as_in_its_snapshot() {
	local dir=$PMUKIT_CORPUS/snapshots/juno_r1_1

	need_corpus
	expect_eq "$(pmukit info "$dir/cstrace.bin" --raw etm --regs TRCIDR2=0x488,TRCCONFIGR=0xc1 --json \
		--code "$dir/kernel_dump.bin@0xffffffc000081000" | jq .instructions)" \
		"$(pmukit info "$dir" --buffer ETB_0 --json | jq .instructions)"
}

test_the_command_names_the_option_that_helps() {
	assemble
	expect_failure 1 'for bare SPE bytes, add --raw spe' pmukit info app
	expect_failure 1 'leave out --raw' pmukit info perf.data --raw spe
	expect_failure 1 '--buffer is for snapshot' pmukit info perf.data --buffer ETB
	rm app
	expect_match "$(pmukit report perf.data 2>&1)" 'Cure: .*--symfs'
	printf '%s\n' 'trace spe' 'other 0x1000' 'aux truncated' | pmukit asm - -o perf.data
	expect_match "$(pmukit info perf.data --json | jq -r '.loss[].cure')" 'AUX buffer \(-m ,SIZE\)'
}

run_tests
