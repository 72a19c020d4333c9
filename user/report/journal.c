// SPDX-License-Identifier: MIT
#include "report/groups.h"

/* A journal holds this many samples for each group, within these bounds. */
#define JOURNAL_DEPTH 32
#define JOURNAL_LEAST 4096
#define JOURNAL_MOST  170000 /* fills one huge page */
/* Addresses are many, so their journal is this much longer. */
#define ADDRESS_FACTOR	    4
#define NEIGHBOURHOODS_MOST (1 << 16)

/* Some groups that have samples, which for group N end at @bounds[N + 1]. */
struct round {
	u32 groups[MAP_BATCH];
	u32 bounds[MAP_BATCH + 1];
	size_t nr;
};

/* A counting sort, which leaves @ends at the end of each group's samples. Counts those with any. */
static size_t sort_by_group(const struct journal *journal, u32 *ends, size_t nr_groups,
			    u32 *samples)
{
	const struct journal_entry *first = journal->entries, *end = first + journal->nr;
	size_t used = 0;

	for (const struct journal_entry *entry = first; entry < end; entry++)
		ends[entry->group]++;
	for (size_t group = 0, start = 0; group < nr_groups; group++) {
		used += !!ends[group];
		start += ends[group];
		ends[group] = start - ends[group];
	}
	for (const struct journal_entry *entry = first; entry < end; entry++)
		samples[ends[entry->group]++] = entry->sample;
	return used;
}

/* Turn the numbers of neighbours into those of their groups. */
static bool name_addresses(struct groups_worker *worker, struct round *round)
{
	size_t words = worker->groups->options.keys.nr_fields;
	u64 keys[MAP_BATCH * NR_FIELDS], cells[NR_FIELDS] = {};

	for (size_t i = 0; i < round->nr; i++) {
		const struct neighbourhood *near = map_at(&worker->journal.neighbourhoods,
							  round->groups[i] / NEIGHBOURS);
		u64 address = near->key.address +
			      (u64)round->groups[i] % NEIGHBOURS * A64_INSN_SIZE;
		struct site *site = sites_find(&worker->sites, near->key.mapping, address);

		if (!groups_fill_code(worker, site, address, cells))
			return false;
		groups_make_key(worker, cells, keys + i * words);
	}
	return map_get_batch(&worker->map, keys, worker->map.key_size, round->nr, round->groups);
}

static bool settle_round(struct groups_worker *worker, struct round *round, const u32 *samples)
{
	if (worker->groups->by_address && !name_addresses(worker, round))
		return false;
	for (size_t i = 0; i < round->nr; i++)
		samples_prefetch_end(&group_at(&worker->map, round->groups[i])->samples);
	for (size_t i = 0; i < round->nr; i++) {
		if (!samples_append(&group_at(&worker->map, round->groups[i])->samples,
				    worker->pool, samples + round->bounds[i],
				    round->bounds[i + 1] - round->bounds[i]))
			return false;
	}
	return true;
}

static bool settle_sorted(struct groups_worker *worker, const u32 *ends, size_t nr_groups,
			  const u32 *samples)
{
	for (size_t group = 0, start = 0; group < nr_groups;) {
		struct round round = { .bounds = { start } };

		for (; group < nr_groups && round.nr < MAP_BATCH; start = ends[group++]) {
			round.groups[round.nr] = group;
			round.bounds[round.nr + 1] = ends[group];
			round.nr += ends[group] > start;
		}
		if (!settle_round(worker, &round, samples))
			return false;
	}
	return true;
}

bool journal_settle(struct groups_worker *worker)
{
	struct journal *journal = &worker->journal;
	size_t nr_groups = journal->neighbourhoods.nr * NEIGHBOURS ?: worker->map.nr;
	u32 *ends, *samples;
	size_t used;
	bool ok;

	if (!journal->nr)
		return true;
	ends = alloc_large(nr_groups * sizeof(*ends));
	if (!ends)
		return false;
	memset(ends, 0, nr_groups * sizeof(*ends));
	samples = (u32 *)(journal->entries + journal->room);
	used = sort_by_group(journal, ends, nr_groups, samples);
	ok = map_reserve(&worker->map, used - min(used, worker->map.nr)) &&
	     settle_sorted(worker, ends, nr_groups, samples);
	journal->nr = 0;
	map_free(&journal->neighbourhoods);
	free(ends);
	return ok;
}

/* Settling walks every group, so the journal is never much shorter than their number. */
static size_t room_wanted(const struct groups_worker *worker)
{
	size_t factor = worker->groups->by_address ? ADDRESS_FACTOR : 1;
	size_t room = min(worker->map.nr * JOURNAL_DEPTH * factor, JOURNAL_MOST) * factor;

	return max(max(room, JOURNAL_LEAST), worker->map.nr / 2);
}

bool journal_make_room(struct groups_worker *worker)
{
	struct journal *journal = &worker->journal;
	size_t room;

	if (journal->room - journal->nr >= MAP_BATCH &&
	    journal->neighbourhoods.nr < NEIGHBOURHOODS_MOST)
		return true;
	if (!journal_settle(worker))
		return false;
	room = room_wanted(worker);
	if (room < journal->room + journal->room / 2)
		return true;
	free(journal->entries);
	journal->entries = alloc_large(room * (sizeof(*journal->entries) + sizeof(u32)));
	journal->room = journal->entries ? room : 0;
	return journal->entries;
}

void journal_free(struct journal *journal)
{
	free(journal->entries);
	map_free(&journal->neighbourhoods);
}
