/* SPDX-License-Identifier: MIT */
/*
 * Numbers and words straight into a buffer, for output that is too long for printf(). Each call
 * returns the end of its text, adds no NUL, and may scribble on PUT_ROOM bytes from @p.
 */
#ifndef BASE_DIGITS_H
#define BASE_DIGITS_H

#include "base/base.h"

#define PUT_ROOM     32
#define TEN_TO_THE_8 100000000

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

#define put_literal(p, text) ((char *)mempcpy(p, "" text, sizeof(text) - 1))

/* All sixteen hex digits, in lower case. These vectors are SSE2 on x86-64, and NEON on arm64. */
static inline void put_hex_digits(char *p, u64 value)
{
	typedef u8 eight_bytes __attribute__((vector_size(8)));
	typedef u16 pairs __attribute__((vector_size(16)));
	typedef signed char digits __attribute__((vector_size(16)));
	pairs wide = __builtin_convertvector((eight_bytes)htobe64(value), pairs);
	digits text = (digits)(htole16(1) == 1 ? wide >> 4 | wide << 8 : wide << 4 | wide) & 0xf;

	text += '0' + ((text > 9) & ('a' - '9' - 1));
	memcpy(p, &text, sizeof(text));
}

/* "0x", then digits without leading zeros. */
static inline char *put_hex(char *p, u64 value)
{
	unsigned int zeros = __builtin_clzll(value | 1) / 4;

	p = put_literal(p, "0x");
	put_hex_digits(p, value << 4 * zeros);
	return p + 16 - zeros;
}

/* The eight digits of @value < 10^8 as numbers, the first in the lowest byte. */
static inline u64 decimal_digits(u32 value)
{
	u64 fours = value / 10000 | (u64)(value % 10000) << 32;
	u64 hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
	u64 twos = hundreds | (fours - 100 * hundreds) << 16;
	u64 tens = (twos * 103 >> 10) & 0x000f000f000f000f;

	return tens | (twos - 10 * tens) << 8;
}

static inline char *put_short_decimal(char *p, u32 value)
{
	u64 digits = decimal_digits(value);
	unsigned int zeros = __builtin_ctzll(digits | BIT(56)) / 8;

	put_le64(p, (digits + EACH_BYTE('0')) >> 8 * zeros);
	return p + 8 - zeros;
}

static inline char *put_eight_digits(char *p, u32 value)
{
	put_le64(p, decimal_digits(value) + EACH_BYTE('0'));
	return p + 8;
}

static inline char *put_long_decimal(char *p, u64 value)
{
	u64 high = value / TEN_TO_THE_8;

	if (high < TEN_TO_THE_8)
		p = put_short_decimal(p, high);
	else
		p = put_eight_digits(put_short_decimal(p, high / TEN_TO_THE_8),
				     high % TEN_TO_THE_8);
	return put_eight_digits(p, value % TEN_TO_THE_8);
}

/* Most numbers in trace are small, and four digits take half the work of eight. */
static __always_inline char *put_decimal(char *p, u64 value)
{
	u32 hundreds, twos, tens, digits;
	unsigned int zeros;

	if (value >= 10000)
		return value < TEN_TO_THE_8 ? put_short_decimal(p, value) :
					      put_long_decimal(p, value);
	hundreds = value * 5243 >> 19;
	twos = hundreds | (value - 100 * hundreds) << 16;
	tens = (twos * 103 >> 10) & 0x000f000f;
	digits = tens | (twos - 10 * tens) << 8;
	zeros = __builtin_ctz(digits | 1U << 24) / 8;
	put_le32(p, (digits + (u32)EACH_BYTE('0')) >> 8 * zeros);
	return p + 4 - zeros;
}

static inline char *put_signed(char *p, s64 value)
{
	return value < 0 ? put_decimal(put_literal(p, "-"), -(u64)value) : put_decimal(p, value);
}

#endif /* BASE_DIGITS_H */
