// SPDX-License-Identifier: MIT
#include "profile/histogram.h"

/* A small log comes first, so that a small input touches no huge page. */
#define FIRST_ROOM 16384
/* A histogram would be larger than the entries of a group with fewer. */
#define FOLD_FROM 32
/* Latencies below this are counted in an array. All of SPE's are. */
#define DENSE_LATENCIES 65536

#define TRAIT_BYTES (DATA_SOURCE_SHIFT / 8)
#define NR_COUNTERS (DATA_SOURCE_SHIFT + NR_DATA_SOURCES)

struct observed_value {
	u32 traits;
	u32 latency;
};

struct bin {
	u64 count;
	u32 value;
} __packed;

/* The first bins are of traits and data sources, and the rest of latencies, in rising order. */
struct histogram {
	u32 nr_counters;
	u32 nr;
	struct bin bins[];
};

/* @counts and @used are all zero between uses. */
struct histogram_scratch {
	u64 counters[NR_COUNTERS]; /* by trait, and then by data source */
	/* Most sums are of a few samples, and clearing whole arrays would be most of their cost. */
	size_t nr_sources, nr_buckets; /* none from these on has ever been used */
	size_t room; /* for the latencies of the sum in hand */
	u32 bound; /* as for list_latencies() */
	ARRAY(struct bin) latencies;
	ARRAY(struct bin) large;
	u64 used[DENSE_LATENCIES / 64];
	u64 counts[DENSE_LATENCIES];
};

struct histogram_scratch *histogram_scratch_new(void)
{
	return calloc(1, sizeof(struct histogram_scratch));
}

void histogram_scratch_free(struct histogram_scratch *scratch)
{
	if (!scratch)
		return;
	array_free(&scratch->latencies);
	array_free(&scratch->large);
	free(scratch);
}

/* Each of the eight bits becomes a byte, so that one addition counts eight traits. */
static inline u64 spread(u8 bits)
{
	u64 picked = bits * UINT64_C(0x0101010101010101) & UINT64_C(0x8040201008040201);

	return (picked + UINT64_C(0x7f7f7f7f7f7f7f7f)) >> 7 & UINT64_C(0x0101010101010101);
}

static inline void count_source(struct histogram_scratch *scratch, size_t source, u64 count)
{
	scratch->counters[DATA_SOURCE_SHIFT + source] += count;
	if (unlikely(source >= scratch->nr_sources))
		scratch->nr_sources = source + 1;
}

static void count_traits(struct histogram_scratch *scratch, const struct observed_value *values,
			 size_t nr)
{
	for (size_t i = 0; i < nr;) {
		u64 sums[TRAIT_BYTES] = {};

		for (size_t end = i + min(nr - i, UINT8_MAX); i < end; i++) {
#pragma GCC unroll 3
			for (size_t byte = 0; byte < TRAIT_BYTES; byte++)
				sums[byte] += spread(values[i].traits >> 8 * byte);
			count_source(scratch, values[i].traits >> DATA_SOURCE_SHIFT, 1);
		}
#pragma GCC unroll 24
		for (size_t trait = 0; trait < NR_TRAITS; trait++)
			scratch->counters[trait] += (u8)(sums[trait / 8] >> 8 * (trait % 8));
	}
}

/* The list of large latencies has room. Gives the latency, or 0 if it is large. */
static inline u32 count_latency(struct histogram_scratch *scratch, u32 latency, u64 count)
{
	if (unlikely(latency >= DENSE_LATENCIES)) {
		scratch->large.items[scratch->large.nr++] = (struct bin){ count, latency };
		return 0;
	}
	scratch->counts[latency] += count;
	scratch->used[latency / 64] |= BIT(latency % 64);
	return latency;
}

static int compare_bins(const void *left, const void *right)
{
	const struct bin *a = left, *b = right;

	return cmp_int(a->value, b->value);
}

/* No latency that was counted in the array has a bit that @bound lacks. */
static void list_latencies(struct histogram_scratch *scratch, u32 bound)
{
	struct bin *first = scratch->latencies.items, *bin = first;

	for (size_t word = 0; word <= bound / 64; word++) {
		for (u64 *used = &scratch->used[word]; *used; *used &= *used - 1) {
			u32 latency = 64 * word + __builtin_ctzll(*used);

			*bin++ = (struct bin){ scratch->counts[latency], latency };
			scratch->counts[latency] = 0;
		}
	}
	array_sort(&scratch->large, compare_bins);
	array_for_each(large, &scratch->large) {
		if (bin > first && bin[-1].value == large->value)
			bin[-1].count += large->count;
		else
			*bin++ = *large;
	}
	scratch->large.nr = 0;
	scratch->latencies.nr = bin - first;
}

