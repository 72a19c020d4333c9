# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the recorder's tests share. Each works on the file perf.data.

# shellcheck source=selftests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

loaded_module=

load_module() {
	insmod "$TEST_PMU_KO" "$@"
	loaded_module=1
}

teardown() {
	jobs -p | xargs -r kill 2>/dev/null || true
	wait
	[[ -z $loaded_module ]] || rmmod test_pmu
}

# In the background, as process $recorder; returns once it records.
start_recorder() {
	rm -f perf.data
	pmukit record "$@" 2>messages &
	recorder=$!
	wait_until test -e perf.data
}

stop_recorder() {
	kill -INT "$recorder"
	wait "$recorder"
}

# fact FILTER: from pmukit info, by jq.
fact() {
	pmukit info perf.data --json | jq -r "$1"
}

# holds FILTER: that fact is true.
holds() {
	[[ $(fact "$1" 2>/dev/null) == true ]]
}

expect_fact() {
	holds "$1" || fail "not $1: $(pmukit info perf.data)"
}

# record_at_least RECORDS ARGUMENT...: MS in the arguments stands for a time, which grows until it
# gives that many. A guest on a busy host gets few timer interrupts, and so few samples.
record_at_least() {
	local least=$1 ms

	shift
	for ((ms = 30; ms < 10000; ms *= 4)); do
		pmukit record "${@//MS/$ms}"
		! holds ".records >= $least" || return 0
	done
	fail "fewer than $least records from: $*"
}

# rows FIELDS [OPTION]...
rows() {
	pmukit decode perf.data --format csv --fields "$@" | tail -n +2
}

# values FIELD [OPTION]...: the distinct ones, on a line.
values() {
	rows "$@" | sort -u | xargs
}

hottest() {
	pmukit report perf.data --format csv "$@" | awk -F, 'NR == 2 { print $1 }'
}

expect_perf_finds_same_samples() {
	rows tid,pc | sed 's/,0x/ /' | sort >ours
	perf script --itrace=i1i -F tid,ip | awk '{ print $1, $2 }' | sort >theirs
	[[ -s ours ]] || fail "no samples"
	diff ours theirs
}
