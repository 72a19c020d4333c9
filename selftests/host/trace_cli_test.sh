#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# info, dump and decode: inputs of every shape, formats, filters, messages and statuses.
. "$(dirname "$0")/../lib.sh"

make_small() {
	pmukit asm - -o perf.data "$@" <<-'END'
		trace spe context cpus=2 simulated
		program app
		  function main
		    nop 4
		  function _ZN2ns4workEii
		    nop 4
		thread 10 "=a,\"b\x1b"
		map app
		load main va=0x10 lat=5 time=1000000000
		flush
		thread 11 second pid=10
		cpu 1
		store main+16 lat=50 events=l1d-access,l1d-refill time=1500000000
		branch 0x9000 lat=7 events=mispred time=2000000000
	END
}

pcs() {
	pmukit decode --format csv --fields pc "$@" | tail -n +2 | xargs
}

ALL='0x401000 0x401010 0x9000'

test_formats() {
	make_small
	expect_eq "$(pmukit decode perf.data --format CSV --fields ' Comm, symbol,va')" \
		$'comm,symbol,va\n"\'=a,""b\\x1b",main,0x10\nsecond,"ns::work(int, int)",\nsecond,,'
	expect_eq "$(pmukit decode perf.data --format csv --fields va | xargs -d '\n')" 'va 0x10 "" ""'
	expect_eq "$(pmukit decode perf.data --format jsonl | jq -c '[.comm, .va, .total_lat, .dso]' | head -n 1)" \
		'["=a,\"b\u001b","0x10",5,"app"]'
	expect_eq "$(pmukit decode perf.data --fields op,va,comm | sed -n '1,2p;4p')" \
		$'op     va                 comm\nload   0x10               =a,"b\\x1b\nbranch -                  second'
}

test_long_names() {
	local name

	name=$(printf 'f%.0s' {1..3000})
	printf 'trace spe context\nprogram app\nfunction %s\nnop\nthread 1 a\nmap app\nrepeat 99\nload %s\ndone\n' \
		"$name" "$name" | pmukit asm - -o perf.data
	expect_eq "$(pmukit decode perf.data --fields symbol,symbol,op | uniq | tail -n +2)" \
		"$name $name load"
}

test_filters() {
	make_small
	expect_eq "$(pcs perf.data --cpu '0, 3-5')" 0x401000
	expect_eq "$(pcs perf.data --pid 10)" "$ALL"
	expect_eq "$(pcs perf.data --tid 11 --op load,Branch)" 0x9000
	expect_eq "$(pcs perf.data --comm second --dso app)" 0x401010
	expect_eq "$(pcs perf.data --dso "$PWD/app")" '0x401000 0x401010'
	expect_eq "$(pcs perf.data --symbol 'ns::work(int, int)' --symbol main)" '0x401000 0x401010'
	expect_eq "$(pcs perf.data --symbol _ZN2ns4workEii)" 0x401010
	expect_eq "$(pcs perf.data --time 1.5,)" '0x401010 0x9000'
	expect_eq "$(pcs perf.data --time ,1499999999)" 0x401000
	expect_eq "$(pcs perf.data --event l1d-miss,L1D_ACCESS)" 0x401010
	expect_eq "$(pcs perf.data --event 0x80)" 0x9000
	expect_eq "$(pcs perf.data --min-latency 7)" '0x401010 0x9000'
	expect_failure 0 'no row passes the filters' pmukit decode perf.data --event mispred,retired
}

test_wrong_usage() {
	make_small
	expect_failure 2 'INPUT is missing' env -C / pmukit info
	expect_failure 2 'one too many' pmukit dump perf.data perf.data
	expect_failure 2 "SPE trace rows have no field 'start'; they have time, " pmukit decode perf.data --fields start
	expect_failure 2 'list of fields is empty' pmukit decode perf.data --fields ,
	expect_failure 2 'at most 64' pmukit decode perf.data --fields "$(printf 'pc,%.0s' {0..64})"
	expect_failure 2 'takes spe' pmukit decode perf.data --raw pt
	expect_failure 2 'from 1 to 256' pmukit decode perf.data -j 0
	expect_failure 2 'MISPRED' pmukit decode perf.data --event slow
	expect_failure 2 'from 5 to' pmukit decode perf.data --cpu 5-3
	expect_failure 2 'FROM,TO' pmukit decode perf.data --time 5
	expect_failure 2 'seconds with a point' pmukit decode perf.data --time 1.x,
	expect_failure 2 'ends before it starts' pmukit decode perf.data --time 2,1
}

test_bad_inputs() {
	make_small
	: >empty
	mkdir folder
	printf '2ELIFREP%200s' '' >swapped
	head -c 60 perf.data >short
	expect_failure 1 'cannot open absent' pmukit info absent
	expect_failure 1 'is empty' pmukit info empty
	expect_failure 1 'app is not a perf.data.*--raw spe' pmukit decode app
	expect_failure 1 'standard input is not a perf.data' pmukit info - < <(yes)
	expect_failure 1 'neither a recording .* nor a snapshot' pmukit info folder
	expect_failure 1 'not a regular file' pmukit info /dev/zero
	expect_failure 1 'big-endian' pmukit info swapped
	expect_failure 1 'leave out --raw' pmukit info perf.data --raw spe
	expect_failure 1 'cut or damaged' pmukit info short
	expect_failure 1 'for snapshot directories' pmukit info perf.data --buffer one
	expect_failure 1 '--symfs absent: No such' pmukit info perf.data --symfs absent
	expect_failure 1 'set TMPDIR' env TMPDIR=absent pmukit info - < <(cat perf.data)
	expect_failure 1 'cannot write the output: No space' sh -c 'pmukit decode perf.data >/dev/full'
	expect_failure 0 'the trace is empty' pmukit decode --raw spe empty
}

