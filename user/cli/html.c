// SPDX-License-Identifier: MIT
#include "base/save.h"
#include "cli/html.h"
#include "output/protect.h"

static void note_option(struct html_request *html, const struct option *longs, int option, int kind)
{
	struct typed_option *typed = array_add(&html->typed);
	char *value;

	while (longs->val != option)
		longs++;
	/* Parsing a list cuts it up. */
	value = longs->has_arg ? strdup(optarg) : NULL;
	if (!typed || (longs->has_arg && !value))
		exit(cli_error("out of memory"));
	*typed = (struct typed_option){ longs->name, value, kind };
}

bool html_option(struct html_request *html, const struct option *longs, int option)
{
	switch (option) {
	case 'H':
		html->path = optarg;
		return true;
	case OPTION_WITH_SOURCE:
		html->annotation.with_source = true;
		return true;
	case OPTION_PAGE_SOURCE_DIR:
		html->annotation.source_dir = optarg;
		html->annotation.with_source = true;
		return true;
	case OPTION_PAGE_OBJDUMP:
		html->annotation.objdump = optarg;
		return true;
	case 'i':
	case 'j':
	case 'n':
	case 'F':
	case OPTION_STRICT:
		return false;
	}
	if (option >= OPTION_CPU)
		note_option(html, longs, option, OPTION_OF_FILTER);
	else
		note_option(html, longs, option,
			    option < OPTION_RAW ? OPTION_OF_TABLE : OPTION_OF_INPUT);
	return false;
}

int html_check(const struct html_request *html, char **paths)
{
	struct pmukit_error err;

	if (!html->path && (html->annotation.with_source || html->annotation.objdump))
		return cli_usage("--with-source, --source-dir and --objdump go only with --html");
	if (!html->path)
		return STATUS_OK;
	for (; *paths; paths++) {
		if (same_file(html->path, *paths))
			return cli_usage("--html would overwrite the recording %s", *paths);
	}
	return save_check(html->path, &err) ? cli_error("%s", err.message) : STATUS_OK;
}

/* The page has the usual table anyway. */
static bool asks_for_table(const struct report_options *options)
{
	return options->view != VIEW_RANKING || options->sort || options->keys.nr != 1 ||
	       options->keys.items[0] != &symbol_key;
}

static int write_page(const struct html_request *html, const struct trace_list *traces,
		      const struct report_options *options, bool is_diff, FILE *stream,
		      struct pmukit_error *err)
{
	struct page_options page = { .typed = html->typed.items,
				     .nr_typed = html->typed.nr,
				     .arguments = options->arguments,
				     .key_options = options->key_options,
				     .limit = options->limit,
				     .annotation = html->annotation };
	const struct text_sink output = { write_to_file, stream };
	int ret;

	if (is_diff)
		return page_write_diff(traces, &options->keys, &page, &output, err);
	if (asks_for_table(options)) {
		page.table = report_table(traces, options, options->limit ?: PAGE_TABLE_ROWS, err);
		if (!page.table)
			return -err->code;
	}
	ret = page_write(traces, &page, &output, err);
	table_free(page.table);
	return ret;
}

int html_write(const struct html_request *html, const struct trace_list *traces,
	       const struct report_options *options, bool is_diff, struct pmukit_error *err)
{
	struct saved_file file;
	int ret = protect_output(traces->items, traces->nr, html->path, err);

	if (!ret)
		ret = save_open(&file, html->path, err);
	if (ret)
		return ret;
	ret = write_page(html, traces, options, is_diff, file.stream, err);
	/* The work may have found more of the programs' files. */
	if (!ret)
		ret = protect_output(traces->items, traces->nr, html->path, err);
	return save_close(&file, ret, err);
}

void html_free(struct html_request *html)
{
	array_for_each(typed, &html->typed)
		free(typed->value);
	array_free(&html->typed);
}
