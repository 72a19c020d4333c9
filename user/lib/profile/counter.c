// SPDX-License-Identifier: MIT
/*
 * One worker's part in a profile: which group each sample belongs to, and what it adds there. Samples
 * land all over a program and its data, so the time goes in cache misses. Each step is therefore
 * taken for a whole batch.
 */
#include "profile/groups.h"

/* A worker's own table stays in its cache. Spans of code cost more to find again, so more are kept. */
#define MAX_LOCAL_GROUPS 8192
#define MAX_ALL_SPANS	 (1 << 20)
/* A group is busy from this many samples on. All workers together have room for this many such. */
#define BUSY_FROM    256
#define MAX_ALL_BUSY 2048
/* A busy group's counts have 32 bits. */
#define MAX_LOCAL_SAMPLES (1 << 30)

/* A span's first word is one of these, or SPAN_GROUP plus the index of its group. */
enum {
	SPAN_NEW,
	SPAN_DESCRIBED, /* its other words are those of the keys of code */
	SPAN_GROUP,
};

struct counter {
	struct profile *profile;
	unsigned int worker;
	struct key_context context;
	struct local_groups local;
	struct code_cache code;
	u64 *words; /* of the batch's keys */
	u32 spans[SAMPLE_BATCH];
	u32 groups[SAMPLE_BATCH];
	/* Samples that were chosen or cut to size, and wait to fill a batch. */
	struct sample *held;
	size_t nr_held;
	size_t nr_observed; /* since the local groups were last emptied */
};

void counter_free(struct counter *counter)
{
	if (!counter)
		return;
	map_free(&counter->local.map);
	free(counter->local.log);
	array_free(&counter->local.busy);
	histogram_scratch_free(counter->local.scratch);
	code_cache_free(&counter->code);
	data_cache_free(counter->context.data_cache);
	free(counter->words);
	free(counter->held);
	free(counter);
}

static bool start_code(struct counter *counter)
{
	const struct profile *profile = counter->profile;

	return !profile->counting.finds_code ||
	       code_cache_init(&counter->code, profile->counting.detail,
			       1 + profile->layout.nr_code_words);
}

static struct counter *counter_new(struct profile *profile, unsigned int worker)
{
	struct counter *counter = calloc(1, sizeof(*counter));

	if (!counter)
		return NULL;
	counter->profile = profile;
	counter->worker = worker;
	counter->context = (struct key_context){ .options = &profile->options.key_options,
						 .trace = profile->trace,
						 .names = profile->names };
	counter->local.map = group_map(&profile->layout);
	counter->local.log = malloc(sizeof(struct observation[2 * LOCAL_LOG_ROOM]));
	counter->words = calloc(SAMPLE_BATCH * (profile->layout.sums_at + 1UL), sizeof(u64));
	counter->held = malloc(sizeof(struct sample[SAMPLE_BATCH]));
	memset(counter->local.traits, UINT8_MAX, sizeof(counter->local.traits));
	if (array_add(&counter->local.busy) && counter->local.log && counter->words &&
	    counter->held && start_code(counter))
		return counter;
	counter_free(counter);
	return NULL;
}

static noinline void describe_span(struct counter *counter, struct code_span *span)
{
	const struct profile *profile = counter->profile;
	const struct group_layout *layout = &profile->layout;

	for (size_t i = 0; i < profile->options.keys.nr; i++) {
		const struct key *key = profile->options.keys.items[i];

		if (key->of_code)
			key->of_code(&counter->context, span,
				     span->words + 1 + layout->key_at[i] - layout->keys_at);
	}
	span->words[0] = SPAN_DESCRIBED;
}

/* NO_WORD if memory ran out. */
static u32 group_of_span(void *arg, struct code_span *span)
{
	struct counter *counter = arg;
	const void *group;

	if (span->words[0] < SPAN_GROUP) {
		describe_span(counter, span);
		group = map_get(&counter->local.map, span->words + 1);
		if (!group)
			return NO_WORD;
		span->words[0] = SPAN_GROUP + map_index(&counter->local.map, group);
	}
	return span->words[0] - SPAN_GROUP;
}

