/* SPDX-License-Identifier: MIT */
/* For tables that outgrow the CPU's caches. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stdlib.h>

#define L1_CACHE_BYTES 64
#define HUGE_PAGE      ((size_t)2 << 20)

/* Zeroed, and at the start of a cache line. */
void *zalloc_aligned(size_t size);
/* Like malloc(), but large blocks ask for huge pages, which spare most faults and TLB misses. */
void *alloc_large(size_t size);

/* Without the asm, GCC finds that a function of prefetches has no effect, and drops its calls. */
static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}

#endif /* BASE_MEMORY_H */
