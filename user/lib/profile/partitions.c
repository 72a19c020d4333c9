// SPDX-License-Identifier: MIT
/* Emptying a worker's own groups into the shared table. */
#include "profile/groups.h"

/* The observations that all partitions together hold before they fold any. */
#define LOG_BUDGET (1 << 21)
#define AHEAD	   8

bool groups_get(const struct group_layout *layout, struct map *map, const u64 *words, size_t stride,
		size_t nr, u32 *indexes)
{
	size_t known = map->nr, first = layout->nr_identity, end = layout->sums_at;

	if (!map_get_batch(map, words, stride * sizeof(u64), nr, indexes))
		return false;
	/* Keep the lowest of each word after the identity, with no branch on which groups are new. */
	for (size_t at = first; at < end; at++) {
		u64 *column = (u64 *)map->entries + at;
		size_t step = map->entry_size / sizeof(u64), all = map->nr;

		for (size_t i = known; i < all; i++)
			column[i * step] = UINT64_MAX;
		for (size_t i = 0; i < nr; i++)
			column[indexes[i] * step] = min(column[indexes[i] * step],
							words[i * stride + at]);
	}
	return true;
}

/* Items sorted by partition. Those of partition N are from starts[N] up to starts[N + 1]. */
struct buckets {
	u32 starts[MAX_PARTITIONS + 2];
	u32 *items;
};

static void count_to_starts(u32 *starts, size_t nr)
{
	for (size_t i = 1; i <= nr; i++)
		starts[i + 1] += starts[i];
}

static bool sort_groups(const struct profile *profile, struct local_groups *local, size_t first,
			struct buckets *buckets)
{
	const struct group_layout *layout = &profile->layout;
	size_t mask = nr_partitions(profile) - 1;

	*buckets = (struct buckets){ .items = malloc((local->map.nr - first + 1) * sizeof(u32)) };
	if (!buckets->items)
		return false;
	for (size_t i = first; i < local->map.nr; i++) {
		u64 *group = map_at(&local->map, i);

		/* A map goes by the hash's low half, so this must not. */
		if (i >= local->nr_numbered)
			local_ending(layout, group)->number =
				hash_bytes(group, local->map.key_size) >> 32 & mask;
		buckets->starts[(local_ending(layout, group)->number & mask) + 2]++;
	}
	count_to_starts(buckets->starts, mask + 1);
	for (size_t i = first; i < local->map.nr; i++) {
		const u64 *group = map_at(&local->map, i);

		buckets->items[buckets->starts[(local_ending(layout, group)->number & mask) +
					       1]++] = i;
	}
	return true;
}

static bool number_batch(const struct profile *profile, struct partition *partition,
			 struct map *local, const u32 *items, size_t nr)
{
	const struct group_layout *layout = &profile->layout;
	size_t stride = layout->sums_at, number = partition - profile->partitions;
	u64 words[MAP_BATCH * MAX_WORDS];
	u32 indexes[MAP_BATCH];

	for (size_t i = 0; i < nr; i++) {
		const u64 *group = map_at(local, items[i]);

		for (size_t at = 0; at < stride; at++)
			words[i * stride + at] = group[at];
	}
	if (!groups_get(layout, &partition->groups, words, stride, nr, indexes))
		return false;
	for (size_t i = 0; i < nr; i++) {
		u64 *shared = map_at(&partition->groups, indexes[i]),
		    *own = map_at(local, items[i]);

		shared[layout->number_at] = (u64)indexes[i] << profile->partition_bits | number;
		local_ending(layout, own)->number = shared[layout->number_at];
	}
	return true;
}

static void add_sums(const struct profile *profile, struct partition *partition,
		     const struct map *local, const u32 *items, size_t nr)
{
	const struct group_layout *layout = &profile->layout;

	for (size_t i = 0; i < nr; i++) {
		const u64 *own = map_at(local, items[i]);
		u64 *shared = map_at(&partition->groups,
				     local_ending(layout, own)->number >> profile->partition_bits);

		if (i + AHEAD < nr) {
			const u64 *later = map_at(local, items[i + AHEAD]);

			map_prefetch(&partition->groups,
				     map_at(&partition->groups,
					    local_ending(layout, later)->number >>
						    profile->partition_bits));
		}
		for (size_t at = layout->nr_identity; at < layout->sums_at; at++)
			shared[at] = min(shared[at], own[at]);
		for (size_t at = layout->sums_at; at < layout->number_at; at++)
			shared[at] += own[at];
	}
}

/* @items rise, so those that have no number yet come last. */
static bool merge_partition(struct profile *profile, struct partition *partition,
			    struct local_groups *local, const u32 *items, size_t nr, bool with_sums)
{
	size_t known = 0;

	while (known < nr && items[known] < local->nr_numbered)
		known++;
	if (with_sums)
		add_sums(profile, partition, &local->map, items, known);
	for (size_t at = known; at < nr; at += MAP_BATCH) {
		size_t size = min(nr - at, MAP_BATCH);

		if (!number_batch(profile, partition, &local->map, items + at, size))
			return false;
		if (with_sums)
			add_sums(profile, partition, &local->map, items + at, size);
	}
	return true;
}

