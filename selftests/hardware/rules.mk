# SPDX-License-Identifier: GPL-2.0
# With no module named, the tests use the machine's own PMUs or skip.

.PHONY: check-hardware
check-hardware: programs ## as root on an Arm machine: test the recorder on its own SPE and CoreSight
	$(Q)TEST_PMU_KO= KSFT_DIR=$(KSFT_DIR) \
		PATH="$(abspath $(BUILD)):$(abspath $(BUILD)/programs):$$PATH" \
		bash selftests/arm/record_hardware_test.sh
