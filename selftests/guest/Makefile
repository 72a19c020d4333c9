# SPDX-License-Identifier: GPL-2.0
# For the kernel's lib.mk. The arm collection shares this file.
CFLAGS += -Wall -O1 -pthread -isystem $(KSFT_DIR) -I$(top) $(addprefix -I$(top)/,include user user/lib)
LDLIBS += $(shell $(MAKE) -s --no-print-directory -C $(top) print-USER_LDLIBS)

TEST_GEN_PROGS := $(basename $(filter-out %_slow_test.c,$(wildcard *_test.c)))
TEST_PROGS := $(filter-out %_slow_test.sh,$(wildcard *_test.sh))
TEST_FILES := $(filter-out Makefile %.c %.h %.mk %_test.sh,$(wildcard *)) ../config ../settings

include ../collection.mk

# The tests link with the library, which the top makefile builds.
objects := $(addprefix $(BUILD)/,obj/selftests/guest/with_module.o guest-helpers.a internal.a)
$(TEST_GEN_PROGS): $(objects)
$(objects) &:
	$(MAKE) -C $(top) BUILD=$(BUILD) KSFT_DIR=$(KSFT_DIR) $(objects)

# The scripts that the collections share go beside them, where TEST_INCLUDES cannot put a file.
.PHONY: install_shared
install: install_shared
install_shared:
	$(if $(INSTALL_PATH),,$(error set INSTALL_PATH to use install))
	mkdir -p $(abspath $(INSTALL_PATH))
	cd .. && rsync -aR lib.sh with-module $(patsubst ../%,%,$(filter-out %_test.sh, \
		$(wildcard ../guest/*.sh))) $(abspath $(INSTALL_PATH)/..)
