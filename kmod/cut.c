// SPDX-License-Identifier: GPL-2.0
/* Where to cut a run of trace, so that a decoder is harmed as little, or as much, as intended. */
#include <wire/frame.h>
#include <wire/spe.h>

#include "core.h"

/* The last places, at or before some limit, where a packet and a record end; 0 for none. */
struct spe_ends {
	size_t packet;
	size_t record;
};

static struct spe_ends find_spe_ends(const u8 *data, size_t limit)
{
	struct spe_ends ends = {};

	for (size_t at = 0; at < limit;) {
		u8 header = data[at++];

		/* An extended header is only the first byte of its packet. */
		if ((header & ~3) == SPE_HDR_EXTENDED)
			continue;
		if (header >= SPE_HDR_EVENTS)
			at += spe_payload_size(header);
		if (at > limit)
			break;
		ends.packet = at;
		if (header == SPE_HDR_END || header == SPE_HDR_TIMESTAMP)
			ends.record = at;
	}
	return ends;
}

/* At most @limit bytes: whole frames; for SPE whole records, or failing that whole packets. */
size_t tpmu_cut_clean(enum test_pmu_trace trace, const u8 *data, size_t limit)
{
	struct spe_ends ends;

	if (trace == TEST_PMU_TRACE_ETM_FRAMES)
		return round_down(limit, CS_FRAME_SIZE);
	if (trace == TEST_PMU_TRACE_ETM_RAW)
		return limit;
	ends = find_spe_ends(data, limit);
	return ends.record ?: ends.packet ?: limit;
}

/* Less than @size: without the last frame or byte, or the packet that closes the last record. */
size_t tpmu_cut_short(enum test_pmu_trace trace, const u8 *data, size_t size)
{
	if (trace != TEST_PMU_TRACE_SPE)
		return tpmu_cut_clean(trace, data, size - 1);
	return find_spe_ends(data, (find_spe_ends(data, size).record ?: size) - 1).packet;
}
