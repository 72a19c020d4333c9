/* SPDX-License-Identifier: MIT */
/* One worker's memory of recent lookups, so that a sample's thread and mapping rarely need a search. */
#ifndef SOURCE_CONTEXT_H
#define SOURCE_CONTEXT_H

#include "input/input.h"
#include "source/sample.h"

#define CONTEXT_SLOTS	  256
#define MAPPING_SLOT_BITS 10

/* A sample that says which mode it was taken in has none of the other mode's code. */
enum context_mode {
	MODE_UNKNOWN,
	MODE_USER,
	MODE_KERNEL,
	MODE_GUEST, /* a host's recording does not have a guest's mappings */
};

/* What a sample says of who ran it. */
struct context_query {
	s32 cpu;
	s32 tid;
	s32 pid; /* -1 unless the sample has its own */
	/* Ask the switch records first; @tid is for when they do not say. */
	u8 by_switches;
	/* The time may be too early, so a later mapping is better than none. */
	u8 time_may_lag;
	u16 mode; /* enum context_mode */
};

/* Zeroed, it is empty. The threads of a process share its slots. */
struct mapping_cache {
	struct mapping_slot {
		u64 question; /* the query's pid, mode and lag; 0 in an empty slot */
		struct mapping_answer answer;
	} slots[1 << MAPPING_SLOT_BITS];
};

/* An answer, and the times and addresses for which it holds. */
struct context_slot {
	struct context context;
	struct span times, addresses;
	struct span thread_times; /* for which all but the mapping holds */
	struct context_query query;
};

/* Zeroed, it is empty. */
struct context_cache {
	struct context_slot slots[CONTEXT_SLOTS];
	struct mapping_cache mappings;
};

/* These answers are valid until the next call. This one goes by the query's pid, mode and lag. */
const struct mapping_answer *mapping_cache_find(struct mapping_cache *cache,
						const struct input *input,
						struct context_query query, u64 when, u64 address);
const struct context_slot *context_find(struct context_cache *cache, const struct input *input,
					struct context_query query, u64 when, u64 address);

static inline bool context_holds(const struct context_slot *slot, u64 when, u64 address)
{
	return span_holds(&slot->times, when) & span_holds(&slot->addresses, address);
}

#endif /* SOURCE_CONTEXT_H */
