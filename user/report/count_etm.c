// SPDX-License-Identifier: MIT
/* Sharing out an ETM range's instructions among groups. A range may span lines, or functions. */
#include "report/groups.h"

#define WORD_SIZE	 4
#define THUMB_SIZE	 2
#define THUMB_WIDE_FIRST 0xe800 /* a halfword from here up begins a 32-bit instruction */

static unsigned int size_at(const struct trace_edge *edge, u64 address)
{
	const struct trace_range *range = &edge->range;
	struct code code;

	if (range->end - range->start == (u64)range->instructions * WORD_SIZE ||
	    !edge->place.mapping || address >= edge->place.mapping->end ||
	    !mapping_code(edge->place.mapping, address, &code) ||
	    code.size - (address - code.start) < THUMB_SIZE)
		return WORD_SIZE;
	return get_le16(code.bytes + (address - code.start)) < THUMB_WIDE_FIRST ? THUMB_SIZE :
										  WORD_SIZE;
}

static struct flow *flow_at(struct groups_worker *worker, const struct trace_edge *edge,
			    u64 address, struct site *copy)
{
	struct site *site = sites_find(&worker->sites, edge->place.mapping, address);
	u64 cells[NR_FIELDS] = {};
	u32 number;

	if (!site)
		return NULL;
	*copy = *site;
	if (worker->groups->by_site) {
		number = site->note || groups_note_site(worker, site) ? site->note : 0;
	} else {
		groups_fill_place(&edge->place, cells);
		if (!groups_fill_code(worker, site, address, cells) ||
		    !groups_fill_target(worker, &edge->place, PROCESS_LATEST, edge->target, cells))
			return NULL;
		number = groups_get(worker, cells);
	}
	return number ? &group_at(&worker->map, number - 1)->flow : NULL;
}

static void count_branch(struct flow *flow, const struct trace_edge *edge)
{
	u8 branch = edge->range.branch;

	if (branch == BRANCH_NONE)
		return;
	*(edge->range.taken ? &flow->taken : &flow->not_taken) += edge->count;
	if (edge->range.taken && branch_is_call(branch))
		flow->calls += edge->count;
}

/* A loop that goes back to its function's first instruction does not enter the function. */
static bool discount_loop(struct groups_worker *worker, const struct trace_edge *edge,
			  struct site *site)
{
	u8 branch = edge->range.branch;
	struct flow *flow;

	if ((branch != BRANCH_JUMP && branch != BRANCH_INDIRECT_JUMP) ||
	    !site_is_entry(site, edge->target))
		return true;
	flow = flow_at(worker, edge, edge->target, site);
	if (flow)
		flow->entries -= edge->count;
	return flow;
}

static bool add_range(struct groups_worker *worker, const struct trace_edge *edge)
{
	bool singly = worker->groups->options.keys.field_bits & BIT(FIELD_PC);
	u64 address = edge->range.start;
	u32 left = edge->range.instructions;
	struct flow *flow;
	struct site site;

	do {
		u32 nr = 0;

		flow = flow_at(worker, edge, address, &site);
		if (!flow)
			return false;
		flow->in_function |= !!site.symbol;
		flow->entries += site_is_entry(&site, address) ? edge->count : 0;
		if (!singly && edge->range.end - 1 <= site.key.addresses.last)
			nr = left;
		while (nr < left && (!nr || (!singly && address <= site.key.addresses.last))) {
			address += size_at(edge, address);
			nr++;
		}
		flow->count += nr * edge->count;
		left -= nr;
	} while (left);
	count_branch(flow, edge);
	return discount_loop(worker, edge, &site);
}

static bool add_branch(struct groups_worker *worker, const struct trace_edge *edge)
{
	struct flow *flow;
	struct site site;

	if (edge->range.branch == BRANCH_NONE)
		return true;
	flow = flow_at(worker, edge, edge->range.end - edge->range.last_size, &site);
	if (!flow)
		return false;
	flow->count += edge->count;
	count_branch(flow, edge);
	return true;
}

int groups_add_edges(void *arg, unsigned int worker, const struct trace_edge *edges, size_t nr)
{
	struct groups *groups = arg;
	struct groups_worker *counter = groups_worker(groups, worker);
	bool branches = groups->options.keys.key_bits & BRANCH_KEYS;

	if (!counter)
		return -ENOMEM;
	for (const struct trace_edge *edge = edges; edge < edges + nr; edge++) {
		if (!(branches ? add_branch(counter, edge) : add_range(counter, edge)))
			return -ENOMEM;
	}
	return 0;
}
