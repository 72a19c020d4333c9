# SPDX-License-Identifier: GPL-2.0
# Benchmarks: each script prints its figures, and fails if it misses a target.

BENCH_HELPERS := $(patsubst selftests/bench/%.c,$(BUILD)/tools/%,$(wildcard selftests/bench/*.c))
BENCHMARKS := $(filter-out %/lib.sh,$(wildcard selftests/bench/$(T)*.sh))

$(BUILD)/obj/selftests/bench/%.o: TEST_WARNINGS += -O2

$(BENCH_HELPERS): $(BUILD)/tools/%: $(BUILD)/obj/selftests/bench/%.o $(BUILD)/internal.a
	$(link)

.PHONY: bench
bench: deps ## time pmukit, beside perf where perf does the same job [T=PREFIX]
	$(Q)$(MAKE) host-tools $(BENCH_HELPERS)
	$(Q)status=0; for script in $(BENCHMARKS); do \
		$(TEST_ENV) SELFTESTS=$(abspath selftests) bash $$script || status=1; echo; \
	done; exit $$status
