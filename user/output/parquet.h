/* SPDX-License-Identifier: MIT */
/*
 * Tables as a Parquet file. Each column may hold nulls. Text is a string, a flag a boolean, and any
 * other cell a 64-bit integer, which is unsigned if CSV would have it in hex.
 *
 * The file's index comes last, so one file can take the rows of several tables. Write each with
 * parquet_writer and the file as the options' argument, and then call parquet_finish(). The tables
 * must have the same columns, none of them transient.
 */
#ifndef OUTPUT_PARQUET_H
#define OUTPUT_PARQUET_H

#include "output/table.h"

struct parquet_property {
	const char *key;
	const char *value;
};

extern const struct writer parquet_writer;

/* NULL if memory ran out. */
struct parquet_file *parquet_new(void);
void parquet_free(struct parquet_file *file);

u64 parquet_nr_rows(const struct parquet_file *file);
/* Append the end of the file to @out, with @nr properties. False if memory ran out. */
bool parquet_finish(const struct parquet_file *file, const struct parquet_property *properties,
		    size_t nr, struct bytes *out);

#endif /* OUTPUT_PARQUET_H */
