// SPDX-License-Identifier: MIT
/* Only the instructions that make addresses are followed. Any other result is unknown. */
#include "symbols/a64/values.h"

#define STRIDE_MAX BIT(30)

static u64 gcd(u64 a, u64 b)
{
	/* Division is slow, and nearly all strides are 0 or 1. */
	if (a <= 1 || b <= 1)
		return a == 1 || b == 1 ? 1 : a | b;
	while (b) {
		u64 rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

static u64 magnitude(s64 number)
{
	return number < 0 ? -(u64)number : (u64)number;
}

static bool is_constant(struct value value)
{
	return value.kind == VALUE_NUMBER && !value.at.stride;
}

struct value value_add(struct value a, struct value b)
{
	if (b.kind != VALUE_NUMBER)
		return a.kind == VALUE_NUMBER ? value_add(b, a) : UNKNOWN_VALUE;
	/* Two multiples of one index may add up to a larger stride than they have in common. */
	a.at.is_rough |= b.at.is_rough || (a.at.stride && b.at.stride);
	a.at.stride = gcd(a.at.stride, b.at.stride);
	a.at.offset = (u64)a.at.offset + b.at.offset;
	/* An index such as "i - 257" is still within its array, and not in what comes before that. */
	if (a.kind == VALUE_NUMBER && a.at.stride && a.at.offset < 0)
		a.at.offset = (a.at.offset % a.at.stride + a.at.stride) % a.at.stride;
	return a;
}

struct value value_multiply(struct value value, s64 factor)
{
	if (factor == 1)
		return value;
	if (value.kind != VALUE_NUMBER)
		value = UNKNOWN_VALUE;
	if (value.at.stride && magnitude(factor) > STRIDE_MAX / value.at.stride)
		return UNKNOWN_VALUE;
	value.at.offset = (u64)value.at.offset * factor;
	value.at.stride *= magnitude(factor);
	return value;
}

static struct value subtract(struct value a, struct value b)
{
	if (b.kind != VALUE_NUMBER)
		return (struct value){ .kind = VALUE_DISTANCE };
	return value_add(a, value_multiply(b, -1));
}

static bool same_origin(struct value a, struct value b)
{
	if (a.kind != VALUE_POINTER || b.kind != VALUE_POINTER)
		return a.kind == b.kind;
	/* Each compilation unit has its own copy of a type. */
	return a.type == b.type || (a.type->name == b.type->name && a.type->size == b.type->size);
}

/* A register has one type on all paths, so NULL or a variable's address is just such a pointer. */
static bool is_one_of(struct value value, struct value pointers)
{
	if (value.kind == VALUE_STATIC || value.kind == VALUE_STACK)
		return !value.at.stride && pointers.kind == VALUE_POINTER && !pointers.at.offset;
	return is_constant(value) && !value.at.offset && pointers.kind != VALUE_NUMBER;
}

bool value_merge(struct value *value, struct value other)
{
	struct value old = *value;
	u64 stride;

	if (is_one_of(other, old))
		return false;
	if (is_one_of(old, other)) {
		*value = other;
		return true;
	}
	stride = gcd(gcd(old.at.stride, other.at.stride),
		     magnitude((u64)old.at.offset - other.at.offset));
	if (!same_origin(old, other) || stride > STRIDE_MAX) {
		*value = UNKNOWN_VALUE;
	} else {
		value->at.stride = stride;
		value->at.is_rough |= other.at.is_rough;
	}
	return value->kind != old.kind || value->at.stride != old.at.stride ||
	       value->at.is_rough != old.at.is_rough;
}

static struct value read_register(const struct value *registers, unsigned int reg)
{
	return reg == 31 ? value_number(0) : registers[reg];
}

/* Half of a register holds no address. A small number is the same in either width. */
static struct value in_width(u32 instruction, struct value value)
{
	if (IS_SET(instruction, 31))
		return value;
	if (value.kind != VALUE_NUMBER)
		return UNKNOWN_VALUE;
	value.at.offset = (s32)value.at.offset;
	return value;
}

static struct value multiple_of(u64 stride)
{
	return value_multiply(UNKNOWN_VALUE, stride);
}

static struct value add_or_subtract(u32 instruction, struct value a, struct value b)
{
	return IS_SET(instruction, 30) ? subtract(a, b) : value_add(a, b);
}

static struct value move_wide(u32 instruction)
{
	u64 number = (u64)a64_field(instruction, 20, 5) << 16 * a64_field(instruction, 22, 21);

	if (a64_field(instruction, 30, 29) == 3)
		return UNKNOWN_VALUE;
	return value_number(IS_SET(instruction, 30) ? number : ~number);
}

/* SBFM and UBFM. They are also LSL, SXTW, UBFIZ and the like. */
static struct value move_bit_field(u32 instruction, struct value source)
{
	unsigned int rotation = a64_field(instruction, 21, 16),
		     top = a64_field(instruction, 15, 10);
	unsigned int width = IS_SET(instruction, 31) ? 64 : 32;

	if (a64_field(instruction, 30, 29) == 1 || rotation >= width ||
	    (rotation && top >= rotation))
		return UNKNOWN_VALUE;
	/* A narrow field loses the upper part of any offset that was added before. */
	if (source.kind != VALUE_NUMBER || top < 16)
		source = UNKNOWN_VALUE;
	return value_multiply(source, BIT((width - rotation) % width));
}

/* A mask of one run of ones, which does not wrap around, clears the bits below the run. */
static struct value and_immediate(u32 instruction)
{
	unsigned int rotation = a64_field(instruction, 21, 16),
		     top = a64_field(instruction, 15, 10);
	unsigned int width = IS_SET(instruction, 31) ? 64 : 32;
	unsigned int opc = a64_field(instruction, 30, 29);
	bool repeats = width == 64 ? !IS_SET(instruction, 22) : top >= 32;

	if ((opc != 0 && opc != 3) || repeats || rotation >= width || top >= rotation)
		return UNKNOWN_VALUE;
	return multiple_of(BIT(width - rotation));
}

static struct value compute_immediate(const struct value *registers, u32 instruction, u64 address)
{
	u64 number;

	switch (a64_field(instruction, 25, 23)) {
	case 0:
	case 1: /* ADR and ADRP */
		number = a64_signed(instruction, 23, 5) * 4 + a64_field(instruction, 30, 29);
		number = IS_SET(instruction, 31) ? ((address >> 12) + number) << 12 :
						   address + number;
		return (struct value){ .kind = VALUE_STATIC, .at.offset = number };
	case 2:
		number = a64_field(instruction, 21, 10) << 12 * IS_SET(instruction, 22);
		return in_width(instruction,
				add_or_subtract(instruction, registers[RN(instruction)],
						value_number(number)));
	case 4:
		return and_immediate(instruction);
	case 5:
		return in_width(instruction, move_wide(instruction));
	case 6:
		return move_bit_field(instruction, read_register(registers, RN(instruction)));
	default:
		return UNKNOWN_VALUE;
	}
}

static struct value add_registers(const struct value *registers, u32 instruction)
{
	bool is_extended = IS_SET(instruction, 21);
	struct value a = is_extended ? registers[RN(instruction)] :
				       read_register(registers, RN(instruction));
	struct value b = read_register(registers, RM(instruction));
	u64 factor = BIT(a64_field(instruction, is_extended ? 12 : 15, 10));

	if (!is_extended && a64_field(instruction, 23, 22))
		return add_or_subtract(instruction, a, UNKNOWN_VALUE);
	/* Compilers multiply by 3, 5 and the like by adding a register to itself, shifted. */
	if (RN(instruction) == RM(instruction) && RN(instruction) != 31)
		return value_multiply(b, IS_SET(instruction, 30) ? 1 - factor : 1 + factor);
	if (is_extended && a64_field(instruction, 14, 13) != 3 &&
	    (b.kind != VALUE_NUMBER || a64_field(instruction, 14, 13) != 2))
		b = UNKNOWN_VALUE;
	return add_or_subtract(instruction, a, value_multiply(b, factor));
}

/* MADD, MSUB and their widening forms. MUL is MADD of the zero register. */
static struct value multiply_add(const struct value *registers, u32 instruction)
{
	struct value a = read_register(registers, RN(instruction));
	struct value b = read_register(registers, RM(instruction));
	struct value product = UNKNOWN_VALUE;

	if (IS_SET(instruction, 22))
		return UNKNOWN_VALUE;
	if (is_constant(a))
		product = value_multiply(b, a.at.offset);
	else if (is_constant(b))
		product = value_multiply(a, b.at.offset);
	else if (a.kind == VALUE_NUMBER && b.kind == VALUE_NUMBER && !a.at.offset && !b.at.offset)
		product = multiple_of((u64)a.at.stride * b.at.stride);
	if (IS_SET(instruction, 15))
		product = value_multiply(product, -1);
	return value_add(read_register(registers, RT2(instruction)), product);
}

static struct value compute_register(const struct value *registers, u32 instruction)
{
	struct value value = read_register(registers, RM(instruction));

	if ((instruction & 0x7fe0ffe0) == 0x2a0003e0) /* MOV */
		return value;
	if (a64_field(instruction, 28, 24) == 0x0b)
		return add_registers(registers, instruction);
	if (a64_field(instruction, 28, 24) == 0x1b)
		return multiply_add(registers, instruction);
	if ((instruction & 0x7fe00800) == 0x1a800000) { /* CSEL and CSINC, which is also CSET */
		value = value_add(value, value_number(IS_SET(instruction, 10)));
		value_merge(&value, read_register(registers, RN(instruction)));
		return value;
	}
	return UNKNOWN_VALUE;
}

/* Of the instructions that are not plain arithmetic, these set a general register. */
static bool writes_general_register(u32 instruction)
{
	static const struct {
		u32 mask, value;
	} patterns[] = {
		{ 0xffe00000, 0xd5200000 }, /* MRS, SYSL */
		{ 0x5f26fc00, 0x1e200000 }, /* FCVTZS and the other roundings */
		{ 0x5f26fc00, 0x1e240000 }, /* FCVTAS, FCVTAU */
		{ 0x5f27fc00, 0x1e260000 }, /* FMOV from a vector register */
		{ 0x5f3e0000, 0x1e180000 }, /* FCVTZS and FCVTZU, to fixed point */
		{ 0xbfe0ec00, 0x0e002c00 }, /* SMOV, UMOV */
		{ 0xff20f000, 0x04205000 }, /* ADDVL, ADDPL, RDVL */
		{ 0xff20e000, 0x0420e000 }, /* CNTD, INCD and the like */
		{ 0xff2ee000, 0x0520a000 }, /* LASTA, LASTB, CLASTA, CLASTB */
		{ 0xff20c000, 0x25208000 }, /* CNTP, INCP and the like */
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if ((instruction & patterns[i].mask) == patterns[i].value)
			return true;
	}
	return false;
}

/* ADD and SUB, with an immediate or an extended register, and AND can set the stack pointer. */
static bool may_write_sp(u32 instruction)
{
	if (a64_field(instruction, 28, 23) == 0x24)
		return a64_field(instruction, 30, 29) != 3;
	if ((instruction & 0xffa0f800) == 0x04205000) /* ADDVL, ADDPL */
		return true;
	return !IS_SET(instruction, 29) &&
	       (a64_field(instruction, 28, 23) == 0x22 || a64_field(instruction, 28, 21) == 0x59);
}

void values_compute(struct value *registers, u32 instruction, u64 address)
{
	struct value value = UNKNOWN_VALUE;

	if (a64_field(instruction, 28, 21) == 0xd2) /* CCMP and CCMN set only the flags. */
		return;
	if (a64_field(instruction, 28, 26) == 4)
		value = compute_immediate(registers, instruction, address);
	else if (a64_field(instruction, 27, 25) == 5)
		value = in_width(instruction, compute_register(registers, instruction));
	else if (!writes_general_register(instruction))
		return;
	if (RT(instruction) != A64_SP || may_write_sp(instruction))
		registers[RT(instruction)] = value;
}
