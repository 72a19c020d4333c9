/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What lets the wire headers build both in the kernel and in user code. */
#ifndef WIRE_TYPES_H
#define WIRE_TYPES_H

#ifdef __KERNEL__
#include <linux/bits.h>
#include <linux/string.h>
#include <linux/types.h>
#else
#include "base/base.h"

#define BIT_ULL(n)	       BIT(n)
#define GENMASK_ULL(high, low) GENMASK(high, low)
#endif

/* The field of @word that the contiguous @mask covers. Unlike FIELD_GET(), any mask will do. */
static inline u64 wire_get(u64 mask, u64 word)
{
	return (word & mask) >> __builtin_ctzll(mask);
}

/* @value moved into the contiguous @mask, and cut to fit. */
static inline u64 wire_prep(u64 mask, u64 value)
{
	return (value << __builtin_ctzll(mask)) & mask;
}

/* Every encoder writes at @p, which must have room, and returns the end of what it wrote. */
static inline u8 *wire_put_le(u8 *p, u64 value, unsigned int size)
{
	for (; size; size--, value >>= 8)
		*p++ = (u8)value;
	return p;
}

#endif /* WIRE_TYPES_H */
