/* SPDX-License-Identifier: MIT */
/* The tables that are not plain rankings. Each gives NULL on failure; free it with table_free(). */
#ifndef REPORT_VIEWS_H
#define REPORT_VIEWS_H

#include "report/table.h"
#include "report/activity.h"

/*
 * The first @limit cache lines that several threads touch and at least one writes, with a row for
 * each offset, thread and instruction. Makes two passes over @trace.
 */
struct table *sharing_table(struct trace *trace, u64 line_size, size_t limit,
			    struct pmukit_error *err);

/* The call tree's @limit largest nodes. Its pass also fills @timeline, unless that is NULL. */
struct table *tree_table(struct trace *trace, struct activity *timeline, size_t limit,
			 struct pmukit_error *err);

/* The last @nr branches, oldest first. Makes a pass over @trace. */
struct table *last_branches_table(struct trace *trace, size_t nr, struct pmukit_error *err);

#endif /* REPORT_VIEWS_H */
