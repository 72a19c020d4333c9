/* SPDX-License-Identifier: MIT */
/* Many small things that never move and are all freed together. Zeroed, an arena is empty. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/base.h"

struct arena {
	struct arena_block *latest;
	size_t used, room; /* of that block */
};

/* A copy of @item, aligned for a u64. NULL if memory ran out. */
void *arena_copy(struct arena *arena, const void *item, size_t size);
void arena_free(struct arena *arena);

#endif /* BASE_ARENA_H */
