// SPDX-License-Identifier: MIT
#include <linux/perf_event.h>

#include "source/perf/data_source.h"

#define L1_MISSED  (BIT(TRAIT_CACHED) | BIT(TRAIT_L1) | BIT(TRAIT_L1_MISS))
#define LLC_HIT	   (L1_MISSED | BIT(TRAIT_LLC))
#define LLC_MISSED (LLC_HIT | BIT(TRAIT_LLC_MISS))

#define OLD_REMOTE_RAM	 (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2)
#define OLD_REMOTE_CACHE (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2)

/* By level number. Older kernels give only the bits in @old. */
static const struct level {
	const char *name;
	u32 old;
	u32 if_hit;
	u32 if_missed;
} levels[16] = {
	[1] = { "l1", PERF_MEM_LVL_L1, BIT(TRAIT_CACHED) | BIT(TRAIT_L1), L1_MISSED },
	[2] = { "l2", PERF_MEM_LVL_L2, L1_MISSED, L1_MISSED },
	[3] = { "l3", PERF_MEM_LVL_L3, LLC_HIT, LLC_MISSED },
	[4] = { "l4", 0, LLC_HIT, LLC_MISSED },
	[5] = { "fill-buffer", 0, L1_MISSED, L1_MISSED },
	[6] = { "system-cache", 0, LLC_HIT, LLC_MISSED },
	[7] = { "l1", 0, BIT(TRAIT_CACHED) | BIT(TRAIT_L1), BIT(TRAIT_CACHED) },
	[8] = { "uncached", PERF_MEM_LVL_UNC, 0, 0 },
	[9] = { "cxl", 0, LLC_MISSED, LLC_MISSED },
	[10] = { "device", PERF_MEM_LVL_IO, 0, 0 },
	[11] = { "any-cache", OLD_REMOTE_CACHE, BIT(TRAIT_CACHED), LLC_MISSED },
	[12] = { "fill-buffer", PERF_MEM_LVL_LFB, L1_MISSED, L1_MISSED },
	[13] = { "dram", PERF_MEM_LVL_LOC_RAM | OLD_REMOTE_RAM, LLC_MISSED, LLC_MISSED },
	[14] = { "persistent", 0, LLC_MISSED, LLC_MISSED },
};

static const struct level *level_of(union perf_mem_data_src source)
{
	if (levels[source.mem_lvl_num].name)
		return &levels[source.mem_lvl_num];
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		if (source.mem_lvl & levels[i].old)
			return &levels[i];
	}
	return NULL;
}

static u32 level_traits(union perf_mem_data_src source)
{
	const struct level *level = level_of(source);
	bool remote = source.mem_remote || source.mem_lvl & (OLD_REMOTE_RAM | OLD_REMOTE_CACHE);
	bool modified = source.mem_snoop & PERF_MEM_SNOOP_HITM;

	if (!level)
		return 0;
	/* A miss says where the data was not. */
	if (source.mem_lvl & PERF_MEM_LVL_MISS && !(source.mem_lvl & PERF_MEM_LVL_HIT) &&
	    level->if_hit != level->if_missed)
		return level->if_missed;
	if (remote && level->if_hit == LLC_MISSED)
		return LLC_MISSED | data_source_traits("remote-dram");
	if (remote)
		return LLC_MISSED | data_source_traits(modified ? "remote-hitm" : "remote");
	if (modified || source.mem_snoopx & PERF_MEM_SNOOPX_PEER)
		return level->if_hit | L1_MISSED |
		       data_source_traits(modified ? "peer-core-hitm" : "peer-core");
	return level->if_hit | data_source_traits(level->name);
}

u32 perf_data_source_traits(u64 word)
{
	const union perf_mem_data_src source = { .val = word };
	u32 traits = level_traits(source);

	if (source.mem_op & PERF_MEM_OP_STORE)
		traits |= BIT(TRAIT_STORE) | BIT(TRAIT_WRITE);
	else if (source.mem_op & PERF_MEM_OP_LOAD)
		traits |= BIT(TRAIT_LOAD);
	if (source.mem_lock & PERF_MEM_LOCK_LOCKED)
		traits |= BIT(TRAIT_WRITE);
	if (source.mem_dtlb & PERF_MEM_TLB_HIT)
		traits |= BIT(TRAIT_TLB);
	else if (source.mem_dtlb & PERF_MEM_TLB_MISS)
		traits |= BIT(TRAIT_TLB) | BIT(TRAIT_TLB_MISS);
	return traits;
}
