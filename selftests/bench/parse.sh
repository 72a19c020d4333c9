#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Parsing event strings.
exec parse_speed
