/* SPDX-License-Identifier: MIT */
/* The rows of a trace as text, CSV or JSON lines. */
#ifndef REPORT_COLUMNS_H
#define REPORT_COLUMNS_H

#include "trace/trace.h"

#define MAX_COLUMNS 64

enum row_format {
	ROWS_TEXT,
	ROWS_CSV,
	ROWS_JSONL,
};

struct columns {
	enum row_format format;
	size_t nr;
	u8 list[MAX_COLUMNS];
};

/* @names has commas between them; NULL gives the usual ones. Fails only if @names is wrong. */
int columns_choose(struct columns *columns, enum trace_kind kind, enum row_format format,
		   const char *names, struct pmukit_error *err);

/* Decode @trace, and give a heading and all rows to @write, as a struct trace_printer would. */
int columns_print(const struct columns *columns, struct trace *trace,
		  int (*write)(void *arg, const void *text, size_t size), struct pmukit_error *err);

#endif /* REPORT_COLUMNS_H */