static u32 count_busy(struct histogram_scratch *scratch, const struct busy_group *busy,
		      const u32 *traits)
{
	u64 without_latency = 0;

	for (size_t i = 0; i < TALLIED_TRAITS; i++) {
		if (!busy->traits[i])
			continue;
		for (u32 bits = traits[i] & (BIT(NR_TRAITS) - 1); bits; bits &= bits - 1)
			scratch->counters[__builtin_ctz(bits)] += busy->traits[i];
		count_source(scratch, traits[i] >> DATA_SOURCE_SHIFT, busy->traits[i]);
		without_latency += traits[i] & BIT(TRAIT_LATENCY) ? 0 : busy->traits[i];
	}
	for (u32 latency = 0; latency < TALLIED_LATENCIES; latency++) {
		u64 count = busy->latencies[latency] - (latency ? 0 : without_latency);

		if (count)
			count_latency(scratch, latency, count);
	}
	return TALLIED_LATENCIES - 1;
}

/* Start a sum of groups in the scratch. */
static void start_sum(struct histogram_scratch *scratch)
{
	scratch->room = 1;
	scratch->bound = 0;
	memset(scratch->counters, 0, (DATA_SOURCE_SHIFT + scratch->nr_sources) * sizeof(u64));
}

/* Add @group's histogram to the sum, and make room for @extra more latencies. */
static bool add_folded(const struct histograms *histograms, size_t group, size_t extra,
		       struct histogram_scratch *scratch)
{
	const struct histogram *folded = group < histograms->folded.nr ?
						 histograms->folded.items[group] :
						 NULL;
	size_t more = extra + (folded ? folded->nr : 0);

	scratch->room += more;
	scratch->latencies.nr = 0;
	if (!array_reserve(&scratch->latencies,
			   min(scratch->room, DENSE_LATENCIES + scratch->large.nr + more)) ||
	    !array_reserve(&scratch->large, more))
		return false;
	for (size_t i = 0; folded && i < folded->nr; i++) {
		struct bin bin = folded->bins[i];

		if (i >= folded->nr_counters)
			scratch->bound |= count_latency(scratch, bin.value, bin.count);
		else if (bin.value >= DATA_SOURCE_SHIFT)
			count_source(scratch, bin.value - DATA_SOURCE_SHIFT, bin.count);
		else
			scratch->counters[bin.value] += bin.count;
	}
	return true;
}

void histograms_prefetch(const struct histograms *histograms, size_t group, bool values)
{
	const u32 *start = &histograms->ends[group - !!group];

	prefetch(values ? (const void *)&histograms->sorted[*start] : start);
	if (!values && group < histograms->folded.nr)
		prefetch(&histograms->folded.items[group]);
}

bool histograms_sum(const struct histograms *histograms, size_t group, bool is_first,
		    struct histogram_scratch *scratch)
{
	size_t first = group ? histograms->ends[group - 1] : 0;
	size_t nr = histograms->ends[group] - first;
	const struct observed_value *values = histograms->sorted + first;
	u32 bound = 0;

	if (is_first)
		start_sum(scratch);
	if (!add_folded(histograms, group, nr, scratch))
		return false;
	count_traits(scratch, values, nr);
	for (size_t i = 0; i < nr; i++) {
		if (values[i].traits & BIT(TRAIT_LATENCY))
			bound |= count_latency(scratch, values[i].latency, 1);
	}
	scratch->bound |= bound;
	return true;
}

/* Leave all that is known of @group in the scratch's counters and latencies. */
static bool add_up(const struct histograms *histograms, size_t group,
		   struct histogram_scratch *scratch)
{
	if (!histograms_sum(histograms, group, true, scratch))
		return false;
	list_latencies(scratch, scratch->bound);
	return true;
}

static void forget_order(struct histograms *histograms)
{
	free(histograms->sorted);
	free(histograms->ends);
	histograms->sorted = NULL;
	histograms->ends = NULL;
}

/* A counting sort. */
bool histograms_sort(struct histograms *histograms, size_t nr_groups, const bool *wanted)
{
	const struct observation *first = histograms->log, *end = first + histograms->nr;
	struct observed_value *sorted;
	size_t total = 0;
	u32 *ends;

	forget_order(histograms);
	ends = histograms->ends = calloc(nr_groups + 1, sizeof(*ends));
	if (!ends)
		return false;
	for (const struct observation *each = first; each < end; each++)
		ends[each->group]++;
	for (size_t group = 0; group < nr_groups; group++) {
		size_t size = !wanted || wanted[group] ? ends[group] : 0;

		ends[group] = total;
		total += size;
	}
	sorted = histograms->sorted = alloc_large((total + 1) * sizeof(*sorted));
	if (!sorted)
		return false;
	for (const struct observation *each = first; each < end; each++) {
		if (!wanted || wanted[each->group])
			sorted[ends[each->group]++] = (struct observed_value){ each->traits,
									       each->latency };
	}
	return true;
}

