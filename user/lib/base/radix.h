/* SPDX-License-Identifier: MIT */
/* A stable sort of items that start with a u64, by that number. */
#ifndef BASE_RADIX_H
#define BASE_RADIX_H

#include "base/base.h"

/* False if memory ran out, with the items as they were. @size is a multiple of 8. */
bool radix_sort(void *items, size_t nr, size_t size);

#define array_radix_sort(a) radix_sort((a)->items, (a)->nr, sizeof(*(a)->items))

#endif /* BASE_RADIX_H */
