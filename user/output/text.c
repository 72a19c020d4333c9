// SPDX-License-Identifier: MIT
/*
 * Tables for people. One whose rows are known is measured first, and fitted to the terminal: empty
 * columns go, then spare ones, and long names are shortened. A streamed one has fixed widths.
 */
#include "base/digits.h"
#include "output/escapes.h"
#include "output/lines.h"
#include "output/shorten.h"
#include "output/terminal.h"

#define GUTTER 2
/* Names are cut to this width before any column is given up, and further after all are. */
#define NAME_ROOMY 28
/* Without a limit, a longer name pushes its own row out and leaves the others alone. */
#define NAME_PADDED 60
#define MAX_INDENT  40

struct layout {
	struct table *table;
	size_t order[MAX_COLUMNS];
	size_t nr;
	size_t widths[MAX_COLUMNS]; /* by column; 0 if it is not shown */
	bool cuts;
	u64 above[MAX_COLUMNS]; /* the heading cells of the row before */
	struct escape_cache escapes;
	struct shortener shortener;
	char number[GROUPED_MAX];
};

/* A cell as people see it. */
struct shown {
	const char *text;
	size_t size;
	size_t width; /* with the indent */
	size_t indent;
};

static struct shown shown_text(const char *text, size_t size, size_t indent)
{
	return (struct shown){ text, size, indent + terminal_width(text, size), indent };
}

/* As in "+1.250s", which --time takes too. */
static size_t put_offset(char text[GROUPED_MAX], u64 time, const struct time_style *style)
{
	const u64 second = 1000000000;
	u64 offset = time - style->start;
	size_t size;

	if (!style->digits)
		return sprintf(text, "+%" PRIu64, offset);
	size = sprintf(text, "+%" PRIu64 ".", offset / second) + style->digits;
	sprintf(text + size - style->digits, "%09" PRIu64, offset % second);
	text[size] = 's';
	return size + 1;
}

/* Valid until the next call. False if memory ran out. */
static bool show_cell(struct layout *layout, const u64 *cells, size_t index, struct shown *shown)
{
	const struct column *column = &layout->table->columns[index];
	size_t indent = layout->table->is_tree && index == 1 ? min(2 * cells[0], MAX_INDENT) : 0;
	const char *text = layout->number;
	u64 cell = cells[index];
	size_t size;

	if (cell == CELL_EMPTY) {
		text = column->absent ?: "";
		size = strlen(text);
	} else if (cell_is_text(column->type)) {
		if (!escape_cells(&layout->escapes, column, &cell, 1, 1))
			return false;
		text = escaped_text(&layout->escapes, cell);
		size = escaped_size(cell);
	} else if (column->type == CELL_TIME && layout->table->text_times.from_start) {
		size = put_offset(layout->number, cell, &layout->table->text_times);
	} else if (column->type == CELL_CHANGE && cell && cell < CELL_MINUS) {
		size = cell_put_number(put_literal(layout->number, "+"), cell, column->type) - text;
	} else if (column->type == CELL_AMOUNT) {
		size = strlen(number_grouped(cell, layout->number));
	} else {
		size = cell_put_number(layout->number, cell, column->type) - text;
		if (column->type == CELL_PERCENT)
			layout->number[size++] = '%';
	}
	*shown = shown_text(text, size, indent);
	return true;
}

static bool measure_cell(struct layout *layout, const u64 *cells, size_t column)
{
	struct shown shown;

	if (!show_cell(layout, cells, column, &shown))
		return false;
	layout->widths[column] = max(layout->widths[column], shown.width);
	return true;
}

static bool measure_rows(struct layout *layout, const struct writing *writing)
{
	struct table *table = layout->table;
	u64 cells[MAX_COLUMNS], above[MAX_COLUMNS] = {}, largest[MAX_COLUMNS] = {};

	for (size_t row = 0; row < table->nr_rows; row++) {
		if (!table->fill(table, 0, row, writing->where, cells) ||
		    !escape_start(&layout->escapes))
			return false;
		for (size_t i = 0; i < writing->nr_columns; i++) {
			size_t index = writing->columns[i];
			const struct column *column = &table->columns[index];
			u64 cell = cells[index];
			bool is_number = !cell_is_text(column->type) && cell != CELL_EMPTY;
			bool may_vary = !row || column->transient || column->type == CELL_CHANGE ||
					(table->is_tree && index == 1);

			/* Neither a repeated cell nor a smaller number can widen the column. */
			if (!may_vary && (is_number ? cell < largest[index] : cell == above[index]))
				continue;
			if (!measure_cell(layout, cells, index))
				return false;
			above[index] = cell;
			if (is_number)
				largest[index] = cell + 1;
		}
	}
	return true;
}

