#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Live SPE describes real instructions, and each field has its effect.
# shellcheck source=selftests/guest/live.sh
. "$(dirname "$0")/../guest/live.sh"

# load_spe RECORDS [TERM]...: each later sample has about that many records before its filters.
load_spe() {
	load_model spe "${@:2}"
	laps=$(laps_for "$1")
}

# sample TERMS: the loop, in user mode.
sample() {
	pmukit record -q -e "arm_spe_0/$1/u" straight-loop "$laps" >printed
}

# The loop's instructions by their place in its groups of six, which straight-loop.c lists.
places() {
	local start pc kinds=(load store vector-load float simd other)

	start=$((0x$(head -1 printed | cut -d' ' -f1)))
	for pc in $(values pc --symbol straight); do
		((pc = (pc - start) / 4, pc >= 96)) || echo "${kinds[pc % 6]}"
	done | sort -u | xargs
}

# count AWK_CONDITION FIELDS
count() {
	rows "$2" | awk -F, "$1 { n++ } END { print n + 0 }"
}

test_perf_samples_every_access() {
	load_spe 8000
	perf_record -e arm_spe_0// straight-loop "$laps"
	expect_every_access
	expect_perf_finds_same_samples
	expect_eq "$(perf report -D | grep -c 'Bad packet')" 0 "bad packets"
	expect_match "$(perf report --stdio --itrace=i1i -s sym | grep -m1 %)" straight
	expect_eq "$(values el)" '0 1' "exception levels"
	expect_eq "$(values tid)" "$(values pid)" threads
	rows pc,op,va,target --symbol straight | tr -s , ' ' | sed 's/0x//g; s/ $//' |
		grep -v other | sort -u | grep -vxFf printed >strays || true
	# Only the loop's exit and its return are not in that list.
	expect_eq "$(grep -vc branch strays)" 0 "unexpected operations"
}

# perf mem asks only for latencies of 30 or more.
test_perf_mem() {
	load_spe 800
	perf mem record -U -- -q -N -B --no-bpf-event straight-loop "$laps" >printed
	perf mem report --stdio -s mem,sym >levels
	expect_match "$(grep straight levels)" '(L[123]|RAM) hit'
}

test_branches() {
	load_model spe
	setarch -R pmukit record -q -e arm_spe_0/branch_filter/u flows recursion 35 >printed
	rows pc,event_names,target --symbol fib | sort -u >branches
	(($(grep -c NOT-TAKEN branches) && $(grep -vc NOT-TAKEN branches))) || fail "one outcome only"
	# What exact trace finds, of which sampling must be a part.
	pmukit sim create cs_etm --model etm
	setarch -R pmukit record -q -e cs_etm//u --per-thread flows recursion 9 >printed
	rows kind,start,end | grep range | while IFS=, read -r _ start end; do
		printf '%s\n0x%x,' "$start" $((end - 4))
	done >edges
	expect_eq "$(cut -d, -f1,3 branches | grep -vxFf edges)" '' "branches that never happen"
}

test_period() {
	local usual

	load_spe 400
	sample ''
	usual=$(fact .records)
	sample period=32768
	expect_fact ".records > 0 and .records < $usual / 2"
}

test_type_filters() {
	local case

	load_spe 150
	for case in ':float load other simd store vector-load' 'load_filter:load vector-load' \
		store_filter:store branch_filter: 'store_filter,float_filter:float store vector-load' \
		'simd_filter:simd vector-load' 'load_filter,simd_filter_mask:load' \
		'load_filter,float_filter,float_filter_mask:vector-load' \
		'load_filter_mask,store_filter_mask:float other simd' \
		'branch_filter,branch_filter_mask:'; do
		sample "${case%:*}"
		expect_eq "$(places)" "${case#*:}" "${case%:*}"
	done
}

# expect_filtered TERMS FIELDS AWK_CONDITION: records like that appear only without the filter.
expect_filtered() {
	cp unfiltered perf.data
	(($(count "$3" "$2"))) || fail "nothing for $1 to remove"
	sample "$1"
	expect_fact '.records > 0'
	expect_eq "$(count "$3" "$2")" 0 "records that $1 let through"
}

# shellcheck disable=SC2016
test_other_filters() {
	load_spe 250
	sample ''
	mv perf.data unfiltered
	expect_filtered event_filter=8 event_names '!/L1D-REFILL/'
	expect_filtered inv_event_filter=8 event_names '/L1D-REFILL/'
	expect_filtered min_latency=20 total_lat '$1 < 20'
	expect_filtered inv_data_src_filter=0x101 source '/^[08]$/'
}

test_optional_packets() {
	load_spe 250
	sample ts_enable=0
	expect_eq "$(values time)$(values pa)" '' "times and physical addresses"
	sample pa_enable,pct_enable,jitter
	(($(count /./ time))) || fail "no times"
	rows va,pa --symbol straight --op load,store | sort -u >addresses
	expect_eq "$(grep -cvE '(...),0x.*\1$' addresses)" 0 "addresses at another page offset"
	expect_eq "$(cut -d, -f1 addresses | uniq -d)" '' "addresses on two pages"
}

test_kernel_only() {
	load_model spe
	pmukit record -q -e arm_spe_0//k dd if=/dev/zero of=/dev/null count=20000 status=none
	expect_eq "$(values el)" 1 "exception levels"
}

# Neither kernel addresses nor context packets, and nothing that needs privilege.
test_unprivileged() {
	load_model spe
	chmod 777 .
	sysctl -q kernel.perf_event_paranoid=2
	setpriv --reuid nobody --regid nogroup --clear-groups \
		pmukit record -q -e arm_spe_0//u dd if=/dev/zero of=/dev/null count=20000 status=none
	expect_eq "$(values el)" 0 "exception levels"
	expect_eq "$(pmukit dump perf.data | grep -cE 'CONTEXT|0xff[0-9a-f]{12}')" 0 "secrets"
}

test_oldest_cpu() {
	load_spe 150 option=version=1.0
	sample ''
	expect_eq "$(pmukit dump perf.data | grep -cE 'PBT|CR-|L2D|OTHER (FP|ASE)')" 0 "newer packets"
	expect_eq "$(places)" 'float load other simd store vector-load'
}

test_snapshot_and_system_wide() {
	load_spe 500
	perf_record -e arm_spe_0// -a -m ,2 -Se straight-loop "$laps"
	expect_fact '.records > 50 and .trace_bytes <= 16384 and .undecodable_bytes < 256'
	expect_eq "$(perf_script --itrace=i1i -F ip,sym | grep -cw straight)" \
		"$(rows symbol | grep -cx straight)" "samples in the loop"
}

# The ring wraps, so perf saves all of it each time, and little is traced between the two snapshots.
test_overlapping_snapshots_count_once() {
	load_spe 3000
	taskset -pc 0 "$BASHPID" >/dev/null
	perf_record -e arm_spe_0//u -m ,16 -Se bash -c "straight-loop $laps; kill -USR2 \$PPID
		until sleep 1 && ((\$(stat -c %s perf.data) > 65536)); do :; done"
	expect_fact '.file_records.AUXTRACE == 2'
	[[ $(pmukit dump perf.data | grep -w TS | cut -c 12- | sort | uniq -d) ]] || fail "no overlap"
	expect_eq "$(rows time | sort | uniq -d)" '' "records that appear twice"
}

run_tests
