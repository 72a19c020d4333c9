/* SPDX-License-Identifier: MIT */
/* One HTML file in which to explore recordings, or to compare two. docs/page.md is its manual. */
#ifndef REPORT_PAGE_PAGE_H
#define REPORT_PAGE_PAGE_H

#include "report/annotation.h"

/* The usual limit for a table that is made for the page by some other report. */
#define PAGE_TABLE_ROWS 20000

/* An option as it was typed, for the commands that the page shows. */
struct typed_option {
	const char *name; /* without its dashes */
	char *value; /* or NULL */
	enum {
		OPTION_OF_INPUT, /* how to read the recordings; every command needs it */
		OPTION_OF_FILTER,
		OPTION_OF_TABLE, /* it asks for @table below */
	} kind;
};

struct page_options {
	const struct typed_option *typed;
	size_t nr_typed;
	const char *arguments; /* as in struct findings_options */
	struct key_options key_options;
	size_t limit; /* of a table's rows; 0 for the usual */
	struct table *table; /* one more to show, and first; or NULL */
	struct annotation_options annotation;
};

/* Both of these may lower the traces' number of workers. */
int page_write(const struct trace_list *traces, const struct page_options *options,
	       const struct text_sink *output, struct pmukit_error *err);

/* @traces are the older and the newer. The table by @keys comes first. */
int page_write_diff(const struct trace_list *traces, const struct key_list *keys,
		    const struct page_options *options, const struct text_sink *output,
		    struct pmukit_error *err);

#endif /* REPORT_PAGE_PAGE_H */
