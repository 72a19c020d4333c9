// SPDX-License-Identifier: MIT
/*
 * This runs for every cell of a long listing. Short text is copied in blocks of a fixed size, which
 * costs less than an exact copy, so there is always room to spare after the end of the output.
 */
#include <stdio.h>

#include "base/digits.h"
#include "output/escapes.h"
#include "output/lines.h"

#define KEY_SIZE  48
#define MAX_WIDTH 64
/* Enough for a cell with its key or its padding, apart from its escaped text. */
#define CELL_ROOM (KEY_SIZE + PUT_ROOM + MAX_WIDTH)
/* Empty cells, and numbers up to 100.00%, are most of a long table. */
#define NR_SHORT_CELLS 10002

/* A small number with its comma, as it was written the first time. */
struct short_cell {
	char text[7];
	u8 size; /* 0 until then */
};

struct line_column {
	char key[KEY_SIZE]; /* in JSON, as in "name":; in padded text, what an empty cell shows */
	u8 key_size;
	u8 index;
	u8 type;
	u8 width;
};

struct line_worker {
	struct escape_cache escapes;
	struct short_cell short_cells[NR_CELL_TYPES][NR_SHORT_CELLS]; /* by cell + 1 */
};

struct lines {
	enum line_format format;
	struct line_column columns[MAX_COLUMNS];
	struct line_worker *workers[MAX_WORKERS];
};

static __always_inline char *put_number(char *p, u64 cell, enum cell_type type, bool json)
{
	switch (type) {
	case CELL_HEX:
		if (json)
			return put_literal(put_hex(put_literal(p, "\""), cell), "\"");
		return put_hex(p, cell);
	case CELL_CHANGE:
		*p = '-';
		p += !!(cell & CELL_MINUS);
		cell &= ~CELL_MINUS;
		fallthrough;
	case CELL_HUNDREDTHS:
	case CELL_PERCENT:
		p = put_decimal(p, cell / 100);
		*p++ = '.';
		*p++ = '0' + cell / 10 % 10;
		*p++ = '0' + cell % 10;
		return p;
	case CELL_FLAG:
		if (json)
			return cell ? put_literal(p, "true") : put_literal(p, "false");
		fallthrough;
	default:
		return put_decimal(p, cell);
	}
}

char *cell_put_number(char *p, u64 cell, enum cell_type type)
{
	return put_number(p, cell, type, false);
}

static __always_inline char *put_text(char *p, const struct line_worker *worker, u64 handle)
{
	const char *text = escaped_text(&worker->escapes, handle);
	size_t size = escaped_size(handle);

	memcpy(p, text, ESCAPED_BLOCK);
	for (size_t done = ESCAPED_BLOCK; done < size; done += ESCAPED_BLOCK)
		memcpy(p + done, text + done, ESCAPED_BLOCK);
	return p + size;
}

static __always_inline char *put_key(char *p, const struct line_column *column)
{
	return (char *)memcpy(p, column->key, KEY_SIZE) + column->key_size;
}

static noinline char *put_new_short_cell(char *start, struct short_cell *known, u64 cell,
					 enum cell_type type, bool json)
{
	char *p = start;

	if (cell != CELL_EMPTY)
		p = put_number(p, cell, type, json);
	else if (json)
		p = put_literal(p, "null");
	*p++ = ',';
	if (p - start <= (ptrdiff_t)sizeof(known->text)) {
		memcpy(known->text, start, sizeof(known->text));
		known->size = p - start;
	}
	return p;
}

/* A cell of CSV or JSON, and a comma. */
static __always_inline char *put_data_cell(char *p, struct line_worker *worker, u64 cell,
					   enum cell_type type, bool json)
{
	struct short_cell *known;
	size_t size;

	if (cell_is_text(type))
		return put_literal(put_text(p, worker, cell), ",");
	if (cell + 1 >= NR_SHORT_CELLS)
		return put_literal(put_number(p, cell, type, json), ",");
	known = &worker->short_cells[type][cell + 1];
	size = known->size;
	if (unlikely(!size))
		return put_new_short_cell(p, known, cell, type, json);
	return (char *)memcpy(p, known, sizeof(*known)) + size;
}

/* A cell of text, its padding, and a space. */
static __always_inline char *put_padded_cell(char *start, const struct line_worker *worker,
					     u64 cell, const struct line_column *column)
{
	char *p;

	if (cell_is_text(column->type) ? !escaped_size(cell) : cell == CELL_EMPTY)
		p = put_key(start, column);
	else if (cell_is_text(column->type))
		p = put_text(start, worker, cell);
	else
		p = put_number(start, cell, column->type, false);
	memset(p, ' ', MAX_WIDTH);
	return max(p, start + column->width) + 1;
}

