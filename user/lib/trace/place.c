// SPDX-License-Identifier: MIT
#include "trace/place.h"

void place_cache_init(struct place_cache *cache, const struct trace *trace)
{
	cache->trace = trace;
	/* No query has this CPU. */
	for (size_t i = 0; i < PLACE_SLOTS; i++)
		cache->slots[i].query.cpu = INT32_MIN;
}

static void narrow(struct span *span, struct span other)
{
	span->first = max(span->first, other.first);
	span->last = min(span->last, other.last);
}

static void fill_slot(const struct trace *trace, struct place_slot *slot, struct place_query query,
		      u64 time, u64 address)
{
	struct trace_place place = { .cpu = query.cpu, .pid = -1, .tid = -1 };
	struct span times = { 0, UINT64_MAX };
	const struct thread *thread = NULL;
	struct mapping_answer answer;

	slot->times = times;
	if (query.by_switches)
		place.tid = recording_running(&trace->recording, query.cpu, time, &slot->times);
	if (place.tid < 0)
		place.tid = max(query.tid, -1);
	if (place.tid >= 0)
		thread = process_find_thread(trace->processes, place.tid, time, &times);
	if (thread) {
		place.pid = thread->pid;
		place.comm = thread->comm;
	}
	if (query.guessed)
		answer = process_find_mapping_from(trace->processes, place.pid, time, address);
	else
		answer = process_find_mapping(trace->processes, place.pid, time, address);
	place.mapping = answer.mapping;
	narrow(&slot->times, times);
	narrow(&slot->times, answer.times);
	slot->query = query;
	slot->addresses = answer.addresses;
	slot->place = place;
}

const struct place_slot *place_find(struct place_cache *cache, struct place_query query, u64 time,
				    u64 address)
{
	u64 hash = (address >> 18) + 37 * (u64)query.tid + 101 * (u64)query.cpu;
	struct place_slot *slot = &cache->slots[hash % PLACE_SLOTS];

	if (slot->query.cpu != query.cpu || slot->query.tid != query.tid ||
	    slot->query.by_switches != query.by_switches || slot->query.guessed != query.guessed ||
	    !place_holds(slot, time, address))
		fill_slot(cache->trace, slot, query, time, address);
	return slot;
}
