#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest runner keeps its contract, and fails when the guest does.
. "$(dirname "$0")/../lib.sh"

run=("$SELFTESTS/vm/run" --guest amd64)

test_arguments_output_files_and_status_arrive_unchanged() {
	local status=0

	head -c 300000 /dev/urandom >'some data'
	chmod 751 'some data'
	# shellcheck disable=SC2016
	"${run[@]}" --copy 'some data' --results out -- bash -c '
		printf "%s|" "$@"; stat -c %a some*; cat some*; echo complaint >/dev/stderr
		mkdir results; ls /sys/class/net >results/net; sleep 1000 & exit 3' \
		- $'a\n"b' '' '$x' >stdout 2>stderr || status=$?
	expect_eq "$status" 3 "status ($(<stderr))"
	{ printf '%s\n' $'a\n"b||$x|751' && cat 'some data'; } | cmp - stdout
	grep -qx complaint stderr
	expect_eq "$(<out/net)" lo "network devices"
}

test_a_hang_fails() {
	expect_failure 125 'still ran after 1 s' "${run[@]}" --timeout 1 -- sleep 1000
}

test_a_panic_fails() {
	expect_failure 125 'the kernel reported: .*Kernel panic' "${run[@]}" -- \
		bash -c 'echo c >/proc/sysrq-trigger'
}

test_a_warning_fails_a_command_that_succeeds() {
	expect_failure 125 'the kernel reported: .*WARNING' "${run[@]}" -- \
		bash -c 'echo "<4>WARNING: planted" >/dev/kmsg'
}

test_wrong_usage_is_refused() {
	expect_failure 2 "no guest 'vax'" "$SELFTESTS/vm/run" --guest vax -- true
	expect_failure 2 'no command' "${run[@]}"
	expect_failure 1 'cannot read absent' "${run[@]}" --copy absent -- true
}

run_tests
