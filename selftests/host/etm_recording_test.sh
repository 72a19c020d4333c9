#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recordings that are too large, or too odd, to be text traces with their output.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

# assemble OPTIONS STATEMENT...: main calls through a register, and helper returns.
assemble() {
	printf '%s\n' "trace etm context $1" 'program app' 'function main' blr 'b main' \
		'function helper' nop ret 'thread 100 app' 'map app' "${@:2}" |
		pmukit asm - ${LAYOUT:+"$LAYOUT"} -o perf.data
}

info() {
	pmukit info --json perf.data | jq -r "$1"
}

losses() {
	info '[.loss_totals[] | "\(.reason) \(.bytes)"] | join(", ")'
}

# A call whose target comes only after a sync, and the way back.
SYNCED_CALL=('atoms E' sync info 'address helper id=100' 'atoms E' 'address main+4' 'atoms E')

check_cut_buffer() {
	local jobs

	expect_eq "$(info '"\(.ranges) \(.undecodable_bytes)"')" "$1 0"
	pmukit decode perf.data --format csv --fields kind,cpu,start -j 1 >rows
	expect_eq "$(grep -c '^range' rows) $(grep -c '^gap' rows)" "$1 0"
	for jobs in 1 2 7; do
		pmukit decode perf.data --format csv --fields kind,cpu,start -j $jobs | cmp - rows
		# No cut may lose the target of the call before it.
		expect_eq "$(pmukit export perf.data --to llvm-profgen --binary app -j $jobs |
			grep -c -- "->.*:$(($1 / 3))$")" 3
	done
}

test_one_large_raw_buffer_is_cut_without_loss() {
	assemble unframed 'start main' 'repeat 8000' "${SYNCED_CALL[@]}" 'done'
	check_cut_buffer 24000
}

test_interleaved_sources_are_cut_without_loss() {
	assemble cpus=2 'start main' 'trace-id 0x12' 'start main' 'repeat 6000' \
		'trace-id 0x10' "${SYNCED_CALL[@]}" 'trace-id 0x12' "${SYNCED_CALL[@]}" 'done'
	check_cut_buffer 36000
}

test_a_sync_with_atoms_before_its_address_is_no_place_to_cut() {
	assemble '' 'start main' 'repeat 8000' sync info 'atoms E' 'address helper id=100' \
		'atoms E' 'address main+4' 'atoms E' 'done'
	check_cut_buffer 24000
}

test_more_threads_than_the_cache_holds() {
	assemble unframed 'start main' 'repeat 70000 n' 'clone 1000+n' 'context id=1000+n' \
		'atoms E' 'address helper' 'atoms E' 'address main+4' 'atoms E' 'done'
	expect_eq "$(info '"\(.ranges) \(.undecodable_bytes)"')" "210000 0"
	expect_eq "$(pmukit decode perf.data --format csv --fields tid | uniq -c |
		grep -c '^ *3 ')" 70000
}

test_time_filter_counts_only_the_ranges_within() {
	assemble timestamps 'start main' 'repeat 10 n' 'timestamp 1000+100*n' "${SYNCED_CALL[@]}" 'done'
	expect_eq "$(pmukit report perf.data --time 1200,1450 --format csv | cut -d, -f1,3 |
		sort | xargs)" "helper,6 main,6 symbol,count"
}

test_a_cut_file_keeps_the_frames_that_are_whole() {
	local size

	pmukit asm - --pipe -o perf.data <<<$'trace etm\nstart 0x1000\nrepeat 99\nevent 1\ndone'
	size=$(stat -c %s perf.data)
	truncate -s $((size - 40)) perf.data
	expect_match "$(losses)" 'cut_file 0.*unfinished 8|unfinished 8.*cut_file 0'
}

test_flagged_trace_ids_hold_only_where_no_other_does() {
	printf '%s\n' 'trace etm cpus=4' 'cpu 0 trctraceidr=0x80000010' 'cpu 1 trctraceidr=0x10' \
		'cpu 2 trctraceidr=0x80000014' 'cpu 3 trctraceidr=0x7f' 'cpu 0' 'trace-id 0x10' \
		'start 0x1000' 'atoms E' 'trace-id 0x14' 'start 0x1000' 'atoms E' | pmukit asm - -o perf.data
	expect_eq "$(info '[.loss[].cpu] | sort | join(" ")')" "1 2"
}