static size_t column_at(const struct table *table, size_t place)
{
	size_t stay = table->nr_unmoved;

	if (place < stay)
		return place;
	return stay + (place + table->nr_moved - 2 * stay) % (table->nr_columns - stay);
}

/* Leave out the columns in which nothing shows. */
static void order_columns(struct layout *layout)
{
	const struct table *table = layout->table;

	for (size_t i = 0; i < table->nr_columns; i++) {
		size_t column = column_at(table, i);
		size_t *width = &layout->widths[column];

		if (*width) {
			*width = max(*width, strlen(table->columns[column].title));
			layout->order[layout->nr++] = column;
		}
	}
}

static size_t width_within(const struct layout *layout, size_t column, size_t name_room)
{
	size_t width = layout->widths[column];

	return cell_is_text(layout->table->columns[column].type) ? min(width, name_room) : width;
}

static size_t total_width(const struct layout *layout, size_t name_room)
{
	size_t total = 0;

	for (size_t i = 0; i < layout->nr; i++)
		total += width_within(layout, layout->order[i], name_room) + (i ? GUTTER : 0);
	return total;
}

static bool drop_spare_column(struct layout *layout)
{
	const struct column *columns = layout->table->columns;
	size_t *order = layout->order, worst = 0, nr = 1;

	for (size_t i = 0; i < layout->nr; i++) {
		if (columns[order[i]].spare >= columns[order[worst]].spare)
			worst = i;
	}
	if (!layout->nr || !columns[order[worst]].spare)
		return false;
	if (worst && columns[order[worst]].paired && order[worst - 1] + 1 == order[worst]) {
		worst--;
		nr++;
	}
	layout->nr -= nr;
	memmove(order + worst, order + worst + nr, (layout->nr - worst) * sizeof(*order));
	return true;
}

static void fit(struct layout *layout, size_t width)
{
	size_t name_room = width ? max(width, SHORTEN_LEAST_ROOM) : NAME_PADDED;

	layout->cuts = width;
	while (width && total_width(layout, NAME_ROOMY) > width && drop_spare_column(layout))
		;
	while (width && name_room > SHORTEN_LEAST_ROOM && total_width(layout, name_room) > width)
		name_room--;
	for (size_t i = 0; i < layout->nr; i++) {
		size_t column = layout->order[i];

		layout->widths[column] = width_within(layout, column, name_room);
	}
}

static char *put_spaces(char *p, size_t nr)
{
	return (char *)memset(p, ' ', nr) + nr;
}

/* Put @cell, which is wider than @room, with an ellipsis for its start or its end. */
static char *put_cut(char *p, const struct shown *cell, size_t room, bool keep_end)
{
	size_t indent, size;

	room -= ELLIPSIS_WIDTH;
	if (keep_end) {
		size_t excess = cell->width - cell->indent - min(room, cell->width - cell->indent);

		size = terminal_fit(cell->text, cell->size, excess);
		/* A wide character that straddles the cut goes too. */
		if (terminal_width(cell->text, size) < excess)
			size = terminal_fit(cell->text, cell->size, excess + 1);
		return mempcpy(put_literal(p, ELLIPSIS), cell->text + size, cell->size - size);
	}
	indent = min(cell->indent, room);
	size = terminal_fit(cell->text, cell->size, room - indent);
	return put_literal(mempcpy(put_spaces(p, indent), cell->text, size), ELLIPSIS);
}