/* Workers start at different partitions, so that they rarely meet. */
static size_t partition_at(const struct profile *profile, unsigned int worker, size_t turn)
{
	return (turn + 2 * (size_t)worker) % nr_partitions(profile);
}

static bool merge_groups(struct profile *profile, struct local_groups *local, unsigned int worker,
			 bool with_sums)
{
	struct buckets buckets;
	bool ok = sort_groups(profile, local, with_sums ? 0 : local->nr_numbered, &buckets);

	for (size_t turn = 0; ok && turn < nr_partitions(profile); turn++) {
		size_t number = partition_at(profile, worker, turn);
		size_t first = buckets.starts[number], nr = buckets.starts[number + 1] - first;
		struct partition *partition = &profile->partitions[number];

		if (!nr)
			continue;
		pthread_mutex_lock(&partition->lock);
		ok = merge_partition(profile, partition, local, buckets.items + first, nr,
				     with_sums);
		pthread_mutex_unlock(&partition->lock);
	}
	free(buckets.items);
	local->nr_numbered = local->map.nr;
	return ok;
}

/* Sort the log by partition into its second half, with the groups' shared indexes. */
static void sort_log(struct profile *profile, struct local_groups *local, u32 *starts)
{
	struct observation *log = local->log, *sorted = log + LOCAL_LOG_ROOM;
	const u8 *numbers = local->map.entries + profile->layout.number_at * sizeof(u64);
	size_t nr = local->nr_logged, stride = local->map.entry_size;
	u32 bits = profile->partition_bits, mask = BIT(bits) - 1, traits = 0;
	u64 sources = 0;

	for (size_t i = 0; i < nr; i++) {
		u32 number =
			((const struct local_ending *)(numbers + log[i].group * stride))->number;

		/* Traits enter the worker's table only here, so none is counted before it is seen. */
		if (unlikely(local->traits[traits_slot(log[i].traits)] == UINT32_MAX))
			local->traits[traits_slot(log[i].traits)] = log[i].traits;
		log[i].group = number;
		starts[(number & mask) + 2]++;
		traits |= log[i].traits;
		sources |= BIT(log[i].traits >> DATA_SOURCE_SHIFT);
	}
	count_to_starts(starts, mask + 1);
	for (size_t i = 0; i < nr; i++) {
		struct observation observation = log[i];
		u32 at = starts[(observation.group & mask) + 1]++;

		observation.group >>= bits;
		sorted[at] = observation;
	}
	__atomic_fetch_or(&profile->traits_seen, traits, __ATOMIC_RELAXED);
	__atomic_fetch_or(&profile->sources_seen, sources, __ATOMIC_RELAXED);
}

static bool merge_log(struct profile *profile, struct local_groups *local, unsigned int worker)
{
	u32 starts[MAX_PARTITIONS + 2] = {};
	bool ok = true;

	if (!local->nr_logged)
		return true;
	sort_log(profile, local, starts);
	for (size_t turn = 0; ok && turn < nr_partitions(profile); turn++) {
		size_t number = partition_at(profile, worker, turn);
		struct partition *partition = &profile->partitions[number];

		if (starts[number] == starts[number + 1])
			continue;
		pthread_mutex_lock(&partition->lock);
		ok = histograms_add(&partition->histograms,
				    local->log + LOCAL_LOG_ROOM + starts[number],
				    starts[number + 1] - starts[number], partition->groups.nr,
				    LOG_BUDGET >> profile->partition_bits, &local->scratch);
		pthread_mutex_unlock(&partition->lock);
	}
	local->nr_logged = 0;
	return ok;
}

static bool merge_busy_groups(struct profile *profile, struct local_groups *local)
{
	bool ok = true;

	for (size_t i = 0; ok && local->busy.nr > 1 && i < local->map.nr; i++) {
		const struct local_ending *ending = local_ending(&profile->layout,
								 map_at(&local->map, i));
		struct partition *partition =
			&profile->partitions[ending->number % nr_partitions(profile)];

		if (!ending->busy)
			continue;
		pthread_mutex_lock(&partition->lock);
		ok = histograms_add_busy(&partition->histograms,
					 ending->number >> profile->partition_bits,
					 &local->busy.items[ending->busy], local->traits,
					 &local->scratch);
		pthread_mutex_unlock(&partition->lock);
	}
	local->busy.nr = min(local->busy.nr, 1);
	return ok;
}

bool partitions_take_log(struct profile *profile, struct local_groups *local, unsigned int worker)
{
	return merge_groups(profile, local, worker, false) && merge_log(profile, local, worker);
}

bool partitions_take_all(struct profile *profile, struct local_groups *local, unsigned int worker)
{
	bool ok = merge_groups(profile, local, worker, true) && merge_log(profile, local, worker) &&
		  merge_busy_groups(profile, local);

	map_clear(&local->map);
	local->nr_numbered = 0;
	return ok;
}
