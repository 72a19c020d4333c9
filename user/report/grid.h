/* SPDX-License-Identifier: MIT */
/* A table that holds its cells, for views that work out all their rows before any is shown. */
#ifndef REPORT_GRID_H
#define REPORT_GRID_H

#include "base/intern.h"
#include "output/table.h"

/* Add all the columns before the first row. Free it with table_free(). */
struct grid {
	struct table table;
	ARRAY(u64) cells;
	struct interned texts;
	bool out_of_memory; /* set by the calls below, and tested once by grid_finish() */
	u64 spare_row[MAX_COLUMNS]; /* private */
};

/* NULL if memory ran out. */
struct grid *grid_new(const struct column *columns, size_t nr);

/* A new last row of empty cells, valid until the next one is added. Never NULL. */
u64 *grid_add_row(struct grid *grid);

/* A cell with text that lasts as long as the grid. */
__printf(2, 3) u64 grid_printf(struct grid *grid, const char *format, ...);
/* Likewise for @text, which may be NULL. */
u64 grid_text(struct grid *grid, const char *text);

/* The finished table; or NULL, with the grid freed, if memory ran out. Accepts NULL. */
struct table *grid_finish(struct grid *grid, struct pmukit_error *err);

static inline u64 *grid_row(const struct grid *grid, size_t row)
{
	return grid->cells.items + row * grid->table.nr_columns;
}

#endif /* REPORT_GRID_H */
