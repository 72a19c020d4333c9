// SPDX-License-Identifier: MIT
/* The finding about a cache line that threads fight over. It reads the first of the sharing table. */
#include <ctype.h>

#include "report/finder.h"
#include "report/views.h"

#define MISS_PERCENT 10 /* of the line's samples; with fewer, it seldom moves */
#define COST_PERCENT 1 /* of all latency, or of all samples */

struct line {
	struct table *table;
	u64 writer[MAX_COLUMNS]; /* the row with the most writes */
	u64 other
		[MAX_COLUMNS]; /* the busiest row of another thread; its count is 0 if there is none */
	u64 count, l1_misses, latency;
	bool knows_misses;
};

static u64 cell(const struct line *line, const u64 *cells, const char *name)
{
	return cells[table_column(line->table, name)];
}

static u64 amount(const struct line *line, const u64 *cells, const char *name)
{
	return cell(line, cells, name) == CELL_EMPTY ? 0 : cell(line, cells, name);
}

/* The name of the variable lasts only until the next row is made, so it is copied. */
static void keep_row(struct finder *finder, const struct line *line, u64 *to, const u64 *cells)
{
	int variable = table_column(line->table, "variable");

	memcpy(to, cells, line->table->nr_columns * sizeof(*to));
	to[variable] = grid_text(finder->grid, cell_text(cells[variable]));
}

/* Where the threads also use different offsets, that is the part worth naming. */
static u64 rivalry(const struct line *line, const u64 *cells)
{
	if (!cell(line, cells, "count") ||
	    cell(line, cells, "tid") == cell(line, line->writer, "tid"))
		return 0;
	return cell(line, cells, "count") |
	       (cell(line, cells, "offset") != cell(line, line->writer, "offset") ? BIT(63) : 0);
}

static bool read_line(struct line *line)
{
	struct table *table = line->table;
	u64 cells[MAX_COLUMNS];

	for (size_t row = 0; row < table->nr_rows; row++) {
		if (!table->fill(table, 0, row, 0, cells))
			return false;
		line->count += amount(line, cells, "count");
		line->l1_misses += amount(line, cells, "l1_misses");
		line->latency += amount(line, cells, "sum_lat");
		line->knows_misses |= cell(line, cells, "l1_misses") != CELL_EMPTY;
	}
	return true;
}

static bool find_rivals(struct finder *finder, struct line *line)
{
	struct table *table = line->table;
	u64 cells[MAX_COLUMNS];

	for (size_t i = 0; i < 2 * table->nr_rows; i++) {
		if (!table->fill(table, 0, i % table->nr_rows, IN_ALL, cells))
			return false;
		if (i < table->nr_rows &&
		    cell(line, cells, "writes") > cell(line, line->writer, "writes"))
			keep_row(finder, line, line->writer, cells);
		if (i >= table->nr_rows && rivalry(line, cells) > rivalry(line, line->other))
			keep_row(finder, line, line->other, cells);
	}
	return true;
}

static void set_place(struct finder *finder, const struct line *line, const u64 *row, u64 *cells)
{
	cells[FINDING_SYMBOL] = cell(line, row, "symbol");
	cells[FINDING_DSO] = cell(line, row, "dso");
	cells[FINDING_ADDRESS] = cell(line, row, "file_address");
	cells[FINDING_FILE] = grid_text(finder->grid, cell_text(cell(line, row, "file")));
	cells[FINDING_LINE] = cell(line, row, "line");
}

static void say_variable(struct finder *finder, const struct line *line, const u64 *row)
{
	const char *variable = cell_text(cell(line, row, "variable"));

	/* A kind of memory, such as "[heap]" or "//anon", does not tell two places apart. */
	if (variable && !strchr("[/", *variable))
		finder_say(finder, "%s", variable);
	else
		finder_say(finder, "offset 0x%" PRIx64, cell(line, row, "offset"));
}

static void say_rival(struct finder *finder, const struct line *line, const u64 *row)
{
	u64 place[NR_FINDING_COLUMNS];

	set_place(finder, line, row, place);
	say_variable(finder, line, row);
	finder_say(finder, " ");
	finder_say_place(finder, place);
}

static void add_finding(struct finder *finder, const struct line *line)
{
	const char *verdict = cell_text(cell(line, line->writer, "sharing"));
	u64 *cells = grid_add_row(finder->grid);

	cells[FINDING_KIND] = cell_of_text("sharing");
	cells[FINDING_CACHELINE] = cell(line, line->writer, "cacheline");
	cells[FINDING_COUNT] = line->count;
	set_place(finder, line, line->writer, cells);

	say_variable(finder, line, line->writer);
	if (rivalry(line, line->other) & BIT(63)) {
		finder_say(finder, ", ");
		say_variable(finder, line, line->other);
	}
	cells[FINDING_DATA] = finder_take(finder);

	finder_say(finder, "%c%s: ", toupper((u8)*verdict), verdict + 1);
	say_rival(finder, line, line->writer);
	finder_say(finder, ", and ");
	say_rival(finder, line, line->other);
	cells[FINDING_SUMMARY] = finder_take(finder);

	finder_say(finder, "Threads take the cache line");
	if (cells[FINDING_CACHELINE] != CELL_EMPTY)
		finder_say(finder, " 0x%" PRIx64, cells[FINDING_CACHELINE]);
	finder_say(finder, " from each other, in ");
	finder_say_count(finder, line->count);
	if (line->latency)
		finder_say(finder, " of %.0f cycles on average",
			   (double)line->latency / line->count);
	finder_say(finder, ".");
	if (line->knows_misses)
		finder_say(finder, " %.0f%% miss L1.", 100.0 * line->l1_misses / line->count);
	cells[FINDING_EVIDENCE] = finder_take(finder);

	finder_say(finder, "pmukit report %s --by cacheline", finder->options->arguments);
	if (finder->options->line_size != (struct key_options)KEY_DEFAULTS.line_size)
		finder_say(finder, " --line-size %" PRIu64, finder->options->line_size);
	cells[FINDING_COMMAND] = finder_take(finder);
}

static bool is_evident(const struct totals *all, const struct line *line)
{
	if (100 * line->latency < COST_PERCENT * all->latency ||
	    (!all->latency && 100 * line->count < COST_PERCENT * all->count))
		return false;
	if (!line->knows_misses)
		return line->count >= LEAST_EVIDENCE;
	return line->l1_misses >= LEAST_EVIDENCE &&
	       100 * line->l1_misses >= MISS_PERCENT * line->count;
}

int find_sharing(struct finder *finder, struct pmukit_error *err)
{
	const struct sharing_options options = { .key_options.line_size =
							 finder->options->line_size,
						 .max_lines = 1,
						 .max_rows_a_line = SIZE_MAX };
	const struct trace_list traces = { .items = &finder->trace, .nr = 1 };
	struct line line = { .table = sharing_table(&traces, &options, err) };
	bool ok;

	if (!line.table)
		return -err->code;
	ok = read_line(&line);
	if (ok && is_evident(&finder->totals, &line)) {
		ok = find_rivals(finder, &line);
		if (ok && rivalry(&line, line.other) &&
		    cell(&line, line.writer, "sharing") != CELL_EMPTY)
			add_finding(finder, &line);
	}
	table_free(line.table);
	return ok ? 0 : error_nomem(err);
}
