// SPDX-License-Identifier: GPL-2.0
#include "etm_walk.h"

#include "selftests/random.h"

/* Across the ends of a 32-bit address and of both short ones. */
#define BASE UINT64_C(0xaaaaffffe000)

/* The opcodes are written out here, so that the decoder's own classifier is checked too. */
static const struct instruction {
	u32 opcode;
	u8 offset_at, offset_bits;
	u8 branch;
	bool takes_atom;
} instructions[] = {
	{ .opcode = 0xd503201f }, /* nop */
	{ .opcode = 0xf9400020 }, /* ldr */
	{ .opcode = 0xd5033bbf }, /* dmb */
	{ .opcode = 0xd53bd040 }, /* mrs */
	{ .opcode = 0xd503207f }, /* wfi: see takes_atom() */
	{ 0x14000000, 0, 26, BRANCH_JUMP, true }, /* b */
	{ 0xd5033fdf, 0, 0, BRANCH_NONE, true }, /* isb */
	{ 0x94000000, 0, 26, BRANCH_CALL, true },
	{ 0x54000001, 5, 19, BRANCH_JUMP, true }, /* b.ne */
	{ 0xb4000003, 5, 19, BRANCH_JUMP, true }, /* cbz */
	{ 0x37080002, 5, 14, BRANCH_JUMP, true }, /* tbnz */
	{ 0xd61f0200, 0, 0, BRANCH_INDIRECT_JUMP, true },
	{ 0xd63f0040, 0, 0, BRANCH_INDIRECT_CALL, true },
	{ 0xd73f0822, 0, 0, BRANCH_INDIRECT_CALL, true }, /* blraa */
	{ 0xd65f03c0, 0, 0, BRANCH_RETURN, true },
	{ 0xd65f0bff, 0, 0, BRANCH_RETURN, true }, /* retaa */
	{ 0xd69f03e0, 0, 0, BRANCH_EXCEPTION_RETURN, true },
};

enum {
	WFI = 4,
	JUMP = 5,
};

static bool one_in(struct walk *w, u64 n)
{
	return !random_below(&w->random, n);
}

static u64 address_of(u32 index)
{
	return BASE + 4 * index;
}

static bool has_option(const struct walk *w, u64 option)
{
	return w->tracer.config & option;
}

static bool takes_atom(const struct walk *w, u32 index)
{
	if (w->kinds[index] == WFI)
		return w->tracer.trcidr2 & ETM_TRCIDR2_WFXMODE;
	return instructions[w->kinds[index]].takes_atom;
}

static void make_program(struct walk *w)
{
	for (u32 i = 0; i < WALK_INSTRUCTIONS; i++) {
		u8 kind = random_below(&w->random, one_in(w, 3) ? ARRAY_SIZE(instructions) : WFI);
		const struct instruction *instruction;
		u32 offset;

		w->kinds[i] = i == WALK_INSTRUCTIONS - 1 ? JUMP : kind;
		w->targets[i] = random_below(&w->random, WALK_INSTRUCTIONS);
		instruction = &instructions[w->kinds[i]];
		offset = (w->targets[i] - i) & (BIT(instruction->offset_bits) - 1);
		put_le32(w->text + 4 * i, instruction->opcode | offset << instruction->offset_at);
	}
	w->truth.code = (struct etm_code){ BASE, sizeof(w->text), w->text, NULL };
}

static void make_tracer(struct walk *w)
{
	bool ete = one_in(w, 2);

	w->tracer = (struct etm_tracer){
		.config = ETM_TRCCONFIGR_CONTEXT_ID | ETM_TRCCONFIGR_TIMESTAMP,
		.trcidr0 = ETM_DEFAULT_TRCIDR0,
		.trcidr1 = ete ? ETE_DEFAULT_TRCIDR1 : ETM_DEFAULT_TRCIDR1,
		.trcidr2 = ETM_DEFAULT_TRCIDR2 | (one_in(w, 2) ? ETM_TRCIDR2_WFXMODE : 0),
	};
	w->tracer.config |= one_in(w, 3) ? ETM_TRCCONFIGR_RETURN_STACK : 0;
	w->tracer.config |= one_in(w, 4) ? ETM_TRCCONFIGR_BRANCH_BROADCAST : 0;
	etm_tracer_v4(&w->tracer);
}

