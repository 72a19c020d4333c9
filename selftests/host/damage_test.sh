#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Seeded cuts and corruptions of generated and real recordings. "make check-damage" runs 2,000.
. "$(dirname "$0")/../lib.sh"

RUNS=${DAMAGE_RUNS:-60}
SECONDS_ALLOWED=5
KB_ALLOWED=$((1024 * 1024))
COMMANDS=('decode --format csv' report dump 'report --call-tree' 'decode --format jsonl -j 3')

limited() (
	# A sanitizer reserves terabytes of addresses.
	[[ $sanitized ]] || ulimit -v "$KB_ALLOWED"
	exec timeout "$SECONDS_ALLOWED" pmukit "$@"
)

# survive WHAT ARGUMENT...: status 0, or status 1 and a message.
survive() {
	local status=0

	limited "${@:2}" >output 2>messages || status=$?
	((status == 0)) || { ((status == 1)) && grep -q '^pmukit: ' messages; } ||
		fail "$1: 'pmukit ${*:2}' gave status $status: $(head -c 2000 messages)"
	! grep -q 'Sanitizer\|runtime error\|out of memory' messages || fail "$1: $(<messages)"
}

check_sum() {
	local sum

	sum=$(sed -En 's/^bytes +([0-9]+) = ([0-9]+) decoded \+ ([0-9]+) padding \+ ([0-9]+) .*/\1 == \2 + \3 + \4/p' output)
	((${sum:-1})) || fail "$1: the bytes do not add up: $sum"
}

# damage SEED ORIGINAL TARGET INPUT [OPTION...]: TARGET is INPUT, or a file in it.
damage() {
	local what="seed $1 on $2" command

	mangle "$1" <"$2" >"$3"
	survive "$what" info "${@:4}"
	check_sum "$what"
	read -ra command <<<"${COMMANDS[$1 % ${#COMMANDS[@]}]}"
	survive "$what" "${command[@]}" "${@:4}"
}

# pick SEED ITEM...: a step that is prime reaches every item.
pick() {
	echo "${@:2+$1*7919%($#-1):1}"
}

start() {
	sanitized=$(grep -lE '__[at]san_init' "$(command -v pmukit)" || true)
}

test_generated_recordings() {
	local seed trace

	start
	for ((seed = 0; seed < RUNS / 2; seed++)); do
		trace=$(pick "$seed" "$SELFTESTS"/traces/*.trace)
		if ((seed % 3)); then
			pmukit asm "$trace" -o "${trace##*/}.data"
		else
			pmukit asm "$trace" --pipe -o "${trace##*/}.data"
		fi
		damage "$seed" "${trace##*/}.data" damaged damaged
	done
}

test_real_recordings() {
	local seed

	need_corpus
	start
	for ((seed = 0; seed < RUNS * 7 / 20; seed++)); do
		damage "$seed" "$(pick "$seed" "$PMUKIT_CORPUS"/{etm,etm,etm,perfdata}/*)" damaged damaged
	done
	for ((seed = 0; seed < RUNS / 20; seed++)); do
		damage "$seed" "$(pick "$seed" "$PMUKIT_CORPUS"/spe/*.bin)" damaged damaged --raw spe
	done
}

test_real_snapshots() {
	local seed snapshot file

	need_corpus
	start
	for ((seed = 0; seed < RUNS / 10; seed++)); do
		snapshot=$(dirname "$(pick "$seed" "$PMUKIT_CORPUS"/snapshots/*/snapshot.ini)")
		if ((seed % 4)); then
			file=$(sed -En '/^file *= */{s///; s/\r//; p; q}' "$snapshot"/trace.ini)
		else
			file=$(basename "$(pick "$seed" "$snapshot"/*.ini)")
		fi
		rm -rf copy
		cp -rs --no-preserve=mode "$snapshot" copy
		rm "copy/$file"
		damage "$seed" "$snapshot/$file" "copy/$file" copy
	done
}

run_tests
