// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/mman.h>

#include "trace/group_map.h"

#define HUGE_PAGE ((size_t)2 << 20)
/* Room for entries grows by this factor, but by little more than the step once it is large. */
#define ENTRIES_GROWTH 8
#define ENTRIES_STEP   (1 << 18)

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

static u32 hash_words(const u64 *key, size_t nr)
{
	u64 hash = 0;

	for (size_t i = 0; i < nr; i++) {
		hash = (hash ^ key[i]) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
	}
	return hash * 0x9e3779b97f4a7c15 >> 32;
}

static bool equal_words(const u64 *a, const u64 *b, size_t nr)
{
	u64 difference = 0;

	for (size_t i = 0; i < nr; i++)
		difference |= a[i] ^ b[i];
	return !difference;
}

/* Room that is never used is never touched, so large steps cost nothing and spare copies. */
static bool grow_entries(struct group_map *map)
{
	size_t room = map->room ? ENTRIES_GROWTH * map->room : 4 * GROUP_BATCH;
	size_t entry_size = map->entry_words * sizeof(u64);
	u64 *entries;

	room = min(room, 2 * map->room + ENTRIES_STEP);
	entries = alloc_large(room * entry_size);
	if (!entries)
		return false;
	if (map->nr)
		memcpy(entries, map->entries, map->nr * entry_size);
	free(map->entries);
	map->entries = entries;
	map->room = room;
	return true;
}

/* There are at least two slots for each entry, so probes stay short. */
static bool grow_slots(struct group_map *map)
{
	size_t nr_slots = map->nr_slots ? 2 * map->nr_slots : 4 * GROUP_BATCH;
	struct group_slot *slots = nr_slots > UINT32_MAX ? NULL :
							   alloc_large(nr_slots * sizeof(*slots));

	if (!slots)
		return false;
	memset(slots, 0, nr_slots * sizeof(*slots));
	for (size_t i = 0; i < map->nr_slots; i++) {
		size_t at = map->slots[i].hash;

		if (!map->slots[i].number)
			continue;
		while (slots[at & (nr_slots - 1)].number)
			at++;
		slots[at & (nr_slots - 1)] = map->slots[i];
	}
	free(map->slots);
	map->slots = slots;
	map->nr_slots = nr_slots;
	return true;
}

static struct group_slot *find_slot(const struct group_map *map, const u64 *key, u32 hash)
{
	for (size_t at = hash;; at++) {
		struct group_slot *slot = &map->slots[at & (map->nr_slots - 1)];

		if (!slot->number ||
		    (slot->hash == hash &&
		     equal_words(group_map_at(map, slot->number - 1), key, map->key_words)))
			return slot;
	}
}

u64 *group_map_find(const struct group_map *map, const u64 *key)
{
	u32 number = map->nr ? find_slot(map, key, hash_words(key, map->key_words))->number : 0;

	return number ? group_map_at(map, number - 1) : NULL;
}

static u32 get(struct group_map *map, const u64 *key, u32 hash)
{
	struct group_slot *slot = find_slot(map, key, hash);

	if (!slot->number) {
		u64 *entry = group_map_at(map, map->nr++);

		for (size_t i = 0; i < map->entry_words; i++)
			entry[i] = i < map->key_words ? key[i] : 0;
		*slot = (struct group_slot){ hash, map->nr };
	}
	return slot->number - 1;
}

/* Where the key with @hash is, unless another has that hash too, or else about where it will go. */
static const u64 *likely_entry(const struct group_map *map, u32 hash)
{
	for (size_t at = hash;; at++) {
		const struct group_slot *slot = &map->slots[at & (map->nr_slots - 1)];

		if (!slot->number | (slot->hash == hash))
			return group_map_at(map, slot->number ? slot->number - 1 : map->nr);
	}
}

bool group_map_get(struct group_map *map, const u64 *keys, size_t stride, size_t nr, u32 *indexes)
{
	u32 hashes[GROUP_BATCH];

	if ((map->nr + nr > map->room && !grow_entries(map)) ||
	    (map->nr + nr > map->nr_slots / 2 && !grow_slots(map)))
		return false;
	for (size_t i = 0; i < nr; i++) {
		hashes[i] = hash_words(keys + i * stride, map->key_words);
		prefetch(&map->slots[hashes[i] & (map->nr_slots - 1)]);
	}
	for (size_t i = 0; i < nr; i++)
		group_map_prefetch(map, likely_entry(map, hashes[i]));
	for (size_t i = 0; i < nr; i++)
		indexes[i] = get(map, keys + i * stride, hashes[i]);
	return true;
}

void group_map_free(struct group_map *map)
{
	free(map->entries);
	free(map->slots);
	*map = (struct group_map){ .key_words = map->key_words, .entry_words = map->entry_words };
}
