// SPDX-License-Identifier: MIT
#include "report/ranking.h"
#include "report/report.h"
#include "report/summary.h"
#include "report/terminal.h"
#include "report/views.h"

#define TEXT_ROWS      20
#define TEXT_TREE_ROWS 40

int report_check(const struct trace *trace, const struct report_options *options,
		 struct pmukit_error *err)
{
	enum trace_kind kind = trace_summary(trace)->kind;
	u32 spe_keys = options->keys.key_bits & SPE_KEYS;

	if (kind == TRACE_ETM && spe_keys)
		return error_set(err, EINVAL, "--by %s needs SPE trace, and %s holds ETM trace",
				 key_name(__builtin_ctz(spe_keys)), options->input);
	if (kind == TRACE_SPE && options->view != VIEW_RANKING)
		return error_set(err, EINVAL,
				 "%s needs ETM trace, and %s holds SPE samples; try --by branch",
				 options->view == VIEW_CALL_TREE ? "--call-tree" : "--last",
				 options->input);
	return 0;
}

static struct table *ranked_table(struct trace *trace, const struct report_options *options,
				  size_t limit, struct pmukit_error *err)
{
	const struct groups_options counting = { .keys = options->keys,
						 .page_size = options->page_size,
						 .line_size = options->line_size };
	struct trace_sink sink = {
		.records = groups_add_records,
		.edges = groups_add_edges,
		.arg = groups_new(trace, &counting),
		.brief = !(options->keys.key_bits & (BIT(KEY_TARGET) | ADDRESS_KEYS)),
	};

	if (!sink.arg) {
		error_nomem(err);
		return NULL;
	}
	if (trace_count(trace, &sink, err)) {
		groups_free(sink.arg);
		return NULL;
	}
	return ranking_table(sink.arg, options->sort, limit, err);
}

struct table *report_table(struct trace *trace, const struct report_options *options, size_t limit,
			   struct pmukit_error *err)
{
	if (options->view == VIEW_LAST_BRANCHES)
		return last_branches_table(trace, options->nr_branches, err);
	if (options->view == VIEW_CALL_TREE)
		return tree_table(trace, NULL, limit, err);
	if (options->keys.key_bits == BIT(KEY_CACHE_LINE))
		return sharing_table(trace, options->line_size, limit, err);
	return ranked_table(trace, options, limit, err);
}

static bool print_text(const struct trace *trace, struct table *table, size_t width, FILE *out)
{
	char number[GROUPED_MAX], more[2 * GROUPED_MAX];

	if (!summary_print_text(trace, width, out))
		return false;
	fputc('\n', out);
	if (!table->nr_rows)
		return terminal_paragraph(table->why_empty, width, out);
	if (!table_print_text(table, width, out))
		return false;
	snprintf(more, sizeof(more), "(%s more; --limit 0 shows all)",
		 number_grouped(table->nr_hidden, number));
	return !table->nr_hidden || terminal_paragraph(more, width, out);
}

static bool print_json(const struct trace *trace, struct table *table, FILE *out)
{
	bool ok;

	fputc('{', out);
	ok = summary_print_json(trace, out) && json_print_text("title", table->title, out);
	fputs("\"rows\":", out);
	ok = ok && table_print_json(table, IN_DATA, out);
	fputs("}\n", out);
	return ok;
}

size_t report_limit(const struct report_options *options)
{
	if (options->limit || options->format != REPORT_TEXT)
		return options->limit ?: REPORT_ALL_ROWS;
	return options->view == VIEW_CALL_TREE ? TEXT_TREE_ROWS : TEXT_ROWS;
}

int report_print(const struct trace *trace, struct table *table,
		 const struct report_options *options, FILE *out, struct pmukit_error *err)
{
	bool ok;

	if (options->format == REPORT_TEXT)
		ok = print_text(trace, table, options->width, out);
	else if (options->format == REPORT_CSV)
		ok = table_print_csv(table, out);
	else
		ok = print_json(trace, table, out);
	return ok ? 0 : error_nomem(err);
}
