/* SPDX-License-Identifier: MIT */
/* Two profiles side by side, matched by name, with the changes that are beyond noise marked. */
#ifndef REPORT_DIFF_H
#define REPORT_DIFF_H

#include "output/table.h"
#include "profile/profile.h"
#include "report/report.h"

struct diff_options {
	struct key_list keys;
	struct key_options key_options;
	size_t limit; /* of rows; SIZE_MAX for all */
};

/* Of all the rows, shown or not. */
struct diff_summary {
	u64 before, after; /* the counts */
	size_t nr_changed; /* rows in which something changed beyond noise */
	double largest_rise; /* of a share beyond noise, in points; or 0 */
	char risen[256]; /* that row's name */
	const char *method; /* how noise was told from change, as a sentence */
};

/*
 * The keys' columns; then before, after, before_pct, after_pct, change_pct and significant; then,
 * where the source has them, latency and miss rates before and after; then "changed", which lists
 * what is beyond noise. Those rows come first. Close the traces last. NULL on failure.
 */
struct table *diff_table(struct trace *before, struct trace *after,
			 const struct diff_options *options, struct diff_summary *summary,
			 struct pmukit_error *err);

/* Print such a table as @options say. @traces are the two that it compares. */
int diff_print(const struct trace_list *traces, struct table *table,
	       const struct diff_summary *summary, const struct report_options *options, FILE *out,
	       struct pmukit_error *err);

#endif /* REPORT_DIFF_H */