test_shapes_of_input() {
	make_small
	mkdir -p folder/kcore_dir
	cp perf.data folder/data
	expect_eq "$(pcs folder)" "$ALL"
	expect_eq "$(pcs - <perf.data)" "$ALL"
	expect_eq "$(pcs <(cat perf.data))" "$ALL"
	make_small --pipe
	expect_eq "$(pcs - < <(cat perf.data))" "$ALL"
}

# poke OFFSET BYTES
poke() {
	printf '%b' "$2" | dd of=perf.data bs=1 seek="$1" conv=notrunc status=none
}

word_at() {
	od -An -tu8 -j "$1" -N 8 perf.data | xargs
}

test_a_cut_recording_keeps_what_it_has() {
	make_small
	truncate -s $(($(word_at 40) + $(word_at 48) - 16)) perf.data
	expect_eq "$(pcs perf.data)" '0x401000 0x401010'
	expect_failure 1 'cut or damaged: it ends inside a buffer' pmukit decode perf.data --strict
}

test_an_interrupted_recording_is_read_to_its_end() {
	make_small
	truncate -s $(($(word_at 40) + $(word_at 48))) perf.data
	poke 48 '\0\0\0\0\0\0\0\0'
	expect_eq "$(pcs perf.data)" "$ALL"
	expect_failure 0 'never finished' pmukit decode perf.data
}

test_the_index_leads_past_a_damaged_record() {
	local at

	make_small
	at=$(grep -abo second perf.data | head -n 1 | cut -d: -f1)
	poke $((at - 10)) '\0\0'
	expect_eq "$(pcs perf.data)" "$ALL"
	expect_failure 0 "header is damaged" pmukit decode perf.data
}

test_a_program_that_is_a_fifo_blocks_nothing() {
	make_small
	rm app
	mkfifo app
	expect_failure 0 'no symbols, because .*/app' timeout 20 pmukit decode perf.data --strict
	expect_eq "$(timeout 20 pmukit info perf.data --json | jq -r '.missing_binaries[]')" "$PWD/app"
}

test_the_example_reads_a_recording_and_live_bytes() {
	make_small
	expect_eq "$(rows perf.data | sed -n 2p)" '0x401010 ns::work(int, int): latency 50'
	printf 'trace spe\nload 0x1000 lat=3\n' | pmukit asm - --raw -o bytes
	expect_eq "$(rows <bytes)" '0x1000 ?: latency 3'
	expect_failure 1 'cannot open absent' rows absent
}

test_info() {
	pmukit asm - -o perf.data <<-END
		trace spe cpus=2 simulated
		cpu 1
		repeat 7
		  load 0x1000
		  aux collision
		done
		lost 3
	END
	pmukit info perf.data >text
	expect_match "$(<text)" 'trace +spe, simulated'
	expect_match "$(<text)" 'samples collided.*\(7 times\).*on CPU 1 at [0-9]+ ns.*more places.*cure: '
	expect_match "$(<text)" 'lost records.*\(3 records\)'
	expect_eq "$(pmukit info perf.data --json | jq -c '[.simulated, (.loss | length), .loss_totals[].count]')" \
		'[true,8,7,3]'
	expect_failure 1 'loss: samples collided' pmukit info perf.data --strict
	expect_eq "$(pmukit dump perf.data 2>&1 >/dev/null | wc -l)" 1 'lines about loss'
}

test_trace_that_is_wholly_gone() {
	printf 'trace spe\nload 0x1000\nflush missing\n' | pmukit asm - -o perf.data
	for command in info dump decode; do
		expect_failure 1 'no trace is left: AUX records announce' pmukit "$command" perf.data
	done
}

test_public_recordings_have_their_record_counts() {
	local name counts

	need_corpus
	while read -r name counts; do
		expect_eq "$(pmukit info "$PMUKIT_CORPUS/perfdata/$name" --json |
			jq -r '.file_records | [.COMM, .MMAP, .MMAP2, .SAMPLE, .AUX, .AUXTRACE] | join(" ")')" \
			"$counts" "$name"
	done <<-END
		perf.data.armv7.perf_3.14-3.8 217 1639 0 700 0 0
		perf.data.ctx_switch_namespaces-4.14 3 21 10 2 0 0
		perf.data.intel_pt-4.14 3 56 10 15 10 2
		perf.data.piped.intel_pt-4.14 3 56 10 11 8 2
		perf.data.lost_samples-4.4 3 39 6 191 0 0
		perf.data.piped.header_features_aligned-6.12 2 0 4 9 0 0
		perf.data.piped.no_attr_ids-4.14 3 21 10 7 0 0
		perf.data.singleprocess-3.4 2 51 0 77 0 0
		sleep.data 2 0 4 7 0 0
		sleep.compressed2.data 2 0 4 7 0 0
		sleep.compressed.data 2 45 4 8 0 0
	END
	for name in "$PMUKIT_CORPUS"/perfdata/*.pipe.data; do
		pmukit info - --strict < <(cat "$name") >records
		grep -q ' SAMPLE$' records
	done
	expect_failure 1 'skipped: Intel PT.*no SPE or ETM trace' \
		pmukit dump "$PMUKIT_CORPUS/perfdata/perf.data.intel_pt-4.14"
}

run_tests
