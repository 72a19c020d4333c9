// SPDX-License-Identifier: MIT
#include "output/json.h"
#include "output/terminal.h"
#include "report/ranking.h"
#include "report/report.h"
#include "report/summary.h"
#include "report/views.h"

#define TEXT_ROWS	 20
#define TEXT_TREE_ROWS	 40
#define TEXT_ROWS_A_LINE 8

int report_check(const struct trace_list *traces, const struct report_options *options,
		 struct pmukit_error *err)
{
	const struct trace *first = traces->items[0];

	array_for_each(trace, traces) {
		if ((*trace)->source.type != first->source.type)
			return error_set(
				err, EINVAL,
				"%s (%s) and %s (%s) are of different kinds, whose counts do not add up",
				first->input.name, first->source.type->name, (*trace)->input.name,
				(*trace)->source.type->name);
	}
	if (options->view != VIEW_LAST_BRANCHES || trace_is_empty(first))
		return 0;
	if (traces->nr > 1)
		return error_set(err, EINVAL, "--last takes only one recording");
	if (!trace_offers(first, OFFERS_RANGES))
		return error_set(err, EINVAL,
				 "--last needs ETM trace, and %s holds samples; try --by branch",
				 first->input.name);
	return 0;
}

struct table *report_table(const struct trace_list *traces, const struct report_options *options,
			   size_t limit, struct pmukit_error *err)
{
	const struct profile_options counting = { .keys = options->keys,
						  .key_options = options->key_options };
	bool is_brief = options->format == REPORT_TEXT && limit != REPORT_ALL_ROWS;
	const struct sharing_options sharing = { options->key_options, limit,
						 is_brief ? TEXT_ROWS_A_LINE : SIZE_MAX };

	if (options->view == VIEW_LAST_BRANCHES)
		return last_branches_table(traces->items[0], options->nr_branches, err);
	if (options->view == VIEW_CALL_TREE)
		return tree_table(traces, limit, err);
	if (report_is_sharing(options))
		return sharing_table(traces, &sharing, err);
	return ranking_table(profile_make(&counting, traces->items, traces->nr, options->sort,
					  limit, err),
			     traces->items[0]->options.workers, err);
}

size_t report_limit(const struct report_options *options)
{
	if (options->limit || options->format != REPORT_TEXT)
		return options->limit ?: REPORT_ALL_ROWS;
	return options->view == VIEW_CALL_TREE ? TEXT_TREE_ROWS : TEXT_ROWS;
}

static int write_table(struct table *table, const struct writer *writer, size_t width, FILE *out,
		       struct pmukit_error *err)
{
	return table_write(table, writer, &(struct write_options){ .width = width },
			   &(struct text_sink){ write_to_file, out }, err);
}

static bool print_what_is_left_out(const struct table *table, size_t width, FILE *out)
{
	char number[GROUPED_MAX], text[sizeof(table->left_out) + 2 * GROUPED_MAX];

	if (*table->left_out)
		snprintf(text, sizeof(text), "(%s; --limit 0 shows all)", table->left_out);
	else
		snprintf(text, sizeof(text), "(%s more; --limit 0 shows all)",
			 number_grouped(table->nr_hidden, number));
	return !table->nr_hidden || terminal_paragraph(text, width, out);
}

static int print_text(const struct trace_list *traces, struct table *table, size_t width, FILE *out,
		      struct pmukit_error *err)
{
	int ret;

	if (!summary_print_text(traces, width, out))
		return error_nomem(err);
	fputc('\n', out);
	if (!table->nr_rows)
		return terminal_paragraph(table->why_empty, width, out) ? 0 : error_nomem(err);
	ret = write_table(table, &text_writer, width, out, err);
	if (!ret && !print_what_is_left_out(table, width, out))
		ret = error_nomem(err);
	return ret;
}

static int print_json(const struct trace_list *traces, struct table *table, FILE *out,
		      struct pmukit_error *err)
{
	int ret;

	fputc('{', out);
	if (!summary_print_json(traces, out) || !json_print_text("title", table->title, out))
		return error_nomem(err);
	fputs("\"rows\":", out);
	ret = write_table(table, &json_writer, 0, out, err);
	fputs("}\n", out);
	return ret;
}

int report_print(const struct trace_list *traces, struct table *table,
		 const struct report_options *options, FILE *out, struct pmukit_error *err)
{
	if (options->format == REPORT_TEXT)
		return print_text(traces, table, options->width, out, err);
	if (options->format == REPORT_CSV)
		return write_table(table, &csv_writer, 0, out, err);
	return print_json(traces, table, out, err);
}
