#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Snapshot directories: Arm's own, and small ones made here.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/host/snapshot.sh
. "$SELFTESTS/host/snapshot.sh"

info() {
	pmukit info --json "${@:2}" | jq -r "$1"
}

counts() {
	info '"\(.ranges) \(.instructions)"' "$@"
}

losses() {
	info '[.loss_totals[] | "\(.reason) \(.bytes)"] | join(", ")' "$@"
}

test_corpus_has_the_expected_ranges() {
	local name buffer ranges instructions old_ranges old_instructions args engine

	need_corpus
	while read -r name buffer ranges instructions old_ranges old_instructions; do
		args=("$PMUKIT_CORPUS/snapshots/$name" --buffer "$buffer")
		expect_match "$(counts "${args[@]}" --opencsd)" \
			"^($ranges $instructions|$old_ranges $old_instructions)$"
		engine=$(info .decoder "${args[@]}")
		case $name:$ranges in
		Snowball:* | TC2:* | tc2-*:* | ete_spec_1:* | q_elem:*)
			expect_match "$engine" '^OpenCSD'
			;;
		*:0) ;;
		*)
			expect_eq "$engine" "fast path" "decoder of $name"
			expect_eq "$(counts "${args[@]}")" "$ranges $instructions" "$name $buffer"
			;;
		esac
	done < <(tail -n +2 "$PMUKIT_CORPUS/snapshots/expected.tsv")
}

test_corpus_rows_are_the_same_from_both_decoders() {
	local name

	need_corpus
	for name in 001-ack_test juno_r1_1 juno-uname-002 src_addr tme_test ts_marker; do
		cmp <(pmukit decode --format csv "$PMUKIT_CORPUS/snapshots/$name") \
			<(pmukit decode --format csv "$PMUKIT_CORPUS/snapshots/$name" --opencsd)
	done
}

test_dump_shows_the_packets_of_each_protocol() {
	local name

	need_corpus
	for name in src_addr:ETE.*I_SRC_ADDR juno_r1_1:ETMv4.*I_ATOM TC2:ETMv3.*P_HDR Snowball:PTM.*ISYNC; do
		pmukit dump "$PMUKIT_CORPUS/snapshots/${name%:*}" >packets
		grep -qz "${name#*:}" packets || fail "no $name"
	done
}

test_rows_name_the_core_the_context_and_the_dump() {
	local format

	for format in coresight source_data; do
		make_snapshot s $format
		expect_eq "$(pmukit decode s --format csv --fields cpu,tid,trace_id,start,end,dso | uniq -c |
			tail -n +2 | xargs)" "3 0,7,16,0x401000,0x401008,code.bin"
	done
}

test_dstream_loses_its_syncs_and_footers() {
	make_snapshot s dstream_coresight $'start 0x401000\nrepeat 600\natoms E\ndone'
	cat <(printf '\xff\xff\xff\x7f') s/trace.bin >synced
	cat <(head -c 504 synced) <(printf footer..) <(tail -c +505 synced) >s/trace.bin
	expect_eq "$(counts s --strict)" "600 1200"
}

test_text_may_be_saved_in_any_way() {
	make_snapshot s
	sed -i '1s/^/\xef\xbb\xbf/; s/=/ = /; s/$/ \r/; 2,$s/^/\n  /; s/\[\(.*\)\]/[\U\1]/' s/*.ini
	expect_eq "$(counts s --strict --buffer etb_0)" "3 6"
}

test_other_sources_are_named_and_skipped() {
	make_snapshot s coresight $'start 0x401000\natoms E\ntrace-id 0x20\nbytes 01 02 03'
	expect_eq "$(info '.loss[] | "\(.reason) \(.subject) \(.bytes)"' s)" "unsupported STM 3"
}

test_a_dump_holds_only_in_its_memory_space() {
	make_snapshot s coresight $'start 0x401000 secure\natoms E'
	expect_eq "$(losses s)" "unmapped 1"
	sed -i s/space=N/space=EL1S/ s/cpu.ini
	expect_eq "$(counts s)" "1 2"
}

test_a_missing_dump_is_a_missing_program() {
	make_snapshot s
	rm s/code.bin
	expect_eq "$(losses s)" "missing_program 1"
	expect_eq "$(info '.missing_binaries[]' s)" "$(realpath s)/code.bin"
}

# refused FILE SED_SCRIPT MESSAGE
refused() {
	make_snapshot s
	sed -i "$2" "s/$1"
	expect_failure 1 "$3" pmukit info s
}

test_mistakes_are_named() {
	refused etm.ini /TRCIDR0/d 'etm.ini has no TRCIDR0 in \[regs\]'
	refused cpu.ini s/0x401000/here/ "cpu.ini: address in \[dump1\] is 'here'"
	refused cpu.ini /name=/d 'cpu.ini has no name'
	refused trace.ini s/trace.bin/gone.bin/ 'gone.bin: No such file'
	refused trace.ini /buffers=/d 'trace.ini has no buffers'
	refused snapshot.ini /metadata/d 'snapshot.ini has no metadata'
	refused snapshot.ini '2a what' 'snapshot.ini, line 3: expected'
	refused snapshot.ini "2a key=$(printf %0300d 0)" 'line 3: longer than'
	refused other.ini s/0x0020/0x0010/ 'conflicting trace IDs'
	make_snapshot s
	expect_failure 1 "no buffer 'ETR'; its buffers are: ETB_0" pmukit info s --buffer ETR
}

test_names_that_disagree_are_pointed_out() {
	make_snapshot s
	sed -i s/ETM_0=ETB_0/ETM_0=ETB/ s/trace.ini
	expect_failure 1 'name its buffer in \[source_buffers\].*ETM_0=ETB .*no buffer is named ETB' \
		pmukit decode --strict s
	sed -i s/ETM_0=ETB/ETM0=ETB_0/ s/trace.ini
	expect_match "$(info '.notes[]' s)" 'no device is named ETM0'
	make_snapshot s source-data
	expect_match "$(info '.notes[]' s)" "unknown format 'source-data'"
}

test_trace_without_code_points_at_the_dumps() {
	make_snapshot s
	sed -i s/0x401000/0/ s/cpu.ini
	expect_match "$(info '.loss[].cure' s)" "each dump's address"
	make_snapshot s
	sed -i s/offset=4/offset=12/ s/cpu.ini
	expect_match "$(info '.notes[]' s)" 'code.bin gives no code'
	make_snapshot s
	printf '%s\n' '[dump2]' file=absent.bin address=0x400000 >>s/cpu.ini
	expect_eq "$(counts s --strict)" "3 6"
	sed -i s/0x401000/0/ s/cpu.ini
	expect_match "$(info '.loss[] | "\(.reason) \(.subject)"' s)" 'missing_program .*/absent.bin'
}

test_a_fifo_does_not_block() {
	make_snapshot s
	rm s/code.bin
	mkfifo s/code.bin
	expect_failure 1 code.bin timeout 20 pmukit info s
}

run_tests
