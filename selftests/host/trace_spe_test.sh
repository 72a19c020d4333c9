#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# SPE decoding against what others say: perf, public samples, and recordings with known contents.
. "$(dirname "$0")/../lib.sh"

packet_lines() {
	grep -E '^\.  [0-9a-f]{8}: '
}

test_public_samples_dump_as_in_perf() {
	local file

	need_corpus
	for file in "$PMUKIT_CORPUS"/spe/*.bin; do
		pmukit dump --raw spe "$file" | grep -v ' PAD$' | diff - "${file%.bin}.txt"
	done
}

# Every header, operation, event bit and index; perf has no text for reserved "other" payloads.
test_every_packet_dumps_as_in_perf() {
	local midr

	need_newest_perf
	for midr in 0x413fd0c1 0x410fd4f0; do
		pmukit asm - -o perf.data <<-END
			trace spe midr=$midr
			repeat 256 p
			  operation 1 p
			  operation 2 p
			  operation 3 p
			  operation 0 p%8
			  operation 0 p/16*16+8+p%4*2
			done
			events 0xffffffffffffffff
			$(for bit in {0..63}; do printf 'events %#x\n' $((1 << bit)); done)
			repeat 32 i
			  address i 0x8123456789abcdef+i*0x0300000000000000
			  counter i i*2000
			  context 0xfffffff0 index=i%4
			  pad i+1
			done
			source 0xffffffffffffffff
			bytes 71 ff ff ff ff ff ff ff ff
			$(printf 'bytes %02x 11 22 33 44 55 66 77 88 99 00 00 00 00 00 00 00 00 00 00\n' {0..71} {73..255})
			bytes b0 01
		END
		diff <(pmukit dump perf.data | packet_lines) <(perf report -D | packet_lines)
	done
}

check_truth() {
	pmukit decode "$@" --format csv --fields "$(head -n 1 truth.csv)" --strict | cmp - truth.csv
}

test_known_records_are_reproduced() {
	local make=("${PMUKIT_CORPUS:-}/../tools/make-recording" spe . --truth --records 20000)

	[[ -x ${make[0]} ]] || skip "no make-recording beside the corpus"
	"${make[@]}"
	check_truth perf.data
	"${make[@]}" --no-context --pipe
	check_truth - < <(cat perf.data)
}

# Buffers far larger than a chunk, with records of odd sizes, damage, and a context only now and then.
make_large() {
	pmukit asm - -o perf.data <<-END
		trace spe cpus=2
		program app
		  function first
		    nop 16
		  function second
		    nop 16
		thread 1 one
		map app
		thread 2 two
		map app
		repeat 2 round
		  repeat 2 n
		    cpu n
		    context 1+(n+round)%2
		    repeat 10000 i
		      load first+i%32*4 va=i*0x71b0 lat=i source=i%16
		      branch second target=first
		      other first+4
		    done
		    bytes ff
		    pc first
		    flush
		    timestamp
		  done
		done
	END
}

test_chunks_and_streams_agree_for_any_number_of_threads() {
	local command jobs

	make_large
	for command in 'info --json' 'decode --format csv' 'report --by thread,cpu --format csv' dump; do
		for jobs in 1 2 7; do
			# shellcheck disable=SC2086 # the words are meant
			pmukit $command perf.data -j $jobs 2>&1 | cksum
		done | uniq | wc -l | grep -qx 1 || fail "$command depends on -j"
	done
	expect_eq "$(pmukit info perf.data --json | jq -c '[.records, .undecodable_bytes]')" '[120004,4]'
	expect_eq "$(pmukit decode perf.data --format csv --fields cpu,tid | sort | uniq -c | xargs)" \
		'30001 0,1 30001 0,2 30001 1,1 30001 1,2 1 cpu,tid'
	expect_eq "$(pmukit report perf.data --format csv --tid 1 --cpu 1 --by cpu | cut -d, -f1,2 | xargs)" \
		'cpu,count 1,30001'
	pmukit decode perf.data --format csv --fields time | tail -n +2 | sort -nc
	cmp <(pmukit dump perf.data | packet_lines) <(perf report -D | packet_lines)
}

test_a_reader_that_leaves_ends_the_work_quietly() {
	make_large
	{ pmukit decode perf.data 2>messages || echo $? >status; } | head -n 1
	expect_eq "$(<status) $(<messages)" '141 '
	(
		trap '' PIPE
		pmukit dump perf.data 2>messages | head -n 1
	)
	expect_eq "$(<messages)" ''
}

test_snapshot_mode_is_no_loss() {
	pmukit asm - -o perf.data <<-END
		trace spe
		load 0x1000
		aux overwrite
		flush missing
		load 0x2000
		aux overwrite
	END
	expect_eq "$(pmukit decode perf.data --strict --format csv --fields pc | xargs)" 'pc 0x2000'
}

test_threads_without_timestamps() {
	pmukit asm - -o perf.data <<-END
		trace spe
		thread 1 one
		thread 2 two
		switch 1
		load 0x1000 untimed
		aux
		load 0x2000 untimed
		switch 2
		load 0x3000 untimed
		aux
		load 0x4000 untimed
	END
	# Nothing says on which side of the switch the second and third records fell.
	expect_eq "$(pmukit decode perf.data --format csv --fields pc,comm | xargs)" \
		'pc,comm 0x1000,one 0x2000, 0x3000, 0x4000,two'
}

run_tests
