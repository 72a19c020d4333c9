// SPDX-License-Identifier: MIT
/* Tables that fit a terminal: empty columns go, then spare ones, and long names are cut. */
#include "base/text.h"
#include "report/terminal.h"

#define GUTTER	 2
#define ELLIPSIS "..."
/* Names are cut to the first before any column is given up, and to the second after all are. */
#define NAME_ROOMY 28
#define NAME_TIGHT 5
/* Without a limit, a longer name pushes its own row out and leaves the others alone. */
#define NAME_PADDED 60
#define MAX_INDENT  40

struct layout {
	struct table *table;
	size_t order[TABLE_MAX_COLUMNS];
	size_t nr;
	size_t widths[TABLE_MAX_COLUMNS]; /* by column; 0 if it is not shown */
	bool cut;
	struct bytes text;
	struct bytes line;
};

char *number_grouped(u64 value, char text[GROUPED_MAX])
{
	char digits[PUT_ROOM], *p = text;
	size_t nr = cell_put_number(digits, value, CELL_NUMBER) - digits;

	for (size_t i = 0; i < nr; i++) {
		if (i && (nr - i) % 3 == 0)
			*p++ = ',';
		*p++ = digits[i];
	}
	*p = '\0';
	return text;
}

/*
 * The bytes of @text that fit in @room columns, and in *@used their width. wcwidth() would need a
 * locale. Characters from U+3000 on count as wide, which at worst leaves a row short.
 */
static size_t fitting(const u8 *text, size_t size, size_t room, size_t *used)
{
	size_t at;

	for (at = 0, *used = 0; at < size; at++) {
		size_t width = (text[at] & 0xc0) == 0x80 ? 0 : text[at] >= 0xe3 ? 2 : 1;

		if (*used + width > room)
			break;
		*used += width;
	}
	return at;
}

static size_t width_of(const struct bytes *text)
{
	size_t width;

	fitting(text->items, text->nr, SIZE_MAX, &width);
	return width;
}

bool terminal_paragraph(const char *text, size_t width, FILE *out)
{
	struct bytes safe = {};
	bool ok = text_escape(&safe, text, TEXT_TERMINAL);

	for (size_t at = 0; ok && at < safe.nr;) {
		size_t indent = at ? GUTTER : 0, left = safe.nr - at, used;
		size_t room = width ? max(width, 4 * GUTTER) - indent : SIZE_MAX;
		size_t size = fitting(safe.items + at, left, room, &used);
		const u8 *space = size < left ? memrchr(safe.items + at + 1, ' ', size) : NULL;

		size = space ? (size_t)(space - safe.items) - at : size;
		fprintf(out, "%*s%.*s\n", (int)indent, "", (int)size, safe.items + at);
		at += size + !!space;
	}
	array_free(&safe);
	return ok;
}

/* IDs, times and line numbers are for copying, so only what follows "count" gets separators. */
static bool is_amount(const struct table *table, size_t column)
{
	for (size_t i = 0; i <= column; i++) {
		if (!strcmp(table->columns[i].name, "count"))
			return true;
	}
	return false;
}

static bool format_cell(struct layout *layout, const u64 *cells, size_t column)
{
	const struct table *table = layout->table;
	enum cell_type type = table->columns[column].type;
	int indent = table->is_tree && column == 1 ? min(2 * cells[0], MAX_INDENT) : 0;
	struct bytes *text = &layout->text;
	char number[GROUPED_MAX];

	text->nr = 0;
	if (!bytes_printf(text, "%*s", indent, ""))
		return false;
	if (cells[column] == CELL_EMPTY)
		return !table->columns[column].absent ||
		       bytes_printf(text, "%s", table->columns[column].absent);
	if (cell_is_text(type))
		return text_escape(text, (const char *)cells[column], TEXT_TERMINAL);
	if (type == CELL_NUMBER && is_amount(table, column))
		number_grouped(cells[column], number);
	else
		*cell_put_number(number, cells[column], type) = '\0';
	return bytes_printf(text, "%s%s", number, type == CELL_PERCENT ? "%" : "");
}

