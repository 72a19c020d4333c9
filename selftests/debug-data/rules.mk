# SPDX-License-Identifier: GPL-2.0

TEST_PACKAGES += clang lld llvm dwz zip zstd libdebuginfod1
LINT_PACKAGES += flake8

.PHONY: check-debug-data
check-debug-data: ## check inline chains and types in real programs, with addr2line and GDB
	$(Q)selftests/vm/need $(BUILD_PACKAGES) gcc-aarch64-linux-gnu libc6-dev-arm64-cross clang \
		llvm qemu-user gdb librust-lua52-sys-dev libstb-dev duktape-dev
	$(Q)$(MAKE) $(BUILD)/pmukit $(BUILD)/programs/describe-code
	$(Q)PATH="$(abspath $(BUILD)):$(abspath $(BUILD))/programs:$$PATH" \
		selftests/debug-data/check $(BUILD)/debug-data

.PHONY: lint-debug-data
lint: lint-debug-data
lint-debug-data: deps-lint
	$(Q)flake8 --max-line-length 100 selftests/debug-data
