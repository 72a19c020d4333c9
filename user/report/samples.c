// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "report/samples.h"

/* Sources that have no name keep their number up to here. That bounds the classes below 65,536. */
#define RAW_SOURCES 32
#define FOLD_FROM   256
/* In samples. After a few small blocks, a pool takes a huge page at a time. */
#define RUN_LEAST    8
#define POOLED_MOST  64
#define SMALL_BLOCK  (1 << 14)
#define LARGE_BLOCK  (1 << 19)
#define SMALL_BLOCKS 4

/* A byte for each trait, so that a few additions count them all. */
union lanes {
	u8 traits[NR_TRAITS];
	u64 words[(NR_TRAITS + 7) / 8];
};

struct sample_class {
	struct class_key {
		u32 traits;
		u32 source;
	} key;
	union lanes lanes;
};

struct histogram {
	u64 *counts;
	size_t nr;
};

/* Many samples that came at once. They stay where they are, in a pool. */
struct run {
	struct run *next;
	u32 nr;
	u32 items[];
};

struct folded {
	struct run *runs, *last_run;
	struct histogram latencies;
	struct histogram classes;
	u64 count; /* in the runs and the histograms */
};

void classes_init(struct classes *classes)
{
	pthread_mutex_init(&classes->lock, NULL);
	classes->known = MAP_OF(struct sample_class);
	classes->nr_sources = 1;
}

void classes_free(struct classes *classes)
{
	pthread_mutex_destroy(&classes->lock);
	map_free(&classes->known);
}

static u32 trait_if(bool condition, enum trait trait)
{
	return (u32)condition << trait;
}

/* @accessed is followed by its miss, among the traits and among the event bits alike. */
static u32 level_traits(u64 events, u64 access_event, enum trait accessed)
{
	events /= access_event;
	return trait_if(events & 3, accessed) | trait_if(events & 2, accessed + 1);
}

static u32 traits_of(const struct spe_record *record)
{
	enum spe_operation operation = spe_operation(record);
	u64 events = record->events;
	u32 traits = trait_if(operation == SPE_OPERATION_LOAD, TRAIT_LOAD) |
		     trait_if(operation == SPE_OPERATION_STORE, TRAIT_STORE) |
		     trait_if(operation == SPE_OPERATION_BRANCH, TRAIT_BRANCH) |
		     trait_if(record_writes(record), TRAIT_WRITE) |
		     trait_if(record->has & SPE_HAS_TOTAL_LAT, TRAIT_LATENCY);

	if (!(record->has & SPE_HAS_EVENTS))
		return traits;
	traits |= level_traits(events, SPE_EV_L1D_ACCESS, TRAIT_L1) |
		  level_traits(events, SPE_EV_LLC_ACCESS, TRAIT_LLC) |
		  level_traits(events, SPE_EV_TLB_ACCESS, TRAIT_TLB);
	if (operation == SPE_OPERATION_BRANCH)
		traits |= BIT(TRAIT_OUTCOME) | trait_if(!(events & SPE_EV_NOT_TAKEN), TRAIT_TAKEN) |
			  trait_if(events & SPE_EV_MISPRED, TRAIT_MISPREDICT);
	/* An empty predicate sets both events. */
	if (spe_is_predicated(record))
		traits |= BIT(TRAIT_PREDICATED) |
			  (events & SPE_EV_EMPTY_PRED ?
				   BIT(TRAIT_EMPTY) :
				   trait_if(events & SPE_EV_PARTIAL_PRED, TRAIT_PARTIAL));
	return traits;
}

static u32 source_of(struct classes *classes, const struct spe_record *record, u64 midr)
{
	const char *known = spe_source_name(record->source, midr);
	char name[SOURCE_NAME_SIZE];
	size_t i;

	if (!(record->has & SPE_HAS_SOURCE))
		return 0;
	if (known || record->source >= RAW_SOURCES)
		snprintf(name, sizeof(name), "%s", known ?: "other");
	else
		snprintf(name, sizeof(name), "source_%" PRIu64, record->source);
	for (i = 1; i < classes->nr_sources; i++) {
		if (!strcmp(classes->sources[i], name))
			return i;
	}
	if (i == SOURCES_MAX)
		return 0;
	memcpy(classes->sources[i], name, sizeof(name));
	return classes->nr_sources++;
}

void class_cache_set_midr(struct class_cache *cache, u64 midr)
{
	if (cache->midr != midr)
		memset(cache->signatures, 0, sizeof(cache->signatures));
	cache->midr = midr;
}

void class_cache_load(struct class_cache *cache, const struct spe_record *record, size_t slot)
{
	struct classes *classes = cache->classes;
	struct class_key key = { .traits = traits_of(record) };
	struct sample_class *class;

	pthread_mutex_lock(&classes->lock);
	key.source = source_of(classes, record, cache->midr);
	class = map_get(&classes->known, &key);
	for (size_t i = 0; class && i < NR_TRAITS; i++)
		class->lanes.traits[i] = key.traits >> i & 1;
	cache->failed |= !class || classes->known.nr > UINT16_MAX;
	cache->numbers[slot] = cache->failed ? 0 : map_index(&classes->known, class);
	pthread_mutex_unlock(&classes->lock);
	cache->signatures[slot] = record_signature(record);
}

