// SPDX-License-Identifier: MIT
#include "base/ranks.h"
#include "report/shared_lines.h"

/* In place of a pid: the address spaces that all processes have in common. */
#define SPACE_PHYSICAL (-2)
#define SPACE_KERNEL   (-3)

/* A line's words. A group keeps the lowest of each after the first two. */
enum {
	ADDRESS,
	SPACE,
	FIRST_TID,
	LAST_TID_INVERTED,
	UNWRITTEN,
	QUIET, /* no load came from a peer, and no write missed */
	NR_WORDS
};

struct line_id line_id_of(const struct trace *trace, u64 va, u64 pa, s32 pid, u64 line_size)
{
	s32 space = va & BIT(63) ? SPACE_KERNEL : pid;

	if (pa != CELL_EMPTY)
		space = SPACE_PHYSICAL;
	return (struct line_id){ (pa != CELL_EMPTY ? pa : va) & -line_size,
				 (u64)trace->options.number << 32 | (u32)space };
}

struct line_id line_id_of_sample(const struct trace *trace, const struct sample *sample,
				 u64 line_size)
{
	return line_id_of(trace, sample->va, cell_if(sample->flags & SAMPLE_HAS_PA, sample->pa),
			  sample->context.pid, line_size);
}

DEFINE_KEY_OF_SAMPLES(line_words, {
	struct line_id id = line_id_of_sample(context->trace, sample, context->options->line_size);
	bool writes = sample_is(sample, TRAIT_WRITE);

	words[ADDRESS] = id.address;
	words[SPACE] = id.space;
	words[FIRST_TID] = sample->context.tid;
	words[LAST_TID_INVERTED] = ~(u64)sample->context.tid;
	words[UNWRITTEN] = !writes;
	words[QUIET] = !(sample_is(sample, TRAIT_PEER) |
			 (writes & sample_is(sample, TRAIT_L1_MISS)));
})

static const struct key users_key = {
	.names = { "cacheline" },
	.nr_words = FIRST_TID,
	.nr_lowest = NR_WORDS - FIRST_TID,
	.offers = OFFERS_OPERATIONS,
	.needs = NEED_DETAILS,
	.of_samples = line_words,
};

static bool accept(const void *arg __maybe_unused, const struct sample *sample)
{
	return sample_has_line(sample);
}

static int compare_spaces(const void *left, const void *right, void *arg __maybe_unused)
{
	const struct rank *a = left, *b = right;

	return cmp_int(a->key[SPACE], b->key[SPACE]);
}

static bool keep_shared(struct shared_lines *found, const struct profile *profile, size_t limit)
{
	ARRAY(struct rank) ranks = {};
	bool ok = true;

	for (size_t row = 0; ok && row < profile_shape(profile)->nr_rows; row++) {
		const u64 *words = profile_words(profile, row, &users_key);

		if (words[UNWRITTEN] || words[FIRST_TID] == ~words[LAST_TID_INVERTED])
			continue;
		ok = array_reserve(&ranks, 1);
		if (ok)
			ranks.items[ranks.nr++] = (struct rank){
				profile_count(profile, row) | (words[QUIET] ? 0 : BIT(63)),
				words[ADDRESS], words
			};
	}
	ok = ok && ranks_sort(ranks.items, ranks.nr, limit, compare_spaces, NULL);
	for (size_t i = 0; ok && i < min(ranks.nr, limit); i++) {
		struct shared_line *line = map_get(&found->lines, ranks.items[i].key);

		ok = line;
		if (ok)
			line->count = ranks.items[i].weight & ~BIT(63);
	}
	found->nr_hidden = ranks.nr - found->lines.nr;
	found->any_address = profile_shape(profile)->nr_rows;
	array_free(&ranks);
	return ok;
}

int shared_lines_find(struct shared_lines *found, const struct trace_list *traces,
		      const struct key_options *key_options, size_t limit, struct pmukit_error *err)
{
	const struct profile_options options = { .keys = { { &users_key }, 1 },
						 .key_options = *key_options,
						 .counts_only = true,
						 .accept = accept };
	struct profile *profile = profile_new(&options, traces->items[0], err);
	int ret = profile ? 0 : -EINVAL;

	*found = (struct shared_lines){ .lines = MAP_OF(struct shared_line) };
	for (size_t i = 0; !ret && i < traces->nr; i++)
		ret = profile_add(profile, traces->items[i], err);
	if (!ret)
		ret = profile_list(profile, err);
	if (!ret && !keep_shared(found, profile, limit))
		ret = error_nomem(err);
	profile_free(profile);
	return ret;
}
