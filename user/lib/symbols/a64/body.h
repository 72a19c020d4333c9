/* SPDX-License-Identifier: MIT */
/* One function's instructions, with what its DWARF says of the registers and stack at each. */
#ifndef SYMBOLS_A64_BODY_H
#define SYMBOLS_A64_BODY_H

#include "symbols/a64/values.h"

/* A function with more has no types for its accesses. */
#define INSTRUCTIONS_MAX (1 << 17)

/* Before an instruction, register @reg points @offset bytes into an object of @type. */
struct typed_register {
	struct type *type;
	s32 offset;
	u32 next; /* another of the same instruction: an index + 1, or 0 */
	u8 reg;
};

/* From @start to @end, a variable lies at @offset from register @base, or from the entry's SP. */
struct stack_variable {
	u64 start;
	u64 end;
	struct type *type;
	s64 offset;
	u8 base; /* A64_NO_REGISTER for the latter */
};

struct instruction {
	u64 address;
	u32 bits;
	u32 typed; /* its first typed register: an index + 1, or 0 */
	u32 block; /* the basic block that starts here: an index + 1, or 0 */
	bool is_jumped_to; /* by a direct branch */
	bool never_returns; /* these two are for calls */
	struct type *returned; /* what the result points to */
};

struct body {
	struct debug *debug;
	Dwarf_Die *die;
	size_t entry;
	bool is_from_gcc;
	ARRAY(struct instruction) code; /* by address */
	ARRAY(struct typed_register) typed;
	ARRAY(struct stack_variable) variables;
};

/* False if the code is not there, or is too long. Free @body in either case. */
bool body_read(struct body *body, struct debug *debug, Dwarf_Die *function);
void body_free(struct body *body);
/* The index of the first instruction at or after @address. */
size_t body_index(const struct body *body, u64 address);

#endif /* SYMBOLS_A64_BODY_H */
