/* SPDX-License-Identifier: MIT */
/* Gives each sample its stack: from its call chain, or for a range, from the ranges before it. */
#ifndef PROFILE_STACKS_H
#define PROFILE_STACKS_H

#include "profile/summaries.h"

struct flow;

/* Takes the later parts of ranges that were split. Returns 0 or a negative errno. */
struct remainder_sink {
	int (*add)(void *arg, struct sample *samples, size_t nr);
	void *arg;
};

struct stacks {
	struct frame_cache frames;
	bool call_sites;
	struct remainder_sink remainders; /* with no add(), ranges stay whole */

	/* With summaries, ranges come chunk by chunk. Without, they must come in time order. */
	const struct summaries *summaries;
	size_t chunk;
	size_t next_run;

	/* private */
	struct map threads;
	s64 thread;
	struct call_stack *stack; /* that thread's; or NULL */
	struct sample held[SAMPLE_BATCH];
	size_t nr_held;
};

/* NULL if memory ran out. */
struct stacks *stacks_new(struct frame_table *table);
void stacks_free(struct stacks *stacks);

void stacks_start_chunk(struct stacks *stacks, size_t chunk);
/* These two take samples that have their locations, and return 0 or a negative errno. */
int stacks_of_ranges(struct stacks *stacks, struct sample *samples, size_t nr);
int stacks_of_chains(struct stacks *stacks, struct flow *flow, struct sample *samples, size_t nr);

#endif /* PROFILE_STACKS_H */
