/* SPDX-License-Identifier: MIT */
/* Growing arrays of any type. A zeroed one is empty; growth moves the items. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdlib.h>

#include "base/base.h"

#define ARRAY(type)          \
	struct {             \
		type *items; \
		size_t nr;   \
		size_t room; \
	}

/* @items points to the array's pointer. False if memory ran out, with the array as it was. */
bool array_grow(void *items, size_t *room, size_t nr, size_t extra, size_t item_size);

/* Make room for @extra more items; false if memory ran out. */
#define array_reserve(a, extra)            \
	((a)->room - (a)->nr >= (extra) || \
	 array_grow(&(a)->items, &(a)->room, (a)->nr, extra, sizeof(*(a)->items)))

/* Add one zeroed item and point to it; NULL if memory ran out. */
#define array_add(a)                                                                           \
	((typeof((a)->items))(array_reserve(a, 1) ?                                            \
				      memset(&(a)->items[(a)->nr++], 0, sizeof(*(a)->items)) : \
				      NULL))

#define array_sort(a, compare) \
	((a)->nr ? qsort((a)->items, (a)->nr, sizeof(*(a)->items), compare) : (void)0)

#define array_free(a) (free((a)->items), (void)memset(a, 0, sizeof(*(a))))

/* Declares @item, a pointer to each item in turn. */
#define array_for_each(item, a) \
	for (__auto_type item = (a)->items; item && item < (a)->items + (a)->nr; item++)

struct bytes {
	u8 *items;
	size_t nr;
	size_t room;
};

/* Each returns false if memory ran out. */
bool bytes_append(struct bytes *bytes, const void *data, size_t size);
/* Leaves a NUL after the text, which @nr does not count. */
__printf(2, 3) bool bytes_printf(struct bytes *bytes, const char *format, ...);

#endif /* BASE_ARRAY_H */
