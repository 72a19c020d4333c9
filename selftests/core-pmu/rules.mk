# SPDX-License-Identifier: GPL-2.0
# The kernel's and perf's own tests, with and without a core test PMU.

PERF_EVENTS_TESTS := $(addprefix build/core-pmu/perf_events/, \
	mmap remove_on_exec sigtrap_threads watermark_signal)

build/core-pmu/perf_events/%:
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)tests=$$($(PROVIDE) linux-source)/tools/testing/selftests && \
		selftests/vm/toolchain amd64 x86_64-linux-gnu-gcc -O1 -static -pthread -D_GNU_SOURCE= \
		-I$$tests -o $@ $$tests/perf_events/$*.c

# The amd64 guest has no PMU, and these tests were written for its breakpoints.
.PHONY: check-core-pmu
check-core-pmu: deps-guest $(PERF_EVENTS_TESTS) ## perf test and the kernel's perf_events tests, with and without a core PMU [ONLY=REGEX]
	$(Q)selftests/vm/run --guest amd64 --timeout 36000 --results build/core-pmu/results \
		--copy build/core-pmu/perf_events --copy selftests/core-pmu/run -- \
		env ONLY='$(ONLY)' EXCEPT='$(EXCEPT)' LIMIT='$(LIMIT)' ./run
