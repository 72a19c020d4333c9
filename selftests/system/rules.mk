# SPDX-License-Identifier: GPL-2.0
# For the kernel's checker of netlink specifications.
TEST_PACKAGES += python3-yaml python3-jsonschema
