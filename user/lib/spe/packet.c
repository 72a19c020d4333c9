// SPDX-License-Identifier: MIT
#include "spe/packet.h"

#define EVERY_SIZE(header, type)                                                     \
	[(header)] = (type), [(header) + 0x10] = (type), [(header) + 0x20] = (type), \
	[(header) + 0x30] = (type)

const u8 spe_header_types[256] = {
	[SPE_HDR_PAD] = SPE_PACKET_PAD,
	[SPE_HDR_END] = SPE_PACKET_END,
	[SPE_HDR_TIMESTAMP] = SPE_PACKET_TIMESTAMP,
	[SPE_HDR_EXTENDED... SPE_HDR_EXTENDED + 3] = SPE_PACKET_EXTENDED,
	[SPE_HDR_OPERATION... SPE_HDR_OPERATION + 3] = SPE_PACKET_OPERATION,
	[SPE_HDR_CONTEXT... SPE_HDR_CONTEXT + 3] = SPE_PACKET_CONTEXT,
	[SPE_HDR_COUNTER... SPE_HDR_COUNTER + 7] = SPE_PACKET_COUNTER,
	[SPE_HDR_ADDRESS... SPE_HDR_ADDRESS + 7] = SPE_PACKET_ADDRESS,
	EVERY_SIZE(SPE_HDR_EVENTS, SPE_PACKET_EVENTS),
	EVERY_SIZE(SPE_HDR_SOURCE, SPE_PACKET_SOURCE),
};

struct spe_packet spe_parse_extended(const struct spe_bytes *bytes)
{
	unsigned int high = *bytes->at - SPE_HDR_EXTENDED;
	struct spe_packet packet = { .index = 8 * high, .size = 2 };
	size_t left = bytes->end - bytes->at;

	if (left < 2)
		return (struct spe_packet){ .type = SPE_PACKET_CUT, .size = 1 };
	packet.type = spe_header_types[bytes->at[1]];
	if (packet.type == SPE_PACKET_PAD) {
		size_t alignment = 2U << high;
		size_t size = alignment - (bytes->at - bytes->start) % alignment;

		return (struct spe_packet){ .type = SPE_PACKET_PAD, .size = min(size, left) };
	}
	if (packet.type != SPE_PACKET_ADDRESS && packet.type != SPE_PACKET_COUNTER)
		return (struct spe_packet){ .type = SPE_PACKET_BAD, .size = 1 };
	return spe_parse_payload(packet, bytes->at + 1, bytes->end);
}

/*
 * SPE has no sync packet. But one of any 16 bytes in a row starts a packet, so follow the packets
 * from each of them: once those paths have merged into one, that is the true path.
 */
const u8 *spe_find_boundary(struct spe_bytes bytes, const u8 *limit)
{
	u32 paths = BIT(SPE_LONGEST_PACKET) - 1; /* bit N: a packet may start N bytes on */

	while (bytes.at < limit) {
		struct spe_packet packet = spe_parse(&bytes);
		bool certain = paths == 1;
		unsigned int step;

		if (packet.type == SPE_PACKET_CUT)
			break;
		paths = (paths & ~1U) | 1U << packet.size;
		step = __builtin_ctz(paths);
		if (step > limit - bytes.at)
			break;
		paths >>= step;
		bytes.at += step;
		if (certain && spe_ends_record(&packet))
			return bytes.at;
	}
	return NULL;
}
