/* SPDX-License-Identifier: MIT */
/*
 * The blocks of A64 code that trace has run through, each linked to the blocks that follow it, so
 * that an atom costs one load and one increment. A block belongs to one scope: see decoder.h.
 */
#ifndef ETM_BLOCKS_H
#define ETM_BLOCKS_H

#include "base/array.h"
#include "etm/range.h"

/* A block is named by the index of its first exit. These two names are no block's. */
#define ETM_UNLINKED 0
#define ETM_NOWHERE  2 /* the trace has yet to give an address */

enum etm_block_state {
	ETM_BLOCK_UNREAD,
	ETM_BLOCK_WHOLE, /* its last instruction takes an atom */
	ETM_BLOCK_CUT, /* the code ends before any does */
};

struct etm_block {
	u64 start;
	const void *source; /* as in struct etm_code */
	u32 scope;
	u32 instructions;
	u32 region; /* see struct etm_client */
	s32 offset; /* from a direct branch to its target */
	u8 branch; /* enum branch_kind */
	u8 state; /* enum etm_block_state */
	bool conditional;
};

/* A block has two: for N atoms, then for E atoms. */
struct etm_exit {
	u32 next;
	u32 count;
};

/* How often one indirect branch went to one address. */
struct etm_edge {
	u64 address;
	u32 from;
	u32 to; /* ETM_UNLINKED in a free slot */
	u32 count;
};

/* Zeroed, it is empty. */
struct etm_blocks {
	ARRAY(struct etm_block) blocks;
	ARRAY(struct etm_exit) exits;
	/* Two hash tables: the blocks by scope and address, and the edges. */
	u32 *names;
	size_t nr_name_slots;
	struct etm_edge *edges;
	size_t nr_edge_slots;
	size_t nr_edges;
	u64 bytes_counted; /* of trace; it bounds the counts */
};

struct etm_tally {
	struct trace_range range;
	u64 target; /* ETM_NO_ADDRESS if the branch was not taken, or if the trace did not say */
	u64 count;
	const void *source;
	u32 scope;
};

/* Whether it is time to drain the blocks, to keep memory bounded and counts from wrapping. */
bool etm_blocks_full(const struct etm_blocks *blocks);
/*
 * Take the next count, from *@at on, which is 0 at first; false if there are no more. Free the
 * blocks after the last, since taking changes them.
 */
bool etm_blocks_take(struct etm_blocks *blocks, size_t *at, struct etm_tally *tally);
/* Leaves it empty. */
void etm_blocks_free(struct etm_blocks *blocks);

/* The rest is for the fast path. Each adds what is not there, and fails only for lack of memory. */

/* ETM_UNLINKED on failure. */
u32 etm_blocks_get(struct etm_blocks *blocks, u32 scope, u64 address);
/* Count an edge from the indirect branch that ends @from. */
bool etm_blocks_count_edge(struct etm_blocks *blocks, u32 from, u64 address);

struct trace_range etm_block_range(const struct etm_block *block, bool taken);
/* Of a direct branch, else ETM_NO_ADDRESS. */
u64 etm_block_target(const struct etm_block *block);

static inline struct etm_block *etm_block(const struct etm_blocks *blocks, u32 name)
{
	return &blocks->blocks.items[name / 2];
}

static inline size_t etm_hash(u32 owner, u64 address)
{
	return (address + ((u64)owner << 24)) * UINT64_C(0x9e3779b97f4a7c15) >> 40;
}

/* These two give the entry, or the free slot where it belongs. There must be at least one block. */

static inline u32 *etm_find_name(const struct etm_blocks *blocks, u32 scope, u64 address)
{
	for (size_t slot = etm_hash(scope, address);; slot++) {
		u32 *name = &blocks->names[slot & (blocks->nr_name_slots - 1)];
		const struct etm_block *block = etm_block(blocks, *name);

		if (!*name || (block->start == address && block->scope == scope))
			return name;
	}
}

static inline struct etm_edge *etm_find_edge(const struct etm_blocks *blocks, u32 from, u64 address)
{
	for (size_t slot = etm_hash(from, address);; slot++) {
		struct etm_edge *edge = &blocks->edges[slot & (blocks->nr_edge_slots - 1)];

		if (likely(edge->address == address && edge->from == from) || !edge->to)
			return edge;
	}
}

#endif /* ETM_BLOCKS_H */
