/* SPDX-License-Identifier: MIT */
/*
 * The SPE records of one row, kept so that every figure is exact, percentiles included.
 *
 * A record becomes a 32-bit sample: its latency, and the number of its class, which stands for all
 * else that a report shows of it. Figures are worked out only for rows that are shown. A row with
 * many samples folds them into histograms, so its size stops growing.
 */
#ifndef REPORT_SAMPLES_H
#define REPORT_SAMPLES_H

#include <pthread.h>

#include <wire/spe.h>

#include "base/array.h"
#include "base/map.h"
#include "spe/record.h"

/* What a record may be; a row counts each. */
enum trait {
	TRAIT_LOAD,
	TRAIT_STORE,
	TRAIT_BRANCH,
	TRAIT_WRITE, /* a store or an atomic */
	TRAIT_LATENCY,
	TRAIT_L1, /* accessed or missed */
	TRAIT_L1_MISS,
	TRAIT_LLC,
	TRAIT_LLC_MISS,
	TRAIT_TLB,
	TRAIT_TLB_MISS,
	TRAIT_OUTCOME, /* a branch that has events */
	TRAIT_TAKEN,
	TRAIT_MISPREDICT,
	TRAIT_PREDICATED,
	TRAIT_PARTIAL,
	TRAIT_EMPTY,
	NR_TRAITS
};

#define SOURCES_MAX	 64
#define SOURCE_NAME_SIZE 32
#define SAMPLES_INLINE	 4
#define CLASS_CACHE_BITS 12
/* Two for each power of two. */
#define LATENCY_BUCKETS 32

/* Shared by a report's workers, which change it under @lock. */
struct classes {
	pthread_mutex_t lock;
	struct map known;
	char sources[SOURCES_MAX][SOURCE_NAME_SIZE]; /* 0 stands for a record with no source */
	size_t nr_sources;
};

/* One worker's way into them. */
struct class_cache {
	struct classes *classes;
	u64 midr;
	bool failed;
	u64 signatures[1 << CLASS_CACHE_BITS];
	u16 numbers[1 << CLASS_CACHE_BITS];
};

struct folded;

/* Most rows of a large table have very few samples, so the first ones need no allocation. */
struct samples {
	u32 nr;
	u32 extra_room; /* beyond SAMPLES_INLINE; if it is not 0, @items is in use */
	union {
		u32 first[SAMPLES_INLINE];
		struct {
			u32 *items;
			struct folded *folded;
		};
	};
};

/* Most of the rows' memory comes from here, since malloc() and free() for each row add up. */
struct sample_pool {
	ARRAY(u32 *) blocks;
	size_t left; /* at the start of the last block */
};

struct figures {
	u64 traits[NR_TRAITS];
	u64 sources[SOURCES_MAX];
	u64 latency_sum;
	u64 median; /* these two by nearest rank, if there is any latency */
	u64 p99;
	u64 buckets[LATENCY_BUCKETS];
};

/* Zeroed before the first use, and after each. */
struct figures_scratch {
	u64 counts[UINT16_MAX + 1];
	u64 used[(UINT16_MAX + 1) / 64];
};

void classes_init(struct classes *classes);
void classes_free(struct classes *classes);

void class_cache_set_midr(struct class_cache *cache, u64 midr);
void class_cache_load(struct class_cache *cache, const struct spe_record *record, size_t slot);

static inline bool record_writes(const struct spe_record *record)
{
	enum spe_operation operation = spe_operation(record);

	return operation == SPE_OPERATION_STORE ||
	       (operation == SPE_OPERATION_LOAD && (record->op_payload & SPE_LDST_ATOMIC) &&
		(record->op_payload & SPE_LDST_EXTENDED_MASK) == SPE_LDST_EXTENDED);
}

/* Everything that a class depends on, and never 0. Sources wider than this have no names. */
static inline u64 record_signature(const struct spe_record *record)
{
	u32 kind = record->has | record->op_class << 16 | (u32)record->op_payload << 24;

	return kind | (record->events & GENMASK(18, 0)) << 32 |
	       min(record->source, GENMASK(11, 0)) << 51 | BIT(63);
}

static inline u32 sample_of(struct class_cache *cache, const struct spe_record *record)
{
	u64 signature = record_signature(record);
	size_t slot = signature * 0x9e3779b97f4a7c15 >> (64 - CLASS_CACHE_BITS);

	if (unlikely(cache->signatures[slot] != signature))
		class_cache_load(cache, record, slot);
	return (u32)cache->numbers[slot] << 16 | record->total_lat;
}

static inline const u32 *samples_items(const struct samples *samples)
{
	return samples->extra_room ? samples->items : samples->first;
}

static inline void samples_prefetch_end(const struct samples *samples)
{
	prefetch(samples_items(samples) + samples->nr);
}

/* Those that return a bool give false if memory ran out. */
bool samples_append(struct samples *samples, struct sample_pool *pool, const u32 *items, u32 nr);
u64 samples_count(const struct samples *samples);
/* Frees @from. */
bool samples_merge(struct samples *into, struct samples *from, struct sample_pool *pool);
void samples_free(struct samples *samples);
void sample_pool_free(struct sample_pool *pool);

void samples_figures(const struct samples *samples, const struct classes *classes,
		     struct figures_scratch *scratch, struct figures *figures);

#endif /* REPORT_SAMPLES_H */
