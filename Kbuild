# SPDX-License-Identifier: GPL-2.0
# Builds kmod/ outside a kernel's tree, where no Kconfig is read. CONFIG_TEST_PMU_LIVE=n on the
# command line leaves out the live arm64 sources.

CONFIG_TEST_PMU := m
CONFIG_TEST_PMU_LIVE := $(and $(CONFIG_ARM64),$(CONFIG_HAVE_HW_BREAKPOINT),$(CONFIG_TRACEPOINTS))

include $(src)/kmod/Makefile
test_pmu-y := $(addprefix kmod/,$(test_pmu-y))

ccflags-y := -I$(src)/include -I$(src)/kmod -include $(src)/kmod/compat.h
ifeq ($(CONFIG_TEST_PMU_LIVE),y)
ccflags-y += -DCONFIG_TEST_PMU_LIVE=1
endif
