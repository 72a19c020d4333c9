#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every other report, and the exports, beside perf's plain report of the same file. Then source
# lines, on what the ETM stand-in records of a program built with -g.
# shellcheck source=selftests/bench/lib.sh
. "$SELFTESTS/bench/lib.sh"

# against PERF_TIME LEAST COMMAND FILE OPTION...
against() {
	local mine

	mine=$(time_of pmukit "${@:3}")
	printf '%-36s %11s %11s %8s %8sx' "$3 ${*:5:4}" "$(ms "$mine")" "$(ms "$1")" \
		"$(ratio "$1" "$mine")" "$2"
	verdict "$1 >= $2 * $mine"
}

# shellcheck disable=SC2086
bench_spe() {
	local theirs key

	make_spe 1000000 spe.data
	theirs=$(time_of $PERF_REPORT_SPE -i spe.data)
	race_heading "SPE, a million records"
	for key in program line instruction branch thread cpu source page cacheline; do
		against "$theirs" 10 report spe.data --by "$key"
	done
	against "$theirs" 10 report spe.data --by symbol --format json
	against "$theirs" 10 report spe.data --by instruction --format csv
	against "$theirs" 3 report spe.data --html page.html
	for key in bolt autofdo; do
		against "$theirs" 10 export spe.data --to "$key" --binary alpha
	done
}

# shellcheck disable=SC2086
bench_etm() {
	local theirs key

	make_etm 4 etm || return 0
	theirs=$(time_of $PERF_REPORT_ETM -i etm/perf.data)
	race_heading "ETM, 4 MiB of a compiler"
	for key in program line instruction branch thread cpu; do
		against "$theirs" 10 report etm/perf.data --by "$key"
	done
	against "$theirs" 10 report etm/perf.data --by instruction --format csv
	against "$theirs" 10 report etm/perf.data --last 100
	against "$theirs" 3 report etm/perf.data --call-tree
	against "$theirs" 3 report etm/perf.data --html page.html
	for key in bolt autofdo llvm-profgen; do
		against "$theirs" 10 export etm/perf.data --to "$key" --binary cc1
	done
	for key in folded perfetto; do
		against "$theirs" 3 export etm/perf.data --to "$key" --binary cc1
	done
}

# The program goes below the results at its path in the guest, for --symfs.
bench_lines() {
	local perf_lines='perf report --itrace=b --stdio --sort srcline --symfs live -i live/perf.data'

	# shellcheck disable=SC2016
	"$SELFTESTS/vm/run" --results live -- bash -ec 'mkdir results
		insmod test_pmu.ko models=etm
		cp --parents "$(readlink -f "$(command -v primes)")" results
		pmukit record -q -e cs_etm//u -o results/perf.data primes 10000' >/dev/null 2>guest.log ||
		{ cat guest.log && exit 1; }
	race_heading "Stand-in ETM, against --sort srcline"
	race "report --by line" 1 "pmukit report live/perf.data --symfs live --by line" "$perf_lines"
	race "export --to lcov" 1 "pmukit export live/perf.data --symfs live --to lcov --binary primes" \
		"$perf_lines"
}

bench_spe
echo
bench_etm
echo
bench_lines
finish
