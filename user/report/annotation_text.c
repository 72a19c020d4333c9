// SPDX-License-Identifier: MIT
/*
 * An annotation for people. The text writer lays out the figures of a function's lines; the code is
 * then put to the right of them, where it can take the rest of the terminal.
 */
#include "base/text.h"
#include "output/terminal.h"
#include "report/annotation.h"
#include "report/grid.h"

#define CONTEXT	   3 /* instructions that stay on each side of a hot one */
#define LEAST_FOLD 4 /* fewer are as short as the line that would replace them */
#define CODE_ROOM  42 /* of a terminal, which the figures leave free */

/* As shares of a function's count or time. */
#define HOT  0.05
#define WARM 0.005
/* As a share of its hottest instruction's. */
#define COLD 0.01

#define COLOUR_HOT    "\033[1;31m"
#define COLOUR_WARM   "\033[32m"
#define COLOUR_SOURCE "\033[36m"
#define COLOUR_END    "\033[0m"

/* A line's last cells, which the text writer does not see. */
enum {
	CODE,
	COLOUR,
	NR_HIDDEN
};

struct printer {
	const struct annotation_style *style;
	struct table *table;
	int time_column; /* latency or cycles, which can make a rare instruction hot; or -1 */
	size_t nr_figures;

	/* Of the function in hand. */
	const struct grid *rows;
	size_t first, nr;
	double *heat;
	bool *shown;
	struct grid *lines;
	const u64 *above; /* the last instruction shown, unless a fold follows it */
};

static const u64 *row_at(const struct printer *p, size_t index)
{
	return grid_row(p->rows, p->first + index);
}

static u64 time_of(const struct printer *p, size_t index)
{
	u64 cell = p->time_column < 0 ? 0 : row_at(p, index)[p->time_column];

	return cell == CELL_EMPTY ? 0 : cell;
}

static void measure_heat(struct printer *p, u64 count)
{
	u64 time = 0;

	for (size_t i = 0; i < p->nr; i++)
		time += time_of(p, i);
	for (size_t i = 0; i < p->nr; i++) {
		p->heat[i] = (double)row_at(p, i)[ANNOTATION_COUNT] / count;
		if (time)
			p->heat[i] = max(p->heat[i], (double)time_of(p, i) / time);
	}
}

static int compare_heat(const void *left, const void *right, void *arg)
{
	size_t a = *(const size_t *)left, b = *(const size_t *)right;
	const double *heat = arg;

	return cmp_int(heat[b], heat[a]) ?: cmp_int(a, b);
}

static bool choose_shown(struct printer *p)
{
	size_t *order = calloc(p->nr, sizeof(*order));

	if (!order)
		return false;
	for (size_t i = 0; i < p->nr; i++) {
		order[i] = i;
		p->shown[i] = p->style->limit == SIZE_MAX;
	}
	qsort_r(order, p->nr, sizeof(*order), compare_heat, p->heat);
	for (size_t i = 0; i < min(p->nr, p->style->limit); i++) {
		size_t first = order[i] - min(order[i], CONTEXT);

		if (p->heat[order[i]] < COLD * p->heat[order[0]])
			break;
		memset(p->shown + first, true, min(order[i] + CONTEXT + 1, p->nr) - first);
	}
	free(order);
	return true;
}

/* Returns the line's cells: the figures, the address, then the hidden ones. */
static u64 *add_line(struct printer *p, u64 code, const char *colour)
{
	u64 *cells = grid_add_row(p->lines);

	cells[p->nr_figures + 1 + CODE] = code;
	cells[p->nr_figures + 1 + COLOUR] = cell_of_text(colour);
	return cells;
}

static bool differs(const struct printer *p, const u64 *row, enum annotation_column column)
{
	return !p->above || p->above[column] != row[column];
}

static void add_source(struct printer *p, const u64 *row)
{
	const char *inlined = cell_text(row[ANNOTATION_INLINED]);
	const char *file = cell_text(row[ANNOTATION_FILE]);
	const char *source = cell_text(row[ANNOTATION_SOURCE]);

	if (!file || !(differs(p, row, ANNOTATION_FILE) || differs(p, row, ANNOTATION_LINE) ||
		       differs(p, row, ANNOTATION_INLINED)))
		return;
	add_line(p,
		 grid_printf(p->lines, "%s:%" PRIu64 "%s%s%s%s%s", basename(file),
			     row[ANNOTATION_LINE], inlined ? " (inlined " : "", inlined ?: "",
			     inlined ? ")" : "", source && *source ? "  " : "", source ?: ""),
		 COLOUR_SOURCE);
}

