# SPDX-License-Identifier: GPL-2.0
# Stands where "include ../lib.mk" does in the kernel's tree. It finds the kernel's lib.mk, in
# KSFT_DIR if that is set, and keeps what is built out of the sources.

top := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))..)
ifndef KSFT_DIR
KSFT_DIR := $(shell $(top)/selftests/vm/provide kernel-tools)/tools/testing/selftests
endif
BUILD ?= $(top)/build
OUTPUT ?= $(BUILD)/kselftest/$(notdir $(CURDIR))
$(shell mkdir -p $(OUTPUT))

KHDR_INCLUDES ?= -I$(top)/include -isystem $(KSFT_DIR)/../../include/uapi

include $(KSFT_DIR)/lib.mk
