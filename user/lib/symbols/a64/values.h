/* SPDX-License-Identifier: MIT */
/* What is known of the value in a register, and how AArch64's arithmetic changes that. */
#ifndef SYMBOLS_A64_VALUES_H
#define SYMBOLS_A64_VALUES_H

#include "symbols/a64/memory.h"
#include "symbols/types.h"

#define NR_REGISTERS 32 /* the last is the stack pointer */

/* What a value's position counts from. */
enum value_kind {
	VALUE_NUMBER, /* 0. With a rough stride of 1, nothing is known of it. */
	VALUE_POINTER, /* an object of some type */
	VALUE_STATIC, /* address 0 of the program */
	VALUE_STACK, /* the stack pointer at the function's entry */
	VALUE_DISTANCE, /* from one object to another: a pointer plus this may point anywhere */
};

struct value {
	enum value_kind kind;
	struct type *type; /* of a pointer's object */
	struct position at;
};

#define UNKNOWN_VALUE ((struct value){ .at = { .stride = 1, .is_rough = true } })

static inline struct value value_number(s64 number)
{
	return (struct value){ .at.offset = number };
}

/* @type may be NULL. */
static inline struct value value_pointer(struct type *type, s64 offset)
{
	return type ? (struct value){ VALUE_POINTER, type, { .offset = offset } } : UNKNOWN_VALUE;
}

/* A quick test for the commonest merges, which change nothing. */
static inline bool value_covers(const struct value *value, const struct value *other)
{
	if (value->kind == VALUE_NUMBER && value->at.stride == 1 && value->at.is_rough)
		return true;
	return value->kind == other->kind && value->type == other->type &&
	       value->at.offset == other->at.offset && value->at.stride == other->at.stride &&
	       value->at.is_rough == other->at.is_rough;
}

struct value value_add(struct value a, struct value b);
struct value value_multiply(struct value value, s64 factor);
/* Widen @value so that it also covers @other, as where two paths meet. True if it changed. */
bool value_merge(struct value *value, struct value other);

/* Apply an instruction at @address that is no load, store or branch. */
void values_compute(struct value *registers, u32 instruction, u64 address);

#endif /* SYMBOLS_A64_VALUES_H */
