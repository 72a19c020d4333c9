# SPDX-License-Identifier: GPL-2.0

TEST_PACKAGES += clang lld llvm dwz zip zstd libdebuginfod1

.PHONY: check-debug-data
check-debug-data: ## check inline chains and types in real programs, with addr2line and GDB
	$(Q)selftests/vm/need $(BUILD_PACKAGES) gcc-aarch64-linux-gnu libc6-dev-arm64-cross clang \
		llvm qemu-user gdb librust-lua52-sys-dev libstb-dev duktape-dev
	$(Q)$(MAKE) $(BUILD)/programs/describe-code
	$(Q)PATH="$(abspath $(BUILD))/programs:$$PATH" selftests/debug-data/check $(BUILD)/debug-data