# rows_of OPTIONS STATEMENT...: the offset of each range's start, and E or N; or "gap".
rows_of() {
	assemble "$@"
	pmukit decode perf.data --format csv --fields kind,start,taken |
		sed -n 's/^range,0x4010\(..\),/\1/p; s/^gap.*/gap/p' | sed 's/1$/E/; s/0$/N/' | xargs
}

test_a_mispredicted_branch_takes_its_address_with_it() {
	expect_eq "$(rows_of trcidr8=8 'start main' 'atoms E' 'address helper' 'context id=100' \
		'address helper id=100' mispredict 'atoms E' 'commit 2')" "00N 04E"
}

test_a_cancelled_address_stays_in_the_history() {
	expect_eq "$(rows_of trcidr8=8 'start main' 'atoms E' 'address helper' 'cancel 1' \
		'atoms E' 'match 0' 'atoms E' 'commit 2')" "00E 08E"
}

test_elements_are_certain_beyond_the_depth_or_at_a_cycle_count() {
	expect_eq "$(rows_of trcidr8=2 'start main' 'atoms NENE')" "00N 04E"
	expect_eq "$(rows_of 'trcidr8=8 trcidr0=0x08000ea1' 'start main' 'atoms NENE' \
		'cycles 1 commit=1' 'cycles 9 commit=1' 'cycles 99 commit=1')" "00N 04E 00N"
}

test_elements_from_before_the_sync_are_committed_first() {
	expect_eq "$(rows_of trcidr8=8 sync 'bytes 01 04 02' 'address main id=100' 'atoms NE' \
		'commit 3')" 00N
}

test_resolving_more_than_there_is_costs_the_trace_up_to_the_next_sync() {
	local mistake

	for mistake in 'commit 3' 'cancel 3' 'bytes 2f 01'; do
		expect_eq "$(rows_of trcidr8=8 'start main' 'atoms N' "$mistake" 'start helper' \
			'atoms E' 'commit 1')" "gap 08E"
	done
}

# OpenCSD would read freed memory here.
test_an_empty_return_stack_is_damage() {
	expect_eq "$(rows_of return-stack 'start helper' 'atoms EEE')" "08E gap"
	cmp <(pmukit decode perf.data) <(pmukit decode perf.data --opencsd)
}

test_opencsd_takes_over_at_aarch32_with_the_address_history() {
	expect_eq "$(rows_of '' 'start main' 'atoms E' 'address helper' 'atoms E' \
		'exception irq main+4 at-target el=0 aarch32' 'context el=0' 'match 1' 'atoms E')" \
		"00E 08E 08E"
	expect_eq "$(info .decoder)" "fast path and OpenCSD"
}

test_ranges_after_a_pause_take_the_next_timestamp() {
	assemble timestamps 'start main' 'timestamp 100' 'atoms N' on 'address main' 'atoms N' \
		'timestamp 200' 'timestamp 300' on 'address main' 'atoms N' 'timestamp 400'
	expect_eq "$(pmukit decode perf.data --format csv --fields kind,time | grep ^range | xargs)" \
		"range,100 range,200 range,300"
}

# The recorder's own code is where the command's will be, but was never traced.
test_a_command_is_traced_only_from_its_exec() {
	local flags

	assemble '' 'program command' 'function start' 'b start' aux 'exec command' 'map command' \
		'start start' 'atoms E'
	expect_match "$(info '.notes[]')" 'addresses of its old one'
	# Set enable_on_exec, which is bit 12 of the first attribute's flags.
	flags=$(($(od -An -tu8 -j 24 -N 8 perf.data) + 41))
	printf '\x10' | dd of=perf.data bs=1 seek=$flags conv=notrunc status=none
	expect_eq "$(info '"\(.ranges) \(.notes)"')" "1 []"
}

test_a_cpu_with_two_sinks_is_refused() {
	assemble '' 'hw-id 1 sink=1' 'hw-id 2 sink=2' 'start main'
	expect_failure 1 'CPU 0 has them in two sinks' pmukit info perf.data
}

# le SIZE NUMBER...
le() {
	local number i

	for number in "${@:2}"; do
		for ((i = 0; i < $1; i++)); do
			printf %02x $((number >> 8 * i & 255))
		done
	done
}