static bool histogram_reach(struct histogram *histogram, size_t nr)
{
	u64 *counts;

	if (histogram->counts && nr <= histogram->nr)
		return true;
	counts = reallocarray(histogram->counts, nr, sizeof(*counts));
	if (!counts)
		return false;
	memset(counts + histogram->nr, 0, (nr - histogram->nr) * sizeof(*counts));
	*histogram = (struct histogram){ counts, nr };
	return true;
}

static bool histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (from->nr && !histogram_reach(into, from->nr))
		return false;
	for (size_t i = 0; i < from->nr; i++)
		into->counts[i] += from->counts[i];
	return true;
}

/* Room for @nr samples, aligned for a pointer. */
static void *pool_take(struct sample_pool *pool, size_t nr)
{
	nr = ALIGN(nr, 2);
	if (pool->left < nr) {
		size_t size = max(pool->blocks.nr < SMALL_BLOCKS ? SMALL_BLOCK : LARGE_BLOCK, nr);
		u32 *block = array_reserve(&pool->blocks, 1) ? alloc_large(size * sizeof(u32)) :
							       NULL;

		if (!block)
			return NULL;
		pool->blocks.items[pool->blocks.nr++] = block;
		pool->left = size;
	}
	pool->left -= nr;
	return pool->blocks.items[pool->blocks.nr - 1] + pool->left;
}

void sample_pool_free(struct sample_pool *pool)
{
	array_for_each(block, &pool->blocks)
		free(*block);
	array_free(&pool->blocks);
}

/* The samples, if they are neither inline nor in a pool. */
static u32 *own_items(const struct samples *samples)
{
	return samples->extra_room + SAMPLES_INLINE > POOLED_MOST ? samples->items : NULL;
}

/* Afterwards the samples are no longer inline. */
static bool grow(struct samples *samples, struct sample_pool *pool, u32 nr)
{
	u32 room = max(nr, 2 * (samples->extra_room + SAMPLES_INLINE));
	u32 *items = room <= POOLED_MOST ? pool_take(pool, room) :
					   reallocarray(own_items(samples), room, sizeof(*items));

	if (!items)
		return false;
	if (!own_items(samples))
		memcpy(items, samples_items(samples), samples->nr * sizeof(*items));
	if (!samples->extra_room)
		samples->folded = NULL;
	samples->items = items;
	samples->extra_room = room - SAMPLES_INLINE;
	return true;
}

static struct folded *make_folded(struct samples *samples, struct sample_pool *pool)
{
	if (!samples->extra_room && !grow(samples, pool, 0))
		return NULL;
	if (!samples->folded) {
		samples->folded = pool_take(pool, sizeof(struct folded) / sizeof(u32));
		if (samples->folded)
			*samples->folded = (struct folded){};
	}
	return samples->folded;
}

static void link_runs(struct folded *folded, struct run *first, struct run *last)
{
	last->next = folded->runs;
	folded->runs = first;
	folded->last_run = folded->last_run ?: last;
}

static bool add_run(struct samples *samples, struct sample_pool *pool, const u32 *items, u32 nr)
{
	struct folded *folded = make_folded(samples, pool);
	struct run *run = folded ? pool_take(pool, sizeof(*run) / sizeof(u32) + nr) : NULL;

	if (!run)
		return false;
	run->nr = nr;
	memcpy(run->items, items, nr * sizeof(*items));
	link_runs(folded, run, run);
	folded->count += nr;
	return true;
}

/* Only if the histograms would be little larger than the samples that they replace. */
static bool try_fold(struct samples *samples, struct sample_pool *pool, const u32 *items, u32 nr)
{
	u64 total = samples_count(samples) + nr;
	size_t latencies, classes;
	struct folded *folded;
	u32 bits = 0;

	if (total < FOLD_FROM)
		return false;
	for (u32 i = 0; i < nr; i++)
		bits |= items[i];
	latencies = (u16)bits + 1;
	classes = (bits >> 16) + 1;
	if (latencies + classes > total)
		return false;
	folded = make_folded(samples, pool);
	if (!folded || !histogram_reach(&folded->latencies, latencies) ||
	    !histogram_reach(&folded->classes, classes))
		return false;
	for (u32 i = 0; i < nr; i++) {
		folded->latencies.counts[(u16)items[i]]++;
		folded->classes.counts[items[i] >> 16]++;
	}
	folded->count += nr;
	return true;
}

bool samples_append(struct samples *samples, struct sample_pool *pool, const u32 *items, u32 nr)
{
	if (nr > SAMPLES_INLINE + samples->extra_room - samples->nr) {
		if (try_fold(samples, pool, items, nr))
			return true;
		if (nr >= RUN_LEAST)
			return add_run(samples, pool, items, nr);
		if (!grow(samples, pool, samples->nr + nr))
			return false;
	}
	memcpy((u32 *)samples_items(samples) + samples->nr, items, nr * sizeof(*items));
	samples->nr += nr;
	return true;
}

