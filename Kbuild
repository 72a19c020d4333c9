# SPDX-License-Identifier: GPL-2.0

obj-m := test_pmu.o

test_pmu-sources := $(wildcard $(src)/kmod/*.c)
ifdef CONFIG_ARM64
test_pmu-sources += $(wildcard $(src)/kmod/arm64/*.c)
endif
test_pmu-y := $(patsubst $(src)/%.c,%.o,$(sort $(test_pmu-sources)))

ccflags-y := -I$(src)/include -I$(src)/kmod -include $(src)/kmod/compat.h
