/* SPDX-License-Identifier: MIT */
/* One row's cells, written straight into the output. */
#ifndef REPORT_CELLS_H
#define REPORT_CELLS_H

#include "report/columns.h"

enum column {
	COLUMN_TIME,
	COLUMN_CPU,
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_COMM,
	COLUMN_PC,
	COLUMN_TRACE_ID,
	COLUMN_KIND,
	COLUMN_START,
	COLUMN_END,
	COLUMN_INSTRUCTIONS,
	COLUMN_TAKEN,
	COLUMN_BRANCH,
	COLUMN_EL,
	COLUMN_DSO,
	COLUMN_SYMBOL,
	COLUMN_CONDITIONAL,
	COLUMN_EXCEPTION,
	COLUMN_OP,
	COLUMN_SUBCLASS,
	COLUMN_EVENTS,
	COLUMN_EVENT_NAMES,
	COLUMN_TOTAL_LAT,
	COLUMN_ISSUE_LAT,
	COLUMN_XLAT_LAT,
	COLUMN_VA,
	COLUMN_PA,
	COLUMN_TARGET,
	COLUMN_PREV_TARGET,
	COLUMN_SOURCE,
	COLUMN_SOURCE_NAME,
	NR_COLUMNS
};

struct column_info {
	const char *name;
	u8 kinds; /* a bit for each enum trace_kind that has it */
	u8 width; /* in ROWS_TEXT */
};

extern const struct column_info column_infos[NR_COLUMNS];

/* For each enum branch_kind; NULL for BRANCH_NONE. */
extern const char *const branch_kind_names[];

/* It remembers the names that it has escaped, and belongs to one thread. */
struct row_writer;

/* NULL if memory ran out. */
struct row_writer *row_writer_new(const struct columns *columns, const struct trace *trace);
void row_writer_free(struct row_writer *writer);

/* Append a line for each row to @text. 0 or -ENOMEM. */
int row_writer_put(struct row_writer *writer, const struct trace_row *rows, size_t nr,
		   struct bytes *text);

#endif /* REPORT_CELLS_H */
