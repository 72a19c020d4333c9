/* SPDX-License-Identifier: MIT */
/* The few things in a trace that are most worth fixing, each with its evidence. */
#ifndef REPORT_FINDINGS_H
#define REPORT_FINDINGS_H

#include <stdio.h>

#include "output/table.h"
#include "profile/trace.h"

/* The columns of findings_table(). */
enum finding_column {
	FINDING_KIND, /* "slow-load", "sharing", "mispredict", "tlb" or "sve" */
	FINDING_SUMMARY, /* what and where, for people */
	FINDING_EVIDENCE, /* a sentence or two */
	FINDING_COMMAND, /* the one that shows more */
	FINDING_SYMBOL,
	FINDING_DSO,
	FINDING_ADDRESS, /* of the instruction, in its file */
	FINDING_FILE,
	FINDING_LINE,
	FINDING_DATA, /* the variables or members, if they are known */
	FINDING_CACHELINE,
	FINDING_COUNT, /* the samples that show it */
	NR_FINDING_COLUMNS
};

struct findings_options {
	const char *arguments; /* the input and its options as a shell takes them, for commands */
	u64 line_size;
	/* Read a bounded part of a large trace, and say so in the title. Make another pass first. */
	bool quick;
};

/* At most one row of each kind, and none without evidence. NULL on failure. */
struct table *findings_table(struct trace *trace, const struct findings_options *options,
			     struct pmukit_error *err);

/* Print such a table for people, as a numbered list. False if memory ran out. */
bool findings_print(struct table *table, bool simulated, size_t width, FILE *out);

#endif /* REPORT_FINDINGS_H */
