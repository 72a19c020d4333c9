// SPDX-License-Identifier: MIT
/* The keys of what lies at a sample's data address. */
#include "process/data.h"
#include "profile/key.h"
#include "symbols/access.h"

#define NR_REGIONS   16
#define NR_VARIABLES (1 << 16)

/* A worker's recent answers. Finding one anew takes several searches, and locks. */
struct data_cache {
	u64 stack; /* the cell of that name */
	size_t nr_found;
	struct known_region {
		s32 space;
		struct data_region region;
		u64 name; /* as a cell */
	} regions[NR_REGIONS];
	struct known_variable {
		const struct image *program;
		u64 address; /* the program's own */
		u64 object;
		u64 member; /* 0 if it has not been asked for */
	} variables[NR_VARIABLES];
};

static const struct known_region *region_of(struct key_context *context,
					    const struct sample *sample, u64 address)
{
	struct data_cache *cache = context->data_cache;
	struct known_region *known;

	for (size_t i = 0; i < min(cache->nr_found, NR_REGIONS); i++) {
		known = &cache->regions[i];
		if (known->space == sample->context.space &&
		    span_holds(&known->region.addresses, address) &&
		    span_holds(&known->region.times, sample->when))
			return known;
	}
	known = &cache->regions[cache->nr_found++ % NR_REGIONS];
	known->space = sample->context.space;
	known->region = process_find_region(context->trace->input.processes, known->space,
					    sample->when, address);
	known->name = key_intern(context, known->region.name);
	return known;
}

static const struct known_variable *variable_of(struct key_context *context,
						const struct data_region *region, u64 address,
						bool with_member)
{
	u64 own = address - region->bias;
	u64 hash = (own + (uintptr_t)region->program) * 0x9e3779b97f4a7c15;
	struct known_variable *known = &context->data_cache->variables[(hash >> 32) % NR_VARIABLES];
	struct data_name name;

	if (known->program == region->program && known->address == own &&
	    (known->member || !with_member))
		return known;
	name = region_name_data(region, address, with_member);
	*known = (struct known_variable){ region->program, own, key_intern(context, name.object),
					  with_member ? key_intern(context, name.member) : 0 };
	return known;
}

static struct known_variable name_of(struct key_context *context, const struct sample *sample,
				     bool with_member)
{
	struct known_variable name = { .object = CELL_EMPTY, .member = CELL_EMPTY };
	u64 address = untagged_address(sample->va);
	const struct known_region *known;

	if (!context->data_cache || !(sample->flags & SAMPLE_HAS_VA))
		return name;
	known = region_of(context, sample, address);
	if (known->region.program)
		return *variable_of(context, &known->region, address, with_member);
	name.object = known->name;
	/* A thread's stack is a mapping like any other, but only a stack is reached through SP. */
	if (sample->flags & SAMPLE_IN_FILE &&
	    image_access_uses_sp(sample->location.program, sample->location.address))
		name.object = context->data_cache->stack;
	return name;
}

static void name_samples(struct key_context *context, const struct sample *sample, size_t nr,
			 u64 *words, size_t stride, bool with_member)
{
	if (!context->data_cache) {
		context->data_cache = calloc(1, sizeof(*context->data_cache));
		context->out_of_memory |= !context->data_cache;
		if (context->data_cache)
			context->data_cache->stack = key_intern(context, "[stack]");
	}
	for (; nr; nr--, sample++, words += stride) {
		struct known_variable name = name_of(context, sample, with_member);

		words[0] = name.object;
		if (with_member)
			words[1] = name.member;
	}
}

static void data_words(struct key_context *context, const struct sample *samples, size_t nr,
		       u64 *words, size_t stride)
{
	name_samples(context, samples, nr, words, stride, true);
}

static void object_words(struct key_context *context, const struct sample *samples, size_t nr,
			 u64 *words, size_t stride)
{
	name_samples(context, samples, nr, words, stride, false);
}

#define OBJECT_COLUMN                                                            \
	{                                                                        \
		"object", "Object", CELL_FUNCTION, IN_ALL, .absent = "[unknown]" \
	}

#define OF_DATA                                                              \
	.offers = OFFERS_OPERATIONS, .needs = NEED_DETAILS | NEED_LOCATIONS, \
	.only_flags = SAMPLE_HAS_VA, .why_empty = "No record has a data address."

const struct key data_key = {
	.names = { "data", "symboldaddr" },
	.columns = { OBJECT_COLUMN, { "member", "Member", CELL_TEXT, IN_ALL, .absent = NULL } },
	.nr_words = 2,
	OF_DATA,
	.of_samples = data_words,
};

const struct key object_key = {
	.names = { "object", "variable" },
	.columns = { OBJECT_COLUMN },
	.nr_words = 1,
	OF_DATA,
	.of_samples = object_words,
};