# snapshot OFFSET HEX: an AUXTRACE record of CPU 0, for the end of a pipe.
snapshot() {
	echo "$(le 4 71 $((48 << 16)))$(le 8 $((${#2} / 2)) "$1" 0)$(le 4 0 -1 0 0)$2" | tr a-f A-F |
		basenc --decode --base16
}

test_overlapping_snapshots_are_decoded_once() {
	local chunk=000000000000000000000080010085000840000000000030f6f7f6f7f6f7f6f7 end

	# AUX records with the flags OVERWRITE and raw, whose offsets are those of their ends.
	for end in 32 64 96; do
		echo "record 11 $(le 8 $end 32 0x102)"
	done >records
	LAYOUT=--pipe assemble snapshot "$(<records)"
	snapshot 0 $chunk$chunk >>perf.data
	snapshot 16 ${chunk:32}$chunk$chunk >>perf.data
	expect_eq "$(info '"\(.ranges) \(.decoded_bytes) \(.padding_bytes) \(.loss)"')" "24 96 48 []"
}

test_data_trace_is_named_and_skipped() {
	assemble 'unframed trcconfigr=0x46' 'start main' 'atoms E'
	expect_eq "$(losses)" "unsupported 30"
}

test_dump_counts_on_across_cuts() {
	assemble unframed 'start main' 'repeat 2000' "${SYNCED_CALL[@]}" 'done'
	pmukit dump perf.data >packets
	expect_eq "$(grep -c 'CoreSight ETMv4' packets) $(grep -c I_ASYNC packets)" "1 2001"
	expect_match "$(tail -n 1 packets)" "Idx:$(($(info .decoded_bytes) - 1));.*I_ATOM_F1"
}

test_simpleperf_recordings_say_which_program_they_lack() {
	local name

	need_corpus
	for name in perf_etm perf_header_v0 perf_with_unformatted_trace; do
		cp "$PMUKIT_CORPUS/etm/$name.data" perf.data
		expect_eq "$(info '.loss_totals[] | "\(.reason) \(.subject)"')" \
			"missing_program /data/local/tmp/etm_test_loop"
		rm -f perf.data
	done
	expect_failure 1 'AUX records' pmukit info "$PMUKIT_CORPUS/etm/perf_with_missing_aux_data.data"
}

# The corpus lacks their program, so this one has branches in the same places. The counts are those
# that simpleperf got with the real one (testdata/etm/perf_inject.data, Android Open Source Project).
test_simpleperf_recordings_give_the_ranges_that_simpleperf_found() {
	local name decoder ranges='10 1000-1004:1 100c-1050:1 1054-106c:1 105c-106c:100 1070-1070:1'

	need_corpus
	ranges+=' 1074-1080:100 1084-1088:1 108c-10a0:1 10a4-10b0:1 10e0-10ec:1'
	printf '%s\n' 'trace etm' \
		'program /data/local/tmp/etm_test_loop pie build-id=0c9a20bf9c009d0e4e8bbf9fad0300ae' \
		'function start' nop 'b start+12' 'nop 18' 'bl plt' \
		'function loop' 'nop 6' 'b.ne loop+32' 'b loop+48' 'nop 3' 'b loop+8' nop ret \
		'function main' 'nop 5' 'bl loop' 'nop 3' ret \
		'function plt at=0x10e0' 'nop 3' br | pmukit asm - -o unused.data
	for name in perf_etm perf_header_v0 perf_with_unformatted_trace; do
		for decoder in '' --opencsd; do
			pmukit export "$PMUKIT_CORPUS/etm/$name.data" --strict --symfs . $decoder \
				--to autofdo --binary etm_test_loop -o profile
			expect_eq "$(head -n 11 profile | xargs)" "$ranges" "$name $decoder"
		done
	done
}

test_real_compiler_trace_has_the_same_counts_from_both_decoders() {
	need_corpus
	"$PMUKIT_CORPUS/../tools/make-recording" etm . --copies 1
	expect_eq "$(info '"\(.ranges) \(.instructions)"')" "1740344 7581461"
	cmp <(pmukit export perf.data --to bolt --binary cc1) \
		<(pmukit export perf.data --to bolt --binary cc1 --opencsd)
}

run_tests
