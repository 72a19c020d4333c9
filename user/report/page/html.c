// SPDX-License-Identifier: MIT
/* The page's life, and its file: the style, the tables, then the script that draws them. */
#include "report/page/contents.h"
#include "report/page/embed.h"

/* Each worker has a table of its own for each profile, and more would gain little. */
#define MOST_WORKERS 8

EMBED(page_style, "user/report/page/page.css");
EMBED(page_script, "page.js");

static const char page_head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	"script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n<title>pmukit</title>\n";

struct page *page_new(const struct trace_list *traces, const struct page_options *options,
		      struct pmukit_error *err)
{
	struct page *page = calloc(1, sizeof(*page));

	if (!page) {
		error_nomem(err);
		return NULL;
	}
	array_for_each(trace, traces)
		(*trace)->options.workers = min((*trace)->options.workers, MOST_WORKERS);
	page->traces = traces;
	page->options = options;
	page->key_options = options->key_options;
	page->shared_lines = MAP_OF(struct listed_line);
	page->about = json_object_new_object();
	texts_init(&page->texts);
	if (call_tree_init(&page->tree) && page->about)
		return page;
	page_free(page);
	error_nomem(err);
	return NULL;
}

void page_free(struct page *page)
{
	array_for_each(cube, &page->cubes)
		cube_free(*cube);
	array_for_each(sheet, &page->fixed) {
		sheet_free(*sheet);
		free(*sheet);
	}
	for (size_t i = 0; i < NR_DIMENSIONS; i++)
		dimension_free(&page->dimensions[i]);
	array_free(&page->cubes);
	array_free(&page->fixed);
	json_object_put(page->about);
	call_tree_free(&page->tree);
	table_free(page->sharing);
	map_free(&page->shared_lines);
	free(page->node_places);
	texts_free(&page->texts);
	free(page);
}

static bool put_head(struct page *page, struct bytes *html)
{
	if (!bytes_printf(html, "%s<style>\n%s</style>\n<body>\n", page_head, page_style) ||
	    !bytes_printf(html, "<noscript>This page needs JavaScript.</noscript>\n") ||
	    !pack_json(json_object_get(page->about), "id=\"about\"", html) ||
	    !pack_texts(&page->texts, html))
		return false;
	array_for_each(sheet, &page->fixed) {
		sheet_rank_texts(*sheet, &page->texts);
		if (!pack_sheet(*sheet, html))
			return false;
	}
	return true;
}

static int sort_dimension(struct job *job)
{
	struct page *page = job->arg;
	struct dimension *dimension = &page->dimensions[job->number];

	if (!page_has(page, job->number))
		return 0;
	sheet_rank_texts(&dimension->sheet, &page->texts);
	return dimension_sort(dimension) ? 0 : -ENOMEM;
}

/* Jobs that gave their text to the output would wait for each other, so they keep it here. */
struct parts {
	struct page *page;
	struct bytes *texts; /* the head, each cube, each dimension, and the script */
};

static int put_part(struct job *job)
{
	const struct parts *parts = job->arg;
	struct bytes *text = &parts->texts[job->number];
	struct page *page = parts->page;
	size_t cube = job->number - 1, id = cube - page->cubes.nr;
	bool ok;

	if (!job->number)
		ok = put_head(page, text);
	else if (cube < page->cubes.nr)
		ok = cube_pack(page, page->cubes.items[cube], text);
	else if (id < NR_DIMENSIONS)
		ok = !page_has(page, id) || pack_sheet(&page->dimensions[id].sheet, text);
	else
		ok = bytes_printf(text, "<script type=\"module\">\n%s</script>\n</html>\n",
				  page_script);
	return ok ? 0 : -ENOMEM;
}

/* The largest go first, so that the workers end together. */
static int compare_cubes(const void *left, const void *right)
{
	const struct cube *const *a = left, *const *b = right;

	return cmp_int((*b)->sheet.nr_rows, (*a)->sheet.nr_rows) ?:
		       strcmp((*a)->sheet.name, (*b)->sheet.name);
}

int page_print(struct page *page, const struct text_sink *output, struct pmukit_error *err)
{
	size_t nr = 2 + page->cubes.nr + NR_DIMENSIONS;
	unsigned int workers = page->traces->items[0]->options.workers;
	struct parts parts = { page, calloc(nr, sizeof(*parts.texts)) };
	const struct jobs sorts = { NR_DIMENSIONS, workers, page, .run = sort_dimension };
	const struct jobs packs = { nr, workers, &parts, .run = put_part };
	int ret;

	if (!parts.texts)
		return error_nomem(err);
	array_sort(&page->cubes, compare_cubes);
	ret = about_fill(page) && texts_sort(&page->texts) ? jobs_run(&sorts, err) :
							     error_nomem(err);
	if (!ret)
		ret = jobs_run(&packs, err);
	for (struct bytes *text = parts.texts; text < parts.texts + nr; text++) {
		int failure = ret || !text->nr ? 0 :
						 output->write(output->arg, text->items, text->nr);

		if (failure)
			ret = error_raise(err, -failure, true, "cannot write the page");
		array_free(text);
	}
	free(parts.texts);
	return ret;
}
