// SPDX-License-Identifier: MIT
#include "spe/layout.h"

/* A full cache takes a new layout only this rarely, so that many layouts cannot make it thrash. */
#define MISSES_PER_EVICTION 64

enum spe_field spe_field_of(const struct spe_packet *packet)
{
	switch (packet->type) {
	case SPE_PACKET_ADDRESS:
		if (packet->index <= SPE_ADDR_PREV_TARGET)
			return SPE_FIELD_PC + packet->index;
		return SPE_FIELD_UNKNOWN;
	case SPE_PACKET_COUNTER:
		if (packet->index <= SPE_COUNTER_XLAT)
			return SPE_FIELD_TOTAL_LAT + packet->index;
		return SPE_FIELD_UNKNOWN;
	case SPE_PACKET_CONTEXT:
		return packet->index <= SPE_CONTEXT_EL2 ? SPE_FIELD_CONTEXT : SPE_FIELD_UNKNOWN;
	case SPE_PACKET_EVENTS:
		return SPE_FIELD_EVENTS;
	case SPE_PACKET_SOURCE:
		return SPE_FIELD_SOURCE;
	case SPE_PACKET_OPERATION:
		return SPE_FIELD_OP;
	default:
		return SPE_FIELD_TIMESTAMP;
	}
}

static void add_packet(struct spe_layout *layout, const u8 *p, const struct spe_packet *packet)
{
	size_t header_size = packet->size - packet->payload_size;

	memset(layout->mask + layout->size, 0xff, header_size);
	memcpy(layout->headers + layout->size, p, header_size);
	if (packet->payload_size) {
		enum spe_field field = spe_field_of(packet);

		layout->has |= BIT(field);
		layout->field_at[field] = layout->size + header_size;
		layout->field_mask[field] = GENMASK(8 * packet->payload_size - 1, 0);
	}
	if (packet->type == SPE_PACKET_OPERATION)
		layout->op_class = packet->index;
	layout->padding += packet->type == SPE_PACKET_PAD;
	layout->size += packet->size;
}

void spe_layouts_learn(struct spe_layouts *layouts, struct spe_bytes bytes)
{
	struct spe_layout layout = {};

	if (bytes.end - bytes.at > SPE_LAYOUT_BYTES)
		return;
	if (layouts->nr == SPE_LAYOUTS && ++layouts->misses % MISSES_PER_EVICTION)
		return;
	while (bytes.at < bytes.end) {
		struct spe_packet packet = spe_parse(&bytes);

		/* The size of an alignment packet depends on where it is. */
		if (packet.type == SPE_PACKET_PAD && *bytes.at != SPE_HDR_PAD)
			return;
		add_packet(&layout, bytes.at, &packet);
		bytes.at += packet.size;
	}
	if (layouts->nr < SPE_LAYOUTS)
		layouts->list[layouts->nr++] = layout;
	else
		layouts->list[layouts->misses / MISSES_PER_EVICTION % SPE_LAYOUTS] = layout;
}
