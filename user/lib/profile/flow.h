/* SPDX-License-Identifier: MIT */
/*
 * The flow stage: what a sample cannot say alone. It gives samples their locations, names the
 * targets of their branches, and adds their stacks. It sees the whole trace, before any filter.
 */
#ifndef PROFILE_FLOW_H
#define PROFILE_FLOW_H

#include "profile/frames.h"
#include "source/context.h"
#include "source/source.h"

#define FLOW_SLOT_BITS 8

/* How some of a mapping's addresses become locations. */
struct placement {
	const struct mapping *mapping;
	struct span addresses;
	struct image *program;
	u64 bias; /* a run-time address less its location's */
	u16 flags; /* SAMPLE_IN_FILE or 0 */
};

/* One worker's state. */
struct flow {
	const struct source *source;
	u32 needs;
	struct stacks *stacks; /* with NEED_STACKS */
	struct placement placements[1 << FLOW_SLOT_BITS];
	struct mapping_cache *mappings; /* with NEED_TARGETS or NEED_STACKS */
};

/* @flow is zeroed. False if memory ran out; release it even so. */
bool flow_init(struct flow *flow, const struct source *source, u32 needs,
	       struct frame_table *frames);
void flow_release(struct flow *flow);

/* 0 or a negative errno. */
int flow_add(struct flow *flow, struct sample *samples, size_t nr);
/* Only the first step of that. */
void flow_add_locations(struct flow *flow, struct sample *samples, size_t nr);

/* Another address, as @sample's process saw it at that time. @found may be NULL. */
struct location flow_location_of(struct flow *flow, const struct sample *sample, u64 address,
				 const struct mapping **found);

#endif /* PROFILE_FLOW_H */
