# SPDX-License-Identifier: GPL-2.0
# Building for the guests. Their paths do not follow BUILD, so that vm/run finds them.
GUEST_BUILD := build

# Those whose tests take longest come first.
GUESTS := arm64 arm64-6.1 amd64 amd64-6.12 amd64-6.1
GUEST ?= arm64

arch_of = $(firstword $(subst -, ,$(1)))
prefix_of = $(if $(filter arm64,$(call arch_of,$(1))),aarch64,x86_64)-linux-gnu-

# in_toolchain GUEST,DIRECTORY: make, one at a time, since guests may start side by side.
in_toolchain = mkdir -p $(2) && flock $(2) selftests/vm/toolchain $(1) \
	env -u MAKEFLAGS -u MAKELEVEL make -s -j$$(nproc) CROSS_COMPILE=$(call prefix_of,$(1)) V=$(V)

static_make = $(call in_toolchain,$(1),$(GUEST_BUILD)/guests/$(1)) CC=$(call prefix_of,$(1))gcc \
	BUILD=$(GUEST_BUILD)/guests/$(1) STATIC=1 SANITIZE= CFLAGS=-O2 LDFLAGS=

programs-%:
	$(Q)$(call static_make,$*) programs

tests-%:
	$(Q)$(call static_make,$*) guest-tests T='$(T)' KSFT_DIR=$(KSFT_DIR)

# copy_module DIRECTORY: older kernels build a module only among its sources.
copy_module = mkdir -p $(1) && cp -ru --preserve=timestamps Kbuild kmod include $(1) && \
	(cd $(1) && find kmod include -name '*.[ch]' ! -name '*.mod.c') | \
	while read -r file; do [ -e $$file ] || rm $(1)/$$file; done

module_make = $(call in_toolchain,$(1),$(2)) -C $$($(PROVIDE) kernel $(1))/build M=$(abspath $(2)) \
	ARCH=$(if $(filter arm64,$(call arch_of,$(1))),arm64,x86) CC=$(call prefix_of,$(1))gcc \
	CONFIG_DEBUG_INFO= CONFIG_DEBUG_INFO_BTF_MODULES= CONFIG_CC_VERSION_TEXT='$$(CC_VERSION_TEXT)' \
	CONFIG_PAHOLE_VERSION='$$(PAHOLE_VERSION)'

$(GUEST_BUILD)/modules/%/test_pmu.ko: Kbuild $(shell find kmod include/uapi include/wire 2>/dev/null)
	$(call say,MODULE,$@)
	$(Q)$(call copy_module,$(@D))
	$(Q)$(call module_make,$*,$(@D)) modules
	$(Q)touch $@ $(@D)/kernel-$$(stat -c %Y $$($(PROVIDE) kernel $*)/.recipe)

# A module that was built for an earlier kernel of this guest is of no use.
module-%:
	$(Q)kernel=$$($(PROVIDE) kernel $*) && \
		{ [ -e $(GUEST_BUILD)/modules/$*/kernel-$$(stat -c %Y $$kernel/.recipe) ] || \
		rm -rf $(GUEST_BUILD)/modules/$*; }
	$(Q)$(MAKE) -s $(GUEST_BUILD)/modules/$*/test_pmu.ko

.PHONY: guest guest-module static
guest-module: module-$(GUEST)
guest: deps-guest
	$(Q)$(MAKE) module-$(GUEST) programs-$(call arch_of,$(GUEST))

STATIC_ARCH = $(if $(CROSS_COMPILE),$(if $(findstring aarch64,$(CROSS_COMPILE)),arm64,amd64),$(HOST_ARCH))

static: deps-guest ## build/static/pmukit, one file to copy [CROSS_COMPILE=aarch64-linux-gnu-]
	$(if $(filter-out aarch64% x86_64%,$(notdir $(CROSS_COMPILE))), \
		$(error CROSS_COMPILE must be aarch64-linux-gnu- or x86_64-linux-gnu-))
	$(Q)$(call static_make,$(STATIC_ARCH)) $(GUEST_BUILD)/guests/$(STATIC_ARCH)/pmukit
	$(Q)install -D $(GUEST_BUILD)/guests/$(STATIC_ARCH)/pmukit build/static/pmukit
	@echo build/static/pmukit
