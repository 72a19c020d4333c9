// SPDX-License-Identifier: MIT
/*
 * The type and member that each load and store of a function reaches.
 *
 * DWARF says which variable is in which register. From there, types are followed forward through
 * the function's basic blocks until nothing changes. Where paths meet, only what holds on all of
 * them is kept.
 */
#include "symbols/a64/state.h"

#define PASSES_MAX 64
#define NOP	   0xd503201f
#define BTI_J	   0xd503249f
#define NO_TARGET  SIZE_MAX

struct block {
	size_t first;
	bool is_pending; /* its state has changed since it was last followed */
	bool is_indirect; /* a jump through a register is the only known way to it */
	struct state state; /* at its start */
};

struct flow {
	struct body body;
	ARRAY(struct block) blocks;
	struct state indirect; /* at all the jumps through a register, such as a switch's */
	bool indirect_changed;
	bool has_frame; /* the stack pointer moves somewhere */
};

static bool is_indirect_jump(u32 bits)
{
	return (bits & 0xfee00000) == 0xd6000000;
}

static bool falls_through(const struct instruction *instruction)
{
	u32 bits = instruction->bits;

	if (a64_is_call(bits))
		return !instruction->never_returns;
	return (bits & 0xfc000000) != 0x14000000 && /* B */
	       (bits & 0xfe000000) != 0xd6000000 && /* BR, RET */
	       (bits & 0xffe0001f) != 0xd4200000; /* BRK */
}

/* Where a direct branch goes, if that is within the function. */
static size_t target_of(const struct body *body, const struct instruction *instruction)
{
	u32 bits = instruction->bits;
	u64 address = instruction->address;
	size_t index;

	if ((bits & 0xfc000000) == 0x14000000) /* B */
		address += 4 * a64_signed(bits, 25, 0);
	else if ((bits & 0xff000000) == 0x54000000 || (bits & 0x7e000000) == 0x34000000)
		address += 4 * a64_signed(bits, 23, 5); /* B.cond, CBZ, CBNZ */
	else if ((bits & 0x7e000000) == 0x36000000) /* TBZ, TBNZ */
		address += 4 * a64_signed(bits, 18, 5);
	else
		return NO_TARGET;
	index = body_index(body, address);
	return index < body->code.nr && body->code.items[index].address == address ? index :
										     NO_TARGET;
}

static bool runs_on(const struct body *body, size_t index)
{
	const struct instruction *instruction = &body->code.items[index];

	return index + 1 < body->code.nr && falls_through(instruction) &&
	       instruction[1].address == instruction->address + sizeof(u32);
}

static bool find_blocks(struct flow *flow)
{
	struct body *body = &flow->body;
	bool is_entered = false; /* from the instruction before */

	body->code.items[body->entry].is_jumped_to = true;
	array_for_each(instruction, &body->code) {
		size_t target = target_of(body, instruction);

		if (target != NO_TARGET)
			body->code.items[target].is_jumped_to = true;
	}
	for (size_t i = 0; i < body->code.nr; i++) {
		struct instruction *instruction = &body->code.items[i];
		struct block *block;

		/* Padding never runs, and must not seem to lead to what follows it. */
		if (!is_entered && !instruction->is_jumped_to && instruction->bits == NOP)
			continue;
		if (!is_entered || instruction->is_jumped_to || instruction->bits == BTI_J) {
			block = array_add(&flow->blocks);
			if (!block)
				return false;
			block->first = i;
			block->is_indirect = instruction->bits == BTI_J ||
					     !instruction->is_jumped_to;
			instruction->block = flow->blocks.nr;
		}
		is_entered = runs_on(body, i);
	}
	return true;
}

static void pass_on(struct flow *flow, size_t index, const struct state *state)
{
	struct block *block = &flow->blocks.items[flow->body.code.items[index].block - 1];

	block->is_pending |= state_merge(&block->state, state);
}

/* A jump that comes after the function has given back its stack frame is a tail call. */
static bool is_tail_call(const struct flow *flow, const struct state *state)
{
	struct value sp = state->registers[A64_SP];

	return flow->has_frame && sp.kind == VALUE_STACK && !sp.at.offset && !sp.at.stride;
}

static void add_access(struct function *function, u64 address, struct access access)
{
	if (access.kind != ACCESS_UNKNOWN && array_reserve(&function->accesses, 1))
		function->accesses.items[function->accesses.nr++] =
			(struct access_entry){ address, address + sizeof(u32), access };
}

