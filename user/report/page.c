// SPDX-License-Identifier: MIT
/* The HTML page: its tables go in as JSON, which page.js draws without ever parsing it as HTML. */
#include "report/embed.h"
#include "report/overview.h"
#include "report/ranking.h"
#include "report/report.h"
#include "report/summary.h"
#include "report/views.h"

#define PAGE_ROWS	   500
#define FLAME_NODES_A_ROW  10
#define ROWS_A_SHARED_LINE 10

EMBED(page_style, "user/report/page.css");
EMBED(page_script, "user/report/page.js");

static const u8 page_keys[] = {
	KEY_SYMBOL, KEY_LINE, KEY_INSTRUCTION, KEY_BRANCH, KEY_PROGRAM,
	KEY_THREAD, KEY_CPU,  KEY_OPERATION,   KEY_SOURCE,
};

struct page {
	struct trace *trace;
	const struct report_options *options;
	size_t limit;
	struct groups *groups[NR_KEYS]; /* counted together, in one pass */
	size_t nr_groups;
	struct activity timelines[TRACE_MAX_WORKERS];
	FILE *data;
	size_t nr_tables;
};

static int add_records(void *arg, unsigned int worker, const struct trace_row *rows, size_t nr)
{
	struct page *page = arg;
	int ret = activity_add_rows(&page->timelines[worker], rows, nr) ? 0 : -ENOMEM;

	for (size_t i = 0; !ret && i < page->nr_groups; i++)
		ret = groups_add_records(page->groups[i], worker, rows, nr);
	return ret;
}

static int add_edges(void *arg, unsigned int worker, const struct trace_edge *edges, size_t nr)
{
	struct page *page = arg;
	int ret = 0;

	for (size_t i = 0; !ret && i < page->nr_groups; i++)
		ret = groups_add_edges(page->groups[i], worker, edges, nr);
	return ret;
}

static bool print_columns(const struct table *table, FILE *out)
{
	static const char *const types[] = { "text", "text", "number", "hex", "fixed", "percent" };
	bool ok = true;

	fputs("\"columns\":[", out);
	for (size_t i = 0, shown = 0; ok && i < table->nr_columns; i++) {
		const struct table_column *column = &table->columns[i];

		if (!(column->where & IN_PAGE))
			continue;
		fputs(shown++ ? ",{" : "{", out);
		ok = json_print_text("name", column->name, out) &&
		     json_print_text("title", column->title, out) &&
		     json_print_text("absent", column->absent, out);
		fprintf(out, "\"type\":\"%s\"}", types[column->type]);
	}
	fputs("],", out);
	return ok;
}

/* Prints and frees @table, which is NULL if making it failed. */
static int add_table(struct page *page, struct table *table, struct pmukit_error *err)
{
	FILE *out = page->data;
	bool ok;

	if (!table)
		return -err->code;
	fputs(page->nr_tables++ ? ",\n{" : "{", out);
	ok = json_print_text("title", table->title, out) &&
	     json_print_text("why_empty", table->why_empty, out) && print_columns(table, out);
	fprintf(out, "\"hidden\":%zu,\"rows\":", table->nr_hidden);
	ok = ok && table_print_json(table, IN_PAGE, out);
	fputc('}', out);
	table_free(table);
	return ok ? 0 : error_nomem(err);
}

static bool asks_for_more(const struct report_options *options)
{
	return options->view == VIEW_LAST_BRANCHES ||
	       (options->view == VIEW_RANKING &&
		(options->sort || options->keys.key_bits != BIT(KEY_SYMBOL)));
}

static bool was_asked_for(const struct page *page, enum key key)
{
	return asks_for_more(page->options) && page->options->view == VIEW_RANKING &&
	       page->options->keys.key_bits == BIT(key);
}

static int add_rankings(struct page *page, struct pmukit_error *err)
{
	const struct trace_sink sink = { .records = add_records, .edges = add_edges, .arg = page };
	bool is_etm = trace_summary(page->trace)->kind == TRACE_ETM;
	int ret;

	for (size_t i = 0; i < ARRAY_SIZE(page_keys); i++) {
		struct groups_options counting = { .page_size = page->options->page_size };

		if ((is_etm && (BIT(page_keys[i]) & SPE_KEYS)) || was_asked_for(page, page_keys[i]))
			continue;
		keys_add(&counting.keys, page_keys[i]);
		page->groups[page->nr_groups] = groups_new(page->trace, &counting);
		if (!page->groups[page->nr_groups++])
			return error_nomem(err);
	}
	ret = trace_count(page->trace, &sink, err);
	for (size_t i = 0; !ret && i < page->nr_groups; i++) {
		ret = add_table(page, ranking_table(page->groups[i], NULL, page->limit, err), err);
		page->groups[i] = NULL;
	}
	return ret;
}

