/* SPDX-License-Identifier: MIT */
/* Taking apart AArch64 loads and stores: how the address is made, and which registers change. */
#ifndef SYMBOLS_A64_MEMORY_H
#define SYMBOLS_A64_MEMORY_H

#include "base/base.h"

#define A64_FP		29
#define A64_LR		30
#define A64_SP		31 /* as a base; as most other operands, 31 is the zero register */
#define A64_NO_REGISTER 32

struct a64_memory {
	/* The address is base + (index << shift) + offset. */
	u8 base; /* A64_NO_REGISTER if the address is made in some other way */
	u8 index; /* or A64_NO_REGISTER */
	u8 shift;
	s32 offset;
	/* What is then added to the base. */
	s32 step;
	u8 step_register; /* or A64_NO_REGISTER */
	bool offset_varies; /* by a multiple of @size, as with SVE's vector length */

	u8 size; /* the bytes that each register transfers */
	bool is_load;
	u8 nr_registers; /* of @registers, which are general ones that go to or from memory whole */
	u8 registers[2];
	u32 written; /* a bit for each general register that gets a new value */
};

static inline u32 a64_field(u32 instruction, unsigned int high, unsigned int low)
{
	return (instruction & GENMASK(high, low)) >> low;
}

static inline s64 a64_signed(u32 instruction, unsigned int high, unsigned int low)
{
	return (s32)(instruction << (31 - high)) >> (31 - high + low);
}

#define RT(instruction)	 a64_field(instruction, 4, 0) /* also Rd */
#define RN(instruction)	 a64_field(instruction, 9, 5)
#define RT2(instruction) a64_field(instruction, 14, 10) /* also Ra */
#define RM(instruction)	 a64_field(instruction, 20, 16) /* also Rs */

#define IS_SET(instruction, bit) ((instruction) >> (bit)&1)

/* False if it is no load, store, atomic or prefetch. */
bool a64_decode_memory(u32 instruction, struct a64_memory *memory);

#endif /* SYMBOLS_A64_MEMORY_H */
