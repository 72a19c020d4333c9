# SPDX-License-Identifier: GPL-2.0
CFLAGS += -Wall -O1 $(KHDR_INCLUDES)
LDLIBS += -lpthread

TEST_GEN_PROGS := $(basename $(wildcard *_test.c))
LOCAL_HDRS += $(wildcard *.h)

include ../collection.mk

$(TEST_GEN_PROGS): pmu.c ring.c
