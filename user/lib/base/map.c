// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/map.h"

static u64 mix(u64 hash, u64 word)
{
	unsigned __int128 product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15;

	return (u64)product ^ (u64)(product >> 64);
}

u64 hash_bytes(const void *data, size_t size)
{
	const u8 *p = data;
	u64 hash = size;
	u64 tail = 0;

	for (; size >= 8; p += 8, size -= 8)
		hash = mix(hash, get_le64(p));
	while (size--)
		tail = tail << 8 | *p++;
	return mix(hash, tail);
}

/* With no @key, the first empty slot for @hash. */
static struct map_slot *find_slot(const struct map *map, const void *key, u32 hash)
{
	for (size_t at = hash;; at++) {
		struct map_slot *slot = &map->slots[at & (map->nr_slots - 1)];

		if (!slot->number || (key && slot->hash == hash &&
				      !memcmp(map_at(map, slot->number - 1), key, map->key_size)))
			return slot;
	}
}

/* There are two slots for each entry that fits, so probes stay short. */
static bool grow(struct map *map)
{
	size_t nr_old = map->nr_slots, nr_slots = nr_old ? 2 * nr_old : 16;
	struct map_slot *old = map->slots, *slots;
	u8 *entries;

	if (nr_slots > UINT32_MAX)
		return false;
	entries = reallocarray(map->entries, nr_slots / 2, map->entry_size);
	if (!entries)
		return false;
	map->entries = entries;
	slots = calloc(nr_slots, sizeof(*slots));
	if (!slots)
		return false;
	map->slots = slots;
	map->nr_slots = nr_slots;
	for (size_t i = 0; i < nr_old; i++) {
		if (old[i].number)
			*find_slot(map, NULL, old[i].hash) = old[i];
	}
	free(old);
	return true;
}

static void *find_entry(const struct map *map, const void *key, u32 hash)
{
	u32 number = map->nr ? find_slot(map, key, hash)->number : 0;

	return number ? map_at(map, number - 1) : NULL;
}

void *map_find(const struct map *map, const void *key)
{
	return find_entry(map, key, hash_bytes(key, map->key_size));
}

void *map_get(struct map *map, const void *key)
{
	u32 hash = hash_bytes(key, map->key_size);
	void *entry = find_entry(map, key, hash);

	if (entry)
		return entry;
	if (map->nr == map->nr_slots / 2 && !grow(map))
		return NULL;
	*find_slot(map, NULL, hash) = (struct map_slot){ hash, map->nr + 1 };
	entry = map_at(map, map->nr++);
	memset(entry, 0, map->entry_size);
	return memcpy(entry, key, map->key_size);
}

void map_free(struct map *map)
{
	free(map->entries);
	free(map->slots);
	*map = (struct map){ .key_size = map->key_size, .entry_size = map->entry_size };
}
