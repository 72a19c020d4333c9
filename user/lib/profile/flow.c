// SPDX-License-Identifier: MIT
#include "profile/flow.h"
#include "profile/stacks.h"

#define SLOT_OF(number) ((u64)(number)*0x9e3779b97f4a7c15 >> (64 - FLOW_SLOT_BITS))

bool flow_init(struct flow *flow, const struct source *source, u32 needs,
	       struct frame_table *frames)
{
	flow->source = source;
	flow->needs = needs;
	/* Zeroed, a placement is right for code in no mapping. */
	for (size_t i = 0; i < ARRAY_SIZE(flow->placements); i++)
		flow->placements[i].addresses.last = UINT64_MAX;
	if (!(needs & (NEED_TARGETS | NEED_STACKS)))
		return true;
	flow->mappings = calloc(1, sizeof(*flow->mappings));
	if (!flow->mappings)
		return false;
	if (!(needs & NEED_STACKS))
		return true;
	flow->stacks = stacks_new(frames);
	if (flow->stacks)
		flow->stacks->call_sites = needs & NEED_CALL_SITES;
	return flow->stacks;
}

void flow_release(struct flow *flow)
{
	stacks_free(flow->stacks);
	free(flow->mappings);
}

static noinline void place(struct placement *slot, const struct mapping *mapping, u64 address)
{
	struct location location;
	bool in_file;

	slot->addresses = (struct span){ 0, UINT64_MAX };
	location = mapping_location(mapping, address, &in_file, &slot->addresses);
	slot->mapping = mapping;
	slot->program = location.program;
	slot->bias = address - location.address;
	slot->flags = in_file ? SAMPLE_IN_FILE : 0;
}

static inline const struct placement *placement_of(struct flow *flow, const struct mapping *mapping,
						   u64 address)
{
	struct placement *slot = &flow->placements[SLOT_OF((uintptr_t)mapping)];

	if (unlikely(slot->mapping != mapping || !span_holds(&slot->addresses, address)))
		place(slot, mapping, address);
	return slot;
}

static const struct mapping *mapping_of(struct flow *flow, const struct sample *sample, u64 address)
{
	const struct context_query query = { .pid = sample->context.space, .time_may_lag = true };

	return mapping_cache_find(flow->mappings, flow->source->input, query, sample->when, address)
		->mapping;
}

struct location flow_location_of(struct flow *flow, const struct sample *sample, u64 address,
				 const struct mapping **found)
{
	const struct mapping *mapping = mapping_of(flow, sample, address);
	const struct placement *placement = placement_of(flow, mapping, address);

	if (found)
		*found = mapping;
	return (struct location){ placement->program, address - placement->bias };
}

void flow_add_locations(struct flow *flow, struct sample *sample, size_t nr)
{
	for (const struct sample *end = sample + nr; sample < end;) {
		const struct placement placement = *placement_of(flow, sample->context.mapping,
								 sample->address);

		do {
			sample->location.program = placement.program;
			sample->location.address = sample->address - placement.bias;
			sample->flags |= placement.flags;
		} while (++sample < end && sample->context.mapping == placement.mapping &&
			 span_holds(&placement.addresses, sample->address));
	}
}

static void add_targets(struct flow *flow, struct sample *sample, size_t nr)
{
	for (; nr; nr--, sample++) {
		sample->target_mapping = NULL;
		sample->target_location = (struct location){ NULL, NO_ADDRESS };
		if (sample->flags & SAMPLE_HAS_TARGET)
			sample->target_location = flow_location_of(flow, sample, sample->target,
								   &sample->target_mapping);
	}
}

int flow_add(struct flow *flow, struct sample *samples, size_t nr)
{
	if (flow->needs & NEED_LOCATIONS)
		flow_add_locations(flow, samples, nr);
	if (flow->needs & NEED_TARGETS)
		add_targets(flow, samples, nr);
	if (!flow->stacks)
		return 0;
	if (flow->source->offers & OFFERS_RANGES)
		return stacks_of_ranges(flow->stacks, samples, nr);
	return stacks_of_chains(flow->stacks, flow, samples, nr);
}
