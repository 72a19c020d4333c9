// SPDX-License-Identifier: MIT
/* Following types through variables, loads, stores and calls. */
#include "symbols/a64/state.h"

#define FIRST_SAVED_REGISTER 19
#define SVC_MASK	     0xffe0001f
#define SVC		     0xd4000001

struct step {
	const struct body *body;
	const struct instruction *instruction;
	struct state *state;
};

void state_reset(struct state *state)
{
	state->is_reached = true;
	state->nr_spills = 0;
	for (size_t i = 0; i < NR_REGISTERS; i++)
		state->registers[i] = UNKNOWN_VALUE;
}

static struct spill *find_spill(const struct state *state, s64 offset)
{
	for (size_t i = 0; i < state->nr_spills; i++) {
		if (state->spills[i].offset == offset)
			return (struct spill *)&state->spills[i];
	}
	return NULL;
}

bool state_merge(struct state *state, const struct state *other)
{
	bool changed = !state->is_reached;
	size_t kept = 0;

	if (changed) {
		*state = *other;
		return true;
	}
	for (size_t i = 0; i < NR_REGISTERS; i++) {
		if (!value_covers(&state->registers[i], &other->registers[i]))
			changed |= value_merge(&state->registers[i], other->registers[i]);
	}
	for (size_t i = 0; i < state->nr_spills; i++) {
		const struct spill *theirs = find_spill(other, state->spills[i].offset);

		changed |= !theirs || value_merge(&state->spills[i].value, theirs->value);
		if (theirs)
			state->spills[kept++] = state->spills[i];
	}
	state->nr_spills = kept;
	return changed;
}

/* When they are all in use, the oldest is forgotten. */
static void spill(struct state *state, s64 offset, struct value value)
{
	struct spill *old = find_spill(state, offset);
	bool keep = value.kind != VALUE_NUMBER;

	if (!old && keep && state->nr_spills == NR_SPILLS)
		old = state->spills;
	if (old)
		memmove(old, old + 1, (state->spills + --state->nr_spills - old) * sizeof(*old));
	if (keep)
		state->spills[state->nr_spills++] = (struct spill){ offset, value };
}

/*
 * A register can be two things at once: a struct and its first member, or a base class and the
 * whole object. The compiler may use it for any part of the larger one, so that one is kept.
 */
static bool says_more(struct debug *debug, const struct value *old, struct type *new)
{
	if (old->kind == VALUE_STATIC)
		return old->at.stride;
	if (old->kind != VALUE_POINTER || old->type == new)
		return true;
	if (old->type->kind != TYPE_ARRAY && !type_has_members(old->type))
		return true;
	if (!type_complete(debug, new)->size)
		return false;
	type_complete(debug, old->type);
	if (old->at.offset < 0 ||
	    ((u64)old->at.offset >= old->type->size && !old->type->is_open_ended))
		return true;
	return old->at.stride || (type_has_members(new) && new->size >= old->type->size);
}

static void apply_variables(const struct step *step)
{
	const struct body *body = step->body;

	for (u32 at = step->instruction->typed; at; at = body->typed.items[at - 1].next) {
		const struct typed_register *typed = &body->typed.items[at - 1];
		struct value *value = &step->state->registers[typed->reg];

		if (typed->reg != A64_SP && says_more(body->debug, value, typed->type))
			*value = value_pointer(typed->type, typed->offset);
	}
}

static bool find_static(const struct step *step, struct position at, u32 size, struct part *part)
{
	struct debug *debug = step->body->debug;
	const struct symbol *symbol = symbols_find(debug->image, at.offset, &(struct span){});

	if (!symbol || !symbol->is_data)
		return false;
	at.offset -= symbol->start;
	return part_of_object(debug, type_at(debug, symbol->start, step->body->die), at, size,
			      part);
}

static bool find_on_stack(const struct step *step, struct position at, u32 size, struct part *part,
			  bool *is_pointer)
{
	u64 address = step->instruction->address;

	/* Variables of inner scopes come later, and may reuse the place of earlier ones. */
	for (size_t i = step->body->variables.nr; i-- > 0;) {
		const struct stack_variable *variable = &step->body->variables.items[i];
		struct value base = { .kind = VALUE_STACK };
		struct position within = at;

		if (address < variable->start || address >= variable->end)
			continue;
		if (variable->base != A64_NO_REGISTER)
			base = step->state->registers[variable->base];
		within.offset = (u64)at.offset - base.at.offset - variable->offset;
		if (base.kind != VALUE_STACK || base.at.stride ||
		    (u64)within.offset >= variable->type->size)
			continue;
		*is_pointer = variable->type->kind == TYPE_POINTER;
		return part_of_object(step->body->debug, variable->type, within, size, part);
	}
	return false;
}

/* A program finds its own global variables through the GOT, which the linker has filled in. */
static struct value read_got(const struct step *step, struct position at)
{
	const struct debug *debug = step->body->debug;
	size_t size;
	const u8 *entry = elf_file_bytes(&debug->image->elf, at.offset, &size);

	if (at.stride || !span_holds(&debug->got, at.offset) || size < sizeof(u64) ||
	    !get_le64(entry))
		return UNKNOWN_VALUE;
	return (struct value){ .kind = VALUE_STATIC, .at.offset = get_le64(entry) };
}

