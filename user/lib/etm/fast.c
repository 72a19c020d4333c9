// SPDX-License-Identifier: MIT
/*
 * The fast path: A64 code, under an ETMv4 or ETE tracer that does not speculate. Where the
 * architecture leaves room, as it does for trace that breaks its rules, this does as OpenCSD does.
 */
#include "etm/flow.h"

static struct etm_block *block_at(struct etm_decoder *d, u32 name)
{
	return etm_block(d->client.blocks, name);
}

static u64 position(struct etm_decoder *d)
{
	return d->fast.at == ETM_NOWHERE ? d->fast.address : block_at(d, d->fast.at)->start;
}

static void stop_at(struct etm_decoder *d, u64 address)
{
	d->fast.at = ETM_NOWHERE;
	d->fast.address = address;
}

static void go_to(struct etm_decoder *d, u64 address)
{
	d->has_address = true;
	d->fast.at = etm_blocks_get(d->client.blocks, d->fast.scope, address);
	if (d->fast.at == ETM_UNLINKED) {
		d->out_of_memory = true;
		stop_at(d, address);
	}
}

void fast_reset(struct etm_decoder *d)
{
	d->fast = (struct fast_path){ .at = ETM_NOWHERE, .scope = ETM_NO_SCOPE };
}

/* Blocks and scopes may be gone by the next step, so only the address is kept. */
void fast_suspend(struct etm_decoder *d)
{
	d->fast.address = position(d);
}

void fast_resume(struct etm_decoder *d)
{
	d->fast.scope = ETM_NO_SCOPE;
	if (d->fast.at != ETM_NOWHERE)
		go_to(d, d->fast.address);
}

u64 fast_next_address(struct etm_decoder *d)
{
	return d->fast.at == ETM_NOWHERE ? ETM_NO_ADDRESS : position(d);
}

static void enter_scope(struct etm_decoder *d)
{
	flow_locate(d);
	if (d->fast.scope == d->scope)
		return;
	d->fast.scope = d->scope;
	if (d->fast.at != ETM_NOWHERE)
		go_to(d, position(d));
}

static void push_return(struct fast_path *fast, u64 address)
{
	fast->returns[++fast->top % ETM_RETURN_STACK] = address;
	fast->depth += fast->depth < ETM_RETURN_STACK;
}

/* An indirect branch with no address after it went where the latest call would return. */
static bool pop_return(struct etm_decoder *d)
{
	struct fast_path *fast = &d->fast;

	if (!fast->must_return)
		return true;
	if (!fast->depth)
		return false;
	fast->must_return = false;
	fast->depth--;
	go_to(d, fast->returns[fast->top-- % ETM_RETURN_STACK]);
	return true;
}

static enum branch_kind branch_of(const struct a64_flow *flow)
{
	if (flow->kind == A64_DIRECT)
		return flow->link ? BRANCH_CALL : BRANCH_JUMP;
	if (flow->kind != A64_INDIRECT)
		return BRANCH_NONE;
	if (flow->returns || flow->exception_return)
		return flow->returns ? BRANCH_RETURN : BRANCH_EXCEPTION_RETURN;
	return flow->link ? BRANCH_INDIRECT_CALL : BRANCH_INDIRECT_JUMP;
}

static bool takes_atom(const struct etm_tracer *tracer, const struct a64_flow *flow)
{
	if (flow->kind == A64_WAIT)
		return tracer->trcidr2 & ETM_TRCIDR2_WFXMODE && etm_version(tracer) >= 0x43;
	return a64_is_branch(flow) || flow->kind == A64_ISB || flow->kind == A64_TSTART;
}

static void end_block_with(struct etm_block *block, const struct a64_flow *flow)
{
	block->state = ETM_BLOCK_WHOLE;
	block->branch = branch_of(flow);
	block->conditional = flow->conditional;
	block->offset = flow->offset;
}

static void read_block(struct etm_decoder *d, struct etm_block *block)
{
	u64 address = block->start, size;
	const u8 *code;

	block->source = flow_source(d, address);
	block->state = ETM_BLOCK_CUT;
	while ((code = flow_code(d, address, &size)) && size >= A64_INSN_SIZE) {
		for (; size >= A64_INSN_SIZE; size -= A64_INSN_SIZE, code += A64_INSN_SIZE) {
			struct a64_flow flow;

			address += A64_INSN_SIZE;
			block->instructions++;
			if (!a64_may_change_flow(get_le32(code)))
				continue;
			flow = a64_classify(get_le32(code));
			if (takes_atom(d->stream.tracer, &flow)) {
				end_block_with(block, &flow);
				return;
			}
		}
	}
}

static void emit_block(struct etm_decoder *d, const struct etm_block *block, bool taken)
{
	struct trace_range range = etm_block_range(block, taken);

	flow_range(d, &range, etm_block_target(block), block->source);
}

static u64 block_end(const struct etm_block *block)
{
	return block->start + (u64)block->instructions * A64_INSN_SIZE;
}

static void run_out_of_code(struct etm_decoder *d, const struct etm_block *block)
{
	if (block->instructions)
		emit_block(d, block, false);
	stop_at(d, block_end(block));
	flow_no_code(d, block_end(block));
}

