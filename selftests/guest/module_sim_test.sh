#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Module parameters and pmukit sim, and replay all the way through the recorder.

# shellcheck source=selftests/guest/recorder.sh
. "$(dirname "$0")/recorder.sh"

PMUS=/sys/bus/event_source/devices

# By column of the table, since jq is slow to start under emulation.
counter() {
	local -A column=([loaded]=3 [produced]=4)
	local row

	read -ra row < <(pmukit sim list test_pmu | tail -n 1)
	echo "${row[${column[$1]}]}"
}

has_produced() {
	(($(counter produced) >= $1))
}

# replay STREAM BYTES [OPTION]...: records CPU 0 until that many more bytes have been produced.
replay() {
	local goal=$(($(counter produced) + $2))

	start_recorder -e "test_pmu/stream=$1/" -C 0 "${@:3}"
	wait_until has_produced $goal
	stop_recorder
}

test_parameters_and_netlink_describe_alike() {
	load_module models=spe,etm \
		'pmu=name=first;format=a=config1:44,1,6-10;format=b=config:63;alias=x=a=1,b;cap=k=v;cpus=1;scramble=010;strict'
	pmukit sim create second --format a=config1:44,1,6-10 --format ' b = Config: 63 ' \
		--alias x=a=1,b --cap k=v --cpus 1 --scramble 10 --strict
	diff -r -x type -x subsystem -x power $PMUS/first/ $PMUS/second/
	expect_eq "$(pmukit sim list --json | jq -c 'map([.name, .model, .scramble, .strict])')" \
		'[["first","generic","0xa",true],["test_pmu","generic",null,false],'`
		`'["arm_spe_0","spe",null,false],["cs_etm","etm",null,false],["second","generic","0xa",true]]'
	expect_failure 1 "'second' is already registered" pmukit sim create second
	expect_failure 1 "no test PMU 'third'" pmukit sim destroy first third second
	[[ ! -e $PMUS/first && ! -e $PMUS/second ]]
}

test_a_bad_parameter_fails_the_load() {
	expect_failure 1 'Invalid param' insmod "$TEST_PMU_KO" pmu=name=good 'pmu=name=bad;format=a=config:64'
	expect_match "$(dmesg | tail -n 3)" "test_pmu: field 'a' has a bad format"
	[[ ! -e $PMUS/good ]]
	expect_failure 1 'not loaded' pmukit sim list
}

test_perf_stat_counts_and_watch_reports_it() {
	load_module
	pmukit sim create made --format mode=config1:44,1,6-10 --alias busy=mode=0x41
	pmukit sim watch made --json >opens 2>messages &
	wait_until grep -q watching messages
	perf stat -x, -o counts -e made/busy/,test_pmu/tag=0x81/ true
	perf stat -x, -o counts --append -a -e test_pmu/runtime/ true
	expect_eq "$(grep -cE '^[1-9][0-9]*,' counts)" 3 "events that counted"
	expect_eq "$(pmukit sim seen made --json | jq -c '[.config, .config1, .config4, .fields]')" \
		'["0x0","0x100000000002","0x0",{"mode":"0x41"}]'
	expect_match "$(pmukit sim seen made)" 'mode +0x41'
	pmukit sim destroy made
	wait $!
	expect_eq "$(jq -r .fields.mode opens | sort -u)" 0x41
}

test_a_fault_reaches_the_tool() {
	load_module
	pmukit sim fault test_pmu refuse-open --errno ebusy
	expect_failure 1 '[Bb]usy' pmukit record -e test_pmu/spe/ -- true
	expect_eq "$(pmukit sim seen test_pmu --json | jq -r .error)" EBUSY
	pmukit sim fault test_pmu --clear
	pmukit record -e test_pmu/spe/ -- true
}

