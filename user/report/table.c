// SPDX-License-Identifier: MIT
/* Cells, and tables as CSV and JSON. */
#include "base/text.h"
#include "report/table.h"

u64 cell_of_ratio(u64 part, u64 whole, unsigned int scale)
{
	unsigned __int128 scaled = (unsigned __int128)part * scale * 100 + whole / 2;

	if (!whole)
		return CELL_EMPTY;
	return scaled >> 64 ? scaled / whole : (u64)scaled / whole;
}

int cell_compare(u64 a, u64 b, enum cell_type type)
{
	if (!cell_is_text(type) || a == b || a == CELL_EMPTY || b == CELL_EMPTY)
		return cmp_int(a, b);
	return strcmp((const char *)a, (const char *)b);
}

char *cell_put_number(char *p, u64 cell, enum cell_type type)
{
	if (type == CELL_NUMBER)
		return put_decimal(p, cell);
	if (type == CELL_HEX)
		return put_hex(p, cell);
	p = put_decimal(p, cell / 100);
	*p++ = '.';
	*p++ = '0' + cell / 10 % 10;
	*p++ = '0' + cell % 10;
	return p;
}

void table_add_columns(struct table *table, const struct table_column *columns, size_t nr)
{
	memcpy(table->columns + table->nr_columns, columns, nr * sizeof(*columns));
	table->nr_columns += nr;
}

void table_limit(struct table *table, size_t nr, size_t limit)
{
	table->nr_rows = min(nr, limit);
	table->nr_hidden = nr - table->nr_rows;
}

void table_free(struct table *table)
{
	if (table)
		table->free(table);
}

/* Many rows have the text of the row above, so each column keeps its last one escaped. */
struct printer {
	struct table *table;
	unsigned int where;
	enum text_style style;
	struct bytes line;
	struct {
		struct bytes name;
		struct bytes text;
		u64 cell;
	} last[TABLE_MAX_COLUMNS];
};

static bool put_text(struct printer *printer, size_t column, u64 cell)
{
	struct bytes *text = &printer->last[column].text;

	/* Only what is in the data is sure to stay as it is behind its pointer. */
	if (printer->last[column].cell != cell ||
	    !(printer->table->columns[column].where & IN_DATA)) {
		printer->last[column].cell = cell;
		text->nr = 0;
		if (!text_escape(text, (const char *)cell, printer->style))
			return false;
	}
	return bytes_append(&printer->line, text->items, text->nr);
}

static bool put_cell(struct printer *printer, size_t column, u64 cell)
{
	enum cell_type type = printer->table->columns[column].type;
	const struct bytes *name = &printer->last[column].name;
	bool json = printer->style == TEXT_JSON;
	struct bytes *line = &printer->line;
	char *p;

	if (name->nr && !bytes_append(line, name->items, name->nr))
		return false;
	if (cell_is_text(type) && cell != CELL_EMPTY && !put_text(printer, column, cell))
		return false;
	if (!array_reserve(line, PUT_ROOM + 3))
		return false;
	p = (char *)line->items + line->nr;
	if (cell == CELL_EMPTY) {
		p = json ? mempcpy(p, "null", 4) : p;
	} else if (type == CELL_HEX && json) {
		*p++ = '"';
		p = cell_put_number(p, cell, type);
		*p++ = '"';
	} else if (!cell_is_text(type)) {
		p = cell_put_number(p, cell, type);
	}
	*p++ = ',';
	line->nr = (u8 *)p - line->items;
	return true;
}

static bool put_row(struct printer *printer, size_t row, FILE *out)
{
	struct table *table = printer->table;
	u64 cells[TABLE_MAX_COLUMNS];

	table->reader = printer->where;
	table->fill(table, row, cells);
	printer->line.nr = 0;
	for (size_t i = 0; i < table->nr_columns; i++) {
		if ((table->columns[i].where & printer->where) && !put_cell(printer, i, cells[i]))
			return false;
	}
	fwrite(printer->line.items, 1, printer->line.nr - 1, out);
	return true;
}

static void printer_free(struct printer *printer)
{
	for (size_t i = 0; i < printer->table->nr_columns; i++) {
		array_free(&printer->last[i].name);
		array_free(&printer->last[i].text);
	}
	array_free(&printer->line);
}

bool table_print_csv(struct table *table, FILE *out)
{
	struct printer printer = { .table = table, .where = IN_DATA, .style = TEXT_CSV };
	const char *comma = "";
	bool ok = true;

	for (size_t i = 0; i < table->nr_columns; i++) {
		if (table->columns[i].where & IN_DATA) {
			fprintf(out, "%s%s", comma, table->columns[i].name);
			comma = ",";
		}
	}
	fputc('\n', out);
	for (size_t row = 0; ok && row < table->nr_rows && !ferror(out); row++) {
		ok = put_row(&printer, row, out);
		fputc('\n', out);
	}
	printer_free(&printer);
	return ok;
}

bool table_print_json(struct table *table, unsigned int where, FILE *out)
{
	struct printer printer = { .table = table, .where = where, .style = TEXT_JSON };
	bool named = where == IN_DATA, ok = true;

	for (size_t i = 0; ok && named && i < table->nr_columns; i++)
		ok = bytes_printf(&printer.last[i].name, "\"%s\":", table->columns[i].name);
	fputc('[', out);
	for (size_t row = 0; ok && row < table->nr_rows && !ferror(out); row++) {
		fputs(row ? ",\n" : "\n", out);
		fputc(named ? '{' : '[', out);
		ok = put_row(&printer, row, out);
		fputc(named ? '}' : ']', out);
	}
	fputs("\n]", out);
	printer_free(&printer);
	return ok;
}