/* ">" is where a branch leads. "^" and "v" are branches back and forward. */
static u64 code_cell(struct printer *p, const u64 *row)
{
	const char *member = cell_text(row[ANNOTATION_MEMBER]);
	char direction = row[ANNOTATION_TARGET] <= row[ANNOTATION_ADDRESS] ? '^' : 'v';

	return grid_printf(p->lines, "%c%c %s%s%s", row[ANNOTATION_IS_TARGET] == 1 ? '>' : ' ',
			   row[ANNOTATION_TARGET] == CELL_EMPTY ? ' ' : direction,
			   cell_text(row[ANNOTATION_INSTRUCTION]) ?: "?", member ? "  // " : "",
			   member ?: "");
}

static const char *colour_of(double heat)
{
	if (heat >= HOT)
		return COLOUR_HOT;
	return heat >= WARM ? COLOUR_WARM : NULL;
}

static void add_instruction(struct printer *p, size_t index)
{
	const u64 *row = row_at(p, index);
	u64 *cells;

	add_source(p, row);
	cells = add_line(p, code_cell(p, row), colour_of(p->heat[index]));
	if (row[ANNOTATION_COUNT])
		memcpy(cells, row + ANNOTATION_COUNT, p->nr_figures * sizeof(*cells));
	cells[p->nr_figures] = row[ANNOTATION_ADDRESS];
	p->above = row;
}

static void add_fold(struct printer *p, size_t first, size_t end, u64 function_count)
{
	char number[GROUPED_MAX];
	u64 count = 0, *cells;

	for (size_t i = first; i < end; i++)
		count += row_at(p, i)[ANNOTATION_COUNT];
	cells = add_line(p,
			 grid_printf(p->lines, "   ... %s more instructions",
				     number_grouped(end - first, number)),
			 NULL);
	if (count) {
		cells[0] = count;
		cells[1] = cell_of_percent(count, function_count);
	}
	p->above = NULL;
}

static void add_lines(struct printer *p, u64 function_count)
{
	p->above = NULL;
	for (size_t first = 0, end; first < p->nr; first = end) {
		end = first + 1;
		while (end < p->nr && p->shown[end] == p->shown[first])
			end++;
		if (!p->shown[first] && end - first >= LEAST_FOLD) {
			add_fold(p, first, end, function_count);
			continue;
		}
		for (size_t i = first; i < end; i++)
			add_instruction(p, i);
	}
}

/* The figures that matter for one instruction, and how readily a narrow terminal does without. */
static const struct {
	const char *name;
	u8 spare;
} shown_figures[] = {
	{ "count", 0 },		 { "share_pct", 1 },	   { "mean_lat", 1 },
	{ "l1_miss_pct", 2 },	 { "mispredict_pct", 3 },  { "taken_pct", 2 },
	{ "cycles", 1 },	 { "sources", 4 },	   { "llc_miss_per_access_pct", 5 },
	{ "tlb_miss_pct", 6 },	 { "sve_partial_pct", 3 }, { "mean_xlat_lat", 6 },
	{ "mean_issue_lat", 7 },
};

static struct grid *new_lines(const struct printer *p)
{
	static const struct column hidden[NR_HIDDEN];
	struct grid *lines = grid_new(p->table->columns + ANNOTATION_COUNT, p->nr_figures);

	if (!lines)
		return NULL;
	for (struct column *column = lines->table.columns;
	     column < lines->table.columns + p->nr_figures; column++) {
		column->where = 0;
		column->absent = NULL;
		for (size_t i = 0; i < ARRAY_SIZE(shown_figures); i++) {
			if (!strcmp(column->name, shown_figures[i].name)) {
				column->where = IN_TEXT;
				column->spare = shown_figures[i].spare;
			}
		}
	}
	table_add_columns(&lines->table, &p->table->columns[ANNOTATION_ADDRESS], 1);
	table_add_columns(&lines->table, hidden, NR_HIDDEN);
	return lines;
}

