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

static int put_dimension(struct job *job)
{
	struct page *page = job->arg;
	struct dimension *dimension;

	if (!job->number)
		return put_head(page, &job->text) ? 0 : -ENOMEM;
	if (!page_has(page, job->number - 1))
		return 0;
	dimension = &page->dimensions[job->number - 1];
	sheet_rank_texts(&dimension->sheet, &page->texts);
	return dimension_sort(dimension) && pack_sheet(&dimension->sheet, &job->text) ? 0 : -ENOMEM;
}

static int put_cube(struct job *job)
{
	struct page *page = job->arg;
	bool ok;

	if (job->number < page->cubes.nr)
		ok = cube_pack(page, page->cubes.items[job->number], &job->text);
	else
		ok = bytes_printf(&job->text, "<script type=\"module\">\n%s</script>\n</html>\n",
				  page_script);
	return ok ? 0 : -ENOMEM;
}

/* The largest go first and side by side, since text is written in the order of the jobs. */
static int compare_cubes(const void *left, const void *right)
{
	const struct cube *const *a = left, *const *b = right;

	return cmp_int((*b)->sheet.nr_rows, (*a)->sheet.nr_rows) ?:
		       strcmp((*a)->sheet.name, (*b)->sheet.name);
}

int page_print(struct page *page, const struct text_sink *output, struct pmukit_error *err)
{
	struct jobs jobs = { .nr = 1 + NR_DIMENSIONS,
			     .nr_workers = page->traces->items[0]->options.workers,
			     .arg = page,
			     .run = put_dimension,
			     .output = output };
	int ret;

	if (!about_fill(page) || !texts_sort(&page->texts))
		return error_nomem(err);
	ret = jobs_run(&jobs, err);
	if (ret)
		return ret;
	array_sort(&page->cubes, compare_cubes);
	jobs.nr = page->cubes.nr + 1;
	jobs.run = put_cube;
	return jobs_run(&jobs, err);
}
