// SPDX-License-Identifier: MIT
#include "trace/place.h"

void place_fill_thread(const struct place_cache *cache, struct thread_slot *slot, s32 tid, u64 time)
{
	const struct thread *thread = NULL;

	slot->times = (struct span){ 0, UINT64_MAX };
	if (tid >= 0)
		thread = process_find_thread(cache->trace->processes, tid, time, &slot->times);
	slot->thread = thread ? *thread : (struct thread){ .pid = -1, .tid = tid };
	slot->filled = true;
}

void place_fill_mapping(const struct place_cache *cache, struct mapping_slot *slot, u64 time,
			u64 address)
{
	const struct process_table *table = cache->trace->processes;

	if (slot->lookup == PLACE_EXACT)
		slot->answer = process_find_mapping(table, slot->pid, time, address);
	else
		slot->answer = process_find_mapping_from(table, slot->pid, time, address);
}
