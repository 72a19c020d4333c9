# SPDX-License-Identifier: GPL-2.0

# Plain -static would spend most of a short trace on registering unwind tables.
PROGRAM_FLAGS_flows := -O2 -g -static-pie
