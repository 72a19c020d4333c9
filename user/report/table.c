// SPDX-License-Identifier: MIT
/* Cells, and tables as CSV and JSON. */
#include "base/text.h"
#include "report/table.h"
#include "trace/pass.h"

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

/* Room for a cell with its name, unless it is text. */
#define CELL_ROOM (2 * PUT_ROOM + COLUMN_NAME_SIZE)
#define JOB_ROWS  1024
/* Empty cells, and numbers up to 100.00%, are most of a long table, and have few texts. */
#define SHORT_CELLS 10002

/* A cell with its comma, as it was written the first time. */
struct short_cell {
	char text[7];
	u8 size; /* 0 until then */
};

struct printer {
	struct table *table;
	enum text_style style;
	bool named; /* each cell follows its key, as in a JSON object */
	struct json_key {
		char text[COLUMN_NAME_SIZE + 7];
		u8 size;
	} keys[TABLE_MAX_COLUMNS];
	struct bytes text;
	char *p; /* the end of the text; its own count is brought up to date when it must grow */
	u8 columns[TABLE_MAX_COLUMNS];
	size_t nr_columns;
	struct short_cell (*known)[SHORT_CELLS]; /* by type, then by cell + 1 */
};

/* What every C name is made of, and no format needs to escape. */
static size_t plain_length(const char *text)
{
	size_t length = 0;

	while (text[length] == '_' || (u8)((text[length] | 0x20) - 'a') < 26 ||
	       (u8)(text[length] - '.') < 12)
		length++;
	return length;
}

/* Leaves room for @size bytes and a row of cells. */
static bool make_room(struct printer *printer, size_t size)
{
	if (!array_reserve(&printer->text, size + (printer->nr_columns + 1) * CELL_ROOM))
		return false;
	printer->p = (char *)printer->text.items + printer->text.nr;
	return true;
}

static bool put_text(struct printer *printer, const char *text)
{
	size_t length = plain_length(text), quote = printer->style == TEXT_JSON;

	printer->text.nr = (u8 *)printer->p - printer->text.items;
	if (text[length])
		return text_escape(&printer->text, text, printer->style) && make_room(printer, 0);
	if (!make_room(printer, length))
		return false;
	*printer->p = '"';
	printer->p = mempcpy(printer->p + quote, text, length);
	*printer->p = '"';
	printer->p += quote;
	return true;
}

static noinline bool put_cell(struct printer *printer, u64 cell, enum cell_type type)
{
	bool json = printer->style == TEXT_JSON;
	char *start = printer->p;

	if (cell == CELL_EMPTY) {
		printer->p = json ? put_literal(start, "null") : start;
	} else if (cell_is_text(type)) {
		if (!put_text(printer, (const char *)cell))
			return false;
	} else if (type == CELL_HEX && json) {
		printer->p = put_literal(put_hex(put_literal(start, "\""), cell), "\"");
	} else {
		printer->p = cell_put_number(start, cell, type);
	}
	*printer->p++ = ',';
	if (cell + 1 < SHORT_CELLS && printer->p - start < (ptrdiff_t)sizeof(struct short_cell)) {
		struct short_cell *known = &printer->known[type][cell + 1];

		memcpy(known->text, start, sizeof(known->text));
		known->size = printer->p - start;
	}
	return true;
}

static bool put_cells(struct printer *printer, const u64 *cells)
{
	const struct table_column *columns = printer->table->columns;
	typeof(printer->known) known = printer->known;
	bool named = printer->named;
	char *p = printer->p;

	for (const u8 *at = printer->columns, *end = at + printer->nr_columns; at < end; at++) {
		const struct table_column *column = &columns[*at];
		u64 cell = cells[*at];

		if (named)
			p = (char *)memcpy(p, &printer->keys[*at], sizeof(*printer->keys)) +
			    printer->keys[*at].size;
		if (cell + 1 < SHORT_CELLS && known[column->type][cell + 1].size) {
			struct short_cell text = known[column->type][cell + 1];

			p = (char *)memcpy(p, &text, sizeof(text)) + text.size;
			continue;
		}
		printer->p = p;
		if (!put_cell(printer, cell, column->type))
			return false;
		p = printer->p;
	}
	printer->p = p - 1;
	return true;
}

