// SPDX-License-Identifier: MIT
/* The report's table of shared cache lines, and the dimension that has a row for each of them. */
#include "report/page/contents.h"
#include "report/views.h"

#define MOST_LINES  50
#define ROWS_A_LINE 200
/* A look at every line of a large recording would take as long as all the rest of the page. */
#define SEARCHED_SAMPLES 131072

enum {
	FIRST_ROW,
	END_ROW,
	LINE,
	PHYSICAL_LINE,
	VERDICT,
	OBJECT,
	COUNT,
	NR_COLUMNS
};

/* The first two give the line's rows in the table. */
const struct column shared_line_columns[NR_COLUMNS + 1] = {
	[FIRST_ROW] = { "first_row", .type = CELL_NUMBER },
	[END_ROW] = { "end_row", .type = CELL_NUMBER },
	[LINE] = { "cacheline", "Cache line", .type = CELL_HEX },
	[PHYSICAL_LINE] = { "physical_line", "Physical", .type = CELL_HEX },
	[VERDICT] = { "verdict", "Sharing", .type = CELL_TEXT },
	[OBJECT] = { "line_object", "Variable", .type = CELL_TEXT },
	[COUNT] = { "count", "Records", .type = CELL_AMOUNT },
};

DEFINE_KEY_OF_SAMPLES(line_words, {
	struct line_id id = {};

	if (sample_has_line(sample))
		id = line_id_of_sample(context->trace, sample, context->options->line_size);
	memcpy(words, &id, sizeof(id));
})

const struct key shared_line_key = {
	.names = { "cacheline" },
	.nr_words = sizeof(struct line_id) / sizeof(u64),
	.offers = OFFERS_OPERATIONS,
	.needs = NEED_DETAILS,
	.of_samples = line_words,
};

u32 shared_line_row(const struct page *page, const u64 *words)
{
	const struct listed_line *line = map_find(&page->shared_lines, words);

	return line ? map_index(&page->shared_lines, line) : NO_ROW;
}

static bool list_line(struct table *table, size_t row, u64 *to)
{
	int verdict = table_column(table, "sharing");
	u64 cells[MAX_COLUMNS];

	if (!table->fill(table, 0, row, IN_PAGE, cells))
		return false;
	to[FIRST_ROW] = row;
	to[LINE] = cells[table_column(table, "cacheline")];
	to[PHYSICAL_LINE] = cells[table_column(table, "physical_line")];
	to[VERDICT] = cell_of_text(cell_text(cells[verdict]) ?: table->columns[verdict].absent);
	to[OBJECT] = cells[table_column(table, "object")];
	to[COUNT] = cells[table_column(table, "line_count")];
	return true;
}

static bool list_lines(struct page *page, struct table *table)
{
	for (size_t row = 0; row < table->nr_rows; row++) {
		struct listed_line *line = map_get(&page->shared_lines,
						   sharing_line_id(table, row));

		if (!line || (!line->cells[END_ROW] && !list_line(table, row, line->cells)))
			return false;
		line->cells[END_ROW] = row + 1;
	}
	map_for_each(struct listed_line, line, &page->shared_lines) {
		if (!dimension_add(page, DIM_SHARED_LINE, line->cells))
			return false;
	}
	return true;
}

/* How many samples of each recording to read, so that enough pass the filter; 0 for all. */
static u64 search_limit(const struct page *page)
{
	u64 all = 0;

	if (page->totals.count <= 2 * SEARCHED_SAMPLES || page->options->limit == SIZE_MAX)
		return 0;
	array_for_each(trace, page->traces)
		all += (*trace)->summary.tally.records;
	return DIV_ROUND_UP(all / page->totals.count * SEARCHED_SAMPLES, page->traces->nr);
}

int shared_lines_start(struct page *page, struct pmukit_error *err)
{
	const struct sharing_options options = { .key_options = page->key_options,
						 .max_lines = page->options->limit ?: MOST_LINES,
						 .max_rows_a_line = ROWS_A_LINE,
						 .sample_limit = search_limit(page) };

	dimension_init(page, DIM_SHARED_LINE);
	if (!page_has(page, DIM_SHARED_LINE))
		return 0;
	dimension_init(page, DIM_OFFSET);
	if (options.sample_limit)
		about_add_text(
			page, "sharing_note",
			"These lines were chosen from about 130,000 records, so one that is seldom shared may be missing. The command looks at all.");
	page->sharing = sharing_start(page->traces, &options, err);
	return page->sharing ? 0 : -err->code;
}

int shared_lines_finish(struct page *page, struct pmukit_error *err)
{
	int ret = page->sharing ? sharing_finish(page->sharing, err) : 0;

	if (ret || !page->sharing)
		return ret;
	if (!list_lines(page, page->sharing) || !fixed_copy(page, "sharing", page->sharing))
		return error_nomem(err);
	return 0;
}
