/* SPDX-License-Identifier: MIT */
/* What the commands that print a table of a profile share. */
#ifndef CLI_VIEW_H
#define CLI_VIEW_H

#include "cli/input.h"
#include "report/report.h"

#define VIEW_SHORTS "n:" INPUT_SHORTS

/* clang-format off */
#define VIEW_OPTIONS \
	{ "limit", required_argument, NULL, 'n' }, \
	{ "format", required_argument, NULL, 'F' }, \
	INPUT_OPTIONS, \
	FILTER_OPTIONS

#define KEY_OPTIONS \
	{ "by", required_argument, NULL, 'b' }, \
	{ "interval", required_argument, NULL, 'I' }, \
	{ "page-size", required_argument, NULL, 'P' }, \
	{ "line-size", required_argument, NULL, 'C' }
/* clang-format on */

#define KEY_HELP                                                                               \
	"      --interval TIME    for --by time: ns, or as in 10ms (default: about 20 rows)\n" \
	"      --page-size BYTES  for --by page (default: 4096)\n"                             \
	"      --line-size BYTES  for --by cacheline (default: 64)\n"

/* The usual options, with the width of the terminal. */
struct report_options view_defaults(void);

/* Take one of VIEW_OPTIONS or KEY_OPTIONS; exits if it is bad. */
void view_option(struct report_options *options, struct input_request *input, int option);
/* After the last option. Exits if they do not go together, and adds the usual key if there is none. */
void view_finish_keys(struct report_options *options);

/* After a table has been printed: what CSV and JSON have no place for. */
void view_warn(const struct trace_list *traces, const struct table *table,
	       const struct report_options *options);

#endif /* CLI_VIEW_H */
