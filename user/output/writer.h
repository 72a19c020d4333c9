/* SPDX-License-Identifier: MIT */
/*
 * What a writer implements. table_write() cuts the rows into jobs, makes their cells on several
 * threads, and passes them to the writer in batches. What the writer appends to a job's text is
 * written in the order of the rows.
 */
#ifndef OUTPUT_WRITER_H
#define OUTPUT_WRITER_H

#include "output/table.h"

/* The rows of each job but the last. They are few, so that a job's samples and text stay in cache. */
#define JOB_ROWS 4096

/* One call of table_write(). */
struct writing {
	struct table *table;
	const struct write_options *options;
	unsigned int where;
	/* The indexes of the table's columns that appear in @where, with the appended ones last. */
	u8 columns[MAX_COLUMNS];
	size_t nr_columns;
	unsigned int nr_workers; /* begin() may lower it; with one, batches come in order */
	void *state; /* the writer's; NULL at first */
};

struct row_batch {
	struct job *job;
	u64 *cells; /* a cell for each of the table's columns, row after row; free to overwrite */
	size_t nr; /* at most TABLE_BATCH; 1 if a column is transient */
	size_t first_row; /* in the table */
	bool ends_job;
};

/* Each callback that returns a bool gives false if memory ran out. */
struct writer {
	unsigned int where; /* the columns that it writes: one IN_ value */
	/* Append what comes before the rows. */
	bool (*begin)(struct writing *writing, struct bytes *out);
	/* Append the rows to the job's text, now or by the end of the job. */
	bool (*put)(struct writing *writing, const struct row_batch *batch);
	/* Optional. Append what comes after the rows. */
	bool (*end)(struct writing *writing, struct bytes *out);
	/* Called if the state is not NULL, after a failure too. */
	void (*free)(struct writing *writing);
};

static inline const struct column *writing_column(const struct writing *writing, size_t index)
{
	return &writing->table->columns[writing->columns[index]];
}

#endif /* OUTPUT_WRITER_H */
