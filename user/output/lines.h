/* SPDX-License-Identifier: MIT */
/* The formats in which a row's line depends on that row alone, so that any thread can make it. */
#ifndef OUTPUT_LINES_H
#define OUTPUT_LINES_H

#include "output/writer.h"

enum line_format {
	LINES_PADDED, /* text in columns of fixed widths */
	LINES_CSV,
	LINES_JSON, /* an object on each line */
	LINES_JSON_ELEMENTS, /* likewise, with the commas of an array but not its brackets */
};

/* A writer's begin() calls this. The next two are then its put() and free(). */
bool lines_begin(struct writing *writing, enum line_format format);
bool lines_put(struct writing *writing, const struct row_batch *batch);
void lines_free(struct writing *writing);

/* A cell that is neither text nor empty, as CSV has it. Otherwise as put_decimal(). */
char *cell_put_number(char *p, u64 cell, enum cell_type type);

#endif /* OUTPUT_LINES_H */
