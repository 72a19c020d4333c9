// SPDX-License-Identifier: MIT
/* Making a table's rows in parallel, and passing them to a writer. */
#include <stdio.h>

#include "output/writer.h"

/* A batch of this many cells stays in the first-level cache. */
#define BATCH_CELLS 2048

struct row_maker {
	struct writing writing;
	const struct writer *writer;
	size_t batch_rows;
	size_t nr_fetched[MAX_WORKERS];
};

void table_add_columns(struct table *table, const struct column *columns, size_t nr)
{
	memcpy(table->columns + table->nr_columns, columns, nr * sizeof(*columns));
	table->nr_columns += nr;
}

int table_column(const struct table *table, const char *name)
{
	for (size_t i = 0; i < table->nr_columns; i++) {
		if (!strcmp(table->columns[i].name, name))
			return i;
	}
	return -1;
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

int write_to_file(void *file, const void *text, size_t size)
{
	return fwrite(text, 1, size, file) == size ? 0 : -errno;
}

static int fetch_rows(struct job *job)
{
	struct row_maker *maker = job->arg;
	struct table *table = maker->writing.table;
	int nr = table->fetch(table, job->worker, JOB_ROWS, &job->err);

	if (nr < 0)
		return nr;
	maker->nr_fetched[job->worker] = nr;
	return nr ? 0 : JOBS_END;
}

static bool fill_batch(const struct row_maker *maker, const struct row_batch *batch)
{
	struct table *table = maker->writing.table;
	unsigned int worker = batch->job->worker;

	if (table->nr_rows == TABLE_STREAMED)
		return table->fill_fetched(table, worker, batch->first_row % JOB_ROWS, batch->nr,
					   batch->cells);
	for (size_t i = 0; i < batch->nr; i++) {
		if (!table->fill(table, worker, batch->first_row + i, maker->writing.where,
				 batch->cells + i * table->nr_columns))
			return false;
	}
	return true;
}

static int write_rows(struct job *job)
{
	struct row_maker *maker = job->arg;
	const struct table *table = maker->writing.table;
	size_t nr = maker->nr_fetched[job->worker];
	u64 cells[BATCH_CELLS];
	int ret = 0;

	if (table->nr_rows != TABLE_STREAMED)
		nr = min(JOB_ROWS, table->nr_rows - job->number * JOB_ROWS);
	for (size_t first = 0; first < nr && !ret; first += maker->batch_rows) {
		const struct row_batch batch = {
			.job = job,
			.cells = cells,
			.nr = min(maker->batch_rows, nr - first),
			.first_row = job->number * JOB_ROWS + first,
			.ends_job = nr - first <= maker->batch_rows,
		};

		if (!fill_batch(maker, &batch) || !maker->writer->put(&maker->writing, &batch))
			return -ENOMEM;
		ret = job_drain_text(job);
	}
	return ret;
}

static int write_all_rows(struct row_maker *maker, const struct text_sink *output,
			  struct pmukit_error *err)
{
	const struct writing *writing = &maker->writing;
	size_t nr_rows = writing->table->nr_rows;
	struct jobs jobs = {
		.nr = JOBS_UNKNOWN,
		.nr_workers = writing->nr_workers,
		.arg = maker,
		.run = write_rows,
		.output = output,
	};

	if (!nr_rows)
		return 0;
	maker->batch_rows = min(TABLE_BATCH, BATCH_CELLS / max(writing->table->nr_columns, 1));
	for (size_t i = 0; i < writing->nr_columns; i++) {
		if (writing_column(writing, i)->transient)
			maker->batch_rows = 1;
	}
	if (nr_rows == TABLE_STREAMED) {
		jobs.fetch = fetch_rows;
	} else {
		jobs.nr = DIV_ROUND_UP(nr_rows, JOB_ROWS);
		jobs.nr_workers = min(jobs.nr_workers, jobs.nr);
	}
	return jobs_run(&jobs, err);
}

/* Write what the writer's begin() or end() makes. */
static int write_part(struct writing *writing, bool (*make)(struct writing *, struct bytes *),
		      const struct text_sink *output, struct pmukit_error *err)
{
	struct bytes text = {};
	int ret = 0;

	if (make && !make(writing, &text)) {
		array_free(&text);
		return error_nomem(err);
	}
	if (text.nr)
		ret = output->write(output->arg, text.items, text.nr);
	array_free(&text);
	return ret ? error_raise(err, -ret, true, "cannot write the output") : 0;
}

static void choose_columns(struct writing *writing)
{
	const struct table *table = writing->table;

	for (int late = 0; late < 2; late++) {
		for (size_t i = 0; i < table->nr_columns; i++) {
			const struct column *column = &table->columns[i];

			if ((column->where & writing->where) &&
			    (column->appended && writing->where != IN_TEXT) == late)
				writing->columns[writing->nr_columns++] = i;
		}
	}
}

int table_write(struct table *table, const struct writer *writer,
		const struct write_options *options, const struct text_sink *output,
		struct pmukit_error *err)
{
	static const struct write_options usual;
	struct row_maker maker = { .writer = writer };
	struct writing *writing = &maker.writing;
	int ret;

	writing->table = table;
	writing->options = options ?: &usual;
	writing->where = writer->where;
	writing->nr_workers = table->nr_workers ?: 1;
	choose_columns(writing);

	ret = write_part(writing, writer->begin, output, err);
	if (!ret)
		ret = write_all_rows(&maker, output, err);
	if (!ret)
		ret = write_part(writing, writer->end, output, err);
	if (writing->state)
		writer->free(writing);
	return ret;
}
