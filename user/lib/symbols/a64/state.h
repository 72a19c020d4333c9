/* SPDX-License-Identifier: MIT */
/* What is known at one point of a function, and how an instruction changes it. */
#ifndef SYMBOLS_A64_STATE_H
#define SYMBOLS_A64_STATE_H

#include "symbols/a64/body.h"

#define NR_SPILLS 16

/* A pointer that was saved on the stack. */
struct spill {
	s64 offset; /* from the entry's stack pointer */
	struct value value;
};

struct state {
	bool is_reached;
	struct value registers[NR_REGISTERS];
	size_t nr_spills;
	struct spill spills[NR_SPILLS];
};

/* Make @state one in which nothing is known. */
void state_reset(struct state *state);
/* Widen @state so that it also covers @other. True if it changed. */
bool state_merge(struct state *state, const struct state *other);
/* Apply @instruction. If @access is given and it is a load or store, say what it reaches. */
void state_step(struct state *state, const struct body *body, const struct instruction *instruction,
		struct access *access);

static inline bool a64_is_call(u32 instruction)
{
	return (instruction & 0xfc000000) == 0x94000000 || /* BL */
	       (instruction & 0xfee00000) == 0xd6200000; /* BLR, with or without authentication */
}

#endif /* SYMBOLS_A64_STATE_H */
