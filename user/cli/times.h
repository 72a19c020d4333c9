/* SPDX-License-Identifier: MIT */
/* Times as people type them. Each parser exits with STATUS_USAGE if its text is wrong. */
#ifndef CLI_TIMES_H
#define CLI_TIMES_H

#include "profile/trace.h"

/* One end of --time. */
struct time_limit {
	enum {
		TIME_OPEN,
		TIME_ON_CLOCK,
		TIME_FROM_START,
		TIME_PERCENT
	} kind;
	u64 value; /* in ns, or billionths of a percent */
	bool is_bare; /* a whole number with no unit, which can also count ticks */
};

/* FROM,TO */
void times_parse(struct time_limit limits[2], char *text);

/* Set the times of @trace's filter. Offsets and percentages take a pass over the trace. */
int times_apply(const struct time_limit limits[2], struct trace *trace, struct pmukit_error *err);

/* Nanoseconds; or seconds, with a point; or a number with a unit. */
u64 times_parse_interval(const char *text);

#endif /* CLI_TIMES_H */
