// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>

#include "report/grid.h"

static bool fill(struct table *table, unsigned int worker __maybe_unused, size_t row,
		 unsigned int where __maybe_unused, u64 *cells)
{
	memcpy(cells, grid_row(container_of(table, struct grid, table), row),
	       table->nr_columns * sizeof(*cells));
	return true;
}

static void release(struct table *table)
{
	struct grid *grid = container_of(table, struct grid, table);

	array_free(&grid->cells);
	interned_free(&grid->texts);
	free(grid);
}

struct grid *grid_new(const struct column *columns, size_t nr)
{
	struct grid *grid = calloc(1, sizeof(*grid));

	if (!grid)
		return NULL;
	grid->table.fill = fill;
	grid->table.free = release;
	interned_init(&grid->texts);
	table_add_columns(&grid->table, columns, nr);
	return grid;
}

u64 *grid_add_row(struct grid *grid)
{
	size_t nr = grid->table.nr_columns;
	u64 *row = grid->spare_row;

	if (array_reserve(&grid->cells, nr)) {
		row = grid_row(grid, grid->table.nr_rows++);
		grid->cells.nr += nr;
	} else {
		grid->out_of_memory = true;
	}
	return memset(row, 0xff, nr * sizeof(*row));
}

u64 grid_text(struct grid *grid, const char *text)
{
	const char *copy = text ? intern(&grid->texts, text) : NULL;

	grid->out_of_memory |= text && !copy;
	return cell_of_text(copy);
}

u64 grid_printf(struct grid *grid, const char *format, ...)
{
	va_list arguments;
	char *text;
	u64 cell;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0) {
		text = NULL;
		grid->out_of_memory = true;
	}
	va_end(arguments);
	cell = grid_text(grid, text);
	free(text);
	return cell;
}

struct table *grid_finish(struct grid *grid, struct pmukit_error *err)
{
	if (grid && !grid->out_of_memory)
		return &grid->table;
	if (grid)
		release(&grid->table);
	error_nomem(err);
	return NULL;
}
