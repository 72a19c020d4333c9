#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Outputs at sizes that cost far too much if any step is quadratic, or is done again for each cell.
. "$SELFTESTS/bench/lib.sh"

# at_most LABEL TIMES FIRST SECOND: the first command may take that many times the second's time.
at_most() {
	local first second

	# shellcheck disable=SC2086
	first=$(time_of $3) second=$(time_of $4)
	printf '%-48s %10s %10s %7s %7sx' "$1" "$(ms "$first")" "$(ms "$second")" \
		"$(ratio "$first" "$second")" "$2"
	verdict "$first <= $2 * $second"
}

# programs N: N.data, in which each of N programs takes a branch.
programs() {
	local i

	for ((i = 0; i < $1; i++)); do
		((i)) || echo 'trace spe context'
		printf '%s\n' "thread $((100 + i)) p$i" "map $PWD/p$i at=0x400000 size=0x2000" \
			'branch 0x401000 target=0x401000'
	done | pmukit asm - -o "$1.data"
}

printf '%s\n' 'trace spe' 'program seed' 'function main' 'b main' | pmukit asm - -o seed.data
tee p{0..999} <seed >/dev/null
programs 100
programs 1000
printf '%s\n' 'trace etm context' 'program app' 'function main' 'b.eq main' 'thread 1 app' 'map app' \
	'start main' 'repeat 15000' 'atoms EEEEEEEEEEEEEEEEEEEE' 'done' | pmukit asm - -o loop.data

printf '%-48s %10s %10s %7s %8s\n' Outputs first second ratio 'at most'
at_most 'A folder of 1,000 programs, and one of 100' 20 \
	'pmukit export 1000.data --to bolt -o many' 'pmukit export 100.data --to bolt -o few' 2>/dev/null
at_most '300,000 rows as text, and as CSV' 4 \
	'pmukit report loop.data --last 300000 -j 1' 'pmukit report loop.data --last 300000 -j 1 --format csv'

make_fleet 500000 fleet.data
for command in report 'decode --format csv' 'export --to parquet' 'export --to pprof'; do
	status=0
	# shellcheck disable=SC2086
	(ulimit -v $((1 << 20)) && pmukit $command fleet.data -j 32 &>/dev/null) || status=$?
	printf '%-87s' "32 threads in 1 GiB of address space: $command"
	verdict "$status == 0"
done
finish
