/* SPDX-License-Identifier: MIT */
/* Numbers of seven bits a byte, lowest first, as Thrift, Parquet and protocol buffers have them. */
#ifndef OUTPUT_VARINT_H
#define OUTPUT_VARINT_H

#include "base/base.h"

#define VARINT_MAX 10

/* Both return the end of the number. */
static inline u8 *put_varint(u8 *p, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		*p++ = value | 0x80;
	*p++ = value;
	return p;
}

/* For a signed number: the sign goes to the lowest bit. */
static inline u8 *put_zigzag(u8 *p, s64 value)
{
	return put_varint(p, (u64)value << 1 ^ (u64)(value >> 63));
}

#endif /* OUTPUT_VARINT_H */
