/* SPDX-License-Identifier: MIT */
/* A call tree read upward: from a function to its callers, and to theirs. */
#ifndef REPORT_CALLERS_H
#define REPORT_CALLERS_H

#include "output/table.h"
#include "profile/tree.h"

struct callers_options {
	/* Its name, or failing that a glob. With NULL, the tree starts at every function. */
	const char *function;
	bool direct_only; /* a flat table of the function's direct callers */
	size_t limit; /* of rows; the largest are kept */
};

/*
 * The columns are depth (unless it is flat), symbol, dso, entry, count, share_pct and calls. A row
 * counts what ran in the function, and with @options->function also under it, when the rows above
 * had led there. The table copies what it needs of @tree. NULL on failure.
 */
struct table *callers_table(const struct call_tree *tree, const struct callers_options *options,
			    struct pmukit_error *err);

#endif /* REPORT_CALLERS_H */
