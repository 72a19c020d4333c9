/* SPDX-License-Identifier: MIT */
/* A profile by time, in the order of time. */
#ifndef REPORT_PHASES_H
#define REPORT_PHASES_H

#include "output/table.h"
#include "profile/profile.h"

struct phases_options {
	struct profile_options counting; /* time is among its keys */
	const char *sort; /* a column to order the rows by after all; or NULL */
	size_t limit;
	size_t max_rows_a_phase; /* the largest are kept */
};

/* With time as the only key, each row also names the function that ran most. NULL on failure. */
struct table *phases_table(const struct trace_list *traces, const struct phases_options *options,
			   struct pmukit_error *err);

/*
 * If time is among the keys, find when each trace starts, and set the origin to the first one's. An
 * interval of 0 becomes a round one that gives at most 20 rows.
 */
int phases_prepare(struct profile_options *options, struct trace *const *traces, size_t nr,
		   struct pmukit_error *err);

/* Let text show @table's times from @start, with the digits that steps of @interval need. */
void show_times_from(struct table *table, const struct trace *trace, u64 start, u64 interval);

#endif /* REPORT_PHASES_H */
