/* SPDX-License-Identifier: MIT */
/* Activity over time for each CPU. Bins widen as the span grows, so there are never many. */
#ifndef REPORT_ACTIVITY_H
#define REPORT_ACTIVITY_H

#include <stdio.h>

#include "trace/trace.h"

#define TIMELINE_BINS 256

struct activity {
	struct map bins;
	struct span times; /* of all that was added, if there is any bin */
	unsigned int shift; /* a bin is 1 << shift ns wide */
};

void activity_init(struct activity *timeline);
void activity_free(struct activity *timeline);

/* These give false if memory ran out. The result is the same in any order. */
bool activity_add_rows(struct activity *timeline, const struct trace_row *rows, size_t nr);
bool activity_add_losses(struct activity *timeline, const struct trace_summary *summary);
bool activity_merge(struct activity *into, const struct activity *from);

/* After this, the timeline can only be freed. */
void activity_print_json(struct activity *timeline, FILE *out);

#endif /* REPORT_ACTIVITY_H */
