/* SPDX-License-Identifier: MIT */
/* One worker's memory of recent lookups, so that placing a record rarely needs a search. */
#ifndef TRACE_PLACE_H
#define TRACE_PLACE_H

#include "trace/backend.h"

#define PLACE_SLOTS 256

/* Zeroed, with @trace set, it is empty. */
struct place_cache {
	const struct trace *trace;
	struct running_slot {
		struct span times;
		s32 cpu, tid;
		bool filled;
	} running;
	struct thread_slot {
		struct span times;
		struct thread thread;
		bool filled;
	} threads[PLACE_SLOTS];
	struct mapping_slot {
		struct mapping_answer answer;
		s32 pid;
		u8 lookup; /* enum place_lookup */
	} mappings[PLACE_SLOTS];
};

enum place_lookup {
	PLACE_EXACT = 1,
	PLACE_GUESSED, /* the time may be too early */
};

void place_fill_thread(const struct place_cache *cache, struct thread_slot *slot, s32 tid,
		       u64 time);
void place_fill_mapping(const struct place_cache *cache, struct mapping_slot *slot, u64 time,
			u64 address);

/* As recording_running(). */
static inline s32 place_running(struct place_cache *cache, s32 cpu, u64 time)
{
	struct running_slot *slot = &cache->running;

	if (unlikely(!slot->filled || slot->cpu != cpu || !span_holds(&slot->times, time))) {
		slot->tid = recording_running(&cache->trace->recording, cpu, time, &slot->times);
		slot->cpu = cpu;
		slot->filled = true;
	}
	return slot->tid;
}

/* Never NULL: a thread that is not known has no pid and no name. */
static inline const struct thread *place_thread(struct place_cache *cache, s32 tid, u64 time)
{
	struct thread_slot *slot = &cache->threads[(u32)tid % PLACE_SLOTS];

	if (unlikely(!slot->filled || slot->thread.tid != tid || !span_holds(&slot->times, time)))
		place_fill_thread(cache, slot, tid, time);
	return &slot->thread;
}

static inline const struct mapping *place_mapping(struct place_cache *cache, s32 pid, u64 time,
						  u64 address, enum place_lookup lookup)
{
	struct mapping_slot *slot = &cache->mappings[((address >> 16) + 37U * pid) % PLACE_SLOTS];

	if (unlikely(slot->lookup != lookup || slot->pid != pid ||
		     !span_holds(&slot->answer.addresses, address) ||
		     !span_holds(&slot->answer.times, time))) {
		slot->pid = pid;
		slot->lookup = lookup;
		place_fill_mapping(cache, slot, time, address);
	}
	return slot->answer.mapping;
}

#endif /* TRACE_PLACE_H */
