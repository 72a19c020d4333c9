# SPDX-License-Identifier: GPL-2.0
# libFuzzer targets, built apart under ASan and UBSan.

SECONDS ?= 600
FUZZERS := $(patsubst selftests/fuzz/%.c,%,$(wildcard selftests/fuzz/$(T)*.c))

$(BUILD)/fuzzers/%: $(BUILD)/obj/selftests/fuzz/%.o $(BUILD)/internal.a
	$(link) -fsanitize=fuzzer

.PHONY: fuzz
fuzz: deps-fuzz host-tools ## run each fuzz target [T=PREFIX] [SECONDS=600]
	$(Q)$(MAKE) BUILD=build/fuzz CC=clang CFLAGS='-O1 -g' \
		SANITIZE=address,undefined,fuzzer-no-link $(FUZZERS:%=build/fuzz/fuzzers/%)
	$(Q)$(TEST_ENV) selftests/fuzz/run build/fuzz $(SECONDS) $(FUZZERS)
