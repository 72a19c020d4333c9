/* SPDX-License-Identifier: MIT */
/* The kinds of branch instruction, as the decoders and the samples both name them. */
#ifndef BASE_BRANCH_H
#define BASE_BRANCH_H

#include "base/base.h"

enum branch_kind {
	BRANCH_NONE, /* no branch: a barrier, or an exception cut the range short */
	BRANCH_JUMP,
	BRANCH_CALL,
	BRANCH_INDIRECT_JUMP,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
	BRANCH_EXCEPTION_RETURN,
};

static inline bool branch_is_indirect(enum branch_kind branch)
{
	return branch >= BRANCH_INDIRECT_JUMP;
}

static inline bool branch_is_call(enum branch_kind branch)
{
	return branch == BRANCH_CALL || branch == BRANCH_INDIRECT_CALL;
}

static inline bool branch_is_return(enum branch_kind branch)
{
	return branch >= BRANCH_RETURN;
}

/* NULL for BRANCH_NONE. */
static inline const char *branch_name(enum branch_kind branch)
{
	static const char *const names[] = {
		NULL,
		"jump",
		"call",
		"indirect-jump",
		"indirect-call",
		"return",
		"exception-return",
	};

	return names[branch];
}

#endif /* BASE_BRANCH_H */
