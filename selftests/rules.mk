# SPDX-License-Identifier: GPL-2.0
# Test programs, and the targets that run them.

PROVIDE := selftests/vm/provide
HOST_ARCH = $(shell dpkg --print-architecture)
PMUKIT_CORPUS ?= ../shared/data
T ?=
# Set, it picks the tests named *_slow_test.*, which are otherwise left out.
export SLOW ?= $(findstring _slow,$(T))

# Asked for only by the recipes that need it, since the first answer takes a download.
once = $(eval $(1) := $$(shell $(2)))$($(1))
KERNEL_TOOLS = $(call once,KERNEL_TOOLS,$(PROVIDE) kernel-tools)
KSFT_DIR ?= $(KERNEL_TOOLS)/tools/testing/selftests

# The environment of every test and benchmark on this machine.
TEST_ENV = BUILD=$(BUILD) T='$(T)' KSFT_DIR=$(KSFT_DIR) \
	PMUKIT_CORPUS=$(abspath $(PMUKIT_CORPUS)) \
	PMUKIT_PERF_ROOT=$$($(PROVIDE) userland $(HOST_ARCH))/root \
	PATH="$(subst $() ,:,$(abspath $(addprefix $(BUILD)/,. programs examples tools))):$$PATH"

# The harness's macros declare functions with no prototype, and names that hide one another.
TEST_CPPFLAGS = -I. -isystem $(KSFT_DIR)
# The harness ends each test with _exit(), which would lose its counts.
TEST_CPPFLAGS += $(if $(filter --coverage,$(CFLAGS)),-D_exit=exit)
TEST_WARNINGS := -Wno-missing-prototypes -Wno-shadow -Wno-sign-compare -Wno-unused-parameter

# These do without the harness, so that booting a guest does not download the kernel's source.
$(BUILD)/obj/selftests/programs/%.o: TEST_CPPFLAGS = -I.

# These are written for the kernel's tree, with its newest perf_event.h.
PERF_CORE_CPPFLAGS = -isystem $(KSFT_DIR)/../../include/uapi
$(BUILD)/obj/selftests/perf_core/%.o: TEST_CPPFLAGS += $(PERF_CORE_CPPFLAGS)

$(BUILD)/obj/selftests/%.o: selftests/%.c
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(USER_CFLAGS) -O1 $(TEST_CPPFLAGS) $(TEST_WARNINGS) -MMD -MP -c -o $@ $<

test_sources = $(filter %_test.c,$(wildcard $(1:%=selftests/%/$(T)*.c)))
by_speed = $(if $(SLOW),$(filter %_slow_test.c,$(1)),$(filter-out %_slow_test.c,$(1)))
tests = $(patsubst %.c,$(BUILD)/%,$(call by_speed,$(test_sources)))
helpers = $(call objects,$(filter-out %_test.c,$(wildcard $(1:%=selftests/%/*.c))))

$(BUILD)/host-helpers.a: $(call helpers,host)
$(BUILD)/guest-helpers.a: $(call helpers,guest arm)
$(BUILD)/%-helpers.a:
	$(Q)rm -f $@ && $(AR) qcsT $@ $^

$(call tests,host): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/host-helpers.a $(BUILD)/internal.a
	$(link)

# Nothing refers to with_module.o, so the archive would not bring it in.
GUEST_TEST_OBJECTS := $(addprefix $(BUILD)/,obj/selftests/guest/with_module.o guest-helpers.a internal.a)

$(call tests,guest arm): $(BUILD)/%: $(BUILD)/obj/%.o $(GUEST_TEST_OBJECTS)
	$(link)

$(call tests,perf_core): $(BUILD)/%: $(BUILD)/obj/%.o $(call helpers,perf_core)
	$(link)

# Programs that tests run or trace. Those that include the project's headers get the library.
PROGRAM_SOURCES := $(wildcard selftests/programs/*.c)
PROGRAMS := $(PROGRAM_SOURCES:selftests/%.c=$(BUILD)/%)
LIBRARY_PROGRAMS := $(patsubst selftests/%.c,$(BUILD)/%,$(shell \
	grep -lE '^.include (<pmukit/|"[a-z]+/)' $(PROGRAM_SOURCES) /dev/null))

$(LIBRARY_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/selftests/%.o $(BUILD)/internal.a
	$(link)

$(filter-out $(LIBRARY_PROGRAMS),$(PROGRAMS)): $(BUILD)/%: selftests/%.c
	$(call say,CC,$@)
	@mkdir -p $(@D) $(BUILD)/obj/programs
	$(Q)$(CC) $(USER_CPPFLAGS) -I. $(WARNINGS) -pthread -MMD -MP -MF $(BUILD)/obj/$*.d \
		$(or $(PROGRAM_FLAGS_$(@F)),-O2 -g -static) -o $@ $<

$(BUILD)/tools/perf:
	@mkdir -p $(@D)
	$(Q)ln -sfr selftests/vm/perf $@

.PHONY: programs host-tools host-tests guest-tests check check-slow check-host check-system check-guest
programs: $(BUILD)/pmukit $(PROGRAMS)
host-tools: programs examples $(BUILD)/tools/perf
host-tests: host-tools $(call tests,host)
guest-tests: programs $(call tests,guest perf_core $(if $(findstring aarch64,$(CC)),arm))

# The longest come first, so that both CPUs have work until the end.
SUITES = $(firstword $(GUESTS)) host system $(wordlist 2,$(words $(GUESTS)),$(GUESTS))

check: deps ## install what is missing, then run the tests on this machine and in five guests
	$(Q)$(MAKE) libraries host-tests $(GUESTS:%=module-%) tests-arm64 tests-amd64
	$(Q)$(TEST_ENV) selftests/check $(SUITES)

check-slow: ## the same for the tests named *_slow_test, which "make check" leaves out [T=PREFIX]
	$(Q)$(MAKE) check SLOW=1

check-host: host-tests ## the tests that need no guest [T=PREFIX] [SLOW=1] [SANITIZE=LIST BUILD=DIR]
	$(Q)$(TEST_ENV) selftests/check host

check-system: host-tools libraries ## the tests that drive guests or the build [T=PREFIX]
	$(Q)$(TEST_ENV) selftests/check system

check-guest: ## the tests of one guest [GUEST=NAME] [T=PREFIX]
	$(Q)$(MAKE) module-$(GUEST) tests-$(call arch_of,$(GUEST))
	$(Q)$(TEST_ENV) selftests/check $(GUEST)

.PHONY: check-sanitizers coverage demo
check-sanitizers: deps ## the host tests under ASan and UBSan, then the text traces under TSan
	$(Q)$(MAKE) check-host BUILD=build/asan SANITIZE=address,undefined CFLAGS='-O1 -g'
	$(Q)$(MAKE) check-host BUILD=build/tsan SANITIZE=thread CFLAGS='-O1 -g' T=trace

coverage: deps ## the share of the library's lines that the host tests run
	$(Q)find build/coverage -name '*.gcda' -delete 2>/dev/null || true
	$(Q)$(MAKE) check-host BUILD=build/coverage CFLAGS='-O0 --coverage -fprofile-update=atomic'
	$(Q)selftests/coverage build/coverage

demo: ## install what is missing, boot the arm64 guest, record a program and report on it
	$(Q)selftests/vm/run --copy selftests/demo -- ./demo
