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
include $(wildcard user/*/rules.mk selftests/*/rules.mk dts/rules.mk packaging/rules.mk)

.PHONY: all clean
all: $(BUILD)/pmukit libraries examples

clean:
	rm -rf $(BUILD)
