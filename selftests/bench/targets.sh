#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The main jobs beside perf, on a busy server's recording and on friendly ones: time, peak memory,
# the serial share, and the same at ten times the size.
# shellcheck source=selftests/bench/lib.sh
. "$SELFTESTS/bench/lib.sh"

PERF_LINES='perf report --itrace=M --mem-mode --stdio --sort dcacheline'
PERF_SCRIPT='perf script --itrace=i1i -F comm,tid,cpu,time,ip,sym,addr,weight,data_src'
LEAST_KB=$((100 * 1000 * 1000 / 1024))

# column N RUN...: the median of the Nth figure of runs of measure.
column() {
	local figures

	mapfile -t figures < <(printf '%s\n' "${@:2}" | cut -d' ' -f"$1")
	median "${figures[@]}"
}

mb() {
	echo "$(($1 * 1024 / 1000000)) MB"
}

# row LABEL LEAST TIME KB TIME_OF_PERF KB_OF_PERF FILE LARGE_FILE ARGUMENT...
# The serial share is the time for which one of two CPUs is idle, over the CPU time.
row() {
	local two=() large elapsed cpu

	for _ in 1 2 3; do
		two+=("$(measure pmukit "${@:9}" "$7" -j 2)")
	done
	elapsed=$(column 1 "${two[@]}")
	cpu=$(column 3 "${two[@]}")
	read -ra large < <(measure pmukit "${@:9}" "$8")
	printf '%-32s %10s %10s %7s %7sx %7s %7s %5d%% %7s %7s' "$1" "$(ms "$3")" "$(ms "$5")" \
		"$(ratio "$5" "$3")" "$2" "$(mb "$4")" "$(mb "$6")" \
		$((100 * (2 * elapsed - cpu) / cpu)) "$(ratio "${large[0]}" "$3")" "$(mb "${large[1]}")"
	# Only a plain report is held to perf's memory.
	verdict "$5 >= $2 * $3 && ($# > 9 || $4 <= $6 || $4 <= $LEAST_KB)"
}

# against NAME FILE LARGE_FILE PERF_COMMAND CASE...: a case is the least ratio and our arguments.
# In each of three rounds, perf and every case run once.
# shellcheck disable=SC2086 # commands are split at spaces
against() {
	local cases=("${@:5}") perfs=() first=() second=() third=() runs i

	for runs in first second third; do
		perfs+=("$(measure $4 -i "$2")")
		mapfile -t "$runs" < <(for i in "${cases[@]}"; do measure pmukit ${i#* } "$2"; done)
	done
	for i in "${!cases[@]}"; do
		set -- "$1" "$2" "$3" "${first[i]}" "${second[i]}" "${third[i]}"
		row "$1: $(cut -d' ' -f2-4 <<<"${cases[i]}")" "${cases[i]%% *}" \
			"$(column 1 "${@:4}")" "$(column 2 "${@:4}")" \
			"$(column 1 "${perfs[@]}")" "$(column 2 "${perfs[@]}")" "$2" "$3" ${cases[i]#* }
	done
}

make_fleet 2000000 fleet.data
make_fleet 20000000 fleet10.data
make_spe 1000000 spe.data
make_spe 10000000 spe10.data
etm=false
make_etm 4 etm && make_etm 40 etm10 && etm=true
# Writing the inputs back to the disk would compete with the runs.
sync -f .

echo "Fleet: 2,000,000 synthetic SPE records of 192 CPUs and 2,000 processes."
echo "SPE: 1,000,000 of 4 CPUs and 2 processes. ETM: a real 1 MiB trace of a compiler, 4 times."
echo "$(nproc) CPUs. Each time is the median of three, but for the last two columns."
echo
printf '%-32s %10s %10s %7s %8s %7s %7s %6s %15s\n' '' pmukit 'perf 7.3' ratio 'at least' \
	memory "perf's" serial '10 times as big'
against fleet fleet.data fleet10.data "$PERF_REPORT_SPE" '30 report' '5 report --html page.html'
against fleet fleet.data fleet10.data "$PERF_LINES" '30 report --by cacheline'
against fleet fleet.data fleet10.data "$PERF_SCRIPT" '15 decode --format csv' \
	'15 export --to parquet -o rows.parquet'
against SPE spe.data spe10.data "$PERF_REPORT_SPE" '50 report'
! $etm || against ETM etm/perf.data etm10/perf.data "$PERF_REPORT_ETM" '120 report' \
	'25 report --call-tree' '25 export --to folded'
finish
