// SPDX-License-Identifier: MIT
/*
 * The inner loops of the fast path, where nearly all of a pass's time is spent. They take atoms and
 * the common address packets along blocks that are already linked, and leave everything else to the
 * packet loop.
 */
#include "etm/flow.h"

/* A joined event's count of instructions must not wrap. */
#define MAX_JOINED_INSTRUCTIONS (1 << 30)

/* The common forms of address packet: gives the size of the one at @p, or 0 for any other packet. */
static inline unsigned int peek_address(const u64 *history, const u8 *p, u64 *address)
{
	if (*p == ETM_HDR_ADDR_SHORT) {
		*address = etm_short_address(history[0], p + 1, ETM_IS0);
		return 2 + (p[1] >> 7);
	}
	if (*p >= ETM_HDR_ADDR_MATCH && *p < ETM_HDR_ADDR_MATCH + ETM_ADDRESS_HISTORY) {
		*address = history[*p - ETM_HDR_ADDR_MATCH];
		return 1;
	}
	if (*p == ETM_HDR_ADDR_32) {
		*address = (history[0] & GENMASK(63, 32)) | etm_address_low_half(p + 1, ETM_IS0);
		return 1 + sizeof(u32);
	}
	return 0;
}

/* ETM_UNLINKED, and nothing is counted, if this is the first such edge. */
static inline u32 count_edge(struct etm_blocks *blocks, u32 from, u64 address)
{
	struct etm_edge *edge = etm_find_edge(blocks, from, address);

	edge->count += !!edge->to;
	return edge->to;
}

struct progress {
	const u8 *p;
	u32 at;
	u32 last; /* the exit taken last, if it was taken here */
	u32 atoms; /* that are left of the packet at @p */
	const u8 *after_address; /* the end of the latest address packet that was taken here */
};

/* Counts on the blocks. Stops at the first link that is not yet made. */
static void count_ranges(struct etm_decoder *d, struct progress *progress, const u8 *end)
{
	struct etm_blocks *blocks = d->client.blocks;
	struct etm_exit *exits = blocks->exits.items;
	u32 at = progress->at, last = 0, atoms = 0;
	const u8 *p = progress->p, *after_address = NULL;

	while (p < end) {
		unsigned int size;
		u64 address;

		if (*p >= ETM_HDR_ATOM_6) {
			atoms = etm_atoms[*p - ETM_HDR_ATOM_6];
			do {
				u32 exit = at + (atoms & 1);

				if (unlikely(!exits[exit].next))
					goto out;
				exits[exit].count++;
				at = exits[exit].next;
				last = exit;
				atoms >>= 1;
			} while (atoms > 1);
			p++;
			continue;
		}
		size = peek_address(d->parser.history, p, &address);
		if (unlikely(!size))
			break;
		if (at == ETM_NOWHERE) {
			u32 next = count_edge(blocks, last - 1, address);

			if (unlikely(!next))
				break;
			at = next;
		} else if (unlikely(etm_block(blocks, at)->start != address)) {
			break;
		}
		etm_push_address(&d->parser, address, ETM_IS0);
		p += size;
		after_address = p;
	}
out:
	*progress = (struct progress){ p, at, last, atoms, after_address };
}

static inline void begin_event(struct etm_event *event, const struct etm_decoder *d,
			       const struct etm_block *block)
{
	*event = (struct etm_event){ .range.start = block->start,
				     .range.last_size = A64_INSN_SIZE,
				     .range.instructions = block->instructions,
				     .timestamp = d->state.timestamp,
				     .source = block->source,
				     .scope = d->scope,
				     .kind = ETM_EVENT_RANGE,
				     .cycles = ETM_NO_CYCLES };
}

/* @exit is the way out of the event's last block. An indirect branch's target comes later. */
static inline void end_event(struct etm_event *event, const struct etm_blocks *blocks, u32 exit)
{
	const struct etm_block *block = etm_block(blocks, exit);
	u64 end = block->start + (u64)block->instructions * A64_INSN_SIZE;
	bool taken = exit & (block->branch != BRANCH_NONE);

	event->range.end = end;
	event->range.branch = block->branch;
	event->range.conditional = block->conditional;
	event->range.taken = taken;
	event->target = (end - A64_INSN_SIZE + block->offset) |
			-(u64)(!taken | branch_is_indirect(block->branch));
}

