/* SPDX-License-Identifier: MIT */
/* What record prints on standard error: progress, notes, and at the end the result and its loss. */
#ifndef CLI_RECORD_SUMMARY_H
#define CLI_RECORD_SUMMARY_H

#include "record/record.h"

void record_show_progress(const struct record_totals *totals);
void record_clear_progress(void);
void record_show_note(const char *text);

/* A recording is not @complete if an error ended it. */
void record_show_result(const struct record_options *options, const struct record_result *result,
			bool complete, bool quiet);

#endif /* CLI_RECORD_SUMMARY_H */