static int add_tables(struct page *page, struct pmukit_error *err)
{
	const struct report_options *options = page->options;
	size_t nodes = min(page->limit, SIZE_MAX / FLAME_NODES_A_ROW) * FLAME_NODES_A_ROW;
	size_t lines = max(page->limit / ROWS_A_SHARED_LINE, 1);
	struct trace *trace = page->trace;
	int ret = 0;

	if (asks_for_more(options))
		ret = add_table(page, report_table(trace, options, page->limit, err), err);
	ret = ret ?: add_rankings(page, err);
	if (!ret && trace_summary(trace)->kind == TRACE_ETM)
		return add_table(page, tree_table(trace, &page->timelines[0], nodes, err), err);
	if (!ret && !was_asked_for(page, KEY_CACHE_LINE))
		return add_table(page, sharing_table(trace, options->line_size, lines, err), err);
	return ret;
}

static bool add_summary(struct page *page)
{
	struct activity *timeline = &page->timelines[0];
	struct bytes notes = {};
	bool ok = overview_notes(&notes, page->trace) &&
		  json_print_text("notes", (const char *)notes.items, page->data) &&
		  json_print_text("input", page->options->input, page->data) &&
		  json_print_text("if_simulated", summary_simulated(page->trace), page->data) &&
		  summary_print_json(page->trace, page->data) &&
		  activity_add_losses(timeline, trace_summary(page->trace));

	array_free(&notes);
	for (size_t i = 1; ok && i < TRACE_MAX_WORKERS; i++)
		ok = activity_merge(timeline, &page->timelines[i]);
	fputs("\"timeline\":", page->data);
	activity_print_json(timeline, page->data);
	return ok;
}

static int print_data(struct page *page, struct pmukit_error *err)
{
	int ret;

	for (size_t i = 0; i < TRACE_MAX_WORKERS; i++)
		activity_init(&page->timelines[i]);
	fputs("{\"tables\":[", page->data);
	ret = add_tables(page, err);
	fputs("],", page->data);
	if (!ret && !add_summary(page))
		ret = error_nomem(err);
	fputc('}', page->data);
	for (size_t i = 0; i < page->nr_groups; i++)
		groups_free(page->groups[i]);
	for (size_t i = 0; i < TRACE_MAX_WORKERS; i++)
		activity_free(&page->timelines[i]);
	return ret;
}

/* In JSON a '<' can only be inside a string. Escaped, it cannot end the element that holds it. */
static bool wrap(struct bytes *html, const char *json)
{
	bool ok = bytes_printf(
		html,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<link rel=\"icon\" href=\"data:,\">\n<title>pmukit report</title>\n"
		"<style>\n%s</style>\n<body>\n<noscript>This page needs JavaScript.</noscript>\n"
		"<script id=\"data\" type=\"application/json\">",
		page_style);

	while (ok && *json) {
		size_t plain = strcspn(json, "<");

		ok = bytes_append(html, json, plain) &&
		     (!json[plain] || bytes_printf(html, "\\u003c"));
		json += plain + !!json[plain];
	}
	return ok && bytes_printf(html, "</script>\n<script>\n%s</script>\n</html>\n", page_script);
}

int report_page(struct trace *trace, const struct report_options *options, struct bytes *html,
		struct pmukit_error *err)
{
	struct page page = { .trace = trace,
			     .options = options,
			     .limit = options->limit ?: PAGE_ROWS };
	char *json = NULL;
	size_t size;
	bool failed;
	int ret;

	page.data = open_memstream(&json, &size);
	if (!page.data)
		return error_nomem(err);
	ret = print_data(&page, err);
	failed = ferror(page.data);
	failed |= fclose(page.data) != 0;
	if (!ret && (failed || !wrap(html, json)))
		ret = error_nomem(err);
	free(json);
	return ret;
}
