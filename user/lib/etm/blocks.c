// SPDX-License-Identifier: MIT
#include "etm/blocks.h"

#include <wire/a64.h>
#include <wire/etm.h>

#define FIRST_SLOTS 1024
/* Blocks and edges together: about 20 MB. */
#define MAX_ENTRIES 250000
/* Half of what could wrap a count, which leaves room for the step that passes it. */
#define MAX_BYTES (UINT32_MAX / ETM_ATOMS_MAX / 2)

static bool reserve_name(struct etm_blocks *blocks)
{
	size_t nr_slots = max(4 * blocks->nr_name_slots, FIRST_SLOTS);
	u32 *names;

	if (2 * blocks->blocks.nr < blocks->nr_name_slots)
		return true;
	names = calloc(nr_slots, sizeof(*names));
	if (!names)
		return false;
	free(blocks->names);
	blocks->names = names;
	blocks->nr_name_slots = nr_slots;
	for (u32 name = ETM_NOWHERE + 2; name < blocks->exits.nr; name += 2) {
		const struct etm_block *block = etm_block(blocks, name);

		*etm_find_name(blocks, block->scope, block->start) = name;
	}
	return true;
}

static bool reserve_edge(struct etm_blocks *blocks)
{
	struct etm_blocks grown = { .nr_edge_slots = max(2 * blocks->nr_edge_slots, FIRST_SLOTS) };

	if (2 * blocks->nr_edges < blocks->nr_edge_slots)
		return true;
	grown.edges = calloc(grown.nr_edge_slots, sizeof(*grown.edges));
	if (!grown.edges)
		return false;
	for (size_t i = 0; i < blocks->nr_edge_slots; i++) {
		const struct etm_edge *edge = &blocks->edges[i];

		if (edge->to)
			*etm_find_edge(&grown, edge->from, edge->address) = *edge;
	}
	free(blocks->edges);
	blocks->edges = grown.edges;
	blocks->nr_edge_slots = grown.nr_edge_slots;
	return true;
}

static u32 add_block(struct etm_blocks *blocks, u32 scope, u64 address)
{
	if (!array_reserve(&blocks->exits, 2) || !array_reserve(&blocks->blocks, 1))
		return ETM_UNLINKED;
	blocks->blocks.items[blocks->blocks.nr++] = (struct etm_block){ .start = address,
									.scope = scope };
	memset(&blocks->exits.items[blocks->exits.nr], 0, 2 * sizeof(struct etm_exit));
	blocks->exits.nr += 2;
	return blocks->exits.nr - 2;
}

/* The names up to ETM_NOWHERE get blocks too, whose exits lead nowhere. */
static bool begin(struct etm_blocks *blocks)
{
	add_block(blocks, 0, 0);
	return add_block(blocks, 0, 0) == ETM_NOWHERE && reserve_edge(blocks);
}

u32 etm_blocks_get(struct etm_blocks *blocks, u32 scope, u64 address)
{
	u32 *name;

	if ((!blocks->edges && !begin(blocks)) || !reserve_name(blocks))
		return ETM_UNLINKED;
	name = etm_find_name(blocks, scope, address);
	if (!*name)
		*name = add_block(blocks, scope, address);
	return *name;
}

bool etm_blocks_count_edge(struct etm_blocks *blocks, u32 from, u64 address)
{
	struct etm_edge *edge;

	if (!reserve_edge(blocks))
		return false;
	edge = etm_find_edge(blocks, from, address);
	if (!edge->to) {
		u32 to = etm_blocks_get(blocks, etm_block(blocks, from)->scope, address);

		if (!to)
			return false;
		*edge = (struct etm_edge){ .address = address, .from = from, .to = to };
		blocks->nr_edges++;
	}
	edge->count++;
	return true;
}

struct trace_range etm_block_range(const struct etm_block *block, bool taken)
{
	return (struct trace_range){
		.start = block->start,
		.end = block->start + (u64)block->instructions * A64_INSN_SIZE,
		.instructions = block->instructions,
		.last_size = A64_INSN_SIZE,
		.branch = block->branch,
		.conditional = block->conditional,
		.taken = taken && block->branch != BRANCH_NONE,
	};
}

u64 etm_block_target(const struct etm_block *block)
{
	if (block->branch != BRANCH_JUMP && block->branch != BRANCH_CALL)
		return ETM_NO_ADDRESS;
	return block->start + (u64)(block->instructions - 1) * A64_INSN_SIZE + block->offset;
}

bool etm_blocks_full(const struct etm_blocks *blocks)
{
	return blocks->blocks.nr + blocks->nr_edges > MAX_ENTRIES ||
	       blocks->bytes_counted > MAX_BYTES;
}

static struct etm_tally tally_of(const struct etm_block *block, bool taken, u64 target, u32 count)
{
	return (struct etm_tally){
		.range = etm_block_range(block, taken),
		.target = target,
		.count = count,
		.source = block->source,
		.scope = block->scope,
	};
}

bool etm_blocks_take(struct etm_blocks *blocks, size_t *at, struct etm_tally *tally)
{
	/* What is left on an indirect branch's exit after this went to targets unknown. */
	while (*at < blocks->nr_edge_slots) {
		const struct etm_edge *edge = &blocks->edges[(*at)++];

		if (!edge->count)
			continue;
		blocks->exits.items[edge->from + 1].count -= edge->count;
		*tally = tally_of(etm_block(blocks, edge->from), true, edge->address, edge->count);
		return true;
	}
	while (*at - blocks->nr_edge_slots < blocks->exits.nr) {
		size_t exit = (*at)++ - blocks->nr_edge_slots;
		const struct etm_block *block = etm_block(blocks, exit);
		bool taken = exit & 1;

		if (!blocks->exits.items[exit].count)
			continue;
		*tally = tally_of(block, taken, taken ? etm_block_target(block) : ETM_NO_ADDRESS,
				  blocks->exits.items[exit].count);
		return true;
	}
	return false;
}

void etm_blocks_free(struct etm_blocks *blocks)
{
	array_free(&blocks->blocks);
	array_free(&blocks->exits);
	free(blocks->names);
	free(blocks->edges);
	*blocks = (struct etm_blocks){};
}
