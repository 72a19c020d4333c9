# SPDX-License-Identifier: MIT
# What a static link needs beyond the libraries' own archives.

ifdef STATIC
$(BUILD)/internal.a: $(call objects,user/static/*.c)
# Only libelf refers to these, and it is linked after internal.a.
USER_LDFLAGS += -Wl,--undefined=eu_search_tree_init
endif
