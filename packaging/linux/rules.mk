# SPDX-License-Identifier: GPL-2.0
# The series for Linux.

LINUX ?= $(KERNEL_TOOLS)
TEST_PACKAGES += git patch rsync unifdef
LINT_PACKAGES += git patch rsync unifdef

.PHONY: kernel-patches check-in-tree
kernel-patches: ## the driver and its selftests as a series for Linux, in build/patches [LINUX=DIR]
	$(Q)selftests/vm/need git unifdef xz-utils debian-archive-keyring
	$(Q)packaging/linux/make-patches $(LINUX) $(BUILD)/patches
	@ls $(BUILD)/patches/*.patch

check-in-tree: kernel-patches deps-guest ## apply the series, build it, boot it and test it [STEPS=LIST]
	$(Q)selftests/vm/need patch perl python3-docutils rsync sparse
	$(Q)packaging/linux/check $(BUILD)/patches $(STEPS)

# For "make lint": the driver as the series has it, against Debian's newest headers. That kernel
# lacks the series' export, so the objects are not linked into a module.
SERIES := build/lint/series

.PHONY: lint-series
lint-series:
	$(call say,LINT,the driver of the series)
	$(Q)rm -rf $(SERIES)/new && mkdir -p $(SERIES) && cp -r $(LINUX) $(SERIES)/new
	$(Q)packaging/linux/make-patches $(LINUX) $(SERIES)/patches
	$(Q)cat $(SERIES)/patches/*.patch | patch -s -d $(SERIES)/new -p1
	$(Q)rsync -rc $(SERIES)/new/drivers/perf/test_pmu/ $(SERIES)/new/include/uapi $(SERIES)/driver
	$(Q)$(call module_make,arm64,$(SERIES)/driver) W=1 CONFIG_TEST_PMU=m CONFIG_TEST_PMU_LIVE=y \
		KCFLAGS='-Werror -DCONFIG_TEST_PMU_LIVE=1' -k test_pmu.o
