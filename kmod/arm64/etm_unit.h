/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trace unit and its sink: the current thread's control flow goes in, and filtered, compressed
 * and framed packets go to the AUX ring. All calls are on the event's CPU with interrupts off.
 */
#ifndef TPMU_ETM_UNIT_H
#define TPMU_ETM_UNIT_H

#include <wire/etm_compress.h>
#include <wire/frame.h>

#include "model_etm.h"

/* The most packet bytes that come of one block or exception. */
#define ETM_STEP_MAX (4 * ETM_COMPRESS_MAX)

struct etm_unit {
	struct tpmu_event *ev;
	struct etm_sink *sink; /* NULL if trace goes straight to the ring */
	struct etm_compressor compressor;
	struct cs_framer framer;
	u8 context_info;
	bool in_record; /* the open AUX record has been begun with a sync */
	bool on; /* a decoder knows where the next block starts */
	bool timestamps;
	u32 timestamp_period; /* in instructions, or 0 */
	u32 since_timestamp; /* instructions */
	u32 since_sync; /* bytes */
	u8 packets[ETM_STEP_MAX];
	u8 frames[CS_FRAMED_MAX(ETM_STEP_MAX)];
};

/* False if the real driver could not have enabled the tracer or its sink. */
bool etm_unit_start(struct etm_unit *unit, struct tpmu_event *ev);
void etm_unit_stop(struct etm_unit *unit);

void etm_unit_block(struct etm_unit *unit, const struct etm_block *block);
/* The instructions from @start up to @resume ran, and then the thread entered the kernel. */
void etm_unit_exception(struct etm_unit *unit, enum etm_exception type, u64 start, u64 resume);

/* What comes next does not follow from what came last. */
static inline void etm_unit_gap(struct etm_unit *unit)
{
	unit->on = false;
}

#endif /* TPMU_ETM_UNIT_H */