/* Follow one block to the start of the next. With @function, add its accesses to that. */
static void follow(struct flow *flow, struct block *block, struct function *function)
{
	const struct body *body = &flow->body;
	struct state state = block->state;

	block->is_pending = false;
	for (size_t i = block->first;; i++) {
		const struct instruction *instruction = &body->code.items[i];
		size_t target = target_of(body, instruction);
		struct access access = {};

		state_step(&state, body, instruction, function ? &access : NULL);
		if (function)
			add_access(function, instruction->address, access);
		flow->has_frame |= state.registers[A64_SP].at.offset;
		if (target != NO_TARGET)
			pass_on(flow, target, &state);
		if (is_indirect_jump(instruction->bits) && !is_tail_call(flow, &state))
			flow->indirect_changed |= state_merge(&flow->indirect, &state);
		if (!runs_on(body, i))
			return;
		if (instruction[1].block) {
			pass_on(flow, i + 1, &state);
			return;
		}
	}
}

/* Returns false if the states do not come to rest. */
static bool follow_all(struct flow *flow)
{
	for (int pass = 0; pass < PASSES_MAX; pass++) {
		bool any = false, spread = flow->indirect_changed;

		flow->indirect_changed = false;
		array_for_each(block, &flow->blocks) {
			if (spread && block->is_indirect)
				pass_on(flow, block->first, &flow->indirect);
			if (block->is_pending) {
				follow(flow, block, NULL);
				any = true;
			}
		}
		if (!any)
			return true;
	}
	return false;
}

static bool find_accesses(struct flow *flow, struct function *function)
{
	struct state state;

	state_reset(&state);
	state.registers[A64_SP] = (struct value){ .kind = VALUE_STACK };
	pass_on(flow, flow->body.entry, &state);
	if (!follow_all(flow))
		return false;
	/* What is left is entered in some other way, as an exception's landing pad is. */
	state_reset(&state);
	array_for_each(block, &flow->blocks) {
		if (!block->state.is_reached && block->is_indirect)
			pass_on(flow, block->first, &state);
	}
	if (!follow_all(flow))
		return false;
	array_for_each(block, &flow->blocks) {
		if (block->state.is_reached)
			follow(flow, block, function);
	}
	return true;
}

static void read_accesses(struct debug *debug, struct function *function)
{
	struct flow flow = {};

	function->has_accesses = true;
	if (!body_read(&flow.body, debug, &function->die) || !find_blocks(&flow) ||
	    !find_accesses(&flow, function))
		problem_set(debug->image, IMAGE_PART_DEBUG, IMAGE_CAUSE_NO_TYPES,
			    "%s has a function that is too large to follow types through",
			    debug->image->path);
	array_free(&flow.blocks);
	body_free(&flow.body);
}

bool image_access_uses_sp(struct image *image, u64 address)
{
	struct a64_memory memory;
	size_t size;
	const u8 *bytes = image_bytes(image, address, &size);

	return size >= sizeof(u32) && image_elf_machine(image) == EM_AARCH64 &&
	       a64_decode_memory(get_le32(bytes), &memory) && memory.base == A64_SP;
}

static struct function *function_with_accesses(struct debug *debug, u64 address)
{
	struct image *image = debug->image;
	struct function *function = NULL;

	image_load_part(image, IMAGE_PART_SYMBOLS);
	pthread_mutex_lock(&image->lock);
	if (image->elf.header.e_machine != EM_AARCH64)
		problem_set(image, IMAGE_PART_DEBUG, IMAGE_CAUSE_NO_TYPES,
			    "%s is not AArch64 code, which alone is searched for types",
			    image->path);
	else if (image->elf.lacks_code)
		problem_set(image, IMAGE_PART_DEBUG, IMAGE_CAUSE_NO_TYPES,
			    "only a debug file was found for %s, and types need its code too",
			    image->path);
	else
		function = debug_function(debug, address, &(struct span){});
	if (function && !function->has_accesses)
		read_accesses(debug, function);
	pthread_mutex_unlock(&image->lock);
	return function;
}

struct access image_access(struct image *image, u64 address)
{
	struct debug *debug = image_holder(image, IMAGE_PART_DEBUG)->debug;
	const struct function *function = debug ? function_with_accesses(debug, address) : NULL;
	const struct access_entry *entry = NULL;

	if (function)
		entry = array_find_range(&function->accesses, address, &(struct span){});
	if (entry)
		return entry->access;
	if (image_access_uses_sp(image, address))
		return (struct access){ .kind = ACCESS_STACK };
	return (struct access){ .kind = ACCESS_UNKNOWN };
}
