// SPDX-License-Identifier: MIT
/* The keys of what lies at a sample's data address. */
#include "process/data.h"
#include "profile/key.h"
#include "symbols/access.h"

#define NR_REGIONS 8
#define NR_CELLS   64

/* Most samples of a batch are in a few regions, and have one of a few names. */
struct data_cache {
	struct known_region {
		s32 space;
		struct data_region region;
	} regions[NR_REGIONS];
	size_t nr_found;
	struct known_cell {
		const char *text;
		u64 cell;
	} cells[NR_CELLS];
};

static const struct data_region *region_of(struct key_context *context, struct data_cache *cache,
					   const struct sample *sample, u64 address)
{
	struct known_region *known;

	for (size_t i = 0; i < min(cache->nr_found, NR_REGIONS); i++) {
		known = &cache->regions[i];
		if (known->space == sample->context.space &&
		    span_holds(&known->region.addresses, address) &&
		    span_holds(&known->region.times, sample->when))
			return &known->region;
	}
	known = &cache->regions[cache->nr_found++ % NR_REGIONS];
	known->space = sample->context.space;
	known->region = process_find_region(context->trace->input.processes, known->space,
					    sample->when, address);
	return &known->region;
}

static u64 cell_of(struct key_context *context, struct data_cache *cache, const char *text)
{
	struct known_cell *known = &cache->cells[hash_bytes(&text, sizeof(text)) % NR_CELLS];

	if (!text)
		return CELL_EMPTY;
	if (known->text != text)
		*known = (struct known_cell){ text, key_intern(context, text) };
	return known->cell;
}

/* A thread's stack is a mapping like any other, but only a stack is reached through SP. */
static struct data_name name_of(struct key_context *context, struct data_cache *cache,
				const struct sample *sample, bool with_member)
{
	u64 address = untagged_address(sample->va);
	const struct data_region *region = region_of(context, cache, sample, address);

	if (!region->program && sample->flags & SAMPLE_IN_FILE &&
	    image_access_uses_sp(sample->location.program, sample->location.address))
		return (struct data_name){ .object = "[stack]" };
	return region_name_data(region, address, with_member);
}

static void name_samples(struct key_context *context, const struct sample *sample, size_t nr,
			 u64 *words, size_t stride, bool with_member)
{
	struct data_cache cache = {};

	for (; nr; nr--, sample++, words += stride) {
		struct data_name name = {};

		if (sample->flags & SAMPLE_HAS_VA)
			name = name_of(context, &cache, sample, with_member);
		words[0] = cell_of(context, &cache, name.object);
		if (with_member)
			words[1] = cell_of(context, &cache, name.member);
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
