# SPDX-License-Identifier: GPL-2.0
# "make lint". A file that passed is looked at again only when it, or a header, changes.

SOURCE_FOLDERS := $(wildcard include kmod user selftests dts packaging .ci)
ALL_FILES = $(shell find $(SOURCE_FOLDERS) -type f \( -name '*.[ch]' ! -name '*.mod.c' \)) \
	$(shell grep -rlIE '^.(!/bin/(ba)?sh| shellcheck shell=)' $(SOURCE_FOLDERS))
FILES ?= $(ALL_FILES)
LINTED := $(BUILD)/lint

CHECKPATCH_IGNORES := SPDX_LICENSE_TAG,FILE_PATH_CHANGES,LINUX_VERSION_CODE,CONSTANT_COMPARISON
# clang-format owns the layout, and the two disagree about these.
CHECKPATCH_IGNORES := $(CHECKPATCH_IGNORES),CODE_INDENT,LEADING_SPACE,SPACING,OPEN_BRACE
CHECKPATCH_IGNORES := $(CHECKPATCH_IGNORES),SUSPECT_CODE_INDENT,TABSTOP,POINTER_LOCATION,SPLIT_STRING
# Advice to use what Linux 6.1 lacks.
CHECKPATCH_IGNORES := $(CHECKPATCH_IGNORES),ALLOC_WITH_SIZEOF
# Advice to use what only the kernel has.
USER_IGNORES := LINE_SPACING,PREFER_DEFINED_ATTRIBUTE_MACRO,NEW_TYPEDEFS,VOLATILE,STRCPY,STRNCPY,STRLCPY
USER_IGNORES := $(USER_IGNORES),SSCANF_TO_KSTRTO,NAKED_SSCANF,COMPLEX_MACRO,ARRAY_SIZE,MINMAX
USER_IGNORES := $(USER_IGNORES),PREFER_FALLTHROUGH,USE_NEGATIVE_ERRNO,ENOSYS,SYMBOLIC_PERMS

define check_style
$(call say,LINT,$<)
@mkdir -p $(@D)
$(Q)clang-format --dry-run -Werror $<
$(Q)$(KERNEL_TOOLS)/scripts/checkpatch.pl --no-tree --terse --no-summary --show-types \
	--ignore $(CHECKPATCH_IGNORES)$(if $(filter kmod/%,$<),,$(comma)$(USER_IGNORES)) -f $<
endef
comma := ,

lint_flags = $(USER_CPPFLAGS) $(WARNINGS) \
	$(if $(filter selftests/%,$<),$(TEST_CPPFLAGS) $(TEST_WARNINGS))
# In tests, these checks find only the harness's macros.
HARNESS_CHECKS := -clang-analyzer-*,-bugprone-suspicious-semicolon
tidy_flags = $(if $(filter selftests/%,$<),--checks='$(HARNESS_CHECKS)') \
	--header-filter='^(\./)?(user|include|selftests)/'

$(LINTED)/%.h.ok: %.h .clang-format
	$(check_style)
	@touch $@

$(LINTED)/kmod/%.c.ok: kmod/%.c .clang-format
	$(check_style)
	@touch $@

$(LINTED)/%.c.ok: %.c .clang-format .clang-tidy
	$(check_style)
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
lint-files: $(FILES:%=$(LINTED)/%.ok)

lint: deps-lint ## style, static analysis and warnings as errors [FILES='a.c b.sh']
	$(Q)$(PROVIDE) kernel-tools >/dev/null
	$(Q)$(MAKE) -k -Otarget lint-files $(if $(filter file,$(origin FILES)),lint-dts) \
		$(if $(filter kmod/%,$(FILES)),lint-module-arm64 lint-module-arm64-6.1)

-include $(shell find $(LINTED) -name '*.ok.d' 2>/dev/null)

.PHONY: lint-workflow
lint-workflow: ## check the manual's CI workflow with actionlint, which Debian lacks
	$(Q)awk '/^```/ { on = $$0 == "```yaml"; next } on' docs/guests.md | actionlint -