static __always_inline char *put_rows(char *p, const struct writing *writing,
				      const struct row_batch *batch, enum line_format format)
{
	const struct lines *lines = writing->state;
	const struct line_column *end = lines->columns + writing->nr_columns;
	struct line_worker *worker = lines->workers[batch->job->worker];
	bool in_array = format == LINES_JSON_ELEMENTS;
	bool json = in_array || format == LINES_JSON;

	for (size_t row = 0; row < batch->nr; row++) {
		const u64 *cells = batch->cells + row * writing->table->nr_columns;
		const char *start = p;

		if (in_array)
			p = stpcpy(p, batch->first_row + row ? ",\n" : "\n");
		if (json)
			*p++ = '{';
		for (const struct line_column *column = lines->columns; column < end; column++) {
			u64 cell = cells[column->index];

			if (json)
				p = put_key(p, column);
			if (format == LINES_PADDED)
				p = put_padded_cell(p, worker, cell, column);
			else
				p = put_data_cell(p, worker, cell, column->type, json);
		}
		p--; /* back over the last comma or space */
		if (json)
			*p++ = '}';
		/* A CSV reader would skip an empty line. */
		if (format == LINES_CSV && p == start)
			p = put_literal(p, "\"\"");
		if (!in_array)
			*p++ = '\n';
	}
	return p;
}

/* Each call is compiled for its format. */
static char *put_batch(char *p, const struct writing *writing, const struct row_batch *batch)
{
	switch (((const struct lines *)writing->state)->format) {
	case LINES_PADDED:
		return put_rows(p, writing, batch, LINES_PADDED);
	case LINES_CSV:
		return put_rows(p, writing, batch, LINES_CSV);
	case LINES_JSON:
		return put_rows(p, writing, batch, LINES_JSON);
	default:
		return put_rows(p, writing, batch, LINES_JSON_ELEMENTS);
	}
}

static struct line_worker *worker_new(enum line_format format)
{
	struct line_worker *worker = calloc(1, sizeof(*worker));

	if (!worker)
		return NULL;
	if (format == LINES_PADDED)
		worker->escapes.style = TEXT_TERMINAL;
	else
		worker->escapes.style = format == LINES_CSV ? TEXT_CSV : TEXT_JSON;
	return worker;
}

bool lines_put(struct writing *writing, const struct row_batch *batch)
{
	struct lines *lines = writing->state;
	struct line_worker *worker = lines->workers[batch->job->worker];
	struct bytes *text = &batch->job->text;

	if (!writing->nr_columns)
		return true;
	if (!worker)
		worker = worker_new(lines->format);
	lines->workers[batch->job->worker] = worker;
	if (!worker || !escape_start(&worker->escapes))
		return false;
	for (size_t i = 0; i < writing->nr_columns; i++) {
		if (cell_is_text(lines->columns[i].type) &&
		    !escape_cells(&worker->escapes, writing_column(writing, i),
				  batch->cells + writing->columns[i], batch->nr,
				  writing->table->nr_columns))
			return false;
	}
	if (!array_reserve(text, worker->escapes.nr_bytes +
					 batch->nr * (writing->nr_columns + 1) * CELL_ROOM))
		return false;
	text->nr = put_batch((char *)text->items + text->nr, writing, batch) - (char *)text->items;
	return true;
}

bool lines_begin(struct writing *writing, enum line_format format)
{
	struct lines *lines = calloc(1, sizeof(*lines));

	if (!lines)
		return false;
	writing->state = lines;
	lines->format = format;
	for (size_t i = 0; i < writing->nr_columns; i++) {
		const struct column *from = writing_column(writing, i);
		struct line_column *column = &lines->columns[i];

		if (format == LINES_PADDED)
			snprintf(column->key, KEY_SIZE, "%s", from->absent ?: "");
		else
			snprintf(column->key, KEY_SIZE, "\"%s\":", from->name);
		column->key_size = strlen(column->key);
		column->index = writing->columns[i];
		column->type = from->type;
		column->width = i + 1 < writing->nr_columns ? min(from->width, MAX_WIDTH - 1) : 0;
	}
	return true;
}

void lines_free(struct writing *writing)
{
	struct lines *lines = writing->state;

	for (unsigned int i = 0; i < writing->nr_workers; i++) {
		if (lines->workers[i])
			escape_cache_free(&lines->workers[i]->escapes);
		free(lines->workers[i]);
	}
	free(lines);
}