/* The fast path. With only keys of code, a span remembers its group, so nothing is hashed. */
static bool find_groups_by_code(struct counter *counter, const struct sample *samples, size_t nr)
{
	return code_find_words(&counter->code, samples, nr, group_of_span, counter,
			       counter->groups);
}

static void put_code_words(struct counter *counter, size_t nr)
{
	const struct group_layout *layout = &counter->profile->layout;
	u64 *words = counter->words + layout->keys_at;

	for (size_t i = 0; i < nr; i++, words += layout->sums_at) {
		struct code_span *span = code_at(&counter->code, counter->spans[i]);

		if (unlikely(span->words[0] == SPAN_NEW))
			describe_span(counter, span);
		for (size_t at = 0; at < layout->nr_code_words; at++)
			words[at] = span->words[1 + at];
	}
}

/* The plain path. */
static bool find_groups(struct counter *counter, const struct sample *samples, size_t nr)
{
	const struct profile *profile = counter->profile;
	const struct group_layout *layout = &profile->layout;
	size_t stride = layout->sums_at;
	u64 *words = counter->words;

	if (layout->nr_code_words)
		put_code_words(counter, nr);
	for (size_t i = 0; i < profile->options.keys.nr; i++) {
		const struct key *key = profile->options.keys.items[i];

		if (key->of_samples)
			key->of_samples(&counter->context, samples, nr, words + layout->key_at[i],
					stride);
	}
	for (size_t at = 0; at < layout->keys_at; at++) {
		for (size_t i = 0, from = layout->identity[at]; i < nr; i++)
			words[i * stride + at] = words[i * stride + from];
	}
	return groups_get(layout, &counter->local.map, words, stride, nr, counter->groups);
}

static inline u64 *sums_of(const struct counter *counter, size_t index)
{
	return (u64 *)map_at(&counter->local.map, counter->groups[index]) +
	       counter->profile->layout.sums_at;
}

static void add_flow(u64 *sums, const struct sample *range, const struct code_span *span)
{
	u64 count = range->count, start = span->symbol ? span->symbol->start : NO_ADDRESS;

	sums[SUM_NAMED] += span->symbol ? sample_weight(range) : 0;
	sums[SUM_ENTRIES] += range->location.address == start ? count : 0;
	if (range->flags & SAMPLE_HAS_CYCLES) {
		sums[SUM_CYCLES] += range->latency;
		sums[SUM_TIMED] += range->instructions;
	}
	if (range->branch == BRANCH_NONE)
		return;
	if (!sample_is(range, TRAIT_TAKEN)) {
		sums[SUM_NOT_TAKEN] += count;
		return;
	}
	sums[SUM_TAKEN] += count;
	if (branch_is_call(range->branch))
		sums[SUM_CALLS] += count;
	/* A loop that goes back to its function's first instruction does not enter the function. */
	else if (!branch_is_return(range->branch) && range->flags & SAMPLE_HAS_TARGET &&
		 range->target - range->address + range->location.address == start)
		sums[SUM_ENTRIES] -= count;
}

static void add_ranges(struct counter *counter, const struct sample *ranges, size_t nr)
{
	bool follows_functions = counter->profile->counting.follows_functions;

	for (size_t i = 0; i < nr; i++) {
		u64 *sums = sums_of(counter, i);

		sums[SUM_COUNT] += sample_weight(&ranges[i]);
		sums[SUM_CALLED] += !!(ranges[i].flags & SAMPLE_CALLED);
		if (follows_functions)
			add_flow(sums, &ranges[i], code_at(&counter->code, counter->spans[i]));
	}
}

/* With no room or no memory for it, the group simply goes on using the log. */
static noinline void make_busy(struct counter *counter, struct local_ending *ending)
{
	struct local_groups *local = &counter->local;
	size_t limit = MAX_ALL_BUSY / max(counter->profile->nr_workers, 2);

	if (local->busy.nr == 1 && !array_reserve(&local->busy, limit))
		return;
	if (local->busy.nr < limit && array_add(&local->busy))
		ending->busy = local->busy.nr - 1;
}

