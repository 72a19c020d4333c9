/* SPDX-License-Identifier: MIT */
/* What every report says first: how much trace, what was lost, and whether it is simulated. */
#ifndef REPORT_SUMMARY_H
#define REPORT_SUMMARY_H

#include <stdio.h>

#include "profile/trace.h"

/* One sentence on what the traces can be trusted for, if any is simulated; else NULL. */
const char *summary_simulated(const struct trace_list *traces);

/* These take traces of one kind, after a pass, and give false if memory ran out. */
bool summary_print_text(const struct trace_list *traces, size_t width, FILE *out);
/* Members of an object, each followed by a comma. */
bool summary_print_json(const struct trace_list *traces, FILE *out);

#endif /* REPORT_SUMMARY_H */
