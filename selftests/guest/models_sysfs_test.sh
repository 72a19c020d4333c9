#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the spe and etm models publish.
# shellcheck source=selftests/guest/recorder.sh
. "$(dirname "$0")/recorder.sh"

DEVICES=/sys/bus/event_source/devices

# "NAME=TEXT" for each file of a directory, but for the words that some kernels lack.
files() {
	(cd "$DEVICES/$1" && grep -Hv 'config[34]' -- * | sed 's/:/=/' | xargs)
}

test_spe_files() {
	local oldest='branch_filter=config:32 event_filter=config1:0-63 jitter=config:16'

	oldest+=' load_filter=config:33 min_latency=config2:0-11 pa_enable=config:1'
	oldest+=' pct_enable=config:2 store_filter=config:34 ts_enable=config:0'
	load_module models=spe 'pmu=name=old;model=spe;option=version=1.0'
	expect_eq "$(files old/format)" "$oldest"
	expect_eq "$(files old/caps)" \
		'arch_inst=1 count_size=12 ernd=0 event_filter=0xffff0000ff00f0aa min_interval=1024 model=spe simulated=1'
	expect_match "$(files arm_spe_0/format)" 'discard=config:35 .*float_filter_mask=config:42'
	expect_eq "$(<$DEVICES/arm_spe_0/cpumask)" 0-1
	expect_failure 1 "1.5" pmukit sim create new --model spe --option version=2
	expect_failure 1 "number" pmukit sim create new --model spe --option seed=x
}

test_etm_files() {
	local fields='branch_broadcast=config:8 configid=config2:32-63 contextid=config:14'

	fields+=' contextid1=config:14 contextid2=config:15 cycacc=config:12 preset=config:0-3'
	fields+=' retstack=config:29 sinkid=config2:0-31 timestamp='
	load_module 'pmu=name=old;model=etm;option=layout=old' \
		'pmu=name=new;model=etm;option=layout=new;option=tracer=ete'
	expect_eq "$(files old/format)" "${fields}config:28"
	expect_eq "$(files new/format)" "${fields}config:4-7"
	expect_match "$(files old/sinks)" '^tmc_etf0=0x0{8}[0-9a-f]{8} tmc_etr0=[0-9a-fx]{18}$'
	expect_match "$(files new/sinks)" 'tmc_etr0=.* trbe0=.* trbe1='
	expect_eq "$(cat $DEVICES/{old,new}/cpu1/mgmt/trcdevarch | xargs)" '0x47704a13 0x47705a13'
	expect_eq "$(cat $DEVICES/old/{nr_addr_filters,cpu1/{cpu,ts_source}} | xargs)" '8 1 1'
	[[ ! -e $DEVICES/old/cpumask ]] || fail "the real driver has no cpumask"
}

run_tests
