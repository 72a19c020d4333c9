/* SPDX-License-Identifier: MIT */
/* The cells of one Parquet row group, by column. Several jobs fill it at once, each its own rows. */
#ifndef OUTPUT_PARQUET_ROWS_H
#define OUTPUT_PARQUET_ROWS_H

#include "output/parquet_pages.h"
#include "output/writer.h"

/* NULL if memory ran out. It can hold one row group after another. */
struct parquet_rows *parquet_rows_new(size_t nr_columns);
void parquet_rows_free(struct parquet_rows *rows);

/* A job adds its batches in order. */
void parquet_rows_add(struct parquet_rows *rows, const struct writing *writing,
		      const struct row_batch *batch);
/*
 * Once the first @nr rows are there: append each column's pages to @out, and describe them in
 * @chunks. False if memory ran out.
 */
bool parquet_rows_encode(struct parquet_rows *rows, const struct writing *writing, size_t nr,
			 struct column_chunk *chunks, struct bytes *out);

#endif /* OUTPUT_PARQUET_ROWS_H */
