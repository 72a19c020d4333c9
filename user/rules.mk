# SPDX-License-Identifier: MIT
# The library, the command and the examples.

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
OBJCOPY ?= $(CROSS_COMPILE)objcopy

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wvla -Wformat-security
# Hot loops join conditions with & and | on purpose, to spare a branch. Only Clang warns of that.
WARNINGS += $(if $(findstring clang,$(CC)),-Wno-bitwise-instead-of-logical)
SANITIZER := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
USER_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -DPMUKIT_VERSION='"$(VERSION)"' \
	-Iinclude -Iuser/lib -Iuser $(if $(STATIC),-DSTATIC_BUILD) $(CPPFLAGS)
# Distributions add -flto, with which the page is not embedded and libpmukit.a hides no symbols.
USER_CFLAGS := $(USER_CPPFLAGS) $(WARNINGS) -pthread -fPIC -fno-semantic-interposition \
	$(SANITIZER) $(CFLAGS) -fno-lto
USER_LDFLAGS := -pthread $(SANITIZER) $(if $(STATIC),-static) -Wl,--as-needed $(CFLAGS) $(LDFLAGS)

LIB_LDLIBS := -lopencsd_c_api -lopencsd -ldw -lelf -liberty -lzstd -llzma -lz -linih \
	-lmnl -lstdc++ -lm
STATIC_LDLIBS := -lbz2
# libdw's own use of debuginfod, which nothing here reaches, would bring in the dynamic loader.
NO_DLOPEN := -Wl,--wrap=dlopen,--defsym=__wrap_dlopen=0
USER_LDLIBS := -ljson-c $(LIB_LDLIBS) $(if $(STATIC),$(STATIC_LDLIBS) $(NO_DLOPEN))

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard $(1))))
LIB_OBJS := $(call objects,user/lib/*/*.c user/lib/*/*/*.c)
TOOL_OBJS := $(call objects,$(patsubst %,user/%/*.c,asm conform export output record report report/page))
CLI_OBJS := $(call objects,user/cli/*.c)
EXAMPLES := $(patsubst user/%.c,$(BUILD)/%,$(wildcard user/examples/*.c))
SONAME := libpmukit.so.1

define link
$(call say,LINK,$@)
@mkdir -p $(@D)
$(Q)$(CC) $(USER_LDFLAGS) -o $@ $(filter %.o %.a,$^) $(USER_LDLIBS)
endef

$(BUILD)/obj/%.o: %.c
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(USER_CFLAGS) -MMD -MP -c -o $@ $<

# Everything below the command, private symbols included, for the command and the tests.
$(BUILD)/internal.a: $(LIB_OBJS) $(TOOL_OBJS)
	$(Q)rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/pmukit: $(CLI_OBJS) $(BUILD)/internal.a
	$(link)

$(BUILD)/$(SONAME): $(LIB_OBJS) user/lib/libpmukit.map
	$(call say,LINK,$@)
	$(Q)$(CC) $(USER_LDFLAGS) -shared -Wl,-soname,$(SONAME) \
		-Wl,--version-script=user/lib/libpmukit.map -o $@ $(LIB_OBJS) $(LIB_LDLIBS)
	$(Q)ln -sf $(SONAME) $(BUILD)/libpmukit.so

# One object with its private symbols made local, so that none can clash with an embedder's.
$(BUILD)/libpmukit.a: $(LIB_OBJS)
	$(call say,AR,$@)
	$(Q)$(CC) -r -nostdlib -o $(BUILD)/obj/libpmukit.o $^
	$(Q)$(OBJCOPY) --wildcard --keep-global-symbol='pmukit_*' $(BUILD)/obj/libpmukit.o
	$(Q)rm -f $@ && $(AR) qcs $@ $(BUILD)/obj/libpmukit.o

$(BUILD)/examples/%: $(BUILD)/obj/user/examples/%.o $(BUILD)/libpmukit.a
	$(link)

.PHONY: libraries examples
libraries: $(BUILD)/$(SONAME) $(BUILD)/libpmukit.a
examples: $(EXAMPLES)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
