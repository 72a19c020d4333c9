// SPDX-License-Identifier: MIT
#include <sys/mman.h>

#include "base/base.h"
#include "base/memory.h"

void *zalloc_aligned(size_t size)
{
	void *block = aligned_alloc(L1_CACHE_BYTES, ALIGN(size, L1_CACHE_BYTES));

	return block ? memset(block, 0, size) : NULL;
}

void *alloc_large(size_t size)
{
	void *block;

	if (size < HUGE_PAGE / 2)
		return malloc(size);
	size = ALIGN(size, HUGE_PAGE);
	block = aligned_alloc(HUGE_PAGE, size);
	if (block)
		madvise(block, size, MADV_HUGEPAGE);
	return block;
}
