/* SPDX-License-Identifier: MIT */
/*
 * The one typed table that every report and listing makes, and the writers that print any table.
 * Rows are worked out as they are written, on several threads if the table allows.
 */
#ifndef OUTPUT_TABLE_H
#define OUTPUT_TABLE_H

#include "base/cell.h"
#include "base/jobs.h"

/* As the number of rows: they are not known before they are read, and can be read only once. */
#define TABLE_STREAMED SIZE_MAX
/* The most rows that one call of fill_fetched() makes. */
#define TABLE_BATCH 128

struct time_style {
	bool from_start; /* else a time is shown as it is */
	u8 digits; /* of seconds, after the point; 0 for ticks */
	u64 start;
};

struct table {
	char title[128];
	const char *why_empty;
	struct column columns[MAX_COLUMNS];
	size_t nr_columns;
	size_t nr_rows; /* to be shown; or TABLE_STREAMED */
	size_t nr_hidden; /* rows that a limit left out */
	char left_out[96]; /* what those are, where "N more" would not say it */
	/* Up to this many threads make rows at once, each with its own @worker. 0 counts as 1. */
	unsigned int nr_workers;

	/* For text only. Names read best on the right, where they have room. */
	size_t nr_moved; /* this many first columns go last */
	size_t nr_unmoved; /* but for this many of them */
	size_t nr_heading; /* this many first columns are blank while they repeat */
	struct time_style text_times;
	bool is_tree; /* column 0 is the depth by which column 1 is indented */

	/*
	 * Set a cell for each column; those that do not appear in @where may be skipped. Text lasts
	 * as long as the table, unless its column is transient. False if memory ran out.
	 */
	bool (*fill)(struct table *table, unsigned int worker, size_t row, unsigned int where,
		     u64 *cells);

	/*
	 * A streamed table has these two instead, and no transient column. fetch() takes the next
	 * @room rows for @worker, or all that are left, and gives their number or an error. One thread
	 * at a time calls it, always with the same @room. fill_fetched() then sets the cells of some
	 * of those rows, one row after another.
	 */
	int (*fetch)(struct table *table, unsigned int worker, size_t room,
		     struct pmukit_error *err);
	bool (*fill_fetched)(struct table *table, unsigned int worker, size_t first, size_t nr,
			     u64 *cells);

	void (*free)(struct table *table);
};

struct write_options {
	/* Text: fit a table that is not streamed within this many columns; 0 for no limit. */
	size_t width;
	void *arg; /* for a writer whose header asks for one */
};

/* Its members are in output/writer.h, which only writers need. */
struct writer;

/*
 * Text has a line of titles. CSV has a line of names. JSON is an array of objects, and JSON
 * lines have an object each. But for text, appended columns come last.
 */
extern const struct writer text_writer, csv_writer, json_writer, jsonl_writer;

void table_add_columns(struct table *table, const struct column *columns, size_t nr);
/* The index of the column called @name, or -1. */
int table_column(const struct table *table, const char *name);
/* Show only the first @limit of @nr rows. */
void table_limit(struct table *table, size_t nr, size_t limit);
/* Accepts NULL. */
void table_free(struct table *table);

/* A failure to write gives the sink's errno, so that -EPIPE can be told apart. */
int table_write(struct table *table, const struct writer *writer,
		const struct write_options *options, const struct text_sink *output,
		struct pmukit_error *err);

/* A struct text_sink's write(), for an argument that is a FILE. */
int write_to_file(void *file, const void *text, size_t size);

#endif /* OUTPUT_TABLE_H */
