# SPDX-License-Identifier: GPL-2.0
# "make stress".

STRESS_GUEST = $(if $(findstring command,$(origin GUEST)),$(GUEST),arm64-debug)
STRESS_BUILD = build/guests/$(call arch_of,$(STRESS_GUEST))
STRESS_SECONDS = $(if $(findstring command,$(origin SECONDS)),$(SECONDS),1200)
SEED ?= 1
RELOADS ?= 200

$(BUILD)/stress: $(call objects,selftests/stress/*.c selftests/guest/rig.c) $(BUILD)/internal.a
	$(link)

.PHONY: stress
stress: deps-guest ## abuse the module in the debug guest [SEED=1] [SECONDS=1200] [RELOADS=200] [GUEST=] [ONLY=REGEX]
	$(Q)$(call static_make,$(call arch_of,$(STRESS_GUEST))) $(STRESS_BUILD)/stress
	$(Q)selftests/vm/run --guest $(STRESS_GUEST) --no-pmu --copy $(STRESS_BUILD)/stress \
		--copy selftests/stress/run --timeout $$(($(STRESS_SECONDS) + 10 * $(RELOADS) + 900)) \
		-- env ONLY='$(ONLY)' ./run $(SEED) $(STRESS_SECONDS) $(RELOADS)
