/* SPDX-License-Identifier: MIT */
/* A whole report: decode a trace, then print its summary and a table, or make a page. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "report/keys.h"
#include "trace/trace.h"

#define REPORT_MAX_BRANCHES 1000000
#define REPORT_ALL_ROWS	    SIZE_MAX

enum report_view {
	VIEW_RANKING,
	VIEW_CALL_TREE,
	VIEW_LAST_BRANCHES,
};

enum report_format {
	REPORT_TEXT,
	REPORT_CSV,
	REPORT_JSON,
};

struct report_options {
	const char *input; /* its name, for titles */
	enum report_view view;
	struct keys keys;
	const char *sort; /* a column's name, or NULL for the count */
	size_t nr_branches;
	size_t limit; /* of rows, or of shared cache lines; 0 leaves it to the format */
	u64 page_size;
	u64 line_size;
	enum report_format format;
	size_t width; /* of the terminal; 0 if there is none */
};

/* Fails if the options ask for what this kind of trace does not have. */
int report_check(const struct trace *trace, const struct report_options *options,
		 struct pmukit_error *err);

/* The limit that was asked for, or else the one that suits the format. */
size_t report_limit(const struct report_options *options);

/* Decode @trace into the table that @options ask for. NULL on failure. */
struct table *report_table(struct trace *trace, const struct report_options *options, size_t limit,
			   struct pmukit_error *err);

int report_print(const struct trace *trace, struct table *table,
		 const struct report_options *options, FILE *out, struct pmukit_error *err);

/* One HTML page, in @html for the caller to free. */
int report_page(struct trace *trace, const struct report_options *options, struct bytes *html,
		struct pmukit_error *err);

#endif /* REPORT_REPORT_H */
