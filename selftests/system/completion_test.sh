#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Bash completion, called as readline calls it.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/host/sysfs.sh
. "$SELFTESTS/host/sysfs.sh"
# shellcheck source=user/cli/pmukit.bash
. "$SELFTESTS/../user/cli/pmukit.bash"

# expect_offers LINE OFFERS
expect_offers() {
	local COMP_LINE="pmukit $1" offers
	local COMP_POINT=${#COMP_LINE}

	offers=$(
		trap - ERR
		set +e +o pipefail
		_pmukit pmukit "${COMP_LINE##*[ =:@\']}"
		echo "${COMPREPLY[*]}"
	)
	expect_eq "$offers" "$2" "offers for '$1'"
}

test_commands_and_options() {
	expect_offers 'd' 'decode diff doctor dump'
	expect_offers 'help pa' parse
	expect_offers 'list --' '--check --json --sysfs --help'
	expect_offers 'record --per' --per-thread
	expect_offers 'record --ev' --event
	expect_offers 'sim cr' create
	expect_offers 'record -e x -- ls --' ''
	expect_offers 'report ' ''
}

test_pmus_fields_aliases_and_sinks() {
	put_sample_pmu
	expect_offers 'list de' demo_0
	expect_offers 'parse de' demo_0/
	expect_offers 'record -e demo_0/e' 'demo_0/event= demo_0/energy'
	expect_offers 'record --event=demo/mo' demo/mode=
	expect_offers "parse 'cs,{demo/event=1,t" 1,top=
	expect_offers 'parse demo_0/top/,de' demo_0/top/,demo_0/
	expect_offers 'parse demo_0/@' etr0
	expect_offers 'parse --default m' mode=
	SYSFS_PATH=/none expect_offers 'list --sysfs sys ' demo_0
}

test_names_stay_text() {
	# shellcheck disable=SC2016
	put_pmu '$(touch ran)'
	expect_offers 'list ' ''
	[[ ! -e ran ]] || fail 'a name was run'
}

run_tests
