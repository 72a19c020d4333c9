/* SPDX-License-Identifier: MIT */
/* The fast path for records of known layouts, and what it shares with the packet decoder. */
#ifndef SPE_FAST_H
#define SPE_FAST_H

#include "spe/decoder.h"

#define SPE_TOP_BYTE GENMASK(63, 56)

/* A code address has no top byte. As in perf, non-secure EL1 and EL2 are the kernel's half. */
static inline u64 spe_pc_of_payload(u64 payload)
{
	static const u64 top_bytes[8] = { [4 + 1] = SPE_TOP_BYTE, [4 + 2] = SPE_TOP_BYTE };

	return (payload & SPE_ADDR_BITS) | top_bytes[wire_get(SPE_ADDR_NS | SPE_ADDR_EL, payload)];
}

static inline u64 spe_va_of_payload(u64 payload)
{
	u64 address = payload & SPE_ADDR_BITS;

	return address | (-(u64)(address >> 52 == 0xf) & SPE_TOP_BYTE);
}

static inline void spe_fill_details(struct spe_record *record, const u64 *fields)
{
	record->target = spe_pc_of_payload(fields[SPE_FIELD_TARGET]);
	record->va = spe_va_of_payload(fields[SPE_FIELD_VA]);
	record->pa = fields[SPE_FIELD_PA] & SPE_ADDR_BITS;
	record->prev_target = spe_pc_of_payload(fields[SPE_FIELD_PREV_TARGET]);
}

static inline void spe_fill_brief(struct spe_record *record, const u64 *fields, u16 has,
				  u8 op_class)
{
	record->pc = spe_pc_of_payload(fields[SPE_FIELD_PC]);
	record->events = fields[SPE_FIELD_EVENTS];
	record->source = fields[SPE_FIELD_SOURCE];
	record->timestamp = fields[SPE_FIELD_TIMESTAMP];
	record->context = fields[SPE_FIELD_CONTEXT];
	record->total_lat = fields[SPE_FIELD_TOTAL_LAT];
	record->issue_lat = fields[SPE_FIELD_ISSUE_LAT];
	record->xlat_lat = fields[SPE_FIELD_XLAT_LAT];
	record->has = has;
	record->op_class = op_class;
	record->op_payload = fields[SPE_FIELD_OP];
	record->el = wire_get(SPE_ADDR_EL, fields[SPE_FIELD_PC]);
}

/* Decode up to the first record whose layout is not known. Returns the number of records. */
size_t spe_decode_known(struct spe_counts *counts, const struct spe_layouts *layouts,
			struct spe_bytes *bytes, struct spe_output output);

#endif /* SPE_FAST_H */
