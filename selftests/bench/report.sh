#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every other report, and the exports, beside perf's plain report of the same file. Then source
# lines, on what the ETM stand-in records of a program built with -g.
# shellcheck source=selftests/bench/lib.sh
. "$SELFTESTS/bench/lib.sh"

# against PERF_COMMAND FILE CASE...: a case is the least ratio, a command and its options. In each
# of three rounds, perf and every case run once.
# shellcheck disable=SC2086
against() {
	local perfs=() cases=("${@:3}") times=() i mine theirs

	for _ in 1 2 3; do
		perfs+=("$(time_once $1 -i "$2")")
		for i in "${!cases[@]}"; do
			times[i]+=" $(time_once pmukit ${cases[i]#* } "$2")"
		done
	done
	theirs=$(median "${perfs[@]}")
	for i in "${!cases[@]}"; do
		mine=$(median ${times[i]})
		print_race "${cases[i]#* }" "${cases[i]%% *}" "$mine" "$theirs"
	done
}

# The page has a timeline, and for ETM a call tree, so it is held to their ratio.
bench_spe() {
	make_spe 1000000 spe.data
	race_heading "SPE, a million records"
	against "$PERF_REPORT_SPE" spe.data \
		'10 report --by '{program,line,instruction,branch,thread,cpu,source,page,cacheline} \
		'10 report --by '{symbol,instruction}' --format '{csv,json} \
		'3 report --html page.html' \
		'10 export --binary alpha --to '{bolt,autofdo,llvm-profgen}
}

bench_etm() {
	make_etm 4 etm || return 0
	race_heading "ETM, 4 MiB of a compiler"
	against "$PERF_REPORT_ETM" etm/perf.data \
		'10 report --by '{program,line,instruction,branch,thread,cpu} \
		'10 report '{'--by instruction --format csv','--last 100'} \
		'3 report --html page.html' \
		'10 export --binary cc1 --to '{bolt,autofdo,llvm-profgen} \
		'3 export --binary cc1 --to perfetto'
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
