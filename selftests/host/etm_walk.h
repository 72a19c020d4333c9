/* SPDX-License-Identifier: GPL-2.0 */
/* A seeded random A64 program, a random path through it, its trace, and what that must decode to. */
#ifndef SELFTESTS_ETM_WALK_H
#define SELFTESTS_ETM_WALK_H

#include "etm_run.h"

#define WALK_INSTRUCTIONS 3000

struct walk {
	u64 random;
	struct etm_tracer tracer;
	u8 text[4 * WALK_INSTRUCTIONS];
	struct bytes trace;
	struct etm_run truth; /* its code, events and counts */

	/* private */
	u8 kinds[WALK_INSTRUCTIONS];
	u16 targets[WALK_INSTRUCTIONS];
	u32 pc; /* an instruction's index */
	u32 thread;
	u64 time;
	u64 history[ETM_ADDRESS_HISTORY];
	u64 atoms;
	unsigned int nr_atoms;
	u32 returns[16];
	unsigned int depth;
};

/* The same seed gives the same program for any number of ranges. */
void walk_make(struct walk *walk, u64 seed, unsigned int ranges);
void walk_free(struct walk *walk);

static inline struct etm_stream walk_stream(const struct walk *walk)
{
	return (struct etm_stream){ &walk->tracer, walk->trace.items, walk->trace.nr,
				    ETM_NO_ADDRESS, false };
}

#endif /* SELFTESTS_ETM_WALK_H */
