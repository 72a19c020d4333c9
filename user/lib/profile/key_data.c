// SPDX-License-Identifier: MIT
/* The keys of what lies at a sample's data address. */
#include "process/data.h"
#include "profile/key.h"
#include "symbols/access.h"

#define NR_REGIONS    16
#define VARIABLES_MAX (1 << 18)

struct known_variable {
	struct location key; /* in the program that has the variable */
	u64 object; /* these two are cells, or 0 until they are asked for */
	u64 member;
};

/* A worker's recent answers. Finding one anew takes several searches, and locks. */
struct data_cache {
	u64 stack; /* the cell of that name */
	size_t nr_found;
	struct known_region {
		s32 space;
		struct data_region region;
		u64 name; /* as a cell */
	} regions[NR_REGIONS];
	struct map variables;
};

static struct data_cache *data_cache_new(struct key_context *context)
{
	struct data_cache *cache = calloc(1, sizeof(*cache));

	if (!cache) {
		context->out_of_memory = true;
		return NULL;
	}
	cache->stack = key_intern(context, "[stack]");
	cache->variables = MAP_OF(struct known_variable);
	return cache;
}

void data_cache_free(struct data_cache *cache)
{
	if (cache)
		map_free(&cache->variables);
	free(cache);
}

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

static struct known_variable variable_of(struct key_context *context,
					 const struct data_region *region, u64 address,
					 bool with_member)
{
	struct map *variables = &context->data_cache->variables;
	struct known_variable *known;
	struct data_name name;

	/* A large array has more addresses than are worth keeping. */
	if (variables->nr == VARIABLES_MAX)
		map_free(variables);
	known = map_get(variables, &(struct location){ region->program, address - region->bias });
	if (!known) {
		context->out_of_memory = true;
		return (struct known_variable){ .object = CELL_EMPTY, .member = CELL_EMPTY };
	}
	if (!known->object || (with_member && !known->member)) {
		name = region_name_data(region, address, with_member);
		known->object = key_intern(context, name.object);
		known->member = with_member ? key_intern(context, name.member) : 0;
	}
	return *known;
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
		return variable_of(context, &known->region, address, with_member);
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
	if (!context->data_cache)
		context->data_cache = data_cache_new(context);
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

#define OF_DATA                                                                           \
	.offers = OFFERS_OPERATIONS, .needs = NEED_DETAILS | NEED_LOCATIONS | NEED_CLOCK, \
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