/* Where the next packet goes, after any atoms that wait. */
static u8 *next(struct walk *w)
{
	u8 *p;

	if (!array_reserve(&w->trace, 4 * ETM_PACKET_MAX))
		abort();
	p = etm_put_atoms(w->trace.items + w->trace.nr, w->atoms, w->nr_atoms);
	w->atoms = 0;
	w->nr_atoms = 0;
	return p;
}

static void wrote(struct walk *w, const u8 *end)
{
	w->trace.nr = end - w->trace.items;
}

static void remember(struct walk *w, u64 address)
{
	memmove(w->history + 1, w->history, sizeof(w->history) - sizeof(*w->history));
	w->history[0] = address;
}

/* In any of the forms that fit. */
static void put_address(struct walk *w, u64 address)
{
	unsigned int age = random_below(&w->random, ETM_ADDRESS_HISTORY);
	u64 differs = address ^ w->history[0];
	u8 *p = next(w);

	if (w->history[age] == address)
		p = etm_put_address_match(p, age);
	else if (!(differs >> 17) && !one_in(w, 8))
		p = etm_put_address_short(p, address, differs >> 9 ? 2 : 1, ETM_IS0);
	else
		p = etm_put_address_long(p, address, differs >> 32 || one_in(w, 4) ? 8 : 4,
					 ETM_IS0);
	wrote(w, p);
	remember(w, address);
}

static void put_place(struct walk *w)
{
	struct etm_context context = {
		.info = ETM_CONTEXT_AARCH64 | ETM_CONTEXT_NON_SECURE | ETM_CONTEXT_HAS_ID,
		.id = w->thread,
	};

	if (one_in(w, 2)) {
		wrote(w, etm_put_context(next(w), &context));
		put_address(w, address_of(w->pc));
		return;
	}
	wrote(w, etm_put_address_context(next(w), address_of(w->pc), 8, ETM_IS0, &context));
	remember(w, address_of(w->pc));
}

static void put_time(struct walk *w, u64 previous)
{
	w->time += 1 + random_below(&w->random, BIT(random_below(&w->random, 40)));
	wrote(w, etm_put_timestamp(next(w), w->time, etm_timestamp_size(w->time, previous)));
}

static void put_sync(struct walk *w)
{
	wrote(w, etm_put_trace_info(etm_put_async(next(w)), one_in(w, 2) ? 0x100 : 0));
	memset(w->history, 0, sizeof(w->history));
	w->depth = 0;
	put_time(w, 0);
	put_place(w);
}

static void expect(struct walk *w, enum etm_event_kind kind, struct trace_range range, u64 target)
{
	struct etm_event event = { range, target, w->time, NULL, w->thread, kind, 0, 0 };

	if (kind == ETM_EVENT_RESTART)
		event.scope = ETM_NO_SCOPE;
	run_note(&w->truth, &event);
}

static struct trace_range range_until(const struct walk *w, u32 end)
{
	return (struct trace_range){
		.start = address_of(w->pc),
		.end = address_of(end),
		.instructions = end - w->pc,
		.last_size = 4,
	};
}

static u32 last_of_block(const struct walk *w, u32 index)
{
	while (!takes_atom(w, index))
		index++;
	return index;
}

static void put_exception(struct walk *w, bool at_target)
{
	u32 end = w->pc + random_below(&w->random, last_of_block(w, w->pc) - w->pc + 1);
	struct trace_range range = { .exception = one_in(w, 2) ? ETM_EXC_IRQ : ETM_EXC_CALL };

	if (at_target)
		end = w->pc;
	if (end > w->pc)
		expect(w, ETM_EVENT_RANGE, range_until(w, end), ETM_NO_ADDRESS);
	range.start = address_of(end);
	range.end = range.start;
	expect(w, ETM_EVENT_EXCEPTION, range, ETM_NO_ADDRESS);
	wrote(w, etm_put_exception(next(w), range.exception, at_target));
	put_address(w, range.start);
	if (one_in(w, 2)) {
		range = (struct trace_range){ .start = ETM_NO_ADDRESS, .end = ETM_NO_ADDRESS };
		expect(w, ETM_EVENT_RESTART, range, ETM_NO_ADDRESS);
		wrote(w, etm_put_header(next(w), ETM_HDR_TRACE_ON));
		put_time(w, w->time);
		w->depth = 0;
	}
	w->thread = 1 + random_below(&w->random, 3);
	w->pc = random_below(&w->random, WALK_INSTRUCTIONS);
	put_place(w);
}

