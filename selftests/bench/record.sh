#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# pmukit record beside perf record, on one replayed SPE stream: loss, CPU time and memory.
# perf maps AUX rings only on arm64, so this script runs itself in that guest.
set -eu -o pipefail

RATE=$((16 << 20))
DURATION=3

[[ ${TEST_PMU_KO:-} ]] || exec "$SELFTESTS/vm/run" --copy "$0" -- bash "${0##*/}"

counter() {
	pmukit sim list arm_spe_0 --json | jq ".[0].$1"
}

# measure RECORDER...: "BYTES_RECORDED BYTES_LOST CPU_MS"
measure() {
	local TIMEFORMAT='%3U %3S' before used recorded

	before=$(counter produced)
	used=$({ time "$@" -q -o perf.data -e arm_spe_0//u -p "$target" -- sleep $DURATION; } 2>&1 | tail -1)
	recorded=$(pmukit info perf.data --json | jq .trace_bytes)
	rm perf.data
	echo "$recorded $(($(counter produced) - before - recorded)) $used" |
		awk '{ printf "%d %d %d\n", $1, $2 < 0 ? 0 : $2, ($3 + $4) * 1000 }'
}

# medians FILE: of each column of its three lines.
medians() {
	local column

	for column in 1 2 3; do
		cut -d' ' -f$column "$1" | sort -n | sed -n 2p
	done | xargs
}

compare() {
	local ours theirs

	for _ in 1 2 3; do
		measure perf record -N -B --no-bpf-event -m "128,$1" >>"perf-$1"
		measure pmukit record -m "128,$1" >>"pmukit-$1"
	done
	read -ra theirs < <(medians "perf-$1")
	read -ra ours < <(medians "pmukit-$1")
	printf '%-8s  %-6s  %10s  %10s  %6s\n' "$1" perf "${theirs[@]}" "$1" pmukit "${ours[@]}"
	# Replay waits for a slow reader, so falling behind shows as less recorded, not as loss.
	((ours[0] * 10 > theirs[0] * 9 && ours[1] <= theirs[1] && ours[2] <= theirs[2]))
}

# peak_after PID BYTES: that recorder's peak memory in KiB, once its file is so large.
peak_after() {
	until [[ -e perf.data ]] && (($(stat -c %s perf.data) >= $2)); do
		kill -0 "$1"
		sleep 0.2
	done
	awk '$1 == "VmHWM:" { print $2 }' "/proc/$1/status"
}

# Small rings make many buffers, so anything kept for each one would show.
memory() {
	local early late recorder

	pmukit record -q -e arm_spe_0//u -m 8,4 -p "$target" &
	recorder=$!
	early=$(peak_after $recorder $((8 << 20)))
	late=$(peak_after $recorder $((128 << 20)))
	kill -INT $recorder
	wait $recorder
	echo "pmukit's peak memory: $early KiB after 8 MiB of trace, $late KiB after 128 MiB"
	((late <= early + 64))
}

insmod "$TEST_PMU_KO" models=spe
pmukit asm - --raw -o stream <<-TRACE
	trace spe
	repeat 20000 i
	load 0x400000+4*i va=0x800000+8*i lat=20
	done
TRACE
pmukit sim load arm_spe_0 stream --raw spe --loop --rate $RATE
taskset 2 spinner 0 &
target=$!

status=0
echo "Recording SPE, replayed at $((RATE >> 20)) MiB/s for $DURATION s in the arm64 guest; medians of three"
printf '%-8s  %-6s  %10s  %10s  %6s\n' 'AUX ring' tool recorded lost 'CPU ms'
for ring in 64K 4M; do
	compare $ring || status=1
done
memory || status=1
kill $target
((status == 0)) || echo "MISSED: pmukit must lose no more than perf, use no more CPU, and not grow"
exit $status