static int append(void *bytes, const void *text, size_t size)
{
	return bytes_append(bytes, text, size) ? 0 : -ENOMEM;
}

/* @figures has a line of titles, then one for each of the printer's lines. */
static bool print_lines(const struct printer *p, char *figures, FILE *out)
{
	const char *titles = strsep(&figures, "\n");
	size_t left = strlen(titles) + 2, width = p->style->width;
	size_t room = width ? max(width - min(width, left), 2 * ELLIPSIS_WIDTH) : SIZE_MAX;
	struct bytes code = {};
	bool ok = true;

	fprintf(out, "%s\n", titles);
	for (size_t i = 0; ok && i < p->lines->table.nr_rows; i++) {
		const u64 *hidden = grid_row(p->lines, i) + p->nr_figures + 1;
		const char *colour = p->style->colour ? cell_text(hidden[COLOUR]) : NULL;
		size_t size;

		code.nr = 0;
		ok = text_escape(&code, cell_text(hidden[CODE]), TEXT_TERMINAL);
		size = terminal_fit((const char *)code.items, code.nr, room);
		if (size < code.nr)
			size = terminal_fit((const char *)code.items, code.nr,
					    room - ELLIPSIS_WIDTH);
		if (ok)
			fprintf(out, "%s%-*s%.*s%s%s\n", colour ?: "", (int)left,
				strsep(&figures, "\n"), (int)size, code.items,
				size < code.nr ? ELLIPSIS : "", colour ? COLOUR_END : "");
	}
	array_free(&code);
	return ok;
}

static bool print_heading(const struct printer *p, const struct annotation *annotation,
			  const struct hot_function *function, FILE *out)
{
	u64 share = cell_of_percent(function->count, annotation->total);
	char number[GROUPED_MAX];
	struct bytes text = {};
	bool ok;

	if (function->symbol)
		ok = bytes_printf(&text, "%s", symbol_name(function->symbol));
	else
		ok = bytes_printf(&text, "The code at 0x%" PRIx64, function->addresses.first);
	ok = ok && bytes_printf(&text, " in %s: %s of %s (%" PRIu64 ".%02" PRIu64 "%%)",
				function->program ? image_name(function->program) : "no mapping",
				number_grouped(function->count, number),
				number_grouped(annotation->total, (char[GROUPED_MAX]){}),
				share / 100, share % 100);
	fputc('\n', out);
	ok = ok && terminal_paragraph((const char *)text.items, p->style->width, out);
	array_free(&text);
	return ok;
}

static bool print_function(struct printer *p, const struct hot_function *function, FILE *out)
{
	size_t width = p->style->width;
	struct write_options layout = { .width = width ? max(width, CODE_ROOM + 1) - CODE_ROOM :
							 0 };
	struct bytes figures = {};
	bool ok;

	measure_heat(p, function->count);
	p->lines = choose_shown(p) ? new_lines(p) : NULL;
	if (!p->lines)
		return false;
	add_lines(p, function->count);
	ok = !p->lines->out_of_memory &&
	     !table_write(&p->lines->table, &text_writer, &layout,
			  &(struct text_sink){ append, &figures }, NULL) &&
	     bytes_append(&figures, "", 1) && print_lines(p, (char *)figures.items, out);
	array_free(&figures);
	table_free(&p->lines->table);
	return ok;
}

int annotation_print(const struct annotation *annotation, struct table *table,
		     const struct annotation_style *style, FILE *out, struct pmukit_error *err)
{
	const struct hot_function *function = annotation->functions.items;
	struct printer p = { .style = style,
			     .table = table,
			     .time_column = max(table_column(table, "sum_lat"),
						table_column(table, "cycles")),
			     .nr_figures = table->nr_columns - ANNOTATION_COUNT,
			     .rows = container_of(table, struct grid, table),
			     .heat = calloc(table->nr_rows + 1, sizeof(*p.heat)),
			     .shown = calloc(table->nr_rows + 1, sizeof(*p.shown)) };
	bool ok = p.heat && p.shown;

	for (; ok && p.first < table->nr_rows; p.first += p.nr, function++) {
		p.nr = function->nr_rows;
		ok = print_heading(&p, annotation, function, out) &&
		     print_function(&p, function, out);
	}
	free(p.heat);
	free(p.shown);
	return ok ? 0 : error_nomem(err);
}
