#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# pmukit sim finds wrong usage before it looks for the module.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_wrong_usage_is_explained() {
	expect_failure 2 'say what to do' pmukit sim
	expect_failure 2 "not 'make'" pmukit sim make x
	expect_failure 2 'takes one NAME' pmukit sim create
	expect_failure 2 'generic, core, uncore, spe or etm' pmukit sim create x --model pt
	expect_failure 2 'scramble' pmukit sim create x --scramble soon
	expect_failure 2 "'sim seen' has no option --loop" pmukit sim --loop seen x
	expect_failure 2 'NAME and INPUT' pmukit sim load x
	expect_failure 2 'nothing else' pmukit sim load x file --clear
	expect_failure 2 'not both' pmukit sim load x file --raw spe --buffer ETB_0
	expect_failure 2 'NAME=VALUE' pmukit sim load x file --register trcidr0
	expect_failure 2 'rate' pmukit sim load x file --rate tag=3:5
	expect_failure 2 'counters' pmukit sim create x --counters 0
	expect_failure 2 "'sim create' has no option --name" pmukit sim create x --name y
	expect_failure 2 'TERMS:N' pmukit sim add x event=3
	expect_failure 2 'no options' pmukit sim fault x unplug --at 2
	expect_failure 2 "not 'explode'" pmukit sim fault x explode
	expect_failure 2 'not both' pmukit sim fault x damage --at 1 --one-in 2
	expect_failure 2 'only refuse-open' pmukit sim fault x truncate --errno EIO
	expect_failure 2 'such as EBUSY' pmukit sim fault x refuse-open --errno 512
}

test_a_missing_module_is_named() {
	[[ ! -e /sys/module/test_pmu ]] || skip "the module is loaded on this machine"
	expect_failure 1 'test_pmu module' pmukit sim create x --format a=config:1 --scramble 0x10
}

run_tests
