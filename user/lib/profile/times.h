/* SPDX-License-Identifier: MIT */
/*
 * Time from the start of a trace. The start is the time of its earliest sample, whatever the filter
 * passes, and the end is that of its latest.
 */
#ifndef PROFILE_TIMES_H
#define PROFILE_TIMES_H

#include "profile/trace.h"

/* Set trace->times with a pass, unless that is done. Fails with ENODATA if no sample has a time. */
int trace_find_times(struct trace *trace, struct pmukit_error *err);
/* trace_count(), which also spares the call above its pass where that costs next to nothing. */
int trace_count_timing(struct trace *trace, const struct sink *sinks, size_t nr,
		       struct pmukit_error *err);

#endif /* PROFILE_TIMES_H */
