/* SPDX-License-Identifier: MIT */
/*
 * A hash table of fixed-size entries that start with their key. Entries lie in one array in the
 * order they were added, so a walk is repeatable and an entry's index is a stable name for it.
 * Adding may move the entries. Keys are compared as bytes: give them no padding.
 */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/base.h"
#include "base/memory.h"

#define MAP_BATCH 128

/* With the hash here, neither a collision nor growth has to fetch an entry. */
struct map_slot {
	u32 hash;
	u32 number; /* an entry's index + 1, or 0 */
};

struct map {
	u32 key_size;
	u32 entry_size;
	u8 *entries;
	size_t nr;
	size_t room;
	struct map_slot *slots;
	size_t nr_slots;
};

/* For entries of @type, whose first member is named "key". */
#define MAP_OF(type) \
	((struct map){ .key_size = sizeof(((type *)0)->key), .entry_size = sizeof(type) })

void *map_find(const struct map *map, const void *key);
/* The entry for @key, zeroed past the key if it is new; NULL if memory ran out. */
void *map_get(struct map *map, const void *key);
/*
 * Likewise for up to MAP_BATCH keys that lie @stride bytes apart, giving their indexes. In a large
 * map their cache misses overlap, where those of single lookups would add up.
 */
bool map_get_batch(struct map *map, const void *keys, size_t stride, size_t nr, u32 *indexes);
/* Make room for @extra more entries. These two return false if memory ran out. */
bool map_reserve(struct map *map, size_t extra);
/* Both leave an empty map of the same kind. The first keeps its memory. */
void map_clear(struct map *map);
void map_free(struct map *map);

u64 hash_bytes(const void *data, size_t size);

static inline void *map_at(const struct map *map, size_t index)
{
	return map->entries + index * map->entry_size;
}

static inline size_t map_index(const struct map *map, const void *entry)
{
	return (size_t)((const u8 *)entry - map->entries) / map->entry_size;
}

static inline void map_prefetch(const struct map *map, const void *entry)
{
	prefetch(entry);
	prefetch((const u8 *)entry + map->entry_size - 1);
}

/* Declares @entry, a pointer to each entry of @type in turn. */
#define map_for_each(type, entry, map)             \
	for (type *entry = (type *)(map)->entries; \
	     entry && entry < (type *)(map)->entries + (map)->nr; entry++)

#endif /* BASE_MAP_H */