/* Append @cell, padded or cut to the width of @column, and the space after it. */
static bool put_cell(struct layout *layout, struct shown cell, size_t column, struct bytes *out)
{
	enum cell_type type = layout->table->columns[column].type;
	size_t room = layout->widths[column], padding;
	char *start, *p;

	if (layout->cuts && cell.width > room && type == CELL_FUNCTION && room > cell.indent) {
		const char *name = shorten(&layout->shortener, cell.text, room - cell.indent);

		if (!name)
			return false;
		cell = shown_text(name, strlen(name), cell.indent);
	}
	if (!array_reserve(out, room + cell.indent + cell.size + GUTTER + 1))
		return false;
	start = (char *)out->items + out->nr;
	padding = room - min(cell.width, room);
	if (!cell_is_text(type)) {
		p = mempcpy(put_spaces(start, padding), cell.text, cell.size);
	} else if (layout->cuts && cell.width > room) {
		p = put_cut(start, &cell, room, type == CELL_PATH);
		p = put_spaces(p, room - terminal_width(start, p - start));
	} else {
		p = mempcpy(put_spaces(start, cell.indent), cell.text, cell.size);
		p = put_spaces(p, padding);
	}
	out->nr += put_spaces(p, GUTTER) - start;
	return true;
}

/* The titles if @cells is NULL. The first @nr_blank columns are left blank. */
static bool put_line(struct layout *layout, const u64 *cells, size_t nr_blank, struct bytes *out)
{
	for (size_t i = 0; i < layout->nr; i++) {
		size_t column = layout->order[i];
		const char *title = layout->table->columns[column].title;
		struct shown cell = { .text = "" };

		if (!cells)
			cell = shown_text(title, strlen(title), 0);
		else if (column >= nr_blank && !show_cell(layout, cells, column, &cell))
			return false;
		if (!put_cell(layout, cell, column, out))
			return false;
	}
	while (out->nr && out->items[out->nr - 1] == ' ')
		out->nr--;
	return bytes_append(out, "\n", 1);
}

static bool is_streamed(const struct writing *writing)
{
	return writing->table->nr_rows == TABLE_STREAMED;
}

static bool begin_streamed(struct writing *writing, struct bytes *out)
{
	for (size_t i = 0; i < writing->nr_columns; i++) {
		const struct column *column = writing_column(writing, i);
		bool last = i + 1 == writing->nr_columns;

		if (!bytes_printf(out, "%-*s%c", last ? 0 : column->width, column->title,
				  last ? '\n' : ' '))
			return false;
	}
	return lines_begin(writing, LINES_PADDED);
}

static bool begin_text(struct writing *writing, struct bytes *out)
{
	struct layout *layout;

	if (is_streamed(writing))
		return begin_streamed(writing, out);
	layout = calloc(1, sizeof(*layout));
	if (!layout)
		return false;
	writing->state = layout;
	/* A row's headings and short names depend on the rows above it. */
	writing->nr_workers = 1;
	layout->table = writing->table;
	layout->escapes.style = TEXT_TERMINAL;
	shortener_init(&layout->shortener);
	if (!measure_rows(layout, writing))
		return false;
	order_columns(layout);
	fit(layout, writing->options->width);
	return put_line(layout, NULL, 0, out);
}

static bool put_text(struct writing *writing, const struct row_batch *batch)
{
	const struct table *table = writing->table;
	size_t heading = table->nr_heading * sizeof(u64);
	struct layout *layout = writing->state;

	if (is_streamed(writing))
		return lines_put(writing, batch);
	if (!escape_start(&layout->escapes))
		return false;
	for (size_t row = 0; row < batch->nr; row++) {
		const u64 *cells = batch->cells + row * table->nr_columns;
		bool repeats = (row || batch->first_row) && !memcmp(cells, layout->above, heading);

		if (!put_line(layout, cells, repeats ? table->nr_heading : 0, &batch->job->text))
			return false;
		memcpy(layout->above, cells, heading);
	}
	return true;
}

static void free_text(struct writing *writing)
{
	struct layout *layout = writing->state;

	if (is_streamed(writing)) {
		lines_free(writing);
		return;
	}
	escape_cache_free(&layout->escapes);
	shortener_free(&layout->shortener);
	free(layout);
}

const struct writer text_writer = {
	.where = IN_TEXT,
	.begin = begin_text,
	.put = put_text,
	.free = free_text,
};
