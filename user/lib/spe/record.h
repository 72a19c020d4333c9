/* SPDX-License-Identifier: MIT */
/* One sampled operation, and what its raw numbers mean. */
#ifndef SPE_RECORD_H
#define SPE_RECORD_H

#include "base/base.h"

/* Which packets a record had. A member of struct spe_record whose packet is absent is 0. */
enum spe_has {
	SPE_HAS_PC = 1 << 0,
	SPE_HAS_TARGET = 1 << 1,
	SPE_HAS_VA = 1 << 2,
	SPE_HAS_PA = 1 << 3,
	SPE_HAS_PREV_TARGET = 1 << 4,
	SPE_HAS_TOTAL_LAT = 1 << 5,
	SPE_HAS_ISSUE_LAT = 1 << 6,
	SPE_HAS_XLAT_LAT = 1 << 7,
	SPE_HAS_EVENTS = 1 << 8,
	SPE_HAS_SOURCE = 1 << 9,
	SPE_HAS_OP = 1 << 10,
	SPE_HAS_CONTEXT = 1 << 11,
	SPE_HAS_TIMESTAMP = 1 << 12,
	SPE_HAS_UNKNOWN = 1 << 13, /* an index or an operation class that has no name here */
};

/* Addresses are as a program sees them: the top byte is 0xff in the kernel, and has no tag. */
struct spe_record {
	u64 events;
	u64 source;
	/* The reader loads @context with @has, and @has with the operation, so keep this order. */
	u32 context;
	u16 has;
	u8 op_payload;
	u8 op_class;
	u16 issue_lat;
	u16 xlat_lat;
	u16 total_lat;
	u8 el;
	u64 pc;
	u64 timestamp; /* the counter's value, not nanoseconds */

	/* The details, which most counts have no use for. */
	u64 target;
	u64 va;
	u64 pa;
	u64 prev_target;
};

/* Whether the operation is an SVE or SME one that a predicate governs. */
bool spe_is_predicated(const struct spe_record *record);

/* A MIDR without its variant and revision names a model. */
#define SPE_MODEL_MASK	0xff0ffff0
#define SPE_NEOVERSE_N1 0x410fd0c0

/* perf's name for an event bit, such as "L1D-REFILL"; NULL if it has none on the CPU @midr. */
const char *spe_event_name(unsigned int bit, u64 midr);

/* A number below 4 that is equal for CPUs whose data sources have the same names. */
unsigned int spe_source_scheme(u64 midr);
/* Where a load's data came from, such as "l1" or "dram"; NULL if unknown for the CPU @midr. */
const char *spe_source_name(u64 source, u64 midr);

#endif /* SPE_RECORD_H */
