// SPDX-License-Identifier: MIT
#include "output/json.h"
#include "output/terminal.h"
#include "report/callers.h"
#include "report/findings.h"
#include "report/phases.h"
#include "report/ranking.h"
#include "report/report.h"
#include "report/summary.h"
#include "report/views.h"

#define TEXT_ROWS	  20
#define TEXT_TREE_ROWS	  40
#define TEXT_MEMBERS	  200
#define TEXT_ROWS_A_LINE  8
#define TEXT_PHASE_ROWS	  60
#define TEXT_ROWS_A_PHASE 3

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
	if (options->view == VIEW_FINDINGS && traces->nr > 1)
		return error_set(err, EINVAL, "--findings takes only one recording");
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

static struct table *upward_table(const struct trace_list *traces,
				  const struct report_options *options, size_t limit,
				  struct pmukit_error *err)
{
	const struct callers_options callers = {
		.function = options->function,
		.direct_only = options->function && options->format != REPORT_TEXT,
		.limit = limit,
	};
	struct table *table = NULL;
	struct call_tree tree;
	int ret = call_tree_init(&tree) ? 0 : error_nomem(err);

	for (size_t i = 0; !ret && i < traces->nr; i++)
		ret = call_tree_add(&tree, traces->items[i], err);
	if (!ret)
		table = callers_table(&tree, &callers, err);
	call_tree_free(&tree);
	return table;
}

static struct table *find(const struct trace_list *traces, const struct report_options *options,
			  bool quick, struct pmukit_error *err)
{
	const struct findings_options finding = { options->arguments,
						  options->key_options.line_size, quick };

	return findings_table(traces->items[0], &finding, err);
}

struct table *report_table(const struct trace_list *traces, const struct report_options *options,
			   size_t limit, struct pmukit_error *err)
{
	const struct profile_options counting = { .keys = options->keys,
						  .key_options = options->key_options };
	bool is_brief = options->format == REPORT_TEXT && limit != REPORT_ALL_ROWS;
	const struct sharing_options sharing = { .key_options = options->key_options,
						 .max_lines = limit,
						 .max_rows_a_line = is_brief ? TEXT_ROWS_A_LINE :
									       SIZE_MAX };
	const struct phases_options phases = { counting, options->sort, limit,
					       is_brief ? TEXT_ROWS_A_PHASE : SIZE_MAX };

	if (options->view == VIEW_LAST_BRANCHES)
		return last_branches_table(traces->items[0], options->nr_branches, err);
	if (options->view == VIEW_LAYOUT)
		return layout_table(traces, options->type, &options->key_options, limit, err);
	if (options->view == VIEW_CALL_TREE)
		return tree_table(traces, limit, err);
	if (options->view == VIEW_CALLERS)
		return upward_table(traces, options, limit, err);
	if (options->view == VIEW_FINDINGS)
		return find(traces, options, false, err);
	if (key_list_has(&options->keys, &time_key))
		return phases_table(traces, &phases, err);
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
	if (options->view == VIEW_LAYOUT)
		return TEXT_MEMBERS;
	if (options->view == VIEW_CALL_TREE || options->view == VIEW_CALLERS)
		return TEXT_TREE_ROWS;
	return key_list_has(&options->keys, &time_key) ? TEXT_PHASE_ROWS : TEXT_ROWS;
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

const char *report_stacks_note(const struct trace_list *traces)
{
	if (!traces->items[0]->source.chosen_for_stacks)
		return NULL;
	return "The stacks and the counts come from this recording's call-chain samples, since its other records have no stacks.";
}

int report_print_rows(struct table *table, const struct report_options *options, FILE *out,
		      struct pmukit_error *err)
{
	size_t width = options->width;
	int ret;

	if (options->format != REPORT_TEXT)
		return write_table(table,
				   options->format == REPORT_CSV ? &csv_writer : &json_writer, 0,
				   out, err);
	if (!table->nr_rows)
		return terminal_paragraph(table->why_empty, width, out) ? 0 : error_nomem(err);
	ret = write_table(table, &text_writer, width, out, err);
	if (!ret && !print_what_is_left_out(table, width, out))
		ret = error_nomem(err);
	return ret;
}

static int print_text(const struct trace_list *traces, struct table *table,
		      const struct report_options *options, FILE *out, struct pmukit_error *err)
{
	bool simulated = summary_simulated(traces);

	if (!summary_print_text(traces, options->width, out))
		return error_nomem(err);
	if (report_stacks_note(traces) &&
	    !terminal_paragraph(report_stacks_note(traces), options->width, out))
		return error_nomem(err);
	fputc('\n', out);
	if (options->view != VIEW_FINDINGS || !table->nr_rows)
		return report_print_rows(table, options, out, err);
	return findings_print(table, simulated, options->width, out) ? 0 : error_nomem(err);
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
		return print_text(traces, table, options, out, err);
	if (options->format == REPORT_CSV)
		return write_table(table, &csv_writer, 0, out, err);
	return print_json(traces, table, out, err);
}

int report_print_findings(const struct trace_list *traces, const struct report_options *options,
			  FILE *out, struct pmukit_error *err)
{
	struct table *table = find(traces, options, true, err);
	bool ok = true;

	if (!table)
		return -err->code;
	if (table->nr_rows) {
		fputc('\n', out);
		ok = findings_print(table, summary_simulated(traces), options->width, out);
	}
	table_free(table);
	return ok ? 0 : error_nomem(err);
}
