#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The series for Linux applies and compiles. "make check-in-tree" goes on to boot it.
. "$(dirname "$0")/../lib.sh"

top=${SELFTESTS%/*}

# apply NUMBER...: those patches, to the few files of Linux that the series changes.
apply() {
	local number

	if [[ ! -d linux ]]; then
		cp -r "$("$SELFTESTS/vm/provide" kernel-tools)" linux
		"$top/packaging/linux/make-patches" linux patches
	fi
	for number; do
		patch -s -d linux -p1 --fuzz=0 <patches/000"$number"-*.patch
	done
}

test_the_series_names_only_the_project_and_has_no_compatibility_code() {
	apply 1 2 3 4 5
	expect_eq "$(grep -h '^From: ' patches/* | sort -u)" \
		'From: The pmukit authors <pmukit@example.invalid>'
	expect_eq "$(grep -i 'signed-off-by\|LINUX_VERSION\|TPMU_COMPAT\|of_device_id' patches/* || true)" ''
	expect_match "$(grep -A 8 '^TEST PMU DRIVER' linux/MAINTAINERS)" 'F:.tools/testing/selftests/perf_core/'
}

# Debian's kernel lacks the first patch's export, so the objects are compiled and not linked.
test_the_driver_compiles_without_its_compatibility_header_or_its_live_sources() {
	apply 1 2
	"$SELFTESTS/vm/toolchain" amd64 env -u MAKEFLAGS make -s "-j$(nproc)" \
		-C "$("$SELFTESTS/vm/provide" kernel amd64)/build" M="$PWD/linux/drivers/perf/test_pmu" \
		ARCH=x86 CROSS_COMPILE=x86_64-linux-gnu- CC=x86_64-linux-gnu-gcc CONFIG_TEST_PMU=m \
		CONFIG_DEBUG_INFO= KCFLAGS="-Werror -I$PWD/linux/include" test_pmu.o
	[[ -s linux/drivers/perf/test_pmu/test_pmu.o ]]
}

test_a_source_tree_that_has_moved_on_is_refused() {
	cp -r "$("$SELFTESTS/vm/provide" kernel-tools)" linux
	sed -i 's/^int perf_event_overflow/int renamed/' linux/kernel/events/core.c
	expect_failure 1 'core.c has no place for this change' \
		"$top/packaging/linux/make-patches" linux patches
}

run_tests