static void leave_block(struct etm_decoder *d, const struct etm_block *block, bool taken)
{
	if (!taken || block->branch == BRANCH_NONE) {
		go_to(d, block_end(block));
		return;
	}
	if (etm_has_return_stack(&d->tracer) && branch_is_call(block->branch))
		push_return(&d->fast, block_end(block));
	if (branch_is_indirect(block->branch)) {
		stop_at(d, block_end(block));
		d->fast.must_return = etm_has_return_stack(&d->tracer);
	} else {
		go_to(d, etm_block_target(block));
	}
}

static bool contradicts(const struct etm_block *block, bool taken)
{
	return !taken && (block->branch == BRANCH_JUMP || block->branch == BRANCH_CALL) &&
	       flow_must_be_taken(block->conditional, block->offset);
}

static void take_atom(struct etm_decoder *d, bool taken)
{
	struct etm_blocks *blocks = d->client.blocks;
	u32 name = d->fast.at, next = blocks->exits.items[name + taken].next;
	struct etm_block block;

	if (block_at(d, name)->state == ETM_BLOCK_UNREAD) {
		read_block(d, block_at(d, name));
		if (d->client.region)
			block_at(d, name)->region = d->client.region(d->client.arg,
								     block_at(d, name));
	}
	/* A copy, since new blocks move the old. */
	block = *block_at(d, name);
	if (block.state == ETM_BLOCK_CUT) {
		run_out_of_code(d, &block);
		return;
	}
	if (d->client.counting) {
		flow_advance(d, block.start);
		blocks->exits.items[name + taken].count++;
		if (taken && branch_is_indirect(block.branch))
			d->waiting_block = name;
	} else {
		emit_block(d, &block, taken);
	}
	if (next > ETM_NOWHERE) {
		d->fast.at = next;
		return;
	}
	leave_block(d, &block, taken);
	/* These exits stay unlinked, as do those that work the return stack, to come this way. */
	if (contradicts(&block, taken))
		flow_wrong_code(d, block.start);
	else if (!taken || !etm_has_return_stack(&d->tracer) || block.branch <= BRANCH_JUMP)
		blocks->exits.items[name + taken].next = d->fast.at;
}

static bool take_atoms(struct etm_decoder *d, u32 atoms)
{
	if (d->fast.atoms_left) {
		atoms = d->fast.atoms_left;
		d->fast.atoms_left = 0;
		d->nr_ranges++;
	}
	enter_scope(d);
	for (; atoms > 1; atoms >>= 1) {
		if (!pop_return(d))
			return false;
		if (d->fast.at != ETM_NOWHERE && d->parser.has_context)
			take_atom(d, atoms & 1);
	}
	return true;
}

/* An exception follows the instructions up to its return address, of which none takes an atom. */
static void run_until(struct etm_decoder *d, u64 end)
{
	struct etm_block block = { .start = position(d) };
	u64 address = block.start, size;

	block.source = flow_source(d, address);
	while (address < end && flow_code(d, address, &size) && size >= A64_INSN_SIZE)
		address += min(size & -A64_INSN_SIZE, end - address);
	block.instructions = (address - block.start) / A64_INSN_SIZE;
	if (address < end) {
		run_out_of_code(d, &block);
		return;
	}
	emit_block(d, &block, false);
	if (d->fast.at == ETM_NOWHERE)
		stop_at(d, end);
	else
		go_to(d, end);
}

static bool take_exception(struct etm_decoder *d, u64 return_address)
{
	enter_scope(d);
	/* The packet gives the branch's target, so the tracer did not pop its return stack. */
	if (d->open.at_target) {
		d->fast.must_return = false;
		go_to(d, return_address);
	}
	if (!pop_return(d))
		return false;
	if (flow_has_begun(d) && position(d) < return_address)
		run_until(d, return_address);
	flow_exception(d, d->open.exception, return_address);
	return true;
}

/* In place of atoms: the branch at @address was taken, and none before it. */
static void take_source_address(struct etm_decoder *d, u64 address)
{
	bool is_lost = d->fast.at == ETM_NOWHERE || position(d) > address;
	struct etm_block block = { .start = is_lost ? address : position(d), .instructions = 1 };
	struct a64_flow flow;
	const u8 *code;
	u64 size;

	code = flow_code(d, address, &size);
	if (!code || size < A64_INSN_SIZE) {
		flow_no_code(d, address);
		return;
	}
	flow = a64_classify(get_le32(code));
	end_block_with(&block, &flow);
	d->has_address = true;
	if (address - block.start < ETM_MAX_LEAP) {
		block.instructions += (address - block.start) / A64_INSN_SIZE;
		block.source = flow_source(d, block.start);
		emit_block(d, &block, true);
	} else {
		block.start = address;
		flow_lose(d, ETM_USE_DAMAGED);
	}
	d->fast.must_return &= !branch_is_call(block.branch);
	leave_block(d, &block, true);
}

bool fast_packet(struct etm_decoder *d, const struct etm_packet *packet)
{
	u64 address = d->parser.history[0];

	switch (packet->kind) {
	case ETM_PACKET_ATOMS:
		return take_atoms(d, packet->atoms);
	case ETM_PACKET_ADDRESS:
		if (d->open.size)
			return take_exception(d, address);
		d->fast.must_return = false;
		go_to(d, address);
		return true;
	case ETM_PACKET_SOURCE_ADDRESS:
		enter_scope(d);
		if (d->parser.has_context)
			take_source_address(d, address);
		return true;
	case ETM_PACKET_TRACE_INFO:
	case ETM_PACKET_TRACE_ON:
		d->fast.must_return = false;
		d->fast.depth = 0;
		return true;
	default:
		return true;
	}
}
