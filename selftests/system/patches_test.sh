#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The series for Linux applies. "make lint" compiles it, and "make check-in-tree" boots it.
. "$(dirname "$0")/../lib.sh"

top=${SELFTESTS%/*}

test_the_series_names_only_the_project_and_has_no_compatibility_code() {
	cp -r "$("$SELFTESTS/vm/provide" kernel-tools)" linux
	"$top/packaging/linux/make-patches" linux patches
	cat patches/* | patch -s -d linux -p1 --fuzz=0
	expect_eq "$(grep -h '^From: ' patches/* | sort -u)" \
		'From: The pmukit authors <pmukit@example.invalid>'
	expect_eq "$(grep -i 'signed-off-by\|LINUX_VERSION\|TPMU_COMPAT\|of_device_id' patches/* || true)" ''
	expect_match "$(grep -A 10 '^TEST PMU DRIVER' linux/MAINTAINERS)" 'F:.tools/testing/selftests/perf_core/'
}

test_a_source_tree_that_has_moved_on_is_refused() {
	cp -r "$("$SELFTESTS/vm/provide" kernel-tools)" linux
	sed -i 's/^int perf_event_overflow/int renamed/' linux/kernel/events/core.c
	expect_failure 1 'core.c has no place for this change' \
		"$top/packaging/linux/make-patches" linux patches
}

run_tests
