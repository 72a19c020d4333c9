/* SPDX-License-Identifier: MIT */
/*
 * A hash table of groups, each a key of whole words followed by its counts. Unlike base/map.h it
 * looks up a batch of keys at a time. A report by instruction or address far outgrows the CPU's
 * caches, and the misses of a batch overlap where those of single lookups would add up.
 */
#ifndef TRACE_GROUP_MAP_H
#define TRACE_GROUP_MAP_H

#include "base/base.h"

#define GROUP_BATCH 128

struct group_slot {
	u32 hash;
	u32 number; /* an entry's index + 1, or 0 */
};

/* Set the first two members, and zero the rest. Entries keep their index, but may move. */
struct group_map {
	size_t key_words;
	size_t entry_words;
	u64 *entries;
	size_t nr;
	size_t room;
	struct group_slot *slots;
	size_t nr_slots;
};

/*
 * Find or add, zeroed, up to GROUP_BATCH keys that lie @stride words apart, and give their
 * indexes. False if memory ran out.
 */
bool group_map_get(struct group_map *map, const u64 *keys, size_t stride, size_t nr, u32 *indexes);
/* NULL if there is none. */
u64 *group_map_find(const struct group_map *map, const u64 *key);
/* Leaves an empty map of the same kind. */
void group_map_free(struct group_map *map);

static inline u64 *group_map_at(const struct group_map *map, size_t index)
{
	return map->entries + index * map->entry_words;
}

/* Without the asm, GCC finds that a function of prefetches has no effect, and drops its calls. */
static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}

static inline void group_map_prefetch(const struct group_map *map, const u64 *entry)
{
	prefetch(entry);
	prefetch(entry + map->entry_words - 1);
}

/* Like malloc(), but large blocks ask for huge pages, which spare most faults and TLB misses. */
void *alloc_large(size_t size);

#endif /* TRACE_GROUP_MAP_H */
