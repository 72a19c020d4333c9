# SPDX-License-Identifier: GPL-2.0

TEST_PACKAGES += protobuf-compiler
LINT_PACKAGES += flake8 mypy

# Debian has neither DuckDB nor Spark. Go's distribution has pprof.
FLEET_TOOLS ?= $(shell $(PROVIDE) cache)/fleet-tools
FLEET_PACKAGES := duckdb-cli pyspark openjdk=21 go-nocgo

.PHONY: check-fleet lint-python
check-fleet: deps ## give Parquet to DuckDB and Spark, and profiles to pprof; needs micromamba
	$(Q)test -x $(FLEET_TOOLS)/bin/duckdb || \
		micromamba create -qy -p $(FLEET_TOOLS) -c conda-forge $(FLEET_PACKAGES)
	$(Q)$(MAKE) host-tools
	$(Q)$(TEST_ENV) FLEET_TOOLS=$(FLEET_TOOLS) selftests/fleet/check

lint: lint-python
lint-python: deps-lint
	$(call say,LINT,user/fleet)
	$(Q)flake8 --max-line-length 100 user/fleet
	$(Q)mypy --strict --ignore-missing-imports --no-error-summary --cache-dir $(BUILD)/lint/mypy user/fleet
