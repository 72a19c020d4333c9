#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The steps of docs/walkthrough.md, on live recordings of a program with three planted faults.
# shellcheck source=selftests/guest/recorder.sh
. "$(dirname "$0")/../guest/recorder.sh"

# The lines of programs/shop.c.
CHASE=shop.c:39
BRANCH=shop.c:56
SOLD=shop.c:68
VIEWED=shop.c:83
ROUNDS=30

# install_shop PROGRAM: as if it had just been built.
install_shop() {
	cp "$(command -v "$1")" shop.new
	mv shop.new shop
}

start() {
	(($(nproc) > 1)) || skip "needs two CPUs"
	# shellcheck disable=SC2119
	load_module
	pmukit sim create arm_spe_0 --model spe --option misses=history
	install_shop shop
}

test_walkthrough() {
	start
	pmukit record -q -e arm_spe//u -o before.data ./shop $ROUNDS
	pmukit report before.data | tee report
	expect_match "$(grep 'False sharing' report)" "stats.sold in sell at $SOLD"
	expect_match "$(grep 'False sharing' report)" "stats.viewed in browse at $VIEWED"
	grep -q "Slow load in count_orders at $CHASE: struct order.next" report
	grep -q "Mispredicted branch in give_discounts at $BRANCH" report
	grep -q "Findings.*a model's" report

	pmukit report before.data --by cacheline | tee sharing
	expect_match "$(<sharing)" "false sharing.*stats\\.sold.*stats\\.viewed"
	pmukit annotate before.data --symbol count_orders | tee annotation
	expect_match "$(<annotation)" "$CHASE.*// struct order\\.next"
	diff <(pmukit report before.data --format json | jq -r '.rows[] | "\(.symbol) \(.count)"' | sort) \
		<(pmukit annotate before.data --functions 0 --format json |
			jq -r '.rows | group_by(.symbol)[] | "\(.[0].symbol) \(map(.count) | add)"' | sort)

	install_shop shop-padded
	pmukit record -q -e arm_spe//u -o after.data ./shop $ROUNDS
	pmukit diff before.data after.data | tee changes
	expect_eq "$(pmukit diff before.data after.data --format json | jq -r '.rows[] |
		select(.changed // "" | contains("l1")) | select(.l1_miss_pct_after < 5) | .symbol' |
		sort | xargs)" "browse sell"
	expect_eq "$(pmukit report after.data | grep -c sharing)" 0
}

test_callers_come_from_call_chain_samples() {
	start
	pmukit record -q -g -e arm_spe//u -e cpu-clock:u ./shop 2
	expect_match "$(pmukit report --callers main)" "call-chain samples.* main .*__libc_start"
	expect_match "$(pmukit report --invert --format csv 2>&1)" "0,browse.*call-chain samples"
}

run_tests
