// SPDX-License-Identifier: MIT
#include "spe/layout.h"

/* A full cache takes a new layout only this rarely, so that many layouts cannot make it thrash. */
#define MISSES_PER_EVICTION 256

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

u16 spe_has_of(const struct spe_packet *packet)
{
	bool odd_class = packet->type == SPE_PACKET_OPERATION && packet->index > SPE_CLASS_BRANCH;

	return BIT(spe_field_of(packet)) | (odd_class ? SPE_HAS_UNKNOWN : 0);
}

static void add_packet(struct spe_layout *layout, const u8 *p, const struct spe_packet *packet)
{
	size_t header_size = packet->size - packet->payload_size;

	memset(layout->mask + layout->size, 0xff, header_size);
	memcpy(layout->headers + layout->size, p, header_size);
	if (packet->payload_size) {
		enum spe_field field = spe_field_of(packet);

		layout->has |= spe_has_of(packet);
		layout->field_at[field] = layout->size + header_size;
		layout->field_mask[field] = GENMASK(8 * packet->payload_size - 1, 0);
	}
	if (packet->type == SPE_PACKET_OPERATION)
		layout->op_class = packet->index;
	layout->padding += packet->type == SPE_PACKET_PAD;
	layout->size += packet->size;
}

#define MEMBER(field, name)                                           \
	{                                                             \
		SPE_FIELD_##field, offsetof(struct spe_record, name), \
			sizeof(((struct spe_record *)0)->name)        \
	}

/* Say how shuffles of the record's bytes make the start of a struct spe_record. */
static void plan_gathering(struct spe_layout *layout)
{
	static const struct {
		u8 field, offset, size;
	} members[] = {
		MEMBER(EVENTS, events),	      MEMBER(SOURCE, source), MEMBER(CONTEXT, context),
		MEMBER(TOTAL_LAT, total_lat), MEMBER(OP, op_payload), MEMBER(ISSUE_LAT, issue_lat),
		MEMBER(XLAT_LAT, xlat_lat),
	};
	const struct spe_record fixed = { .has = layout->has, .op_class = layout->op_class };

	_Static_assert(offsetof(struct spe_record, pc) == SPE_GATHERED_BYTES, "the rest is loaded");
	memcpy(layout->fixed, &fixed, sizeof(layout->fixed));
	memset(layout->from, SPE_NO_BYTE, sizeof(layout->from));
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		size_t size = __builtin_popcountll(layout->field_mask[members[i].field]) / 8;
		size_t at = layout->field_at[members[i].field];

		for (size_t byte = 0; byte < min(size, members[i].size) && at < SPE_SHUFFLED_BYTES;
		     byte++, at++)
			layout->from[at / SPE_LANE_BYTES][members[i].offset + byte] =
				at % SPE_LANE_BYTES;
	}
}

/* The first place at which the layouts in @set, a bit each, do not all have the same header. */
static size_t first_difference(const struct spe_layouts *layouts, u32 set)
{
	const u8 *first = layouts->list[__builtin_ctz(set)].headers;
	size_t at = SPE_LAYOUT_BYTES;

	for (; set; set &= set - 1) {
		const u8 *other = layouts->list[__builtin_ctz(set)].headers;
		size_t same = 0;

		while (same < at && first[same] == other[same])
			same++;
		at = same;
	}
	return at;
}

/* Remove from @set, and return, the layouts that have @header at @at. */
static u32 take_matching(const struct spe_layouts *layouts, u32 *set, size_t at, u8 header)
{
	u32 taken = 0;

	for (unsigned int i = 0; i < layouts->nr; i++)
		taken |= (u32)(layouts->list[i].headers[at] == header) << i;
	taken &= *set;
	*set &= ~taken;
	return taken;
}

/* The node that tells @set apart. A byte that fits none leads to some layout that will not match. */
static const struct spe_node *grow_tree(struct spe_layouts *layouts, u32 set, unsigned int depth,
					struct spe_node **unused)
{
	struct spe_node *leaf = &layouts->list[__builtin_ctz(set)].leaf;
	size_t at = first_difference(layouts, set);
	struct spe_node *node = at == SPE_LAYOUT_BYTES ? leaf : (*unused)++;

	for (size_t i = 0; i < ARRAY_SIZE(node->next); i++)
		node->next[i] = leaf;
	layouts->depth = max(layouts->depth, depth);
	if (node == leaf)
		return leaf;
	node->look_at = at;
	while (set) {
		u8 header = layouts->list[__builtin_ctz(set)].headers[at];
		u32 branch = take_matching(layouts, &set, at, header);

		node->next[header] = grow_tree(layouts, branch, depth + 1, unused);
	}
	return node;
}

void spe_layouts_learn(struct spe_layouts *layouts, struct spe_bytes bytes)
{
	struct spe_node *unused = layouts->inner;
	struct spe_layout layout;

	if (bytes.end - bytes.at > SPE_LAYOUT_BYTES)
		return;
	if (layouts->nr == SPE_LAYOUTS && ++layouts->misses % MISSES_PER_EVICTION)
		return;
	layout = (struct spe_layout){};
	while (bytes.at < bytes.end) {
		struct spe_packet packet = spe_parse(&bytes);

		/* The size of an alignment packet depends on where it is. */
		if (packet.type == SPE_PACKET_PAD && *bytes.at != SPE_HDR_PAD)
			return;
		add_packet(&layout, bytes.at, &packet);
		bytes.at += packet.size;
	}
	plan_gathering(&layout);
	if (layouts->nr < SPE_LAYOUTS)
		layouts->list[layouts->nr++] = layout;
	else
		layouts->list[layouts->misses / MISSES_PER_EVICTION % SPE_LAYOUTS] = layout;
	layouts->depth = 1;
	layouts->root = grow_tree(layouts, GENMASK(layouts->nr - 1, 0), 0, &unused);
}
