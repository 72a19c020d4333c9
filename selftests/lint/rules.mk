# SPDX-License-Identifier: GPL-2.0
# "make lint". A file that passed is looked at again only when it, or a header, changes.

SOURCE_FOLDERS := $(wildcard include kmod user selftests dts packaging .ci)
ALL_FILES = $(shell find $(SOURCE_FOLDERS) -type f \( -name '*.[ch]' ! -name '*.mod.c' \)) \
	$(shell grep -rlIE '^.(!/bin/(ba)?sh| shellcheck shell=)' $(SOURCE_FOLDERS))
FILES ?= $(ALL_FILES)
LINTED := $(BUILD)/lint

EVERY_FILE := $(filter file,$(origin FILES))
comma := ,

lint_flags = $(USER_CPPFLAGS) $(WARNINGS) \
	$(if $(filter selftests/%,$<),$(TEST_CPPFLAGS) $(TEST_WARNINGS)) \
	$(if $(filter selftests/perf_core/%,$<),$(PERF_CORE_CPPFLAGS))
# In tests, these checks find only the harness's macros.
HARNESS_CHECKS := -clang-analyzer-*,-bugprone-suspicious-semicolon
tidy_flags = $(if $(filter selftests/%,$<),--checks='$(HARNESS_CHECKS)') \
	--header-filter='^(\./)?(user|include|selftests)/'

# Style is checked a folder at a time. A choice of FILES leaves no record, since it is not all of one.
STYLE_STAMP := $(if $(EVERY_FILE),style.ok,style.chosen)

define style_rule
$(LINTED)/$(1)$(STYLE_STAMP): $(foreach file,$(2),$(if $(filter $(1),$(dir $(file))),$(file)))
	$$(call say,STYLE,$(1))
	@mkdir -p $$(@D)
	$(Q)selftests/lint/style $$(KERNEL_TOOLS)/scripts/checkpatch.pl $$?
	$(if $(EVERY_FILE),@touch $$@)
lint-files: $(LINTED)/$(1)$(STYLE_STAMP)
endef

$(LINTED)/%.c.ok: %.c .clang-tidy
	$(call say,LINT,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(lint_flags) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $@.d $<
	$(Q)clang-tidy --quiet $(tidy_flags) $< -- $(lint_flags) -w \
		-Xclang -analyzer-config -Xclang max-nodes=20000 2>$@.log || { cat $@.log; exit 1; }
	@touch $@

$(LINTED)/%.ok: %
	$(call say,LINT,$<)
	@mkdir -p $(@D)
	$(Q)shellcheck --external-sources --source-path=SCRIPTDIR --exclude=SC1091,SC2317 $<
	@touch $@

# Debian's sparse is too old for the newest kernel's headers, so it reads the module against 6.1.
lint-module-%: deps-guest
	$(call say,LINT,the module for $*)
	$(Q)$(call copy_module,build/lint/$*)
	$(Q)$(call module_make,$*,build/lint/$*) W=1 KCFLAGS=-Werror modules \
		$(if $(findstring 6.1,$*),C=1 CHECK='sparse -Wsparse-error')

.PHONY: lint lint-files

# Finding the files takes a moment, so other targets go without.
ifneq ($(filter lint-files,$(MAKECMDGOALS)),)
LINT_FILES := $(FILES)
C_FILES := $(filter %.c %.h,$(LINT_FILES))
$(foreach folder,$(sort $(dir $(C_FILES))),$(eval $(call style_rule,$(folder),$(C_FILES))))
lint-files: $(patsubst %,$(LINTED)/%.ok,$(filter-out %.h kmod/%.c,$(LINT_FILES)))
-include $(shell find $(LINTED) -name '*.ok.d' 2>/dev/null)
endif

lint: deps-lint ## style, static analysis and warnings as errors [FILES='a.c b.sh']
	$(Q)$(PROVIDE) kernel-tools >/dev/null
	$(Q)$(MAKE) -k -Otarget $(if $(filter kmod/%,$(FILES)),lint-series lint-module-arm64-6.1) \
		lint-files $(if $(EVERY_FILE),lint-dts)

.PHONY: lint-workflow
lint-workflow: ## check the manual's CI workflow with actionlint, which Debian lacks
	$(Q)awk '/^```/ { on = $$0 == "```yaml"; next } on' docs/guests.md | actionlint -