/* Returns what kind of thing is at @address, and sets *@content to the value that is there. */
static enum access_kind reach(const struct step *step, struct value address, u32 size,
			      struct part *part, struct value *content)
{
	bool found = false, is_pointer = false;
	const struct spill *saved;

	if (address.kind == VALUE_POINTER)
		found = part_of_pointee(step->body->debug, address.type, address.at, size, part);
	else if (address.kind == VALUE_STATIC)
		found = find_static(step, address.at, size, part);
	else if (address.kind == VALUE_STACK)
		found = find_on_stack(step, address.at, size, part, &is_pointer);
	*content = value_pointer(found ? part->pointee : NULL, 0);
	if (address.kind == VALUE_STATIC && !found && size == sizeof(u64))
		*content = read_got(step, address.at);
	if (found && !is_pointer)
		return ACCESS_TYPED;
	if (address.kind != VALUE_STACK || address.at.stride)
		return ACCESS_UNKNOWN;
	saved = size == sizeof(u64) ? find_spill(step->state, address.at.offset) : NULL;
	if (saved && content->kind == VALUE_NUMBER)
		*content = saved->value;
	return ACCESS_STACK;
}

static struct value address_of(const struct state *state, const struct a64_memory *memory)
{
	struct value address;

	if (memory->base == A64_NO_REGISTER)
		return UNKNOWN_VALUE;
	address = value_add(state->registers[memory->base], value_number(memory->offset));
	if (memory->offset_varies)
		return value_add(address, value_multiply(UNKNOWN_VALUE, memory->size));
	if (memory->index >= A64_SP)
		return address;
	return value_add(address,
			 value_multiply(state->registers[memory->index], BIT(memory->shift)));
}

static void describe(const struct step *step, const struct a64_memory *memory, struct value address,
		     struct access *access)
{
	struct debug *debug = step->body->debug;
	struct bytes path = {};
	struct part part = { .path = &path };
	struct value content;

	access->kind = reach(step, address, memory->size, &part, &content);
	if (access->kind == ACCESS_UNKNOWN && memory->base == A64_SP)
		access->kind = ACCESS_STACK;
	if (access->kind == ACCESS_TYPED) {
		while (path.nr >= 2 && !memcmp(path.items + path.nr - 2, "[]", 2))
			path.nr -= 2;
		access->type = part.object->name;
		access->offset = part.offset;
		if (path.nr)
			access->member = debug_text(debug, "%.*s", (int)path.nr, path.items);
		type_note_access(debug, part.object);
	}
	array_free(&path);
}

static void apply_memory(const struct step *step, const struct a64_memory *memory,
			 struct value address)
{
	struct value *registers = step->state->registers;
	struct value loaded[2] = { UNKNOWN_VALUE, UNKNOWN_VALUE };
	bool is_whole = memory->size == sizeof(u64);

	/* A store of something else, such as a vector register, also ends what was spilled there. */
	for (size_t i = 0; i < max(memory->nr_registers, 1U); i++) {
		u8 reg = i < memory->nr_registers && is_whole ? memory->registers[i] : 31;

		if (memory->is_load && reg != 31)
			reach(step, address, memory->size, &(struct part){}, &loaded[i]);
		if (!memory->is_load && address.kind == VALUE_STACK && !address.at.stride)
			spill(step->state, address.at.offset,
			      reg == 31 ? UNKNOWN_VALUE : registers[reg]);
		address = value_add(address, value_number(memory->size));
	}
	if (memory->step)
		registers[memory->base] = value_add(registers[memory->base],
						    value_number(memory->step));
	if (memory->step_register != A64_NO_REGISTER)
		registers[memory->base] = value_add(registers[memory->base],
						    registers[memory->step_register]);
	for (u32 rest = memory->written & ~BIT(31); rest; rest &= rest - 1)
		registers[__builtin_ctz(rest)] = UNKNOWN_VALUE;
	for (size_t i = 0; memory->is_load && i < memory->nr_registers; i++) {
		if (memory->registers[i] != 31)
			registers[memory->registers[i]] = loaded[i];
	}
}

/*
 * GCC keeps values in the registers that it knows a callee leaves alone. It never reads the others
 * again, so only the two that may hold a result need to be forgotten.
 */
static void apply_call(const struct step *step)
{
	struct value *registers = step->state->registers;

	for (size_t i = 0; i < (step->body->is_from_gcc ? 2 : FIRST_SAVED_REGISTER); i++)
		registers[i] = UNKNOWN_VALUE;
	registers[A64_LR] = UNKNOWN_VALUE;
	registers[0] = value_pointer(step->instruction->returned, 0);
}

void state_step(struct state *state, const struct body *body, const struct instruction *instruction,
		struct access *access)
{
	const struct step step = { body, instruction, state };
	struct a64_memory memory;

	apply_variables(&step);
	if (a64_decode_memory(instruction->bits, &memory)) {
		struct value address = address_of(state, &memory);

		if (access)
			describe(&step, &memory, address, access);
		apply_memory(&step, &memory, address);
	} else if (a64_is_call(instruction->bits) || (instruction->bits & SVC_MASK) == SVC) {
		apply_call(&step);
	} else {
		values_compute(state->registers, instruction->bits, instruction->address);
	}
}
