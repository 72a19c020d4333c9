/* SPDX-License-Identifier: MIT */
/*
 * A hash table of fixed-size entries that start with their key. Entries lie in one array in the
 * order they were added, so a walk is repeatable and an entry's index is a stable name for it.
 * Adding may move the entries. Keys are compared as bytes: give them no padding.
 */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/base.h"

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
	struct map_slot *slots;
	size_t nr_slots;
};

/* For entries of @type, whose first member is named "key". */
#define MAP_OF(type) \
	((struct map){ .key_size = sizeof(((type *)0)->key), .entry_size = sizeof(type) })

void *map_find(const struct map *map, const void *key);
/* The entry for @key, zeroed past the key if it is new; NULL if memory ran out. */
void *map_get(struct map *map, const void *key);
/* Leaves an empty map of the same kind. */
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

/* Declares @entry, a pointer to each entry of @type in turn. */
#define map_for_each(type, entry, map)             \
	for (type *entry = (type *)(map)->entries; \
	     entry && entry < (type *)(map)->entries + (map)->nr; entry++)

#endif /* BASE_MAP_H */
