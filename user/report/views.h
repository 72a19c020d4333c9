/* SPDX-License-Identifier: MIT */
/* The tables that are not plain rankings. Each gives NULL on failure; free it with table_free(). */
#ifndef REPORT_VIEWS_H
#define REPORT_VIEWS_H

#include "output/table.h"
#include "profile/key.h"

struct sharing_options {
	struct key_options key_options;
	size_t max_lines;
	size_t max_rows_a_line; /* the busiest are kept */
	/* If not 0, the lines are chosen from about this many samples. Their figures are still exact. */
	u64 sample_limit;
};

/*
 * The cache lines that several threads touch and at least one writes, with a row for each offset,
 * thread and instruction. Makes two passes over each trace.
 */
struct table *sharing_table(const struct trace_list *traces, const struct sharing_options *options,
			    struct pmukit_error *err);

/* Or in steps, so that the second pass, which gives each trace to a sink, can do other work too. */
struct table *sharing_start(const struct trace_list *traces, const struct sharing_options *options,
			    struct pmukit_error *err);
int sharing_sink(struct table *table, const struct trace *trace, struct sink *sink,
		 struct pmukit_error *err);
int sharing_finish(struct table *table, struct pmukit_error *err);

/* The line that @row of such a table is of. */
const struct line_id *sharing_line_id(const struct table *table, size_t row);

/* The call tree's @limit largest nodes. */
struct table *tree_table(const struct trace_list *traces, size_t limit, struct pmukit_error *err);

/* The first @limit members of the struct, class or union @type, with the accesses to each. */
struct table *layout_table(const struct trace_list *traces, const char *type,
			   const struct key_options *key_options, size_t limit,
			   struct pmukit_error *err);

/* The last @nr branches, oldest first. */
struct table *last_branches_table(struct trace *trace, size_t nr, struct pmukit_error *err);

#endif /* REPORT_VIEWS_H */
