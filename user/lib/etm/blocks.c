// SPDX-License-Identifier: MIT
#include "etm/blocks.h"

#include <wire/a64.h>
#include <wire/etm.h>

#define FIRST_SLOTS 1024
/* About 20 MB with their blocks. */
#define MAX_LINKS 200000
/* Half of what could wrap a count, which leaves room for the step that passes it. */
#define MAX_BYTES (UINT32_MAX / ETM_ATOMS_MAX / 2)

static bool reserve_link(struct etm_blocks *blocks)
{
	struct etm_blocks grown = { .nr_slots = max(2 * blocks->nr_slots, FIRST_SLOTS) };

	if (2 * (blocks->nr_links + 1) <= blocks->nr_slots)
		return true;
	grown.links = calloc(grown.nr_slots, sizeof(*grown.links));
	if (!grown.links)
		return false;
	for (size_t i = 0; i < blocks->nr_slots; i++) {
		const struct etm_link *link = &blocks->links[i];

		if (link->next)
			*etm_find_link(&grown, link->owner, link->address) = *link;
	}
	free(blocks->links);
	blocks->links = grown.links;
	blocks->nr_slots = grown.nr_slots;
	return true;
}

static u32 add_block(struct etm_blocks *blocks, u32 scope, u64 address)
{
	/* The names up to ETM_NOWHERE get blocks too, whose exits lead nowhere. */
	do {
		struct etm_block *block;

		if (!array_reserve(&blocks->exits, 2))
			return ETM_UNLINKED;
		block = array_add(&blocks->blocks);
		if (!block)
			return ETM_UNLINKED;
		block->start = address;
		block->scope = scope;
		memset(&blocks->exits.items[blocks->exits.nr], 0, 2 * sizeof(struct etm_exit));
		blocks->exits.nr += 2;
	} while (blocks->exits.nr - 2 <= ETM_NOWHERE);
	return blocks->exits.nr - 2;
}

static void fill_link(struct etm_blocks *blocks, struct etm_link *link, u32 owner, u64 address,
		      u32 next)
{
	*link = (struct etm_link){ .address = address, .owner = owner, .next = next };
	blocks->nr_links++;
}

u32 etm_blocks_get(struct etm_blocks *blocks, u32 scope, u64 address)
{
	u32 owner = etm_scope_owner(scope);
	struct etm_link *link;

	if (!reserve_link(blocks))
		return ETM_UNLINKED;
	link = etm_find_link(blocks, owner, address);
	if (!link->next)
		fill_link(blocks, link, owner, address, add_block(blocks, scope, address));
	return link->next;
}

bool etm_blocks_count_trip(struct etm_blocks *blocks, u32 from, u64 address)
{
	struct etm_link *link = etm_find_link(blocks, from, address);

	if (!link->next) {
		u32 next = etm_blocks_get(blocks, etm_block(blocks, from)->scope, address);

		if (!next || !reserve_link(blocks))
			return false;
		link = etm_find_link(blocks, from, address);
		fill_link(blocks, link, from, address, next);
	}
	link->count++;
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
	return blocks->nr_links > MAX_LINKS || blocks->bytes_counted > MAX_BYTES;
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

static int take_counts(struct etm_blocks *blocks, int (*take)(void *arg, const struct etm_tally *),
		       void *arg)
{
	struct etm_tally tally;
	int ret = 0;

	/* What is left on an indirect branch's exit after this went to targets unknown. */
	for (size_t i = 0; i < blocks->nr_slots && !ret; i++) {
		const struct etm_link *link = &blocks->links[i];

		if (!link->count || link->owner & 1)
			continue;
		blocks->exits.items[link->owner + 1].count -= link->count;
		tally = tally_of(etm_block(blocks, link->owner), true, link->address, link->count);
		ret = take(arg, &tally);
	}
	for (size_t i = 0; i < blocks->exits.nr && !ret; i++) {
		const struct etm_block *block = etm_block(blocks, i);
		bool taken = i & 1;

		if (!blocks->exits.items[i].count)
			continue;
		tally = tally_of(block, taken, taken ? etm_block_target(block) : ETM_NO_ADDRESS,
				 blocks->exits.items[i].count);
		ret = take(arg, &tally);
	}
	return ret;
}

int etm_blocks_drain(struct etm_blocks *blocks, int (*take)(void *arg, const struct etm_tally *),
		     void *arg)
{
	int ret = take_counts(blocks, take, arg);

	etm_blocks_free(blocks);
	return ret;
}

void etm_blocks_free(struct etm_blocks *blocks)
{
	array_free(&blocks->blocks);
	array_free(&blocks->exits);
	free(blocks->links);
	*blocks = (struct etm_blocks){};
}