/* Make what the scratch holds @group's histogram. */
static bool keep(struct histograms *histograms, size_t group,
		 const struct histogram_scratch *scratch)
{
	struct histogram *histogram;
	size_t nr = 0;

	while (histograms->folded.nr <= group) {
		if (!array_add(&histograms->folded))
			return false;
	}
	for (size_t i = 0; i < NR_COUNTERS; i++)
		nr += !!scratch->counters[i];
	histogram = realloc(histograms->folded.items[group],
			    sizeof(*histogram) + (nr + scratch->latencies.nr) * sizeof(struct bin));
	if (!histogram)
		return false;
	histograms->folded.items[group] = histogram;
	histogram->nr_counters = 0;
	histogram->nr = nr + scratch->latencies.nr;
	for (size_t i = 0; i < NR_COUNTERS; i++) {
		if (scratch->counters[i])
			histogram->bins[histogram->nr_counters++] =
				(struct bin){ scratch->counters[i], i };
	}
	memcpy(histogram->bins + nr, scratch->latencies.items,
	       scratch->latencies.nr * sizeof(struct bin));
	return true;
}

/* A group stays in the log until it has enough entries to pay for rewriting its histogram. */
static bool fold(struct histograms *histograms, size_t nr_groups, struct histogram_scratch *scratch)
{
	if (!scratch || !histograms_sort(histograms, nr_groups, NULL))
		return false;
	histograms->nr = 0;
	for (size_t group = 0, at = 0; group < nr_groups; at = histograms->ends[group++]) {
		const struct histogram *folded = group < histograms->folded.nr ?
							 histograms->folded.items[group] :
							 NULL;

		if (histograms->ends[group] - at >= FOLD_FROM + (folded ? folded->nr / 4 : 0)) {
			if (!add_up(histograms, group, scratch) ||
			    !keep(histograms, group, scratch))
				return false;
			continue;
		}
		for (; at < histograms->ends[group]; at++)
			histograms->log[histograms->nr++] = (struct observation){
				group, histograms->sorted[at].traits, histograms->sorted[at].latency
			};
	}
	forget_order(histograms);
	return true;
}

static bool grow(struct histograms *histograms, size_t room)
{
	struct observation *log = room < UINT32_MAX ? alloc_large(room * sizeof(*log)) : NULL;

	if (!log)
		return false;
	if (histograms->nr)
		memcpy(log, histograms->log, histograms->nr * sizeof(*log));
	free(histograms->log);
	histograms->log = log;
	histograms->room = room;
	return true;
}

bool histograms_add(struct histograms *histograms, const struct observation *observations,
		    size_t nr, size_t nr_groups, size_t budget, struct histogram_scratch **scratch)
{
	if (histograms->nr + nr > histograms->room) {
		size_t room = histograms->room ? budget : FIRST_ROOM;

		if (histograms->room >= budget) {
			if (!*scratch)
				*scratch = histogram_scratch_new();
			if (!fold(histograms, nr_groups, *scratch))
				return false;
		}
		/* A fold visits every group and all that stays, so leave room to make up for that. */
		room = max(room, histograms->nr + histograms->nr / 2 + nr + nr_groups / 4);
		if (room > histograms->room && !grow(histograms, room + room / 4))
			return false;
	}
	memcpy(histograms->log + histograms->nr, observations, nr * sizeof(*observations));
	histograms->nr += nr;
	return true;
}

bool histograms_add_busy(struct histograms *histograms, size_t group, const struct busy_group *busy,
			 const u32 *traits, struct histogram_scratch **scratch)
{
	if (!*scratch)
		*scratch = histogram_scratch_new();
	if (!*scratch)
		return false;
	start_sum(*scratch);
	if (!add_folded(histograms, group, TALLIED_LATENCIES, *scratch))
		return false;
	list_latencies(*scratch, (*scratch)->bound | count_busy(*scratch, busy, traits));
	return keep(histograms, group, *scratch);
}

static size_t bucket_of(u32 latency)
{
	unsigned int power = 31 - __builtin_clz(latency | 1);
	size_t bucket = latency < 2 ? latency : 2 * power + (latency >> (power - 1) & 1);

	return min(bucket, LATENCY_BUCKETS - 1);
}

void histograms_figures(struct histogram_scratch *scratch, struct figures *figures)
{
	u64 total = scratch->counters[TRAIT_LATENCY], below = 0, sum = 0, median = 0, p99 = 0;
	size_t bucket = 0;

	list_latencies(scratch, scratch->bound);
	memcpy(figures->traits, scratch->counters, sizeof(figures->traits));
	memcpy(figures->sources, scratch->counters + DATA_SOURCE_SHIFT,
	       scratch->nr_sources * sizeof(u64));
	memset(figures->buckets, 0, scratch->nr_buckets * sizeof(u64));
	array_for_each(bin, &scratch->latencies) {
		median = below < total - total / 2 ? bin->value : median;
		p99 = below < total - total / 100 ? bin->value : p99;
		below += bin->count;
		sum += bin->count * bin->value;
		bucket = bucket_of(bin->value);
		figures->buckets[bucket] += bin->count;
	}
	scratch->nr_buckets = max(scratch->nr_buckets, bucket + 1);
	figures->latency_sum = sum;
	figures->median = median;
	figures->p99 = p99;
}

void histograms_free(struct histograms *histograms)
{
	forget_order(histograms);
	array_for_each(histogram, &histograms->folded)
		free(*histogram);
	array_free(&histograms->folded);
	free(histograms->log);
}
