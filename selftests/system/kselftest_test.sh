#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The collections that need the module skip where they cannot run, and put the machine back.
. "$(dirname "$0")/../lib.sh"

top=${SELFTESTS%/*}

in_guest() {
	local paranoid=/proc/sys/kernel/perf_event_paranoid before
	local pair=(-t pmukit/guest:module_ring_test -t pmukit/perf_core:exclusive_test)

	set -e
	mkdir results
	cp -r tests /tmp
	cd /tmp
	# The kernel's runner opens /dev/stdout again, so that has to be a pipe of the same user.
	setpriv --reuid nobody --clear-groups --regid 65534 \
		sh -c "tests/run_kselftest.sh ${pair[*]} | cat" >~/results/unprivileged

	modprobe test_pmu pmu=name=mine
	tests/run_kselftest.sh "${pair[@]}" | cat >~/results/loaded
	pmukit sim list | awk 'NR > 1 { print $1 }' | sort >~/results/pmus
	rmmod test_pmu

	before=$(<$paranoid)
	tests/pmukit/with-module bash -c "modprobe test_pmu; echo -1 >$paranoid; exit 1" || true
	[[ $(<$paranoid) == "$before" && ! -d /sys/module/test_pmu ]]

	rm -r /lib/modules ~/test_pmu.ko
	tests/run_kselftest.sh | cat >~/results/absent
}

test_they_skip_without_root_or_the_module_and_leave_a_loaded_one_alone() {
	unset T SLOW
	env -u MAKEFLAGS make -s -C "$top" tests-amd64
	"$SELFTESTS/stage" "$top/build/guests/amd64" tests guest perf_core
	"$SELFTESTS/vm/run" --guest amd64 --copy tests --results . -- \
		bash -c "$(declare -f in_guest); in_guest"
	expect_eq "$(grep -c 'SKIP needs root' unprivileged)" 2 "skips without root"
	expect_match "$(<loaded)" 'SKIP test_pmu is already loaded.*pass:1 fail:0 .* skip:1 '
	expect_eq "$(xargs <pmus)" 'mine test_pmu'
	expect_match "$(tail -n 1 absent)" "pass:0 fail:0 .* skip:$(wc -l <tests/kselftest-list.txt) "
}

run_tests
