# SPDX-License-Identifier: GPL-2.0
# Faults of the kernel itself. They are not tests of this project, so "make check" leaves them out.

REPRODUCER_GUEST = $(if $(findstring command,$(origin GUEST)),$(GUEST),arm64-debug)
REPRODUCER_ARCH = $(call arch_of,$(REPRODUCER_GUEST))

$(BUILD)/reproducers/%: selftests/reproducers/%.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(WARNINGS) -O1 -static -o $@ $<

.PHONY: reproducers reproduce
reproducers: $(patsubst selftests/%.c,$(BUILD)/%,$(wildcard selftests/reproducers/*.c))

reproduce: deps-guest ## whether the known faults of the perf core recur [GUEST=arm64-debug] [KERNEL=DIR]
	$(Q)$(call static_make,$(REPRODUCER_ARCH)) reproducers
	$(Q)T='$(T)' selftests/reproducers/run $(GUEST_BUILD)/guests/$(REPRODUCER_ARCH)/reproducers \
		--guest $(REPRODUCER_GUEST) $(if $(KERNEL),--kernel $(KERNEL))
