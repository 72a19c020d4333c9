// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <stdarg.h>

#include "output/terminal.h"
#include "report/finder.h"

/* Something that makes up 0.1% of a trace still has 30 samples among this many. */
#define QUICK_SAMPLES 32768
/* Up to this many times more are read where a filter passes few. */
#define MAX_FILTER_FACTOR 16

#define NAME_ROOM 48

static const struct column columns[NR_FINDING_COLUMNS] = {
	{ .name = "kind", .title = "Kind", .type = CELL_TEXT, .where = IN_ALL },
	{ .name = "summary", .title = "Finding", .type = CELL_TEXT, .where = IN_ALL },
	{ .name = "evidence", .title = "Evidence", .type = CELL_TEXT, .where = IN_ALL },
	{ .name = "command", .title = "Command", .type = CELL_TEXT, .where = IN_ALL },
	{ .name = "symbol", .title = "Symbol", .type = CELL_FUNCTION, .where = IN_ALL },
	{ .name = "dso", .title = "Program", .type = CELL_TEXT, .where = IN_ALL },
	{ .name = "address", .title = "Address", .type = CELL_HEX, .where = IN_ALL },
	{ .name = "file", .title = "File", .type = CELL_PATH, .where = IN_ALL },
	{ .name = "line", .title = "Line", .type = CELL_NUMBER, .where = IN_ALL },
	{ .name = "data", .title = "Data", .type = CELL_TEXT, .where = IN_ALL },
	{ .name = "cacheline", .title = "Cache line", .type = CELL_HEX, .where = IN_ALL },
	{ .name = "count", .title = "Count", .type = CELL_AMOUNT, .where = IN_ALL },
};

void finder_say(struct finder *finder, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	finder->grid->out_of_memory |= !text || !bytes_printf(&finder->text, "%s", text);
	free(text);
}

void finder_say_count(struct finder *finder, u64 count)
{
	const char *unit = finder->trace->source.type->unit;
	char number[GROUPED_MAX];

	finder_say(finder, "%s %c%s", number_grouped(count, number), tolower((u8)*unit), unit + 1);
}

const char *finder_shorten(struct finder *finder, const char *name)
{
	if (terminal_width(name, strlen(name)) <= NAME_ROOM)
		return name;
	return shorten(&finder->names, name, NAME_ROOM) ?: name;
}

void finder_say_place(struct finder *finder, const u64 *cells)
{
	const char *symbol = cell_text(cells[FINDING_SYMBOL]),
		   *file = cell_text(cells[FINDING_FILE]);

	finder_say(finder, "in %s",
		   symbol			 ? finder_shorten(finder, symbol) :
		   cell_text(cells[FINDING_DSO]) ?:
						   "unknown code");
	if (file)
		finder_say(finder, " at %s:%" PRIu64, basename(file), cells[FINDING_LINE]);
	else if (cells[FINDING_ADDRESS] != CELL_EMPTY)
		finder_say(finder, " at 0x%" PRIx64, cells[FINDING_ADDRESS]);
}

u64 finder_take(struct finder *finder)
{
	u64 cell = grid_text(finder->grid, finder->text.nr ? (char *)finder->text.items : NULL);

	finder->text.nr = 0;
	return cell;
}

static int search(struct finder *finder, struct pmukit_error *err)
{
	int ret = screen_samples(finder, err);

	if (!ret && screen_passes_lines(finder))
		ret = find_sharing(finder, err);
	if (!ret && screen_passes_code(finder))
		ret = find_instructions(finder, err);
	return ret;
}

/* How many samples to read so that enough pass the filter; 0 for all. */
static u64 quick_limit(const struct trace_summary *summary)
{
	u64 all = summary->tally.records;
	u64 limit = QUICK_SAMPLES * min(all / max(summary->passed, 1), MAX_FILTER_FACTOR);

	return all > 2 * limit ? limit : 0;
}

static int find_all(struct finder *finder, struct pmukit_error *err)
{
	struct trace *trace = finder->trace;
	struct table *table = &finder->grid->table;
	unsigned int workers = trace->options.workers;
	char number[GROUPED_MAX];
	int ret;

	strcpy(table->title, "Findings");
	table->why_empty = "Nothing stands out.";
	if (trace_offers(trace, OFFERS_RANGES) ||
	    !(trace->source.offers & (OFFERS_OPERATIONS | OFFERS_BRANCHES))) {
		table->why_empty = "Findings need latencies or misses, which SPE trace has.";
		return finder->options->quick ? 0 : trace_count(trace, NULL, 0, err);
	}
	if (finder->options->quick)
		trace->options.sample_limit = quick_limit(&trace->summary);
	/* For so few samples, another worker's caches would cost more than it saves. */
	if (trace->options.sample_limit == QUICK_SAMPLES)
		trace->options.workers = 1;
	ret = search(finder, err);
	trace->options.workers = workers;
	if (trace->options.sample_limit)
		snprintf(table->title, sizeof(table->title),
			 "Findings, from %s samples across the recording (--findings reads all)",
			 number_grouped(finder->totals.count, number));
	trace->options.sample_limit = 0;
	return ret;
}

struct table *findings_table(struct trace *trace, const struct findings_options *options,
			     struct pmukit_error *err)
{
	struct finder finder = { trace, options, .grid = grid_new(columns, ARRAY_SIZE(columns)) };
	int ret;

	shortener_init(&finder.names);
	ret = finder.grid ? find_all(&finder, err) : 0;
	shortener_free(&finder.names);
	array_free(&finder.text);
	if (!ret)
		return grid_finish(finder.grid, err);
	table_free(&finder.grid->table);
	return NULL;
}

bool findings_print(struct table *table, bool simulated, size_t width, FILE *out)
{
	const struct grid *grid = container_of(table, struct grid, table);
	struct bytes text = {};
	bool ok = bytes_printf(&text, "%s%s:", table->title,
			       simulated ? "; latencies and misses are a model's" : "") &&
		  terminal_paragraph((char *)text.items, width, out);

	for (size_t row = 0; ok && row < table->nr_rows; row++) {
		for (int column = FINDING_SUMMARY; ok && column <= FINDING_COMMAND; column++) {
			const char *part = cell_text(grid_row(grid, row)[column]);

			text.nr = 0;
			if (column == FINDING_SUMMARY)
				ok = bytes_printf(&text, "%zu. %s", row + 1, part);
			else
				ok = bytes_printf(&text, "  %s%s",
						  column == FINDING_COMMAND ? "$ " : "", part);
			ok = ok && terminal_paragraph((char *)text.items, width, out);
		}
	}
	array_free(&text);
	return ok;
}
