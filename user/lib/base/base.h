/* SPDX-License-Identifier: MIT */
/* The kernel's vocabulary, for user code. */
#ifndef BASE_BASE_H
#define BASE_BASE_H

#include <endian.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

#define __maybe_unused		__attribute__((unused))
#define __packed		__attribute__((packed))
#define __printf(string, first) __attribute__((format(printf, string, first)))
#define fallthrough		__attribute__((__fallthrough__))
#define noinline		__attribute__((__noinline__))
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)

#define ARRAY_SIZE(a)			(sizeof(a) / sizeof((a)[0]))
#define BIT(n)				(UINT64_C(1) << (n))
#define GENMASK(high, low)		((UINT64_MAX >> (63 - (high))) & (UINT64_MAX << (low)))
#define DIV_ROUND_UP(n, d)		(((n) + ((d)-1)) / (d))
#define ALIGN(n, to)			(DIV_ROUND_UP(n, to) * (to))
#define container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))

/* These evaluate their arguments twice. */
#define min(a, b)     ((a) < (b) ? (a) : (b))
#define max(a, b)     ((a) > (b) ? (a) : (b))
#define cmp_int(a, b) (((a) > (b)) - ((a) < (b)))

#define DEFINE_LE_ACCESS(bits)                              \
	static inline u##bits get_le##bits(const void *p)   \
	{                                                   \
		u##bits v;                                  \
                                                            \
		memcpy(&v, p, sizeof(v));                   \
		return le##bits##toh(v);                    \
	}                                                   \
	static inline void put_le##bits(void *p, u##bits v) \
	{                                                   \
		v = htole##bits(v);                         \
		memcpy(p, &v, sizeof(v));                   \
	}

/* get_le16() to put_le64(), at any alignment */
DEFINE_LE_ACCESS(16)
DEFINE_LE_ACCESS(32)
DEFINE_LE_ACCESS(64)

#endif /* BASE_BASE_H */
