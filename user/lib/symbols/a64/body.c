// SPDX-License-Identifier: MIT
/* Reading a function's code, and the places of its variables. */
#include "symbols/a64/body.h"

/* The ranges of all a function's variables, counted in instructions. Later ones are left out. */
#define STEPS_MAX (1 << 24)
/* Each access to the stack looks through all of these. */
#define STACK_VARIABLES_MAX (1 << 12)

struct variable_walk {
	struct body *body;
	size_t steps;
	int frame_base; /* a register; A64_NO_REGISTER for the entry's SP; or -1 if not known */
	Dwarf_Die scopes[DIE_DEPTH_MAX + 1]; /* the innermost one with code, at each depth */
};

size_t body_index(const struct body *body, u64 address)
{
	size_t low = 0, high = body->code.nr;
	size_t guess = high ? (address - body->code.items[0].address) / sizeof(u32) : 0;

	/* Most functions are in one part. */
	if (guess < high && body->code.items[guess].address == address)
		return guess;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (body->code.items[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool add_code(struct body *body, const struct code_range *range)
{
	size_t nr = (range->end - range->start) / sizeof(u32), size;
	const u8 *bytes = elf_file_bytes(&body->debug->image->elf, range->start, &size);

	if (nr > size / sizeof(u32) || nr > INSTRUCTIONS_MAX - body->code.nr ||
	    !array_reserve(&body->code, nr))
		return false;
	for (size_t at = 0; at < nr * sizeof(u32); at += sizeof(u32))
		body->code.items[body->code.nr++] = (struct instruction){
			.address = range->start + at, .bits = get_le32(bytes + at)
		};
	return true;
}

/* Compilers list the part that has the entry first. */
static bool read_code(struct body *body)
{
	struct code_ranges ranges = {};
	bool ok = debug_add_ranges(body->debug, body->die, &ranges, 0);
	u64 entry = ok ? ranges.items[0].start : 0;

	ranges_finish(&ranges);
	array_for_each(range, &ranges)
		ok = ok && add_code(body, range);
	array_free(&ranges);
	body->entry = body_index(body, entry);
	return ok && body->entry < body->code.nr;
}

static bool may_use(u32 bits, unsigned int reg)
{
	return RT(bits) == reg || RN(bits) == reg || RM(bits) == reg || RT2(bits) == reg;
}

/* A register keeps its type, so that need only be given at the ends, and where it is used. */
static void add_typed(struct variable_walk *walk, u64 start, u64 end, struct typed_register typed)
{
	struct body *body = walk->body;

	for (size_t i = body_index(body, start); i < body->code.nr; i++) {
		struct instruction *instruction = &body->code.items[i];

		if (instruction->address >= end || ++walk->steps > STEPS_MAX)
			return;
		if (instruction->address != start && instruction->address != end - sizeof(u32) &&
		    !may_use(instruction->bits, typed.reg))
			continue;
		if (!array_reserve(&body->typed, 1))
			return;
		typed.next = instruction->typed;
		body->typed.items[body->typed.nr++] = typed;
		instruction->typed = body->typed.nr;
	}
}

static void add_on_stack(struct variable_walk *walk, struct stack_variable variable)
{
	if (walk->body->variables.nr < STACK_VARIABLES_MAX &&
	    array_reserve(&walk->body->variables, 1))
		walk->body->variables.items[walk->body->variables.nr++] = variable;
}

static bool is_in(u8 atom, u8 first)
{
	return atom >= first && atom < first + NR_REGISTERS;
}

/* A variable is in a register, is a register plus a constant, or is in memory at such a sum. */
static void add_location(struct variable_walk *walk, struct type *type, u64 start, u64 end,
			 const Dwarf_Op *ops, size_t nr)
{
	struct type *pointee = type->kind == TYPE_POINTER ? type->target : NULL;
	bool is_value = nr == 2 && ops[1].atom == DW_OP_stack_value;
	s64 offset = nr ? ops[0].number : 0;
	int base;

	if (nr != 1 && !is_value)
		return;
	if (is_in(ops[0].atom, DW_OP_reg0) && pointee)
		add_typed(walk, start, end,
			  (struct typed_register){ .type = pointee,
						   .reg = ops->atom - DW_OP_reg0 });
	if (ops[0].atom != DW_OP_fbreg && !is_in(ops[0].atom, DW_OP_breg0))
		return;
	base = ops[0].atom == DW_OP_fbreg ? walk->frame_base : ops[0].atom - DW_OP_breg0;
	if (base < 0 || offset < -INT32_MAX || offset > INT32_MAX)
		return;
	if (ops[0].atom == DW_OP_fbreg || base == A64_FP || base == A64_SP) {
		if (!is_value)
			add_on_stack(walk,
				     (struct stack_variable){ start, end, type, offset, base });
	} else if (is_value ? pointee : type_has_members(type) ? type : NULL) {
		add_typed(walk, start, end,
			  (struct typed_register){ .type = is_value ? pointee : type,
						   .offset = -offset,
						   .reg = base });
	}
}

/* A location that is no list holds throughout the variable's scope. */
static void add_variable(struct variable_walk *walk, Dwarf_Die *die, Dwarf_Die *scope)
{
	Dwarf_Addr base, start, end;
	Dwarf_Attribute location;
	struct type *type;
	ptrdiff_t next = 0;
	Dwarf_Op *ops;
	size_t nr;

	if (!dwarf_attr(die, DW_AT_location, &location))
		return;
	type = type_of(walk->body->debug, die);
	if (!type || type->kind == TYPE_SCALAR)
		return;
	while (walk->steps++ < STEPS_MAX &&
	       (next = dwarf_getlocations(&location, next, &base, &start, &end, &ops, &nr)) > 0) {
		ptrdiff_t next_range = 0;

		if (start || end != (Dwarf_Addr)-1) {
			add_location(walk, type, start, end, ops, nr);
			continue;
		}
		while (walk->steps++ < STEPS_MAX &&
		       (next_range = dwarf_ranges(scope, next_range, &base, &start, &end)) > 0)
			add_location(walk, type, start, end, ops, nr);
	}
}

static void add_call(struct body *body, Dwarf_Die *site)
{
	Dwarf_Attribute attribute;
	struct instruction *call;
	struct type *result;
	Dwarf_Die callee;
	u64 after;
	size_t at;

	if (dwarf_tag(site) == DW_TAG_call_site ?
		    dwarf_formaddr(dwarf_attr(site, DW_AT_call_return_pc, &attribute), &after) ||
			    !die_follow(site, DW_AT_call_origin, &callee) :
		    dwarf_lowpc(site, &after) || !die_follow(site, DW_AT_abstract_origin, &callee))
		return;
	at = body_index(body, after - sizeof(u32));
	if (at == body->code.nr || body->code.items[at].address != after - sizeof(u32))
		return;
	call = &body->code.items[at];
	call->never_returns = dwarf_hasattr_integrate(&callee, DW_AT_noreturn);
	result = type_of(body->debug, &callee);
	call->returned = result && result->kind == TYPE_POINTER ? result->target : NULL;
}

static bool visit(void *arg, Dwarf_Die *die, int depth)
{
	struct variable_walk *walk = arg;

	switch (dwarf_tag(die)) {
	case DW_TAG_variable:
	case DW_TAG_formal_parameter:
		add_variable(walk, die, &walk->scopes[depth]);
		return false;
	case DW_TAG_call_site:
	case DW_TAG_GNU_call_site:
		add_call(walk->body, die);
		return false;
	case DW_TAG_inlined_subroutine:
	case DW_TAG_lexical_block:
	case DW_TAG_GNU_formal_parameter_pack:
		if (dwarf_hasattr(die, DW_AT_ranges) || dwarf_hasattr(die, DW_AT_high_pc))
			walk->scopes[depth + 1] = *die;
		else
			walk->scopes[depth + 1] = walk->scopes[depth];
		return true;
	default:
		return false;
	}
}

static int frame_base_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t nr;

	if (!dwarf_attr(function, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation(&attribute, &ops, &nr) || nr != 1)
		return -1;
	if (ops->atom == DW_OP_call_frame_cfa)
		return A64_NO_REGISTER;
	return is_in(ops->atom, DW_OP_reg0) ? ops->atom - DW_OP_reg0 : -1;
}

static bool is_from_gcc(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;
	const char *producer = dwarf_formstring(
		dwarf_attr(dwarf_diecu(function, &unit, NULL, NULL), DW_AT_producer, &attribute));

	return producer && !strncmp(producer, "GNU ", 4);
}

bool body_read(struct body *body, struct debug *debug, Dwarf_Die *function)
{
	struct variable_walk walk = { .body = body,
				      .frame_base = frame_base_of(function),
				      .scopes = { *function } };

	*body = (struct body){ .debug = debug,
			       .die = function,
			       .is_from_gcc = is_from_gcc(function) };
	if (!read_code(body))
		return false;
	die_walk(debug, function, visit, &walk);
	return true;
}

void body_free(struct body *body)
{
	array_free(&body->code);
	array_free(&body->typed);
	array_free(&body->variables);
}
