// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/arena.h"

/* Blocks start small, since many arenas hold only a few things. */
#define FIRST_ROOM 256
#define MOST_ROOM  (64 << 10)

struct arena_block {
	struct arena_block *before;
	u8 bytes[];
};

void *arena_copy(struct arena *arena, const void *item, size_t size)
{
	size_t taken = ALIGN(size, sizeof(u64));

	if (!arena->latest || taken > arena->room - arena->used) {
		size_t room = max(taken, min(2 * arena->room + FIRST_ROOM, MOST_ROOM));
		struct arena_block *block = malloc(sizeof(*block) + room);

		if (!block)
			return NULL;
		block->before = arena->latest;
		*arena = (struct arena){ .latest = block, .room = room };
	}
	arena->used += taken;
	return memcpy(arena->latest->bytes + arena->used - taken, item, size);
}

void arena_free(struct arena *arena)
{
	for (struct arena_block *block = arena->latest, *before; block; block = before) {
		before = block->before;
		free(block);
	}
	*arena = (struct arena){};
}
