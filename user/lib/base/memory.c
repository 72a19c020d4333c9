// SPDX-License-Identifier: MIT
#include <sys/mman.h>

#include "base/base.h"
#include "base/memory.h"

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