static void put_atom(struct walk *w, bool taken)
{
	w->atoms |= (u64)taken << w->nr_atoms++;
	if (w->nr_atoms == 64 || one_in(w, 16))
		wrote(w, next(w));
}

static void put_source_address(struct walk *w, u64 address)
{
	u8 *p = next(w);

	wrote(w, etm_put_address_long(p, address, 8, ETM_IS0));
	*p = ETM_HDR_SOURCE_64;
	remember(w, address);
}

static void push_return(struct walk *w, u32 index)
{
	if (w->depth == ARRAY_SIZE(w->returns))
		memmove(w->returns, w->returns + 1, --w->depth * sizeof(*w->returns));
	w->returns[w->depth++] = index;
}

/* False if the decoder must learn the target from the next atom. */
static bool run_block(struct walk *w)
{
	bool by_source = w->tracer.protocol == ETM_PROTOCOL_ETE && one_in(w, 32) &&
			 !has_option(w, ETM_TRCCONFIGR_RETURN_STACK);
	u32 last = last_of_block(w, w->pc), target = w->targets[last];
	const struct instruction *instruction = &instructions[w->kinds[last]];
	struct trace_range range = range_until(w, last + 1);
	bool taken = instruction->offset_at == 0 || by_source || one_in(w, 2);
	bool pops = instruction->branch == BRANCH_RETURN && w->depth &&
		    has_option(w, ETM_TRCCONFIGR_RETURN_STACK) && !one_in(w, 4);

	range.branch = instruction->branch;
	range.conditional = instruction->offset_at;
	range.taken = taken && range.branch != BRANCH_NONE;
	if (pops)
		target = w->returns[--w->depth];
	else if (branch_is_indirect(range.branch) && one_in(w, 2))
		target = random_below(&w->random, WALK_INSTRUCTIONS);
	if (branch_is_call(range.branch))
		push_return(w, last + 1);
	expect(w, ETM_EVENT_RANGE, range, range.taken ? address_of(target) : ETM_NO_ADDRESS);
	if (by_source)
		put_source_address(w, address_of(last));
	else
		put_atom(w, taken);
	w->pc = range.taken ? target : last + 1;
	if (pops || !range.taken)
		return !pops;
	if (branch_is_indirect(range.branch) && one_in(w, 32))
		put_exception(w, true);
	else if (branch_is_indirect(range.branch) && one_in(w, 64))
		put_sync(w);
	else if (branch_is_indirect(range.branch) || has_option(w, ETM_TRCCONFIGR_BRANCH_BROADCAST))
		put_address(w, address_of(w->pc));
	return true;
}

static void put_extras(struct walk *w)
{
	if (one_in(w, 40))
		put_time(w, w->time);
	if (one_in(w, 40))
		wrote(w, etm_put_cycles(next(w), random_below(&w->random, 40)));
	if (one_in(w, 200))
		wrote(w, etm_put_header(next(w), ETM_HDR_IGNORE + random_below(&w->random, 4)));
	if (one_in(w, 100))
		put_exception(w, false);
	if (one_in(w, 300))
		put_sync(w);
}

void walk_make(struct walk *w, u64 seed, unsigned int ranges)
{
	*w = (struct walk){ .random = seed, .thread = 1 };
	w->truth.counts = MAP_OF(struct seen_count);
	make_tracer(w);
	make_program(w);
	put_sync(w);
	for (unsigned int i = 0; i < ranges; i++) {
		while (!run_block(w))
			;
		put_extras(w);
	}
	wrote(w, next(w));
}

void walk_free(struct walk *w)
{
	array_free(&w->trace);
	etm_run_free(&w->truth);
}
