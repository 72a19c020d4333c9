/* SPDX-License-Identifier: MIT */
/*
 * What an SPE record's operation, events and data source mean, as a sample's traits and flags. A
 * trace has few distinct combinations, so a worker keeps the answers in a cache.
 */
#ifndef SOURCE_SPE_TRAITS_H
#define SOURCE_SPE_TRAITS_H

#include "source/sample.h"
#include "spe/record.h"

#define SPE_TRAIT_CACHE_BITS 11

struct spe_traits {
	u64 signature;
	u32 traits;
	u16 flags;
};

/* Zeroed, it is empty. */
struct spe_trait_cache {
	struct spe_traits slots[1 << SPE_TRAIT_CACHE_BITS];
};

void spe_traits_work_out(struct spe_traits *out, const struct spe_record *record, u64 midr);

/* @scheme is spe_source_scheme(@midr). */
static inline const struct spe_traits *spe_traits_of(struct spe_trait_cache *cache,
						     const struct spe_record *record, u64 midr,
						     u64 scheme)
{
	/* All that the answer depends on. It is never 0, since every record has a PC. */
	u64 signature = get_le32(&record->has) | min(record->source, 63) << 32 | scheme << 38 |
			record->events << 40;
	struct spe_traits *slot =
		&cache->slots[signature * 0x9e3779b97f4a7c15 >> (64 - SPE_TRAIT_CACHE_BITS)];

	if (unlikely(slot->signature != signature)) {
		slot->signature = signature;
		spe_traits_work_out(slot, record, midr);
	}
	return slot;
}

#endif /* SOURCE_SPE_TRAITS_H */
