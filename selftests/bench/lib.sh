# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the benchmarks, which run in an empty directory and end with finish. A time is that of
# the whole process, in microseconds, with a warm cache and the output thrown away.

set -eu -o pipefail
shopt -s inherit_errexit
export LC_ALL=C
missed=0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The table's reference commands.
export PERF_REPORT_SPE='perf report --itrace=i1i --stdio --sort sym'
export PERF_REPORT_ETM='perf report --itrace=b --stdio --sort sym'

# make_spe RECORDS FILE: synthetic SPE trace, at 64 bytes a record.
make_spe() {
	local program

	[[ -e alpha ]] || {
		echo 'trace spe'
		for program in alpha beta; do
			echo "program $program"
			printf "function ${program}_%d\nnop 64\n" {0..1999}
		done
	} | pmukit asm - -o programs.data
	make-spe "$1" "$PWD/alpha" "$PWD/beta" 1<>"$2"
}

# make_fleet RECORDS FILE: a busy server's SPE trace, with C++ names.
make_fleet() {
	local name size i

	[[ -e service ]] || {
		echo 'trace spe'
		for name in service lib{10..39}; do
			size=64
			[[ $name != service ]] || size=23080
			echo "program $name"
			for ((i = 100000; i < 100000 + size; i++)); do
				printf 'function _ZN%d%s8Part%d10step%dEPKcm\nnop 16\n' \
					"${#name}" "$name" $((i / 16)) "$i"
			done
		done
	} | pmukit asm - -o programs.data
	make-fleet "$1" "$PWD/service" "$PWD"/lib?? 1<>"$2"
}

# make_etm COPIES DIR: DIR/perf.data, a real 1 MiB trace of a compiler COPIES times over.
make_etm() {
	if [[ ! -x $PMUKIT_CORPUS/../tools/make-recording ]]; then
		echo "The real ETM trace is absent, so it is not timed; set PMUKIT_CORPUS."
		return 1
	fi
	"$PMUKIT_CORPUS/../tools/make-recording" etm "$2" --copies "$1" || exit 1
}

median() {
	printf '%s\n' "$@" | sort -n | sed -n "$((($# + 1) / 2))p"
}

time_once() {
	measure "$@" | cut -d' ' -f1
}

# time_of COMMAND...: the median of three.
time_of() {
	local a b c

	a=$(time_once "$@") && b=$(time_once "$@") && c=$(time_once "$@") && median "$a" "$b" "$c"
}

ms() {
	printf '%d.%d ms' $(($1 / 1000)) $(($1 % 1000 / 100))
}

# ratio A B: A / B, as in "12.5x".
ratio() {
	printf '%d.%dx' $(($1 / $2)) $(($1 * 10 / $2 % 10))
}

# verdict CONDITION: ends a line, and remembers a miss. CONDITION is arithmetic.
verdict() {
	if (($1)); then
		echo "  ok"
	else
		echo "  MISSED"
		missed=1
	fi
}

race_heading() {
	printf '%-40s %11s %11s %8s %9s\n' "$1" pmukit 'perf 7.3' ratio 'at least'
}

# print_race LABEL LEAST OUR_TIME PERFS_TIME
print_race() {
	printf '%-40s %11s %11s %8s %8sx' "$1" "$(ms "$3")" "$(ms "$4")" "$(ratio "$4" "$3")" "$2"
	verdict "$4 >= $2 * $3"
}

# race LABEL LEAST OURS PERFS: the two commands, split at spaces, take three turns each.
race() {
	local ours=() perfs=() our_command perf_command

	read -ra our_command <<<"$3"
	read -ra perf_command <<<"$4"
	for _ in 1 2 3; do
		perfs+=("$(time_once "${perf_command[@]}")")
		ours+=("$(time_once "${our_command[@]}")")
	done
	print_race "$1" "$2" "$(median "${ours[@]}")" "$(median "${perfs[@]}")"
}

finish() {
	exit "$missed"
}
