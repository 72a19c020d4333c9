// SPDX-License-Identifier: MIT
/* The page that compares two recordings: a table of changes for each key, and their stacks. */
#include <stdio.h>

#include "report/diff.h"
#include "report/page/contents.h"

static const struct key *const usual_keys[] = {
	&symbol_key, &inline_key, &line_key,	  &program_key,
	&data_key,   &type_key,	  &operation_key, &source_key,
};

/* The table is named as --by takes its keys. */
static int add_changes(struct page *page, const struct key_list *keys, struct pmukit_error *err)
{
	const struct diff_options options = { *keys, page->key_options,
					      page->options->limit ?: PAGE_TABLE_ROWS };
	struct trace **traces = page->traces->items;
	struct diff_summary summary;
	struct table *table = diff_table(traces[0], traces[1], &options, &summary, err);
	char name[sizeof(page->fixed.items[0]->name)] = "";

	if (!table)
		return -err->code;
	for (size_t i = 0; i < keys->nr; i++)
		snprintf(name + strlen(name), sizeof(name) - strlen(name), "%s%s", i ? "," : "",
			 keys->items[i]->names[0]);
	snprintf(table->title, sizeof(table->title), "By %s", name);
	/* Text shows this as a mark. The script needs it to give colour. */
	for (size_t i = 0; i < table->nr_columns; i++) {
		if (!strcmp(table->columns[i].name, "significant"))
			table->columns[i].where |= IN_PAGE;
	}
	about_add_text(page, "method", summary.method);
	return fixed_add(page, name, table, err);
}

static int add_usual_changes(struct page *page, const struct key_list *asked,
			     struct pmukit_error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(usual_keys); i++) {
		const struct key_list keys = { { usual_keys[i] }, 1 };
		u32 offers = usual_keys[i]->offers;
		int ret;

		if ((asked->nr == 1 && key_list_has(asked, usual_keys[i])) ||
		    !trace_offers(page->traces->items[0], offers) ||
		    !trace_offers(page->traces->items[1], offers))
			continue;
		ret = add_changes(page, &keys, err);
		/* Nothing may have a data address or a data source. */
		if (ret && ret != -ENODATA)
			return ret;
	}
	return 0;
}

int page_write_diff(const struct trace_list *traces, const struct key_list *keys,
		    const struct page_options *options, const struct text_sink *output,
		    struct pmukit_error *err)
{
	struct page *page = page_new(traces, options, err);
	int ret;

	if (!page)
		return -err->code;
	dimension_init(page, DIM_STACK);
	if (page_has(page, DIM_STACK))
		dimension_init(page, DIM_RECORDING);
	ret = add_changes(page, keys, err);
	if (!ret)
		ret = add_usual_changes(page, keys, err);
	if (!ret)
		ret = cube_add(page, BIT(DIM_STACK) | BIT(DIM_RECORDING), true, 0, err);
	if (!ret)
		ret = cubes_count(page, NULL, err);
	if (!ret)
		ret = cubes_read(page, ALL_DIMENSIONS, err);
	if (!ret)
		ret = page_print(page, output, err);
	page_free(page);
	return ret;
}
