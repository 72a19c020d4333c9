/* SPDX-License-Identifier: MIT */
/* --html, for the commands that write a page. */
#ifndef CLI_HTML_H
#define CLI_HTML_H

#include "cli/input.h"
#include "report/page/page.h"
#include "report/report.h"

/* Start with it zeroed. */
struct html_request {
	const char *path; /* NULL unless a page was asked for */
	struct annotation_options annotation;
	ARRAY(struct typed_option) typed;
};

/* clang-format off */
#define HTML_OPTION { "html", required_argument, NULL, 'H' }
#define HTML_SOURCE_OPTIONS \
	{ "with-source", no_argument, NULL, OPTION_WITH_SOURCE }, \
	{ "source-dir", required_argument, NULL, OPTION_PAGE_SOURCE_DIR }, \
	{ "objdump", required_argument, NULL, OPTION_PAGE_OBJDUMP }
/* clang-format on */

enum {
	OPTION_WITH_SOURCE = 0xf00,
	OPTION_PAGE_SOURCE_DIR,
	OPTION_PAGE_OBJDUMP,
};

/*
 * Call this first for every option, since the page repeats them in the commands that it shows. True
 * if it is one of those above, and needs nothing more.
 */
bool html_option(struct html_request *html, const struct option *longs, int option);

/* Before the work: gives STATUS_OK, or prints why the page cannot be written. */
int html_check(const struct html_request *html, char **paths);

/* With @is_diff it compares the two @traces. */
int html_write(const struct html_request *html, const struct trace_list *traces,
	       const struct report_options *options, bool is_diff, struct pmukit_error *err);

void html_free(struct html_request *html);

#endif /* CLI_HTML_H */
