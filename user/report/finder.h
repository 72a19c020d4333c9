/* SPDX-License-Identifier: MIT */
/* What the files that look for findings share. */
#ifndef REPORT_FINDER_H
#define REPORT_FINDER_H

#include "report/findings.h"
#include "report/grid.h"

/* Fewer samples than this show nothing. */
#define LEAST_EVIDENCE 10

struct finder {
	struct trace *trace;
	const struct findings_options *options;
	struct grid *grid;
	u64 nr_read; /* the samples that find_instructions() saw */
	struct bytes text; /* the sentence in hand */
};

/* Append to the sentence in hand. */
__printf(2, 3) void finder_say(struct finder *finder, const char *format, ...);
/* Such as "1,200 records". */
void finder_say_count(struct finder *finder, u64 count);
/* Such as "in parse at parse.c:14", from the cells of a finding. */
void finder_say_place(struct finder *finder, const u64 *cells);
/* A cell with the sentence in hand, which starts again empty. */
u64 finder_take(struct finder *finder);

/* Add the line that threads fight over most, if there is one. */
int find_sharing(struct finder *finder, struct pmukit_error *err);
/* Add the findings that are each about one instruction. */
int find_instructions(struct finder *finder, struct pmukit_error *err);

#endif /* REPORT_FINDER_H */
