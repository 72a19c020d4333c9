// SPDX-License-Identifier: MIT
#include "base/map.h"

#define GOLDEN_RATIO 0x9e3779b97f4a7c15
#define LEAST_SLOTS  16
/* This many stay in the cache, and need no prefetch. */
#define FEW_ENTRIES 256
/* From this size on, room for entries grows eightfold, but by little more than the step. */
#define LARGE_BYTES (64 << 10)
#define STEP_BYTES  (16 << 20)

static u64 mix(u64 hash, u64 word)
{
	unsigned __int128 product = (unsigned __int128)(hash ^ word) * GOLDEN_RATIO;

	return (u64)product ^ (u64)(product >> 64);
}

/* The last bytes of a key, which are fewer than 8, as one word. The loads may overlap. */
static inline u64 tail_of(const u8 *p, size_t size)
{
	if (size >= 4)
		return get_le32(p) | (u64)get_le32(p + size - 4) << 32;
	return size ? p[0] | p[size / 2] << 8 | p[size - 1] << 16 : 0;
}

u64 hash_bytes(const void *data, size_t size)
{
	const u8 *p = data;
	u64 hash = size;

	for (; size >= 8; p += 8, size -= 8)
		hash = mix(hash, get_le64(p));
	return mix(hash, tail_of(p, size));
}

/* A cheaper hash, for slots. A product's top half is the better mixed, so each step swaps the halves. */
static inline u32 hash_of(const u8 *p, size_t size)
{
	u64 hash = tail_of(p + size / 8 * 8, size % 8) * GOLDEN_RATIO;

#pragma GCC unroll 8
	for (; size >= 8; p += 8, size -= 8)
		hash = ((hash << 32 | hash >> 32) ^ get_le64(p)) * GOLDEN_RATIO;
	return (hash ^ hash >> 32) * GOLDEN_RATIO >> 32;
}

/* Keys are a few words, for which a call to memcmp() costs more than the comparison. */
static inline bool same_key(const u8 *a, const u8 *b, size_t size)
{
	u64 difference = 0;

#pragma GCC unroll 4
	for (; size >= 8; a += 8, b += 8, size -= 8)
		difference |= get_le64(a) ^ get_le64(b);
	return !(difference | (tail_of(a, size) ^ tail_of(b, size)));
}

/* The slot of @key, or the empty one where it belongs. */
static __always_inline struct map_slot *find_slot(const struct map *map, u32 hash, const void *key,
						  size_t key_size)
{
	for (u32 at = hash;; at++) {
		struct map_slot *slot = &map->slots[at & (map->nr_slots - 1)];

		if (!slot->number ||
		    (slot->hash == hash && same_key(map_at(map, slot->number - 1), key, key_size)))
			return slot;
	}
}

/* Room that is never used is never touched, so large steps cost nothing and spare copies. */
static bool grow_entries(struct map *map, size_t wanted)
{
	size_t size = wanted * map->entry_size;
	u8 *entries;

	size = size < LARGE_BYTES ? 2 * size : min(8 * size, 2 * size + STEP_BYTES);
	entries = alloc_large(size);
	if (!entries)
		return false;
	if (map->entries)
		memcpy(entries, map->entries, map->nr * map->entry_size);
	free(map->entries);
	map->entries = entries;
	map->room = size / map->entry_size;
	return true;
}

/* There are at least two slots for each entry, so probes stay short. */
static bool grow_slots(struct map *map, size_t wanted)
{
	size_t nr_slots = LEAST_SLOTS;
	struct map_slot *slots;

	while (nr_slots < 2 * wanted)
		nr_slots *= 2;
	slots = nr_slots > UINT32_MAX ? NULL : alloc_large(nr_slots * sizeof(*slots));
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

bool map_reserve(struct map *map, size_t extra)
{
	size_t wanted = map->nr + extra;

	return (wanted <= map->room || grow_entries(map, wanted)) &&
	       (2 * wanted <= map->nr_slots || grow_slots(map, wanted));
}

/* Calls @function with the size of @map's keys last. The commonest get code with no loop over a key. */
#define WITH_KEY_SIZE(map, function, ...)                    \
	((map)->key_size == 4  ? function(__VA_ARGS__, 4) :  \
	 (map)->key_size == 8  ? function(__VA_ARGS__, 8) :  \
	 (map)->key_size == 16 ? function(__VA_ARGS__, 16) : \
	 (map)->key_size == 24 ? function(__VA_ARGS__, 24) : \
	 (map)->key_size == 32 ? function(__VA_ARGS__, 32) : \
				 function(__VA_ARGS__, (map)->key_size))

static __always_inline void *find_entry(const struct map *map, const void *key, size_t key_size)
{
	u32 hash = hash_of(key, key_size);
	u32 number = map->nr ? find_slot(map, hash, key, key_size)->number : 0;

	return number ? map_at(map, number - 1) : NULL;
}

void *map_find(const struct map *map, const void *key)
{
	return WITH_KEY_SIZE(map, find_entry, map, key);
}

/* The map has room for one more. */
static __always_inline u32 index_of(struct map *map, u32 hash, const void *key, size_t key_size)
{
	struct map_slot *slot = find_slot(map, hash, key, key_size);

	if (!slot->number) {
		memset(mempcpy(map_at(map, map->nr++), key, key_size), 0,
		       map->entry_size - key_size);
		*slot = (struct map_slot){ hash, map->nr };
	}
	return slot->number - 1;
}

static __always_inline void *get_entry(struct map *map, const void *key, size_t key_size)
{
	u32 hash = hash_of(key, key_size);

	/* Only a new key may move the entries, or fail. */
	if (unlikely(map->nr == map->room || 2 * map->nr >= map->nr_slots)) {
		void *entry = map_find(map, key);

		if (entry || !map_reserve(map, 1))
			return entry;
	}
	return map_at(map, index_of(map, hash, key, key_size));
}

void *map_get(struct map *map, const void *key)
{
	return WITH_KEY_SIZE(map, get_entry, map, key);
}

/* Each loop prefetches what the next needs. */
static __always_inline void get_batch(struct map *restrict map, const u8 *keys, size_t stride,
				      size_t nr, u32 *restrict indexes, size_t key_size)
{
	const struct map_slot *slots = map->slots;
	size_t mask = map->nr_slots - 1;
	u32 hashes[MAP_BATCH];

	for (size_t i = 0; i < nr; i++) {
		hashes[i] = hash_of(keys + i * stride, key_size);
		prefetch(&slots[hashes[i] & mask]);
	}
	for (size_t i = 0; map->nr > FEW_ENTRIES && i < nr; i++) {
		u32 number = slots[hashes[i] & mask].number;

		map_prefetch(map, map_at(map, number - !!number));
	}
	for (size_t i = 0; i < nr; i++)
		indexes[i] = index_of(map, hashes[i], keys + i * stride, key_size);
}

bool map_get_batch(struct map *map, const void *keys, size_t stride, size_t nr, u32 *indexes)
{
	if (!map_reserve(map, nr))
		return false;
	WITH_KEY_SIZE(map, get_batch, map, keys, stride, nr, indexes);
	return true;
}

void map_clear(struct map *map)
{
	if (map->nr)
		memset(map->slots, 0, map->nr_slots * sizeof(*map->slots));
	map->nr = 0;
}

void map_free(struct map *map)
{
	free(map->entries);
	free(map->slots);
	*map = (struct map){ .key_size = map->key_size, .entry_size = map->entry_size };
}
