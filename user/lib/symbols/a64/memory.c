// SPDX-License-Identifier: MIT
/* The groups and field names follow "Loads and Stores" in the A64 encoding index. */
#include "symbols/a64/memory.h"

#define VECTOR_BIT 26

static void transfer(struct a64_memory *memory, u32 instruction, unsigned int reg)
{
	if (IS_SET(instruction, VECTOR_BIT))
		return;
	memory->registers[memory->nr_registers++] = reg;
	if (memory->is_load)
		memory->written |= BIT(reg);
}

/* Exclusives, load-acquire and store-release, and compare and swap. */
static void decode_ordered(u32 instruction, struct a64_memory *memory)
{
	bool is_exclusive = !IS_SET(instruction, 23), is_pair = IS_SET(instruction, 21);

	memory->size = BIT(a64_field(instruction, 31, 30));
	if (is_pair && (!is_exclusive || !IS_SET(instruction, 31))) {
		memory->written = (is_exclusive ? 3U : 1U) << RM(instruction);
		if (is_exclusive)
			memory->size *= 4;
		return;
	}
	memory->is_load = IS_SET(instruction, 22);
	transfer(memory, instruction, RT(instruction));
	if (is_pair)
		transfer(memory, instruction, RT2(instruction));
	if (is_exclusive && !memory->is_load)
		memory->written |= BIT(RM(instruction));
}

/* LD1 to LD4 and ST1 to ST4. */
static void decode_structures(u32 instruction, struct a64_memory *memory)
{
	static const u8 nr_vectors[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };
	unsigned int opcode = a64_field(instruction, 15, 12), scale = opcode >> 2, nr;

	memory->is_load = IS_SET(instruction, 22);
	if (IS_SET(instruction, 24)) {
		if (scale == 3)
			scale = a64_field(instruction, 11, 10);
		else if (scale == 2)
			scale += IS_SET(instruction, 10);
		memory->size = BIT(scale);
		nr = (opcode & 2) + IS_SET(instruction, 21) + 1;
	} else {
		memory->size = IS_SET(instruction, 30) ? 16 : 8;
		nr = nr_vectors[opcode];
	}
	if (IS_SET(instruction, 23) && RM(instruction) == 31)
		memory->step = nr * memory->size;
	else if (IS_SET(instruction, 23))
		memory->step_register = RM(instruction);
}

/* Literals, the unscaled forms of load-acquire and store-release, memory tags and memory copies. */
static void decode_rare(u32 instruction, struct a64_memory *memory)
{
	memory->size = BIT(a64_field(instruction, 31, 30));
	if (IS_SET(instruction, 24) && !IS_SET(instruction, VECTOR_BIT) &&
	    !IS_SET(instruction, 21) && !a64_field(instruction, 11, 10)) {
		memory->offset = a64_signed(instruction, 20, 12);
		memory->is_load = a64_field(instruction, 23, 22);
		transfer(memory, instruction, RT(instruction));
		return;
	}
	memory->base = A64_NO_REGISTER;
	if (IS_SET(instruction, 24))
		memory->written = BIT(RT(instruction)) | BIT(RN(instruction)) |
				  BIT(RM(instruction));
	else if (!IS_SET(instruction, VECTOR_BIT))
		memory->written = BIT(RT(instruction));
}

/* In both groups that have them, mode 1 is post-indexed and mode 3 is pre-indexed. */
static void set_offset(struct a64_memory *memory, unsigned int mode, s32 offset)
{
	memory->offset = mode == 1 ? 0 : offset;
	memory->step = mode & 1 ? offset : 0;
}

static void decode_pair(u32 instruction, struct a64_memory *memory)
{
	unsigned int opc = a64_field(instruction, 31, 30);

	memory->size = 4 << (IS_SET(instruction, VECTOR_BIT) ? opc : opc / 2);
	memory->is_load = IS_SET(instruction, 22);
	set_offset(memory, a64_field(instruction, 24, 23),
		   a64_signed(instruction, 21, 15) * memory->size);
	transfer(memory, instruction, RT(instruction));
	transfer(memory, instruction, RT2(instruction));
}

static void decode_single(u32 instruction, struct a64_memory *memory)
{
	unsigned int scale = a64_field(instruction, 31, 30), opc = a64_field(instruction, 23, 22);
	unsigned int mode = a64_field(instruction, 11, 10);
	bool is_prefetch = scale == 3 && opc == 2;

	if (IS_SET(instruction, VECTOR_BIT) && opc & 2)
		scale = 4;
	memory->size = BIT(scale);
	memory->is_load = IS_SET(instruction, VECTOR_BIT) ? opc & 1 : opc;
	if (IS_SET(instruction, 24)) {
		memory->offset = a64_field(instruction, 21, 10) << scale;
	} else if (!IS_SET(instruction, 21)) {
		set_offset(memory, mode, a64_signed(instruction, 20, 12));
	} else if (mode == 2) {
		memory->index = RM(instruction);
		memory->shift = IS_SET(instruction, 12) ? scale : 0;
	} else {
		/* An atomic gives the old value. LDRAA and LDRAB have a scaled offset. */
		memory->is_load = true;
		is_prefetch = false;
		if (mode)
			set_offset(memory, mode == 3 ? 3 : 0,
				   8 * (a64_field(instruction, 20, 12) - 512 * (opc & 1)));
	}
	if (!is_prefetch)
		transfer(memory, instruction, RT(instruction));
}

/* Only SVE's contiguous forms are followed. Gathers and scatters may have no scalar base. */
static void decode_sve(u32 instruction, struct a64_memory *memory)
{
	unsigned int group = a64_field(instruction, 31, 29), form = a64_field(instruction, 15, 13);
	unsigned int scale = a64_field(instruction, 24, 23);

	memory->is_load = group != 7;
	/* The loads that extend a sign count their sizes down from the other end. */
	if (memory->is_load && form != 6 && form != 7 && a64_field(instruction, 22, 21) < scale)
		scale = 3 - scale;
	memory->size = BIT(scale);
	memory->offset_varies = true;
	if (group != 5 && (group != 7 || (form != 2 && form != 3 && form != 7)))
		memory->base = A64_NO_REGISTER;
}

bool a64_decode_memory(u32 instruction, struct a64_memory *memory)
{
	*memory = (struct a64_memory){ .base = RN(instruction),
				       .index = A64_NO_REGISTER,
				       .step_register = A64_NO_REGISTER };
	if (a64_field(instruction, 28, 25) == 2 && IS_SET(instruction, 31)) {
		decode_sve(instruction, memory);
		return true;
	}
	if (!IS_SET(instruction, 27) || IS_SET(instruction, 25))
		return false;
	switch (a64_field(instruction, 29, 28)) {
	case 0:
		if (IS_SET(instruction, VECTOR_BIT))
			decode_structures(instruction, memory);
		else
			decode_ordered(instruction, memory);
		break;
	case 1:
		decode_rare(instruction, memory);
		break;
	case 2:
		decode_pair(instruction, memory);
		break;
	default:
		decode_single(instruction, memory);
	}
	return true;
}
