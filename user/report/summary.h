/* SPDX-License-Identifier: MIT */
/* What every report says first: how much trace, what was lost, and whether it is simulated. */
#ifndef REPORT_SUMMARY_H
#define REPORT_SUMMARY_H

#include <stdio.h>

#include "trace/trace.h"

/* One sentence on what a simulated trace can be trusted for. */
const char *summary_simulated(const struct trace *trace);

/* These give false if memory ran out. */
bool summary_print_text(const struct trace *trace, size_t width, FILE *out);
/* Members of an object, each followed by a comma. */
bool summary_print_json(const struct trace *trace, FILE *out);
/* Likewise one member, whose value is untrusted text or NULL. */
bool json_print_text(const char *name, const char *text, FILE *out);

#endif /* REPORT_SUMMARY_H */
