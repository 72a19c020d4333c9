/* SPDX-License-Identifier: MIT */
/* What CoreSight instruction trace decodes to. */
#ifndef ETM_RANGE_H
#define ETM_RANGE_H

#include "base/branch.h"

#define ETM_NO_ADDRESS UINT64_MAX
#define ETM_NO_EL      UINT8_MAX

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

#endif /* ETM_RANGE_H */
