# SPDX-License-Identifier: GPL-2.0
# The series for Linux.

LINUX ?= $(KERNEL_TOOLS)
TEST_PACKAGES += git patch rsync unifdef
LINT_PACKAGES += git unifdef

.PHONY: kernel-patches check-in-tree
kernel-patches: ## the driver and its selftests as a series for Linux, in build/patches [LINUX=DIR]
	$(Q)selftests/vm/need git unifdef xz-utils debian-archive-keyring
	$(Q)packaging/linux/make-patches $(LINUX) $(BUILD)/patches
	@ls $(BUILD)/patches/*.patch

check-in-tree: kernel-patches deps-guest ## apply the series, build it, boot it and test it [STEPS=LIST]
	$(Q)selftests/vm/need patch perl python3-docutils rsync sparse
	$(Q)packaging/linux/check $(BUILD)/patches $(STEPS)
