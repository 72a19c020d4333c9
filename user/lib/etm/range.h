/* SPDX-License-Identifier: MIT */
/* What CoreSight instruction trace decodes to. */
#ifndef ETM_RANGE_H
#define ETM_RANGE_H

#include "base/base.h"

#define ETM_NO_ADDRESS UINT64_MAX
#define ETM_NO_EL      UINT8_MAX

/* What the last instruction of a range is. */
enum branch_kind {
	BRANCH_NONE, /* no branch: a barrier, or an exception cut the range short */
	BRANCH_JUMP,
	BRANCH_CALL,
	BRANCH_INDIRECT_JUMP,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
	BRANCH_EXCEPTION_RETURN,
};

struct trace_range {
	u64 start;
	u64 end; /* exclusive */
	u32 instructions;
	u16 exception; /* the number, in an exception */
	u8 last_size; /* bytes of the last instruction, so a branch is at end - last_size */
	u8 branch; /* enum branch_kind */
	bool conditional;
	bool taken; /* never with BRANCH_NONE */
	u8 el; /* or ETM_NO_EL */
	u8 trace_id;
};

static inline bool branch_is_indirect(enum branch_kind branch)
{
	return branch >= BRANCH_INDIRECT_JUMP;
}

static inline bool branch_is_call(enum branch_kind branch)
{
	return branch == BRANCH_CALL || branch == BRANCH_INDIRECT_CALL;
}

#endif /* ETM_RANGE_H */