static bool measure(struct layout *layout)
{
	struct table *table = layout->table;
	u64 cells[TABLE_MAX_COLUMNS];

	for (size_t row = 0; row < table->nr_rows; row++) {
		table->fill(table, row, cells);
		for (size_t i = 0; i < table->nr_columns; i++) {
			if (!(table->columns[i].where & IN_TEXT))
				continue;
			if (!format_cell(layout, cells, i))
				return false;
			layout->widths[i] = max(layout->widths[i], width_of(&layout->text));
		}
	}
	for (size_t i = 0; i < table->nr_columns; i++) {
		size_t column = (i + table->nr_moved) % table->nr_columns;
		size_t *width = &layout->widths[column];

		if (*width) {
			*width = max(*width, strlen(table->columns[column].title));
			layout->order[layout->nr++] = column;
		}
	}
	return true;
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
	const struct table_column *columns = layout->table->columns;
	size_t *order = layout->order, worst = 0;

	for (size_t i = 0; i < layout->nr; i++) {
		if (columns[order[i]].spare >= columns[order[worst]].spare)
			worst = i;
	}
	if (!layout->nr || !columns[order[worst]].spare)
		return false;
	memmove(order + worst, order + worst + 1, (--layout->nr - worst) * sizeof(*order));
	return true;
}

static void fit(struct layout *layout, size_t width)
{
	size_t name_room = width ?: NAME_PADDED;

	layout->cut = width;
	while (width && total_width(layout, NAME_ROOMY) > width && drop_spare_column(layout))
		;
	while (width && name_room > NAME_TIGHT && total_width(layout, name_room) > width)
		name_room--;
	for (size_t i = 0; i < layout->nr; i++)
		layout->widths[layout->order[i]] = width_within(layout, layout->order[i],
								name_room);
}

static void cut_front(struct bytes *text, size_t room)
{
	size_t used, excess = width_of(text) - room + strlen(ELLIPSIS);
	size_t size = fitting(text->items, text->nr, excess, &used);

	/* A wide character that straddles the cut goes too. */
	if (used < excess)
		size = fitting(text->items, text->nr, excess + 1, &used);
	memmove(text->items + strlen(ELLIPSIS), text->items + size, text->nr - size);
	memcpy(text->items, ELLIPSIS, strlen(ELLIPSIS));
	text->nr -= size - strlen(ELLIPSIS);
}

/* Append the layout's text to its line, padded or cut to the width of @column. */
static bool place(struct layout *layout, size_t column)
{
	enum cell_type type = layout->table->columns[column].type;
	size_t room = layout->widths[column], size, used;
	struct bytes *text = &layout->text;
	const char *tail = "";
	int padding;

	if (layout->cut && width_of(text) > room) {
		if (type == CELL_PATH)
			cut_front(text, room);
		else
			tail = ELLIPSIS;
	}
	size = fitting(text->items, text->nr, *tail ? room - strlen(tail) : SIZE_MAX, &used);
	padding = room - min(used + strlen(tail), room);
	return bytes_printf(&layout->line, "%*s%.*s%s%*s", cell_is_text(type) ? 0 : padding, "",
			    (int)size, text->items, tail,
			    (cell_is_text(type) ? padding : 0) + GUTTER, "");
}

/* The titles if @cells is NULL. The first @nr_blank columns are left blank. */
static bool print_row(struct layout *layout, const u64 *cells, size_t nr_blank, FILE *out)
{
	struct bytes *line = &layout->line;

	line->nr = 0;
	for (size_t i = 0; i < layout->nr; i++) {
		size_t column = layout->order[i];
		const char *title = cells ? "" : layout->table->columns[column].title;

		layout->text.nr = 0;
		if (cells && column >= nr_blank ? !format_cell(layout, cells, column) :
						  !bytes_printf(&layout->text, "%s", title))
			return false;
		if (!place(layout, column))
			return false;
	}
	while (line->nr && line->items[line->nr - 1] == ' ')
		line->nr--;
	fprintf(out, "%.*s\n", (int)line->nr, line->nr ? (const char *)line->items : "");
	return true;
}

static bool print_rows(struct layout *layout, FILE *out)
{
	struct table *table = layout->table;
	size_t heading = table->nr_heading * sizeof(u64);
	u64 cells[TABLE_MAX_COLUMNS], above[TABLE_MAX_COLUMNS];
	bool ok = print_row(layout, NULL, 0, out);

	for (size_t row = 0; ok && row < table->nr_rows && !ferror(out); row++) {
		bool repeats;

		table->fill(table, row, cells);
		repeats = row && !memcmp(cells, above, heading);
		ok = print_row(layout, cells, repeats ? table->nr_heading : 0, out);
		memcpy(above, cells, heading);
	}
	return ok;
}

bool table_print_text(struct table *table, size_t width, FILE *out)
{
	struct layout layout = { .table = table };
	bool ok;

	table->reader = IN_TEXT;
	ok = measure(&layout);
	fit(&layout, width);
	ok = ok && print_rows(&layout, out);
	array_free(&layout.text);
	array_free(&layout.line);
	return ok;
}
