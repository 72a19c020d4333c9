/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Control flow into ETMv4 or ETE packets, compressed as a tracer's are. Each function writes at
 * @p and returns the end of what it wrote, which may be nothing.
 *
 * A stream is a sync, a trace on and a position; then blocks. After an exception or a gap comes
 * another trace on and position, and after any later sync a position.
 */
#ifndef WIRE_ETM_COMPRESS_H
#define WIRE_ETM_COMPRESS_H

#include <wire/a64.h>
#include <wire/etm.h>

/* The most that one call writes. */
#define ETM_COMPRESS_MAX 32

/* No deeper than a decoder's, which must hold all that this one does. */
#define ETM_RETURN_STACK_DEPTH 8

/* The instructions from @start through the branch or ISB at @pc, which went on to @next. */
struct etm_block {
	u64 start, pc, next;
	bool taken, direct, indirect, link;
};

/* The caller sets the first three members and zeroes the rest. */
struct etm_compressor {
	bool return_stack;
	bool branch_broadcast;
	u32 cycle_threshold; /* 0 counts no cycles; otherwise each instruction is one */

	u64 history[ETM_ADDRESS_HISTORY];
	u64 returns[ETM_RETURN_STACK_DEPTH]; /* a ring, with the newest at @top */
	unsigned int top, depth;
	u32 atoms, nr_atoms;
	u32 cycles;
	u64 time;
};

static inline u8 *etm_compress_flush(struct etm_compressor *c, u8 *p)
{
	p = etm_put_atoms(p, c->atoms, c->nr_atoms);
	c->atoms = 0;
	c->nr_atoms = 0;
	return p;
}

static inline u8 *etm_compress_sync(struct etm_compressor *c, u8 *p)
{
	p = etm_put_async(etm_compress_flush(c, p));
	memset(c->history, 0, sizeof(c->history));
	c->depth = 0;
	c->time = 0;
	return etm_put_trace_info(p, c->cycle_threshold);
}

static inline u8 *etm_compress_trace_on(struct etm_compressor *c, u8 *p)
{
	c->depth = 0;
	return etm_put_header(etm_compress_flush(c, p), ETM_HDR_TRACE_ON);
}

static inline void etm_remember_address(struct etm_compressor *c, u64 address)
{
	c->history[2] = c->history[1];
	c->history[1] = c->history[0];
	c->history[0] = address;
}

static inline u8 *etm_compress_position(struct etm_compressor *c, u8 *p, u64 address,
					const struct etm_context *context)
{
	unsigned int size = (address | c->history[0]) >> 32 ? 8 : 4;

	etm_remember_address(c, address);
	return etm_put_address_context(etm_compress_flush(c, p), address, size, ETM_IS0, context);
}

static inline u8 *etm_put_shortest_address(const struct etm_compressor *c, u8 *p, u64 address)
{
	u64 changed = address ^ c->history[0];

	for (unsigned int age = 0; age < ETM_ADDRESS_HISTORY; age++)
		if (address == c->history[age])
			return etm_put_address_match(p, age);
	for (unsigned int size = 1; size <= 2; size++)
		if (!(changed >> etm_short_address_bits(size, ETM_IS0)))
			return etm_put_address_short(p, address, size, ETM_IS0);
	return etm_put_address_long(p, address, changed >> 32 ? 8 : 4, ETM_IS0);
}

static inline u8 *etm_compress_address(struct etm_compressor *c, u8 *p, u64 address)
{
	p = etm_put_shortest_address(c, etm_compress_flush(c, p), address);
	etm_remember_address(c, address);
	return p;
}

/* Whether a decoder's return stack will supply the target of the taken branch that ends @block. */
static inline bool etm_predict_return(struct etm_compressor *c, const struct etm_block *block)
{
	if (block->link) {
		c->top = (c->top + 1) % ETM_RETURN_STACK_DEPTH;
		c->returns[c->top] = block->pc + A64_INSN_SIZE;
		c->depth += c->depth < ETM_RETURN_STACK_DEPTH;
		return false;
	}
	if (!block->indirect || !c->depth || c->returns[c->top] != block->next)
		return false;
	c->top = (c->top + ETM_RETURN_STACK_DEPTH - 1) % ETM_RETURN_STACK_DEPTH;
	c->depth--;
	return true;
}

static inline bool etm_needs_target(struct etm_compressor *c, const struct etm_block *block)
{
	if (!block->taken)
		return false;
	if (c->branch_broadcast)
		return block->direct || block->indirect;
	if (c->return_stack && etm_predict_return(c, block))
		return false;
	return block->indirect;
}

static inline u8 *etm_compress_cycles(struct etm_compressor *c, u8 *p, u64 start, u64 end)
{
	if (!c->cycle_threshold)
		return p;
	c->cycles += (end - start) / A64_INSN_SIZE;
	if (c->cycles < c->cycle_threshold)
		return p;
	p = etm_compress_flush(c, p);
	if ((c->cycles - c->cycle_threshold) >> 20)
		p = etm_put_cycles_header(p, ETM_HDR_CYCLES_UNKNOWN, ETM_NO_COMMIT);
	else
		p = etm_put_cycles(p, c->cycles - c->cycle_threshold);
	c->cycles = 0;
	return p;
}

static inline u8 *etm_compress_block(struct etm_compressor *c, u8 *p, const struct etm_block *block)
{
	c->atoms |= (u32)block->taken << c->nr_atoms++;
	if (etm_needs_target(c, block))
		p = etm_compress_address(c, p, block->next);
	else if (c->nr_atoms == ETM_ATOMS_MAX)
		p = etm_compress_flush(c, p);
	return etm_compress_cycles(c, p, block->start, block->pc + A64_INSN_SIZE);
}

/* The instructions from @start up to @resume ran, and then came an exception. */
static inline u8 *etm_compress_exception(struct etm_compressor *c, u8 *p, enum etm_exception type,
					 u64 start, u64 resume)
{
	p = etm_put_exception(etm_compress_flush(c, p), type, false);
	return etm_compress_cycles(c, etm_compress_address(c, p, resume), start, resume);
}

static inline u8 *etm_compress_timestamp(struct etm_compressor *c, u8 *p, u64 ticks)
{
	unsigned int size = etm_timestamp_size(ticks, c->time);

	c->time = ticks;
	p = etm_compress_flush(c, p);
	if (c->cycle_threshold)
		return etm_put_timestamp_cycles(p, ticks, size, c->cycles);
	return etm_put_timestamp(p, ticks, size);
}

#endif /* WIRE_ETM_COMPRESS_H */
