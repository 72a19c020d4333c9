/* SPDX-License-Identifier: MIT */
/* What a recording holds and lacks, in words. The calls that return a bool fail on lack of memory. */
#ifndef REPORT_OVERVIEW_H
#define REPORT_OVERVIEW_H

#include "profile/trace.h"
#include "report/advice.h"

/* After a pass: a line about loss, if any; why there were no rows, if so; and the notes. */
bool overview_warnings(struct bytes *lines, const struct trace *trace);

/* A line for each thing that is worth knowing, but no loss. */
bool overview_notes(struct bytes *lines, const struct trace *trace);

/* As in "trace is damaged (12 bytes, 3.1% of the trace)". @loss is one of those of @summary. */
bool overview_loss(struct bytes *text, const struct trace_summary *summary,
		   const struct loss *loss);
/* In percent, of the bytes or of what it counts. Negative for trace that never reached the file. */
double overview_share(const struct trace_summary *summary, const struct loss *loss);
/* With the options that help. Returns @text. */
char *overview_cure(const struct trace_summary *summary, enum loss_reason reason,
		    char text[ADVICE_MAX]);
/* The worst few, joined by "; ", and then how many more there are. */
bool overview_losses(struct bytes *text, const struct trace_summary *summary);

#endif /* REPORT_OVERVIEW_H */
