/* SPDX-License-Identifier: MIT */
/*
 * Chunks decode alone, but a thread's stack at the start of a chunk depends on all that came before.
 * So that stacks can still be built in parallel, a first pass sums each chunk up: for each run of
 * one thread, the calls and returns that do not cancel out. Joining the summaries by thread, in time
 * order, gives the stack with which each run starts.
 */
#ifndef PROFILE_SUMMARIES_H
#define PROFILE_SUMMARIES_H

#include "profile/unwind.h"

struct summaries;

/* NULL if memory ran out. */
struct summaries *summaries_new(size_t nr_chunks);
void summaries_free(struct summaries *summaries);

/* Add the next samples of @chunk. Different chunks may be added at once. 0 or -ENOMEM. */
int summaries_add(struct summaries *summaries, struct frame_cache *cache, size_t chunk,
		  const struct sample *samples, size_t nr);
void summaries_end_chunk(struct summaries *summaries, size_t chunk);
/* After the last chunk. 0 or -ENOMEM. */
int summaries_join(struct summaries *summaries, struct frame_cache *cache);

/* Set @stack to the one with which run number @run of @chunk starts. False if memory ran out. */
bool summaries_restore(const struct summaries *summaries, size_t chunk, size_t run,
		       struct call_stack *stack);

#endif /* PROFILE_SUMMARIES_H */
