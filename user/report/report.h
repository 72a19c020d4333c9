/* SPDX-License-Identifier: MIT */
/* A whole report: decode some traces, then print their summary and a table. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include <stdio.h>

#include "output/table.h"
#include "profile/key.h"

#define REPORT_MAX_BRANCHES 1000000
#define REPORT_ALL_ROWS	    SIZE_MAX

enum report_view {
	VIEW_RANKING,
	VIEW_CALL_TREE,
	VIEW_LAST_BRANCHES,
	VIEW_LAYOUT,
	VIEW_CALLERS, /* of one function, or of all: the inverted tree */
	VIEW_FINDINGS,
};

enum report_format {
	REPORT_TEXT,
	REPORT_CSV,
	REPORT_JSON,
};

struct report_options {
	enum report_view view;
	struct key_list keys;
	struct key_options key_options;
	const char *sort; /* a column's name, or NULL for the count */
	const char *function; /* whose callers are wanted; or NULL */
	const char *arguments; /* as in struct findings_options */
	const char *type; /* whose layout is shown */
	size_t nr_branches;
	size_t limit; /* of rows, or of shared cache lines; 0 leaves it to the format */
	enum report_format format;
	size_t width; /* of the terminal; 0 if there is none */
};

/* Whether the options ask for the table of shared cache lines. */
static inline bool report_is_sharing(const struct report_options *options)
{
	return options->keys.nr == 1 && options->keys.items[0] == &cacheline_key;
}

/* Fails if the traces are of different kinds, or lack what the view needs. */
int report_check(const struct trace_list *traces, const struct report_options *options,
		 struct pmukit_error *err);

/* The limit that was asked for, or else the one that suits the format. */
size_t report_limit(const struct report_options *options);
/* Decode @traces into the table that @options ask for. NULL on failure. */
struct table *report_table(const struct trace_list *traces, const struct report_options *options,
			   size_t limit, struct pmukit_error *err);
int report_print(const struct trace_list *traces, struct table *table,
		 const struct report_options *options, FILE *out, struct pmukit_error *err);
/* The same without the summary; in JSON, only the array of rows. */
int report_print_rows(struct table *table, const struct report_options *options, FILE *out,
		      struct pmukit_error *err);
/* A sentence, if other samples are read than usual for the sake of their stacks; else NULL. */
const char *report_stacks_note(const struct trace_list *traces);
/* What follows the usual text report: a quick look for findings, which prints nothing without any. */
int report_print_findings(const struct trace_list *traces, const struct report_options *options,
			  FILE *out, struct pmukit_error *err);

#endif /* REPORT_REPORT_H */
