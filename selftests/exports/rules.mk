# SPDX-License-Identifier: GPL-2.0

.PHONY: check-exports
check-exports: deps ## give exports of traced programs to BOLT, LLVM, AutoFDO and genhtml
	$(Q)selftests/vm/need bolt-19 llvm-19 autofdo lcov
	$(Q)$(MAKE) host-tools
	$(Q)$(TEST_ENV) selftests/exports/check
