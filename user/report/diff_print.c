// SPDX-License-Identifier: MIT
/* A comparison, with what each side holds and how noise was told from change. */
#include <ctype.h>

#include "output/json.h"
#include "output/terminal.h"
#include "report/diff.h"
#include "report/summary.h"

static const char *const sides[] = { "before", "after" };

static bool print_sides(const struct trace_list *traces, size_t width, FILE *out)
{
	struct bytes text = {};
	bool ok = true;

	for (size_t i = 0; ok && i < ARRAY_SIZE(sides); i++) {
		const struct trace_list one = { .items = traces->items + i, .nr = 1 };

		text.nr = 0;
		ok = bytes_printf(&text, "%c%s: %s", toupper(*sides[i]), sides[i] + 1,
				  traces->items[i]->input.name) &&
		     terminal_paragraph((char *)text.items, width, out) &&
		     summary_print_text(&one, width, out);
		fputc('\n', out);
	}
	array_free(&text);
	return ok;
}

static int print_text(const struct trace_list *traces, struct table *table,
		      const struct diff_summary *summary, const struct report_options *options,
		      FILE *out, struct pmukit_error *err)
{
	char number[GROUPED_MAX], text[512];
	int ret;

	if (!print_sides(traces, options->width, out))
		return error_nomem(err);
	ret = report_print_rows(table, options, out, err);
	if (ret)
		return ret;
	snprintf(text, sizeof(text), "%s %s changed. %s",
		 summary->nr_changed ? number_grouped(summary->nr_changed, number) : "No",
		 summary->nr_changed > 1 ? "rows" : "row", summary->method);
	fputc('\n', out);
	return terminal_paragraph(text, options->width, out) ? 0 : error_nomem(err);
}

static int print_json(const struct trace_list *traces, struct table *table,
		      const struct diff_summary *summary, const struct report_options *options,
		      FILE *out, struct pmukit_error *err)
{
	const u64 counts[] = { summary->before, summary->after };
	int ret;

	fputc('{', out);
	for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
		const struct trace_list one = { .items = traces->items + i, .nr = 1 };

		fprintf(out, "\"%s\":{", sides[i]);
		if (!json_print_text("input", traces->items[i]->input.name, out) ||
		    !summary_print_json(&one, out))
			return error_nomem(err);
		fprintf(out, "\"count\":%" PRIu64 "},", counts[i]);
	}
	if (!json_print_text("method", summary->method, out))
		return error_nomem(err);
	fprintf(out, "\"changed_rows\":%zu,\"rows\":", summary->nr_changed);
	ret = report_print_rows(table, options, out, err);
	fputs("}\n", out);
	return ret;
}

int diff_print(const struct trace_list *traces, struct table *table,
	       const struct diff_summary *summary, const struct report_options *options, FILE *out,
	       struct pmukit_error *err)
{
	if (options->format == REPORT_TEXT)
		return print_text(traces, table, summary, options, out, err);
	if (options->format == REPORT_JSON)
		return print_json(traces, table, summary, options, out, err);
	return report_print_rows(table, options, out, err);
}