test_spe_through_a_small_ring_gives_the_same_records() {
	local fields=pc,op,events,total_lat,va,source

	load_module
	pmukit asm - -o original.data <<-EOF
		trace spe
		repeat 4000 n
		  load 0x400000+4*n va=0x7000+n lat=n
		  other 0x500000+4*n
		done
	EOF
	pmukit sim load test_pmu original.data
	replay 1 "$(counter loaded)" -m 16,2
	# The records' times are from before this recording, so it may not know their thread.
	expect_fact 'all(.loss[]; .reason == "no_thread")'
	expect_fact '.records == 8000 and .trace_bytes > 16 * 8192'
	diff <(pmukit decode original.data --format csv --fields $fields | tail -n +2) <(rows $fields)
}

test_etm_crosses_the_wrap_and_gives_its_ranges() {
	local fields=pid,trace_id,start,end,instructions,taken,symbol pid

	load_module
	describe() {
		cat <<-EOF
			trace etm context
			cpu 0 id=0x2a
			program app base=0x70000000
			  function main
			    nop 3
			    b.eq main
			    b main
			thread $1 app
			map app
			repeat 300 n
			  start main
			  atoms EENEE
			  aux
			done
		EOF
	}
	describe 1 | pmukit asm - -o original.data
	cp app code
	map-code code 0x70000000 >state &
	pid=$!
	wait_until grep -q ready state
	describe $pid | pmukit asm - -o original.data
	pmukit sim load test_pmu original.data
	replay 2 "$(counter loaded)" -m 16,2
	expect_fact '.ranges == 1500 and .instructions == 300 * 17 and .trace_bytes > 8192'
	diff <(pmukit decode original.data --format csv --fields $fields | tail -n +2) <(rows $fields)
	etm-chunks original.data sent
	etm-chunks perf.data got
	cmp <(cat sent*) <(cat got*)
}

# ranges_of BYTES: what they decode to in place of the snapshot's own buffer.
ranges_of() {
	cp "$1" snapshot/cstrace.bin
	pmukit decode snapshot --buffer ETB_0 --format csv --fields trace_id,kind,start,end 2>/dev/null
}

packets() {
	pmukit dump "$@" 2>/dev/null | grep Idx: | cksum
}

test_real_etm_arrives_whole_or_cut() {
	local juno=$PMUKIT_CORPUS/snapshots/juno_r1_1

	need_corpus
	load_module
	cp -r "$juno" snapshot
	expect_failure 1 '2 buffers' pmukit sim load test_pmu "$juno"
	expect_match "$(pmukit sim load test_pmu "$juno" --buffer ETB_0)" '65536 bytes.*128 KiB'
	replay 2 65536
	etm-chunks perf.data whole
	cmp whole000 "$juno/cstrace.bin"
	expect_eq "$(ranges_of whole000 | grep -c range)" 6733
	# The same packets need the same trace IDs and registers, for six tracers on two CPUs.
	expect_eq "$(packets perf.data)" "$(packets "$juno" --buffer ETB_0)"

	replay 2 65536 -m 16,4
	expect_match "$(pmukit sim list 2>&1)" 'larger than their ring'
	expect_fact '.loss != []'

	pmukit sim load test_pmu "$juno" --buffer ETB_0 --chunk 30007
	replay 2 65536 -m 16,16
	etm-chunks perf.data cut
	split -d -a 3 -b 30000 "$juno/cstrace.bin" alone
	expect_eq "$(cksum cut* | sed s/cut//)" "$(cksum alone* | sed s/alone//)"
	expect_eq "$(ranges_of cut001 | cksum)" "$(ranges_of alone001 | cksum)"
}

test_other_tracers_keep_their_registers() {
	local input

	need_corpus
	load_module
	for input in snapshots/{TC2,ete_spec_1} etm/perf_etm.data; do
		pmukit sim load test_pmu "$PMUKIT_CORPUS/$input" --cpu 0
		replay 2 "$(counter loaded)"
		expect_eq "$(packets perf.data)" "$(packets "$PMUKIT_CORPUS/$input")" "$input"
	done
	pmukit sim load test_pmu --clear
	expect_eq "$(cd $PMUS/test_pmu && echo cpu* cpu0/*)" 'cpu0 cpu1 cpu0/mgmt cpu0/trcidr cpu0/ts_source'
}

run_tests
