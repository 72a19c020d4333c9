// SPDX-License-Identifier: MIT
/*
 * A first look, which rules out nearly every instruction and cache line for the price of decoding.
 * It adds their figures into a fixed table by hash. A collision only makes a sum larger, so nothing
 * that could be a finding is ruled out. Most recordings need no other pass.
 */
#include "report/finder.h"

static size_t bucket_of(u64 value)
{
	return value * 0x9e3779b97f4a7c15 >> (64 - SCREEN_BITS);
}

static void add(u64 *sum, u64 amount)
{
	if (amount)
		__atomic_fetch_add(sum, amount, __ATOMIC_RELAXED);
}

static bool moves_line(const struct sample *sample)
{
	return sample_is(sample, TRAIT_PEER) |
	       (sample_is(sample, TRAIT_WRITE) & sample_is(sample, TRAIT_L1_MISS));
}

static int add_samples(void *arg, unsigned int worker __maybe_unused, const struct sample *samples,
		       size_t nr)
{
	struct finder *finder = arg;
	struct totals batch = { .count = nr };

	for (const struct sample *sample = samples; sample < samples + nr; sample++) {
		struct screen_bucket *code = &finder->screen[bucket_of(sample->location.address)];
		u64 load_latency = sample->latency * (u64)sample_is(sample, TRAIT_LOAD);
		u64 data = sample->flags & SAMPLE_HAS_PA ? sample->pa : sample->va;
		u64 has_tlb = sample_is(sample, TRAIT_TLB);

		batch.latency += sample->latency;
		batch.load_latency += load_latency;
		batch.access_latency += sample->latency * has_tlb;
		batch.translation += sample->translation_latency * has_tlb;
		batch.tlb_accesses += has_tlb;
		batch.tlb_misses += sample_is(sample, TRAIT_TLB_MISS);
		batch.mispredicts += sample_is(sample, TRAIT_MISPREDICT);

		add(&code->load_latency, load_latency);
		add(&code->faults, sample_is(sample, TRAIT_MISPREDICT) |
					   sample_is(sample, TRAIT_PARTIAL) |
					   sample_is(sample, TRAIT_EMPTY));
		if (moves_line(sample) && sample->flags & (SAMPLE_HAS_VA | SAMPLE_HAS_PA))
			add(&finder->screen[bucket_of(data / finder->options->line_size)]
				     .line_moves,
			    1);
	}
	/* Every member is a sum. */
	for (size_t i = 0; i < sizeof(batch) / sizeof(u64); i++)
		add((u64 *)&finder->totals + i, ((u64 *)&batch)[i]);
	return 0;
}

int screen_samples(struct finder *finder, struct pmukit_error *err)
{
	struct sink sink = { .needs = NEED_LOCATIONS | NEED_DETAILS,
			     .add = add_samples,
			     .arg = finder };

	if (!trace_offers(finder->trace, OFFERS_OPERATIONS))
		sink.needs |= NEED_BRANCHES;
	return trace_count(finder->trace, &sink, 1, err);
}

static bool code_passes(const struct finder *finder, const struct screen_bucket *bucket)
{
	return bucket->faults >= LEAST_EVIDENCE ||
	       (bucket->load_latency &&
		reaches(bucket->load_latency, finder->totals.load_latency, SLOW_SHARE_PERCENT));
}

bool screen_passes_sample(const void *arg, const struct sample *sample)
{
	const struct finder *finder = arg;

	return has_tlb_pressure(&finder->totals) ||
	       code_passes(finder, &finder->screen[bucket_of(sample->location.address)]);
}

bool screen_passes_code(const struct finder *finder)
{
	for (size_t i = 0; i < ARRAY_SIZE(finder->screen); i++) {
		if (code_passes(finder, &finder->screen[i]))
			return true;
	}
	return has_tlb_pressure(&finder->totals);
}

bool screen_passes_lines(const struct finder *finder)
{
	for (size_t i = 0; i < ARRAY_SIZE(finder->screen); i++) {
		if (finder->screen[i].line_moves >= LEAST_EVIDENCE)
			return true;
	}
	return false;
}
