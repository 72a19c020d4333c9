// SPDX-License-Identifier: GPL-2.0
/* The shop, with its false sharing fixed. */
#define PADDED
#include "shop.c" /* NOLINT(bugprone-suspicious-include) */
