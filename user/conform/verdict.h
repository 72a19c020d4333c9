/* SPDX-License-Identifier: MIT */
/* Comparing what a tool gave a PMU whose fields moved with what it gave the PMU's own layout. */
#ifndef CONFORM_VERDICT_H
#define CONFORM_VERDICT_H

#include "conform/trial.h"

enum blame {
	BLAME_NONE,
	BLAME_HARD_CODED, /* its value is missing, and lies in its old bits or its old word */
	BLAME_MISPLACED, /* its value is missing for another reason */
	BLAME_CHANGED, /* it has extra bits that no other field accounts for */
};

struct field_verdict {
	enum blame blame;
	u64 expected;
	u64 seen;
};

struct verdict {
	struct field_verdict fields[TEST_PMU_MAX_FIELDS];
	/* Bits outside every field, unless a blamed field accounts for them. */
	u64 stray[ATTR_WORDS];
	bool other_count; /* another number of different events, and no blame to explain it */
};

/* Both must be of one PMU. @own may be @scrambled, which finds only stray bits. */
void verdict_reach(struct verdict *verdict, const struct observation *own,
		   const struct observation *scrambled);

#endif /* CONFORM_VERDICT_H */
