/* SPDX-License-Identifier: MIT */
/* All that "info" says of a recording. */
#ifndef REPORT_CONTENTS_H
#define REPORT_CONTENTS_H

#include "profile/trace.h"

/* The most losses that are listed one by one. Their totals are always whole. */
#define CONTENTS_MAX_LOSSES 10000

/* Decode @trace, and look for every program that it passes through. */
int contents_survey(struct trace *trace, struct pmukit_error *err);

/* The event's attribute by field name, for the caller to free. NULL if memory ran out. */
char *contents_event(const struct trace *trace, size_t index);

/* Of its samples' times. */
static inline const char *contents_time_unit(const struct trace *trace)
{
	return trace->source.in_ticks ? "ticks" : "ns";
}

/* "COMM" and so on; NULL for a type with no name here. */
const char *contents_record_name(u32 type);

#endif /* REPORT_CONTENTS_H */
