#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Recordings from scrambled layouts of both models, made in the arm64 guest. perf is far quicker
# here than there, so this is where it and pmukit decode them.
# shellcheck source=selftests/guest/recorder.sh
. "$(dirname "$0")/../guest/recorder.sh"

SEEDS=${SEEDS:-3}

# Runs in the guest. Odd seeds turn ETM timestamps off.
record_all() {
	local seed terms=('cycacc=1' 'retstack=1,timestamp=0')

	insmod test_pmu.ko
	mkdir results
	cd results
	cp --parents "$(command -v spinner)" "$(command -v flows)" .
	for ((seed = 1; seed <= $1; seed++)); do
		record_one arm_spe_0 spe record_at_least 10 \
			-e "arm_spe_0/load_filter=1,min_latency=$((seed % 3))/u" spinner MS
		record_one cs_etm etm taskset 1 pmukit record \
			-e "cs_etm/${terms[seed % 2]}/u" flows recursion 8
	done
}

# record_one PMU MODEL COMMAND...
record_one() {
	mkdir "$2-$seed"
	cd "$2-$seed"
	pmukit sim create "$1" --model "$2" --scramble "$seed" --strict
	"${@:3}" >printed
	pmukit sim seen "$1" --json >opened
	pmukit sim destroy "$1"
	cd ..
}

# The fields that the driver found not 0.
fields_in_use() {
	jq -r '.fields | to_entries | map(select(.value != "0x0") | "\(.key)=\(.value)") | sort | .[]' \
		opened | xargs
}

# "FROM TO" for each taken branch within fib(), in order.
branches_in_fib() {
	local kind start end taken from=

	rows kind,start,end,taken --symbol fib "$@" | while IFS=, read -r kind start end taken; do
		[[ $kind == range ]] || continue
		[[ -z $from ]] || printf '%x %x\n' "$from" "$start"
		from=
		[[ $taken != 1 ]] || from=$((end - 4))
	done
}

check_spe() {
	local latency=('' ' min_latency=0x1' ' min_latency=0x2')

	expect_eq "$(fields_in_use)" "load_filter=0x1${latency[$1 % 3]} ts_enable=0x1"
	expect_eq "$(values op)" load
	expect_perf_finds_same_samples
}

check_etm() {
	local fields=('cycacc=0x1 timestamp=0x1' 'retstack=0x1')

	expect_eq "$(fields_in_use)" "contextid1=0x1 contextid=0x1 ${fields[$1 % 2]}"
	expect_eq "fib $(rows branch --symbol fib --symfs .. | grep -c return)" "$(<printed)"
	branches_in_fib --symfs .. >ours
	perf script --symfs .. --itrace=b -F ip,addr,sym |
		awk '$2 == "fib" && $5 == "fib" { print $1, $4 }' >theirs
	diff ours theirs
}

test_scrambled_layouts() {
	local seed model

	"$SELFTESTS/vm/run" --results made --timeout 1200 -- \
		bash -ec "$(declare -f record_{all,one,at_least} holds fact fail); record_all $SEEDS"
	for ((seed = 1; seed <= SEEDS; seed++)); do
		for model in spe etm; do
			echo "$model, seed $seed"
			cd "made/$model-$seed"
			"check_$model" $seed
			cd ../..
		done
	done
}

run_tests
