# SPDX-License-Identifier: GPL-2.0

TEST_PACKAGES += zstd

.PHONY: check-damage
check-damage: ## decode 2,000 seeded cuts and corruptions of recordings, within limits
	$(Q)DAMAGE_RUNS=2000 $(MAKE) check-host T=damage
