// SPDX-License-Identifier: MIT
#include "base/memory.h"
#include "output/escapes.h"

#define SLOT_BITS 16
#define NR_SLOTS  ((size_t)1 << SLOT_BITS)
/* The cache starts afresh past either limit. One batch cannot fill the slots that are left. */
#define USED_LIMIT  (NR_SLOTS * 5 / 8)
#define STORE_LIMIT (8 << 20)

struct escape_slot {
	u64 cell; /* 0 if the slot is free */
	u64 handle;
};

bool escape_start(struct escape_cache *cache)
{
	cache->nr_bytes = 0;
	if (cache->slots && cache->nr_used < USED_LIMIT && cache->store.nr < STORE_LIMIT)
		return true;
	free(cache->slots);
	cache->slots = calloc(NR_SLOTS, sizeof(*cache->slots));
	cache->nr_used = 0;
	cache->store.nr = 0;
	return cache->slots;
}

void escape_cache_free(struct escape_cache *cache)
{
	free(cache->slots);
	array_free(&cache->store);
}

static bool store_text(struct escape_cache *cache, u64 cell, u64 *handle)
{
	struct bytes *store = &cache->store;
	size_t start = store->nr;
	bool ok;

	if (cell == CELL_EMPTY)
		ok = bytes_printf(store, "%s", cache->style == TEXT_JSON ? "null" : "");
	else
		ok = text_escape(store, cell_text(cell), cache->style);
	if (!ok || store->nr >= UINT32_MAX)
		return false;
	*handle = (u64)(store->nr - start) << 32 | start;
	store->nr++; /* keep the NUL */
	return array_reserve(store, ESCAPED_BLOCK);
}

/* Search on from the slot @at, and add @cell if it is absent. NULL if memory ran out. */
static noinline struct escape_slot *find_slot(struct escape_cache *cache, size_t at, u64 cell)
{
	struct escape_slot *slot = &cache->slots[at];

	while (slot->cell && slot->cell != cell)
		slot = &cache->slots[++at % NR_SLOTS];
	if (slot->cell)
		return slot;
	if (!store_text(cache, cell, &slot->handle))
		return NULL;
	slot->cell = cell;
	cache->nr_used++;
	return slot;
}

static bool escape_transient(struct escape_cache *cache, u64 *cells, size_t nr, size_t stride)
{
	for (; nr; nr--, cells += stride) {
		if (!store_text(cache, *cells, cells))
			return false;
		cache->nr_bytes += escaped_size(*cells);
	}
	return true;
}

/* In a loop as short as this one, the cache misses of the lookups overlap. */
bool escape_cells(struct escape_cache *cache, const struct column *column, u64 *cells, size_t nr,
		  size_t stride)
{
	const struct escape_slot *slots = cache->slots;
	size_t nr_bytes = 0;

	if (column->transient)
		return escape_transient(cache, cells, nr, stride);
	for (; nr; nr--, cells += stride) {
		size_t at = *cells * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS);
		const struct escape_slot *slot = &slots[at];

		if (unlikely(slot->cell != *cells)) {
			slot = find_slot(cache, at, *cells);
			if (!slot)
				return false;
		}
		nr_bytes += escaped_size(slot->handle);
		/* The first block of the text may lie in two cache lines. */
		prefetch(escaped_text(cache, slot->handle));
		prefetch(escaped_text(cache, slot->handle) + ESCAPED_BLOCK - 1);
		*cells = slot->handle;
	}
	cache->nr_bytes += nr_bytes;
	return true;
}