static const struct folded *folded_of(const struct samples *samples)
{
	static const struct folded nothing;

	return samples->extra_room && samples->folded ? samples->folded : &nothing;
}

u64 samples_count(const struct samples *samples)
{
	return samples->nr + folded_of(samples)->count;
}

void samples_free(struct samples *samples)
{
	if (!samples->extra_room)
		return;
	if (samples->folded) {
		free(samples->folded->latencies.counts);
		free(samples->folded->classes.counts);
	}
	free(own_items(samples));
	*samples = (struct samples){};
}

/* Both have left their inline room. */
static bool merge_folded(struct samples *into, struct samples *from)
{
	if (!into->folded) {
		into->folded = from->folded;
		from->folded = NULL;
	}
	if (!from->folded)
		return true;
	if (from->folded->runs)
		link_runs(into->folded, from->folded->runs, from->folded->last_run);
	into->folded->count += from->folded->count;
	return histogram_merge(&into->folded->latencies, &from->folded->latencies) &&
	       histogram_merge(&into->folded->classes, &from->folded->classes);
}

bool samples_merge(struct samples *into, struct samples *from, struct sample_pool *pool)
{
	bool ok;

	if (from->extra_room > into->extra_room) {
		struct samples larger = *from;

		*from = *into;
		*into = larger;
	}
	ok = (!from->extra_room || merge_folded(into, from)) &&
	     samples_append(into, pool, samples_items(from), from->nr);
	samples_free(from);
	return ok;
}

static void count_class(struct figures *figures, const struct classes *classes, size_t number,
			u64 count)
{
	const struct sample_class *class = map_at(&classes->known, number);

	figures->sources[class->key.source] += count;
	for (u32 traits = class->key.traits; traits; traits &= traits - 1)
		figures->traits[__builtin_ctz(traits)] += count;
}

static void count_latency(struct figures_scratch *scratch, u16 latency, u64 count)
{
	scratch->counts[latency] += count;
	scratch->used[latency / 64] |= BIT(latency % 64);
}

/* Gives a bound on the latencies. */
static u16 count_items(const u32 *items, u32 nr, const struct classes *classes,
		       struct figures_scratch *scratch, struct figures *figures)
{
	u16 bound = 0;

	for (u32 i = 0; i < nr;) {
		union lanes sum = { .words = {} };

		for (u32 end = i + min(nr - i, UINT8_MAX); i < end; i++) {
			const struct sample_class *class = map_at(&classes->known, items[i] >> 16);

			for (size_t word = 0; word < ARRAY_SIZE(sum.words); word++)
				sum.words[word] += class->lanes.words[word];
			figures->sources[class->key.source]++;
			count_latency(scratch, items[i], 1);
			bound = max(bound, (u16)items[i]);
		}
		for (size_t trait = 0; trait < NR_TRAITS; trait++)
			figures->traits[trait] += sum.traits[trait];
	}
	return bound;
}

static size_t bucket_of(unsigned int latency)
{
	unsigned int power = 31 - __builtin_clz(latency | 1);

	return latency < 2 ? latency : 2 * power + (latency >> (power - 1) & 1);
}

/* Goes through the latencies in order, and leaves @scratch zeroed. */
static void rank_latencies(struct figures_scratch *scratch, u16 bound, struct figures *figures)
{
	u64 total = figures->traits[TRAIT_LATENCY], below = 0;
	u64 median_rank = total - total / 2, p99_rank = total - total / 100;

	for (size_t word = 0; word <= bound / 64; word++) {
		for (u64 *used = &scratch->used[word]; *used; *used &= *used - 1) {
			unsigned int latency = 64 * word + __builtin_ctzll(*used);
			u64 count = scratch->counts[latency];

			if (below < median_rank)
				figures->median = latency;
			if (below < p99_rank)
				figures->p99 = latency;
			below += count;
			figures->latency_sum += count * latency;
			figures->buckets[bucket_of(latency)] += count;
			scratch->counts[latency] = 0;
		}
	}
}

void samples_figures(const struct samples *samples, const struct classes *classes,
		     struct figures_scratch *scratch, struct figures *figures)
{
	const struct folded *folded = folded_of(samples);
	const u32 *items = samples_items(samples);
	u16 bound = folded->latencies.nr - !!folded->latencies.nr;

	memset(figures, 0, sizeof(*figures));
	bound |= count_items(items, samples->nr, classes, scratch, figures);
	for (const struct run *run = folded->runs; run; run = run->next)
		bound |= count_items(run->items, run->nr, classes, scratch, figures);
	for (size_t i = 0; i < folded->classes.nr; i++) {
		if (folded->classes.counts[i])
			count_class(figures, classes, i, folded->classes.counts[i]);
	}
	for (size_t i = 0; i < folded->latencies.nr; i++) {
		if (folded->latencies.counts[i])
			count_latency(scratch, i, folded->latencies.counts[i]);
	}
	/* Records with no latency were kept with one of 0. */
	scratch->counts[0] -= samples_count(samples) - figures->traits[TRAIT_LATENCY];
	rank_latencies(scratch, bound, figures);
}
