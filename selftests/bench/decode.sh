#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Decoding beside perf; then growth with size, peak memory, threads, and the smallest job.
# shellcheck source=selftests/bench/lib.sh
. "$SELFTESTS/bench/lib.sh"

MOST_KB=$((200 * 1000 * 1000 / 1024))

# scale LABEL SMALL LARGE ARGUMENT...: LARGE is ten times SMALL. A machine's speed drifts from one
# second to the next, so each run of LARGE is set against the mean of ten of SMALL around it.
scale() {
	local smalls=(0 0 0) larges=() turn run small large one two file pipe

	for turn in 0 1 2; do
		for run in {1..10}; do
			smalls[turn]=$((smalls[turn] + $(time_once pmukit "${@:4}" "$2") / 10))
			((run != 5)) || larges+=("$(time_once pmukit "${@:4}" "$3")")
		done
	done
	small=$(median "${smalls[@]}")
	large=$(median "${larges[@]}")
	one=$(time_of pmukit "${@:4}" "$2" -j 1)
	two=$(time_of pmukit "${@:4}" "$2" -j 2)
	file=$(measure pmukit "${@:4}" "$3" | cut -d' ' -f2)
	# shellcheck disable=SC2002 # it must be a pipe
	pipe=$(cat "$3" | measure pmukit "${@:4}" - | cut -d' ' -f2)
	printf '%-24s %11s %7s %6s MB %6s MB %10s %10s' "$1" "$(ms "$large")" \
		"$(ratio "$large" "$small")" $((file * 1024 / 1000000)) $((pipe * 1024 / 1000000)) \
		"$(ms "$one")" "$(ms "$two")"
	verdict "$large <= 11 * $small && $file < $MOST_KB && $pipe < $MOST_KB"
}

make_spe 1000000 spe.data
make_spe 10000000 spe10.data
make_spe 1000 small.data
etm=false
make_etm 1 etm1 && make_etm 4 etm4 && make_etm 40 etm40 && etm=true
# Writing the inputs back to the disk would compete with the runs.
sync -f .

echo "SPE: 1,000,000 synthetic records, 64 MB. ETM: a real 1 MiB trace of a compiler, repeated."
echo "$(nproc) CPUs. Each time is the median of three."
echo
race_heading 'Against perf'
race 'decode --format csv, SPE' 10 'pmukit decode --format csv spe.data' \
	'perf script --itrace=i1i -F comm,tid,cpu,time,ip,sym,addr,weight,data_src -i spe.data'
race 'dump, SPE' 15 'pmukit dump spe.data' 'perf report -D -i spe.data'
! $etm || race 'report, ETM, 1 copy' 10 'pmukit report etm1/perf.data' \
	"$PERF_REPORT_ETM -i etm1/perf.data"

echo
echo "At ten times the size (at most 11x and 200 MB); then one thread and two, at the first size."
printf '%-24s %11s %7s %9s %9s %10s %10s\n' '' time growth 'peak RSS' 'by pipe' '-j 1' '-j 2'
scale 'report, SPE' spe.data spe10.data report
scale 'decode --format csv, SPE' spe.data spe10.data decode --format csv
scale 'dump, SPE' spe.data spe10.data dump
! $etm || scale 'report, ETM' etm4/perf.data etm40/perf.data report

echo
small=$(time_of pmukit report small.data)
printf 'report of 1,000 records (under 20 ms): %s' "$(ms "$small")"
verdict "$small < 20000"
finish