/*
 * Whether a sample can skip the log follows no pattern, so every sample is written to both places.
 * A load may have to wait until the addresses of all earlier stores are known, so the first loop
 * finds those addresses.
 */
static void observe(struct counter *counter, const struct sample *samples, size_t nr)
{
	struct local_groups *local = &counter->local;
	struct observation *log = local->log + local->nr_logged;
	struct busy_group *busy = local->busy.items;
	u8 *first_sums = local->map.entries + counter->profile->layout.sums_at * sizeof(u64);
	size_t stride = local->map.entry_size;
	u32 indexes[SAMPLE_BATCH];

	for (size_t i = 0; i < nr; i++) {
		u32 traits = samples[i].traits, latency = samples[i].latency;
		const u64 *sums = (u64 *)(first_sums + counter->groups[i] * stride);

		indexes[i] = ((const struct local_ending *)(sums + NR_OPERATION_SUMS))->busy &
			     -(u32)((local->traits[traits_slot(traits)] == traits) &
				    (latency < TALLIED_LATENCIES));
		prefetch(&busy[indexes[i]].latencies[latency % TALLIED_LATENCIES]);
		prefetch(&busy[indexes[i]].traits[traits_slot(traits)]);
	}
	for (size_t i = 0; i < nr; i++) {
		u32 group = counter->groups[i], traits = samples[i].traits,
		    latency = samples[i].latency;
		u64 *sums = (u64 *)(first_sums + group * stride);

		busy[indexes[i]].latencies[latency % TALLIED_LATENCIES]++;
		busy[indexes[i]].traits[traits_slot(traits)]++;
		*log = (struct observation){ group, traits, latency };
		log += !indexes[i];
		sums[SUM_ISSUE] += samples[i].issue_latency;
		sums[SUM_TRANSLATION] += samples[i].translation_latency;
		if (unlikely(++sums[SUM_COUNT] == BUSY_FROM)) {
			make_busy(counter, (struct local_ending *)(sums + NR_OPERATION_SUMS));
			busy = local->busy.items;
		}
	}
	local->nr_logged = log - local->log;
	counter->nr_observed += nr;
}

static void add_samples(struct counter *counter, const struct sample *samples, size_t nr)
{
	const struct counting *counting = &counter->profile->counting;

	for (size_t i = 0; counting->offers & OFFERS_PERIODS && i < nr; i++)
		sums_of(counter, i)[SUM_PERIOD] += samples[i].period;
	if (counting->observes) {
		observe(counter, samples, nr);
		return;
	}
	for (size_t i = 0; i < nr; i++)
		sums_of(counter, i)[SUM_COUNT] += samples[i].count;
}

/* Leave room for another batch. This may renumber the worker's groups and spans. */
static bool make_room(struct counter *counter)
{
	struct profile *profile = counter->profile;
	struct local_groups *local = &counter->local;

	if (counter->code.spans.nr > MAX_ALL_SPANS / max(profile->nr_workers, 4) ||
	    counter->nr_observed > MAX_LOCAL_SAMPLES) {
		counter->nr_observed = 0;
		code_cache_free(&counter->code);
		return start_code(counter) && partitions_take_all(profile, local, counter->worker);
	}
	if (local->map.nr > MAX_LOCAL_GROUPS - SAMPLE_BATCH && !profile->counting.by_code_alone)
		return partitions_take_all(profile, local, counter->worker);
	if (local->nr_logged > LOCAL_LOG_ROOM - SAMPLE_BATCH)
		return partitions_take_log(profile, local, counter->worker);
	return true;
}

