/* SPDX-License-Identifier: MIT */
/*
 * Whose trace it is. Context IDs say so, and so do timestamps on perf's clock beside the switch
 * records. With neither, all that is known is which threads were on the CPU between two AUX records.
 * If there were several, an address still tells them apart where only one process has code there.
 * Likewise, with no times, only an address shows which side of an exec some trace is from.
 */
#ifndef SOURCE_ETM_THREADS_H
#define SOURCE_ETM_THREADS_H

#include "source/etm/plan.h"

/* Who ran the code at an address, among the threads of a period. */
struct etm_owner {
	struct etm_owner_key {
		u64 page;
		u32 period;
		s32 tid; /* the one thread to consider, or -1 for all those of the period */
	} key;
	struct span addresses; /* for which this holds */
	struct context context; /* with -1 and NULL for what is in doubt, and with no CPU */
	u64 when; /* a time at which the context's space had the mapping */
	/* There was different code. Of several threads, none gets it; one thread has its latest. */
	bool code_in_doubt;
};

/* Once the plan has its chunks in sequence: find their periods, and see whether context IDs work. */
int etm_find_threads(struct etm_plan *plan);

/* A kernel at EL2 keeps the thread in CONTEXTIDR_EL2, which is traced as the VMID. */
bool etm_has_thread_in_vmid(const struct etm_plan *plan, const struct etm_unit *unit);

/* The thread that ran at @when in @chunk, or -1. *@in_doubt says that it is one of its period's. */
s32 etm_thread(const struct etm_plan *plan, const struct etm_chunk *chunk,
	       const struct etm_state *state, u64 when, bool *in_doubt);

/* Whether @tid took a new name in the period of @chunk, as it does when it runs a new program. */
bool etm_thread_changed(const struct etm_plan *plan, const struct etm_chunk *chunk, s32 tid);

/* @owners is a cache of struct etm_owner. Valid until the next call; NULL if memory ran out. */
const struct etm_owner *etm_owner(const struct etm_plan *plan, struct map *owners, u32 period,
				  s32 tid, u64 address);

#endif /* SOURCE_ETM_THREADS_H */
