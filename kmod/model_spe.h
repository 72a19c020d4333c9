/* SPDX-License-Identifier: GPL-2.0 */
/* What the spe model shares with its live source. */
#ifndef TPMU_MODEL_SPE_H
#define TPMU_MODEL_SPE_H

#include "model.h"

/* The type filters and their masks are each in the order of enum spe_type. */
enum spe_field {
	SPE_TS_ENABLE,
	SPE_PA_ENABLE,
	SPE_PCT_ENABLE,
	SPE_JITTER,
	SPE_BRANCH_FILTER,
	SPE_LOAD_FILTER,
	SPE_STORE_FILTER,
	SPE_SIMD_FILTER,
	SPE_FLOAT_FILTER,
	SPE_BRANCH_FILTER_MASK,
	SPE_LOAD_FILTER_MASK,
	SPE_STORE_FILTER_MASK,
	SPE_SIMD_FILTER_MASK,
	SPE_FLOAT_FILTER_MASK,
	SPE_DISCARD,
	SPE_EVENT_FILTER,
	SPE_MIN_LATENCY,
	SPE_INV_EVENT_FILTER,
	SPE_INV_DATA_SRC_FILTER,
	SPE_NR_FIELDS
};

enum spe_type {
	SPE_TYPE_BRANCH,
	SPE_TYPE_LOAD,
	SPE_TYPE_STORE,
	SPE_TYPE_SIMD,
	SPE_TYPE_FLOAT,
	SPE_NR_TYPES
};

/* The revision of the architecture that the CPU claims. */
enum spe_version {
	SPE_V1_0,
	SPE_V1_1,
	SPE_V1_2,
	SPE_V1_3,
	SPE_V1_4,
	SPE_V1_5,
};

struct spe_pmu {
	enum spe_version version;
	u64 seed;
	bool history; /* misses follow from earlier samples, and are not drawn */
	bool page_limit; /* the hardware's limit is rounded to pages */
	bool unretired; /* some samples are of operations that never retire */
	bool no_context; /* the kernel lacks CONFIG_PID_IN_CONTEXTIDR */
};

struct spe_event {
	enum spe_version version;
	u64 random;
	u32 period;
	bool with_context;
};

#ifdef CONFIG_TEST_PMU_LIVE
int spe_live_init(void);
void spe_live_exit(void);
int spe_live_open(struct tpmu_event *ev);
void spe_live_close(struct tpmu_event *ev);
void spe_live_start(struct tpmu_event *ev);
void spe_live_stop(struct tpmu_event *ev);
u64 spe_live_tick(struct tpmu_event *ev, struct pt_regs *regs);
#else
static inline int spe_live_open(struct tpmu_event *ev)
{
	return 0;
}
#endif

#endif /* TPMU_MODEL_SPE_H */
