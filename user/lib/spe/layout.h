/* SPDX-License-Identifier: MIT */
/*
 * A CPU writes its records in a few layouts. Once the packet decoder has seen one, the next record
 * with the same headers in the same places needs one comparison, and a load for each field.
 */
#ifndef SPE_LAYOUT_H
#define SPE_LAYOUT_H

#include "spe/packet.h"
#include "spe/record.h"

#define SPE_LAYOUT_BYTES   128
#define SPE_LAYOUTS	   32
#define SPE_SHUFFLED_BYTES 64
#define SPE_GATHERED_BYTES 32
#define SPE_LANE_BYTES	   16
#define SPE_NO_BYTE	   0xff
/* How far the fast path may read: through a record, and the one after it. */
#define SPE_LAYOUT_REACH (2 * SPE_LAYOUT_BYTES)

/* The numbers of the bits of enum spe_has. */
enum spe_field {
	SPE_FIELD_PC,
	SPE_FIELD_TARGET,
	SPE_FIELD_VA,
	SPE_FIELD_PA,
	SPE_FIELD_PREV_TARGET,
	SPE_FIELD_TOTAL_LAT,
	SPE_FIELD_ISSUE_LAT,
	SPE_FIELD_XLAT_LAT,
	SPE_FIELD_EVENTS,
	SPE_FIELD_SOURCE,
	SPE_FIELD_OP,
	SPE_FIELD_CONTEXT,
	SPE_FIELD_TIMESTAMP,
	SPE_FIELD_UNKNOWN,
	NR_SPE_FIELDS
};

/*
 * Two layouts agree up to some header, so a tree that looks at a few bytes tells all of them apart.
 * A leaf leads only to itself, so that every search can take as many steps and has no branch to
 * mispredict.
 */
struct spe_node {
	size_t look_at;
	const struct spe_node *next[256];
};

struct spe_layout {
	u8 mask[SPE_LAYOUT_BYTES]; /* of the headers and the padding */
	u8 headers[SPE_LAYOUT_BYTES];
	/*
	 * The first bytes of a struct spe_record: for each lane of the trace's record, which of its
	 * bytes they come from, or SPE_NO_BYTE; and those that come from none.
	 */
	u8 from[SPE_SHUFFLED_BYTES / SPE_LANE_BYTES][SPE_GATHERED_BYTES];
	u8 fixed[SPE_GATHERED_BYTES];
	u64 field_mask[NR_SPE_FIELDS]; /* 0 if the field is absent */
	u8 field_at[NR_SPE_FIELDS];
	u16 has;
	u8 op_class;
	u8 size;
	u8 padding;
	struct spe_node leaf;
} __attribute__((aligned(64)));

/* Zeroed, it is empty. It holds nothing of any one stream, so a thread needs only one. */
struct spe_layouts {
	struct spe_layout list[SPE_LAYOUTS];
	struct spe_node inner[SPE_LAYOUTS];
	const struct spe_node *root;
	unsigned int depth;
	unsigned int nr;
	unsigned int misses;
	bool without_shuffles; /* so that a test can compare both ways */
};

/* The field that a packet with a payload fills, and what it adds to its record's .has. */
enum spe_field spe_field_of(const struct spe_packet *packet);
u16 spe_has_of(const struct spe_packet *packet);

/* Remember the layout of the undamaged record that @bytes holds, if it is worth it. */
void spe_layouts_learn(struct spe_layouts *layouts, struct spe_bytes bytes);

/* SSE2 on x86-64 and NEON on arm64, which every such CPU has. */
typedef u64 spe_vector __attribute__((vector_size(16), may_alias));
typedef spe_vector spe_loose_vector __attribute__((aligned(1)));

static inline bool spe_half_matches(const struct spe_layout *layout, const u8 *p, size_t at)
{
	const spe_vector *mask = (const spe_vector *)(layout->mask + at);
	const spe_vector *headers = (const spe_vector *)(layout->headers + at);
	const spe_loose_vector *bytes = (const spe_loose_vector *)(p + at);
	spe_vector differs = ((bytes[0] & mask[0]) ^ headers[0]) |
			     ((bytes[1] & mask[1]) ^ headers[1]) |
			     ((bytes[2] & mask[2]) ^ headers[2]) |
			     ((bytes[3] & mask[3]) ^ headers[3]);

	return !(differs[0] | differs[1]);
}

/* The only layout that the record at @p can have. SPE_LAYOUT_BYTES there must be readable. */
static inline const struct spe_layout *spe_layouts_guess(const struct spe_layouts *layouts,
							 const u8 *p)
{
	const struct spe_node *node = layouts->root;
	unsigned int steps = layouts->depth;

	do
		node = node->next[p[node->look_at]];
	while (--steps);
	return container_of(node, const struct spe_layout, leaf);
}

static inline bool spe_layout_matches(const struct spe_layout *layout, const u8 *p)
{
	const size_t half = SPE_LAYOUT_BYTES / 2;

	return spe_half_matches(layout, p, 0) &&
	       (layout->size <= half || spe_half_matches(layout, p, half));
}

#endif /* SPE_LAYOUT_H */
