# SPDX-License-Identifier: MIT
# "make help" lists the targets. Each folder's rules are in its rules.mk.

VERSION := 0.1.0
BUILD ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all

# V=1 shows whole commands.
Q := $(if $(V),,@)
say = $(if $(V),,@printf '  %-7s %s\n' '$(1)' '$(2)' >&2)

include user/rules.mk
include selftests/rules.mk
include $(wildcard user/*/rules.mk user/*/*/rules.mk selftests/*/rules.mk dts/rules.mk packaging/rules.mk \
	packaging/*/rules.mk)

.PHONY: all module clean help deps deps-build deps-guest deps-lint deps-fuzz
all: $(BUILD)/pmukit libraries examples $(if $(wildcard $(KDIR)/Makefile),module) ## the command, the library and, where KDIR exists, the module

module: ## build/module/test_pmu.ko, for the kernel in KDIR
	$(Q)$(call copy_module,$(BUILD)/module)
	$(Q)$(MAKE) -C $(KDIR) M=$(abspath $(BUILD)/module) modules

BUILD_PACKAGES += gcc g++ libc6-dev libopencsd-dev libmnl-dev libelf-dev libdw-dev libzstd-dev \
	libjson-c-dev libinih-dev libbz2-dev liblzma-dev zlib1g-dev libiberty-dev
GUEST_PACKAGES += patchelf cpio kmod xz-utils \
	debian-archive-keyring device-tree-compiler
TEST_PACKAGES += strace jq pkgconf time perl qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
	chromium chromium-sandbox
LINT_PACKAGES += clang-format clang-tidy shellcheck sparse perl dt-schema

deps: ## install the Debian packages that building and testing need
	$(Q)selftests/vm/need $(BUILD_PACKAGES) $(GUEST_PACKAGES) $(TEST_PACKAGES)
deps-build: ## only those that building needs
	$(Q)selftests/vm/need $(BUILD_PACKAGES)
deps-guest:
	$(Q)selftests/vm/need $(GUEST_PACKAGES)
deps-lint:
	$(Q)selftests/vm/need $(BUILD_PACKAGES) $(GUEST_PACKAGES) $(LINT_PACKAGES)
deps-fuzz:
	$(Q)selftests/vm/need $(BUILD_PACKAGES) clang libclang-rt-dev

clean: ## remove what was built; downloads stay in the cache
	rm -rf $(BUILD)

# For makefiles that are not included here.
print-%:
	@echo '$($*)'

help:
	@sed -n 's/^\([a-z-]*\):.* ## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | sort | expand -t 20
