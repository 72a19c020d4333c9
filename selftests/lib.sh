# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shell tests. A script sources this file, defines functions named test_*, and ends with run_tests.
# Each runs in a subshell under "set -e", in an empty directory; what it prints is shown only if it
# fails, except through note. A function named teardown, if there is one, runs after each test.

SELFTESTS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export SELFTESTS LC_ALL=C PATH=$PATH:$SELFTESTS/programs
# The guest and arm collections need the module, but for the test of a machine's own PMUs.
if [[ ! ${PMUKIT_WITH_MODULE:-} && $0 == *_test.sh && $0 != *record_hardware_test.sh ]] &&
	[[ ${0%/*} -ef $SELFTESTS/guest || ${0%/*} -ef $SELFTESTS/arm ]]; then
	exec "$SELFTESTS/with-module" "$0" "$@"
fi
# shellcheck source=/dev/null
. "${KSFT_DIR:-$SELFTESTS/..}/kselftest/ktap_helpers.sh"

fail() {
	printf '%s\n' "$*" >&2
	exit 1
}

skip() {
	printf '%s' "$*" >"$test_dir/reason"
	exit "$KSFT_SKIP"
}

# A figure worth keeping in the log of a test that passes.
note() {
	printf '# %s\n' "$*" >&9
}

# expect_eq ACTUAL EXPECTED [WHAT]
expect_eq() {
	[[ $1 == "$2" ]] || fail "${3:-value}: got '$1', expected '$2'"
}

# expect_match TEXT REGEX
expect_match() {
	[[ $1 =~ $2 ]] || fail "'$1' does not match '$2'"
}

# expect_failure STATUS REGEX COMMAND...: that status, and a standard error that matches.
expect_failure() {
	local status=0 message

	message=$("${@:3}" 2>&1 >/dev/null) || status=$?
	expect_eq "$status" "$1" "status of '${*:3}' ($message)"
	expect_match "$message" "$2"
}

# wait_until COMMAND...: until it succeeds; the limit allows for a slow, busy emulator.
wait_until() {
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*"
		sleep 0.05
	done
}

# For comparisons with what an older perf does not know.
need_newest_perf() {
	printf '%s\n' 'perf version 7.3' "$(perf --version)" | sort -CV || skip "needs perf 7.3 or later"
}

need_corpus() {
	[[ -d ${PMUKIT_CORPUS:-}/snapshots ]] || skip "no corpus; set PMUKIT_CORPUS"
}

# run_case NAME COMMAND...: one KTAP line, for scripts that print their own plan.
run_case() {
	local name=$1 status test_dir

	test_dir=$(mktemp -d)
	mkdir "$test_dir/work"
	chmod 755 "$test_dir"
	# A guest's own cache is thrown away with it, and is slow to fill.
	[[ ${TEST_PMU_KO:-} ]] || export PERF_BUILDID_DIR=$test_dir/cache
	(
		set -eE -o pipefail
		shopt -s inherit_errexit
		trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR
		if declare -F teardown >/dev/null; then
			trap teardown EXIT
		fi
		cd "$test_dir/work"
		"${@:2}"
	) 9>&1 >"$test_dir/log" 2>&1 </dev/null
	status=$?
	if ((status == 0)); then
		ktap_test_pass "$name"
	elif ((status == KSFT_SKIP)) && [[ -e $test_dir/reason ]]; then
		# The kernel's helper has no place for a reason.
		ktap_test_skip "$name" >"$test_dir/log"
		echo "$(<"$test_dir/log") $(<"$test_dir/reason")"
	else
		tail -n 60 "$test_dir/log" | sed 's/^/# /'
		ktap_test_fail "$name"
	fi
	rm -rf "$test_dir"
}

# Runs every test_* function, or those whose names match the regular expression in $ONLY.
run_tests() {
	local name names

	mapfile -t names < <(compgen -A function test_ | grep -E -- "${ONLY:-.}")
	ktap_print_header
	ktap_set_plan "${#names[@]}"
	for name in "${names[@]}"; do
		run_case "${name#test_}" "$name"
	done
	ktap_finished
}
