#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The installed runner and kselftests work away from the checkout.
. "$(dirname "$0")/../lib.sh"

top=${SELFTESTS%/*}
guest=$(dpkg --print-architecture)

test_the_installed_runner_runs_a_dynamic_program_and_a_python_script() {
	env -u MAKEFLAGS make -s -C "$top" install-vm PREFIX="$PWD/prefix"
	find prefix -printf '%p %T@\n' >before
	env -i HOME="$HOME" PMUKIT_CACHE="$("$SELFTESTS/vm/provide" cache)" \
		PATH="$PWD/prefix/bin:/usr/bin:/bin" "$top/packaging/try-runner" "$guest"
	find prefix -printf '%p %T@\n' | diff before -
}

# The guest's own pmukit is removed, so that only what was installed can serve. The kernel's runner
# reopens its standard output, and so would write over its own lines in a file that is not appended to.
test_lib_mk_builds_and_installs_collections_that_run_or_skip() {
	env -u MAKEFLAGS -u T -u SLOW make -s -C "$top" install-kselftests INSTALL_PATH="$PWD/tests" \
		COLLECTIONS='perf_core guest'
	"$SELFTESTS/vm/run" --guest "$guest" --timeout 900 --copy tests --results . -- bash -ec '
		unset TEST_PMU_KO; rm /usr/local/bin/*; mkdir results
		tests/run_kselftest.sh -t pmukit/perf_core:attr_test -t pmukit/guest:record_test.sh \
			-t pmukit/guest:module_fields_test >>results/present
		rm -r /lib/modules
		tests/run_kselftest.sh >>results/absent'
	expect_match "$(tail -n 1 present)" 'pass:3 fail:0 .* skip:0 '
	expect_match "$(tail -n 1 absent)" "pass:0 fail:0 .* skip:$(wc -l <tests/kselftest-list.txt) "
}

run_tests
