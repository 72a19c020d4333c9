# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2119
# What the tests on awkward stand-ins share. The guest arm64-64k runs them with large pages.

# shellcheck source=selftests/guest/live.sh
. "$(dirname "${BASH_SOURCE[0]}")/../guest/live.sh"

FLOWS=$(command -v flows)
PAGE=$(getconf PAGESIZE)
NOBODY=(setpriv --reuid nobody --regid nogroup --clear-groups)
CONTAINER=(unshare --pid --fork --mount-proc)

# With what an ordinary user has on a strict machine.
load_awkward() {
	load_module "pmu=name=arm_spe_0;model=spe;option=awkward=1${1:+;$1}" \
		"pmu=name=cs_etm;model=etm;option=awkward=1${1:+;$1}"
	sysctl -q kernel.perf_event_paranoid=2
	ulimit -l 0
	chmod 777 .
	export PERF_BUILDID_DIR=$PWD/cache
}

# expect_hot_functions PREFIX...: with no option but -e, of a program that the command starts.
expect_hot_functions() {
	local event

	for event in arm_spe//u:150 cs_etm//u:30; do
		"$@" pmukit record -e "${event%:*}" sh -c "spinner ${event#*:}; true" 2>messages
		expect_eq "$(hottest) $(values comm --symbol main_work)" 'main_work spinner' "$event"
		expect_eq "$(grep -Ev 'wrote|drain a sink' messages)" '' messages
	done
}
