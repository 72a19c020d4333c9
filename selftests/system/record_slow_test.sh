#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recordings from scrambled layouts, with many more seeds.
SEEDS=20 exec bash "$(dirname "$0")/record_test.sh"
