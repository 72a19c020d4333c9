# SPDX-License-Identifier: GPL-2.0

.PHONY: check-perf-scripts
check-perf-scripts: deps ## perf's own SPE and CoreSight scripts, in the arm64 guest [ONLY=REGEX]
	$(Q)perf=$$(selftests/perf-scripts/build-perf) && \
		selftests/vm/run --timeout 7200 --copy $$perf --copy selftests/perf-scripts/run -- \
		env ONLY='$(ONLY)' ./run
