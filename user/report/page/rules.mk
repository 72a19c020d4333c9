# SPDX-License-Identifier: MIT
# The HTML page. Building it takes only sed; Node checks and tests it.

PAGE := user/report/page
# The modules are joined into one script, so each must follow those whose values it uses as it loads.
PAGE_MODULES := $(patsubst %,$(PAGE)/script/%.js,data format dom state query command charts metrics \
	listing table timeline selection stacks flame code layout rankings details sharing overview \
	comparison views main)

$(BUILD)/obj/page.js: $(PAGE_MODULES)
	@mkdir -p $(@D)
	$(Q)sed -e '/^import .*;$$/d' -e '/^import /,/;$$/d' -e 's/^export //' $^ >$@

# The assembler embeds these, so the compiler's own list of dependencies lacks them.
$(BUILD)/obj/$(PAGE)/html.o: $(PAGE)/page.css $(BUILD)/obj/page.js
$(BUILD)/obj/$(PAGE)/html.o: USER_CFLAGS += -Wa,-I$(BUILD)/obj

NODE_MODULES = $(call once,NODE_MODULES,selftests/vm/node-modules $(PAGE))

.PHONY: lint-page
lint-page: ## the linter and the type checker on the page's script
	$(call say,LINT,$(PAGE)/script)
	$(Q)NODE_PATH=$(NODE_MODULES) $(NODE_MODULES)/.bin/eslint --max-warnings 0 \
		--config $(PAGE)/eslint.config.cjs $(PAGE) selftests/host/page selftests/bench/page.mjs
	$(Q)$(NODE_MODULES)/.bin/tsc --project $(PAGE)

lint: $(if $(filter file,$(origin FILES)),lint-page)

# Only the page's own test and benchmark wait for the packages.
TEST_ENV += $(if $(filter $(T)%,report_page_browser_test page),NODE_PATH=$(NODE_MODULES))
