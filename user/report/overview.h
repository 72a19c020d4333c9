/* SPDX-License-Identifier: MIT */
/* What a recording holds and lacks, in words. The calls that return a bool fail on lack of memory. */
#ifndef REPORT_OVERVIEW_H
#define REPORT_OVERVIEW_H

#include "profile/trace.h"

/* After a pass: a line about loss, if any; why there were no rows, if so; and the notes. */
bool overview_warnings(struct bytes *lines, const struct trace *trace);

/* A line for each thing that is worth knowing, but no loss. */
bool overview_notes(struct bytes *lines, const struct trace *trace);

/* As in "trace is damaged (12 bytes, 2 times)". */
bool overview_loss(struct bytes *text, const struct loss *loss);
/* The worst few, joined by "; ", and then how many more there are. */
bool overview_losses(struct bytes *text, const struct trace_summary *summary);

#endif /* REPORT_OVERVIEW_H */