static bool put_row(struct printer *printer, size_t row, const char *before, const char *after)
{
	u64 cells[TABLE_MAX_COLUMNS];

	printer->table->fill(printer->table, row, cells);
	if (!make_room(printer, 0))
		return false;
	printer->p = stpcpy(printer->p, before);
	if (!put_cells(printer, cells))
		return false;
	printer->text.nr = (u8 *)stpcpy(printer->p, after) - printer->text.items;
	return true;
}

struct printing {
	const struct printer *printer;
	const char *before, *after;
	struct table *tables[TRACE_MAX_WORKERS];
	void *known[TRACE_MAX_WORKERS];
};

/* The first row goes without the comma that @before may start with. */
static int put_rows(struct trace_worker *worker, size_t job)
{
	struct printing *printing = worker->pass->arg;
	struct printer printer = *printing->printer;
	const char *before = printing->before;
	size_t end = min((job + 1) * JOB_ROWS, printer.table->nr_rows);
	void **known = &printing->known[worker->number];
	bool ok;

	*known = *known ?: calloc(NR_CELL_TYPES, sizeof(*printer.known));
	ok = *known;
	printer.known = *known;
	printer.table = printing->tables[worker->number];
	printer.text = worker->text;
	for (size_t row = job * JOB_ROWS; ok && row < end; row++)
		ok = put_row(&printer, row, before + (!row && *before == ','), printing->after);
	worker->text = printer.text;
	return ok ? 0 : -ENOMEM;
}

static int write_text(void *out, const void *text, size_t size)
{
	return fwrite(text, size, 1, out) ? 0 : -errno;
}

static bool print_rows(const struct printer *printer, const char *before, const char *after,
		       FILE *out)
{
	struct table *table = printer->table;
	struct printing printing = { printer, before, after, { table }, {} };
	const struct trace_printer output = { .write = write_text, .arg = out };
	struct pass pass = { .printer = &output,
			     .arg = &printing,
			     .nr_jobs = (table->nr_rows + JOB_ROWS - 1) / JOB_ROWS,
			     .run = put_rows };
	int ret = pass_init(&pass, table->nr_workers, NULL);

	for (unsigned int i = 1; !ret && i < pass.nr_workers; i++) {
		printing.tables[i] = table->copy(table);
		ret = printing.tables[i] ? 0 : -ENOMEM;
	}
	ret = ret ?: pass_run(&pass, NULL);
	for (unsigned int i = 1; i < pass.nr_workers; i++)
		table_free(printing.tables[i]);
	for (unsigned int i = 0; i < pass.nr_workers; i++)
		free(printing.known[i]);
	pass_free(&pass);
	/* Another thread may have met the error in writing. */
	if (ret)
		errno = -ret;
	return ret != -ENOMEM;
}

static struct printer printer_for(struct table *table, unsigned int where, enum text_style style)
{
	struct printer printer = { .table = table, .style = style };

	table->reader = where;
	for (size_t i = 0; i < table->nr_columns; i++) {
		if (table->columns[i].where & where)
			printer.columns[printer.nr_columns++] = i;
	}
	return printer;
}

bool table_print_csv(struct table *table, FILE *out)
{
	struct printer printer = printer_for(table, IN_DATA, TEXT_CSV);

	for (size_t i = 0; i < printer.nr_columns; i++)
		fprintf(out, "%s%c", table->columns[printer.columns[i]].name,
			i + 1 < printer.nr_columns ? ',' : '\n');
	return print_rows(&printer, "", "\n", out);
}

bool table_print_json(struct table *table, unsigned int where, FILE *out)
{
	struct printer printer = printer_for(table, where, TEXT_JSON);
	bool ok;

	printer.named = where == IN_DATA;
	for (size_t i = 0; i < table->nr_columns; i++)
		printer.keys[i].size = snprintf(printer.keys[i].text, sizeof(printer.keys[i].text),
						"\"%s\":", table->columns[i].name);
	fputc('[', out);
	ok = printer.named ? print_rows(&printer, ",\n{", "}", out) :
			     print_rows(&printer, ",\n[", "]", out);
	fputs("\n]", out);
	return ok;
}
