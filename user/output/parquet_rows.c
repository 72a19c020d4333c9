// SPDX-License-Identifier: MIT
#include "base/memory.h"
#include "output/parquet_rows.h"

#define NR_PARTS      (PARQUET_GROUP_ROWS / JOB_ROWS)
#define CELLS_IN_LINE 8
/* The spare cells keep the columns out of each other's sets in the cache. */
#define COLUMN_CELLS (PARQUET_GROUP_ROWS + 2 * TABLE_BATCH + CELLS_IN_LINE)

_Static_assert(PARQUET_GROUP_ROWS % JOB_ROWS == 0, "a job's rows are all in one group");

struct parquet_rows {
	struct page_encoder *encoder;
	u64 *cells; /* column after column */
	/*
	 * A part is one job's share of a column. Many are constant, and storing one cell for those
	 * leaves the cache to the others.
	 */
	struct part {
		u64 first;
		bool varies; /* if not, its cells are not set */
	} parts[NR_PARTS][MAX_COLUMNS];
};

struct parquet_rows *parquet_rows_new(size_t nr_columns)
{
	struct parquet_rows *rows = calloc(1, sizeof(*rows));

	if (!rows)
		return NULL;
	rows->encoder = page_encoder_new();
	rows->cells = alloc_large(nr_columns * COLUMN_CELLS * sizeof(u64));
	if (rows->encoder && rows->cells)
		return rows;
	parquet_rows_free(rows);
	return NULL;
}

void parquet_rows_free(struct parquet_rows *rows)
{
	if (!rows)
		return;
	page_encoder_free(rows->encoder);
	free(rows->cells);
	free(rows);
}

static void fill(u64 *cells, size_t nr, u64 cell)
{
	for (size_t i = 0; i < nr; i++)
		cells[i] = cell;
}

/* The part's first @before cells lie before @to. */
static void add_cells(struct part *part, u64 *to, size_t before, const u64 *from, size_t nr,
		      size_t stride)
{
	if (!before)
		*part = (struct part){ .first = from[0] };
	if (!part->varies) {
		u64 difference = 0;

		for (size_t i = 0; i < nr; i++)
			difference |= from[i * stride] ^ part->first;
		if (!difference)
			return;
		part->varies = true;
		fill(to - before, before, part->first);
	}
	/* There are too many columns for the CPU to foresee where the next batch goes. */
	for (size_t i = 0; i < nr; i += CELLS_IN_LINE)
		prefetch(to + nr + i);
	for (size_t i = 0; i < nr; i++)
		to[i] = from[i * stride];
}

void parquet_rows_add(struct parquet_rows *rows, const struct writing *writing,
		      const struct row_batch *batch)
{
	size_t row = batch->first_row % PARQUET_GROUP_ROWS;

	for (size_t i = 0; i < writing->nr_columns; i++)
		add_cells(&rows->parts[row / JOB_ROWS][i], rows->cells + i * COLUMN_CELLS + row,
			  row % JOB_ROWS, batch->cells + writing->columns[i], batch->nr,
			  writing->table->nr_columns);
}

/* Whether the column varies. If so, this sets all its cells, and else the first. */
static bool join_parts(struct parquet_rows *rows, size_t column, size_t nr)
{
	u64 *cells = rows->cells + column * COLUMN_CELLS, first = rows->parts[0][column].first;
	size_t nr_parts = DIV_ROUND_UP(nr, JOB_ROWS);
	bool varies = false;

	for (size_t i = 0; i < nr_parts; i++)
		varies |= rows->parts[i][column].varies || rows->parts[i][column].first != first;
	for (size_t i = 0; varies && i < nr_parts; i++) {
		if (!rows->parts[i][column].varies)
			fill(cells + i * JOB_ROWS, JOB_ROWS, rows->parts[i][column].first);
	}
	cells[0] = first;
	return varies;
}

bool parquet_rows_encode(struct parquet_rows *rows, const struct writing *writing, size_t nr,
			 struct column_chunk *chunks, struct bytes *out)
{
	for (size_t i = 0; i < writing->nr_columns; i++) {
		bool varies = join_parts(rows, i, nr);

		if (!pages_encode(rows->encoder, writing_column(writing, i)->type,
				  rows->cells + i * COLUMN_CELLS, nr, varies, &chunks[i], out))
			return false;
	}
	return true;
}