/* Likewise, but gives events. The list has room for those of all the packets before @end. */
static __always_inline void list_ranges(struct etm_decoder *d, struct progress *progress,
					const u8 *end, bool joins)
{
	const struct etm_blocks blocks = *d->client.blocks;
	struct etm_event *next = d->events.items + d->events.nr;
	u32 at = progress->at, last = 0, atoms = 0, region = 0;
	const u8 *p = progress->p, *after_address = NULL;
	bool is_open = false; /* the latest event lacks its end */

	while (p < end) {
		unsigned int size;
		u64 address;

		if (*p >= ETM_HDR_ATOM_6) {
			for (atoms = etm_atoms[*p - ETM_HDR_ATOM_6]; atoms > 1; atoms >>= 1) {
				const struct etm_block *block = etm_block(&blocks, at);
				u32 exit = at + (atoms & 1);

				if (unlikely(!blocks.exits.items[exit].next))
					goto out;
				if (joins && region && region == block->region &&
				    next[-1].range.instructions < MAX_JOINED_INSTRUCTIONS) {
					next[-1].range.instructions += block->instructions;
					next[-1].joined++;
				} else {
					if (is_open)
						end_event(next - 1, &blocks, last);
					begin_event(next++, d, block);
					is_open = true;
				}
				region = block->branch > BRANCH_JUMP ? 0 : block->region;
				at = blocks.exits.items[exit].next;
				last = exit;
			}
			p++;
			continue;
		}
		size = peek_address(d->parser.history, p, &address);
		if (unlikely(!size))
			break;
		if (at == ETM_NOWHERE) {
			u32 name = *etm_find_name(&blocks, d->fast.scope, address);

			if (unlikely(!name))
				break;
			end_event(next - 1, &blocks, last);
			next[-1].target = address;
			is_open = false;
			at = name;
		} else if (unlikely(etm_block(&blocks, at)->start != address)) {
			break;
		}
		etm_push_address(&d->parser, address, ETM_IS0);
		p += size;
		after_address = p;
	}
out:
	if (is_open)
		end_event(next - 1, &blocks, last);
	d->events.nr = next - d->events.items;
	*progress = (struct progress){ p, at, last, atoms, after_address };
}

static bool may_run(const struct etm_decoder *d)
{
	return d->phase == ETM_FOLLOWING && d->fast.at != ETM_NOWHERE && !d->open.size &&
	       !d->state_changed && d->parser.has_context && d->usage.use == ETM_USE_DECODED &&
	       !d->in_gap && d->nr_ranges && !d->fast.must_return && !flow_is_waiting(d);
}

/* So that the events of one run need little room. */
#define MAX_LISTED_BYTES 128

void fast_run(struct etm_decoder *d, size_t limit)
{
	const u8 *bytes = d->stream.bytes;
	size_t end = d->stream.size > ETM_PACKET_MAX ? d->stream.size - ETM_PACKET_MAX : 0;
	struct progress progress = { .p = bytes + d->at, .at = d->fast.at };

	if (!may_run(d))
		return;
	end = min(end, limit);
	if (d->client.counting)
		count_ranges(d, &progress, bytes + end);
	else if (!array_reserve(&d->events, (size_t)MAX_LISTED_BYTES * ETM_ATOMS_MAX))
		d->out_of_memory = true;
	else if (d->stream.joins)
		list_ranges(d, &progress, bytes + min(end, d->at + MAX_LISTED_BYTES), true);
	else
		list_ranges(d, &progress, bytes + min(end, d->at + MAX_LISTED_BYTES), false);

	d->at = progress.p - bytes;
	d->fast.at = progress.at;
	d->nr_ranges += !!progress.last;
	if (progress.after_address == progress.p)
		d->ranges_at_jump = d->nr_ranges;
	if (progress.at == ETM_NOWHERE) {
		const struct etm_block *block = etm_block(d->client.blocks, progress.last);

		d->fast.address = block->start + (u64)block->instructions * A64_INSN_SIZE;
		if (d->client.counting)
			d->waiting_block = progress.last - 1;
		else
			d->waiting_event = d->events.nr;
	}
	/* The packet loop takes the next packet, less any atoms that are taken already. */
	if (progress.atoms > 1 && progress.atoms != etm_atoms[*progress.p - ETM_HDR_ATOM_6])
		d->fast.atoms_left = progress.atoms;
}
