#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A recording that is made and archived on one machine reports the same on another.
. "$(dirname "$0")/../lib.sh"

# The guest is arm64, and its programs, libraries and kernel are nowhere on this machine.
test_an_archive_from_a_guest_reports_the_same_here() {
	local name

	cat >record <<-'END'
		set -e
		insmod test_pmu.ko models=spe,etm
		mkdir results
		cp "$(type -p spinner)" server
		pmukit record -q -N -e arm_spe// -o spe.data -- sh -c './server 300; seq 100000' >/dev/null
		pmukit record -q -N -e cs_etm//u -o etm.data -- sh -c './server 1; exit' >/dev/null
		for name in spe etm; do
			pmukit report $name.data --by dso,symbol --format csv >results/$name.csv
			pmukit archive $name.data -o results/$name.tar
		done
		pmukit report etm.data --by line --dso server --format csv >results/lines.csv
	END
	"$SELFTESTS/vm/run" --copy record --results out -- bash record
	for name in spe etm; do
		expect_match "$(<out/$name.csv)" 'server,main_work,'
		pmukit report out/$name.tar --by dso,symbol --format csv | diff - out/$name.csv
	done
	expect_match "$(<out/spe.csv)" 'kernel.kallsyms\],[a-z_]+,'
	expect_match "$(<out/etm.csv)" 'libc.so.6,[a-z_]+,'
	expect_match "$(<out/lines.csv)" spinner.c
	pmukit report out/etm.tar --by line --dso server --format csv | diff - out/lines.csv

	tar -xf out/etm.tar perf.data
	expect_failure 1 'program is missing' pmukit report perf.data --strict
}

run_tests
