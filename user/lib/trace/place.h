/* SPDX-License-Identifier: MIT */
/* One worker's memory of recent lookups, so that placing a record rarely needs a search. */
#ifndef TRACE_PLACE_H
#define TRACE_PLACE_H

#include "trace/backend.h"

#define PLACE_SLOTS 1024

/* Who may have run a record. */
struct place_query {
	s32 cpu;
	s32 tid;
	/* Ask the switch records first; @tid is for when they do not say. */
	bool by_switches;
	/* The time may be too early, so a later mapping is better than none. */
	bool guessed;
};

struct place_slot {
	struct place_query query;
	struct span times, addresses;
	struct trace_place place;
};

struct place_cache {
	const struct trace *trace;
	struct place_slot slots[PLACE_SLOTS];
};

void place_cache_init(struct place_cache *cache, const struct trace *trace);
/* Valid until the next call. */
const struct place_slot *place_find(struct place_cache *cache, struct place_query query, u64 time,
				    u64 address);

static inline bool place_holds(const struct place_slot *slot, u64 time, u64 address)
{
	return span_holds(&slot->times, time) && span_holds(&slot->addresses, address);
}

#endif /* TRACE_PLACE_H */