/* No sample may run on from one span of code into another. */
static bool count_batch(struct counter *counter, const struct sample *samples, size_t nr)
{
	const struct counting *counting = &counter->profile->counting;
	bool needs_spans = counting->follows_functions ||
			   (counting->finds_code && !counting->by_code_alone);

	if (needs_spans && !code_find_batch(&counter->code, samples, nr, counter->spans))
		return false;
	if (counting->by_code_alone ? !find_groups_by_code(counter, samples, nr) :
				      !find_groups(counter, samples, nr))
		return false;
	if (counting->offers & OFFERS_RANGES)
		add_ranges(counter, samples, nr);
	else
		add_samples(counter, samples, nr);
	return !counter->context.out_of_memory && make_room(counter);
}

static bool count_held(struct counter *counter)
{
	size_t nr = counter->nr_held;

	counter->nr_held = 0;
	return !nr || count_batch(counter, counter->held, nr);
}

/* Hold a copy of @sample; for a range, one for each part that the keys tell apart. */
static bool hold(struct counter *counter, const struct sample *sample)
{
	const struct counting *counting = &counter->profile->counting;
	struct sample rest;
	bool more;

	do {
		struct sample *part = &counter->held[counter->nr_held++];
		u64 last = UINT64_MAX;

		*part = *sample;
		if (counting->of_branches && part->kind == SAMPLE_RANGE) {
			part->location.address += sample_last_offset(sample);
			part->address += sample_last_offset(sample);
			part->instructions = 1;
		} else if (counting->per_instruction) {
			last = part->location.address;
		} else if (counting->finds_code && part->instructions > 1) {
			const struct code_span *span = code_find(&counter->code, part->location);

			if (!span)
				return false;
			last = span->key.addresses.last;
		}
		more = last != UINT64_MAX && sample_split(part, last, &rest);
		sample = &rest;
		if (counter->nr_held == SAMPLE_BATCH && !count_held(counter))
			return false;
	} while (more);
	return true;
}

/* List the samples that count. Which do follows no pattern, so there is no branch on it. */
static size_t choose(const struct profile_options *options, const struct sample *samples, size_t nr,
		     u8 *chosen)
{
	size_t kept = 0;

	for (size_t i = 0; i < nr; i++) {
		chosen[kept] = i;
		kept += sample_ran(&samples[i]) &&
			(!options->accept || options->accept(options->arg, &samples[i]));
	}
	for (size_t k = 0; !options->accept && k < options->keys.nr; k++) {
		u32 traits = options->keys.items[k]->only_traits;
		u32 flags = options->keys.items[k]->only_flags;

		if (!(traits | flags))
			continue;
		nr = kept;
		kept = 0;
		for (size_t i = 0; i < nr; i++) {
			const struct sample *sample = &samples[chosen[i]];

			chosen[kept] = chosen[i];
			kept += !!((sample->traits & traits) | (sample->flags & flags));
		}
	}
	return kept;
}

int counter_add(void *arg, unsigned int worker, const struct sample *samples, size_t nr)
{
	struct profile *profile = arg;
	struct counter *counter = profile->counters[worker];
	bool as_they_are = !profile->counting.leaves_some_out;
	u8 chosen[SAMPLE_BATCH];

	if (!counter)
		counter = profile->counters[worker] = counter_new(profile, worker);
	if (!counter)
		return -ENOMEM;
	if (profile->counting.offers & OFFERS_RANGES) {
		as_they_are &= !profile->counting.finds_code && !profile->counting.per_instruction;
		for (size_t i = 0; i < nr; i++)
			as_they_are &= samples[i].kind == SAMPLE_RANGE;
	}
	if (as_they_are)
		return count_batch(counter, samples, nr) ? 0 : -ENOMEM;
	nr = choose(&profile->options, samples, nr, chosen);
	for (size_t i = 0; i < nr; i++) {
		if (!hold(counter, &samples[chosen[i]]))
			return -ENOMEM;
	}
	return 0;
}

int counter_finish(void *arg, unsigned int worker)
{
	struct profile *profile = arg;
	struct counter *counter = profile->counters[worker];
	bool ok = !counter ||
		  (count_held(counter) && partitions_take_all(profile, &counter->local, worker));

	counter_free(counter);
	profile->counters[worker] = NULL;
	return ok ? 0 : -ENOMEM;
}
