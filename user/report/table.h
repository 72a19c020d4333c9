/* SPDX-License-Identifier: MIT */
/* A table whose rows are worked out as they are printed, and the ways to print one. */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include <stdio.h>

#include "base/array.h"
#include "base/digits.h"

#define TABLE_MAX_COLUMNS 128
#define COLUMN_NAME_SIZE  40
/* A cell is a number or a pointer to text; either way, this means that it is not known. */
#define CELL_EMPTY UINT64_MAX

enum cell_type {
	CELL_TEXT,
	CELL_PATH, /* text whose end matters most */
	CELL_NUMBER,
	CELL_HEX,
	CELL_HUNDREDTHS,
	CELL_PERCENT, /* in hundredths too */
	NR_CELL_TYPES
};

/* Where a column appears. */
enum {
	IN_DATA = 1 << 0, /* CSV and JSON */
	IN_TEXT = 1 << 1,
	IN_PAGE = 1 << 2,
	IN_ALL = IN_DATA | IN_TEXT | IN_PAGE,
};

struct table_column {
	const char *name; /* for programs */
	const char *title; /* for people */
	u8 type;
	u8 where;
	u8 spare; /* a narrow terminal loses the highest first, and never those with 0 */
	const char *absent; /* what people see for an empty cell, if not a blank */
};

struct table {
	char title[128];
	const char *why_empty;
	struct table_column columns[TABLE_MAX_COLUMNS];
	size_t nr_columns;
	size_t nr_rows; /* to be shown */
	size_t nr_hidden;

	/* For text only. Names read best on the right, where they have room. */
	size_t nr_moved; /* this many first columns go last */
	size_t nr_heading; /* this many first columns are blank while they repeat */
	bool is_tree; /* column 0 is the depth by which column 1 is indented */

	/* One IN_ value: fill() may skip the cells of other columns. */
	unsigned int reader;
	/* Text in @cells lasts until the next call. */
	void (*fill)(struct table *table, size_t row, u64 *cells);
	void (*free)(struct table *table);

	/* If set, up to @nr_workers threads fill rows, each from a copy. NULL if memory ran out. */
	struct table *(*copy)(struct table *table);
	unsigned int nr_workers;
};

static inline bool cell_is_text(enum cell_type type)
{
	return type <= CELL_PATH;
}

static inline u64 cell_of_text(const char *text)
{
	return text ? (uintptr_t)text : CELL_EMPTY;
}

/* A CPU, pid or tid, which is negative if unknown. */
static inline u64 cell_of_id(s32 id)
{
	return id < 0 ? CELL_EMPTY : (u64)id;
}

/* With no branch, since which cells are known follows no pattern. */
static inline u64 cell_if(bool known, u64 value)
{
	return value | -(u64)!known;
}

/* In hundredths, rounded to the nearest; empty if @whole is 0. */
static inline u64 cell_of_ratio(u64 part, u64 whole, unsigned int scale)
{
	unsigned __int128 scaled = (unsigned __int128)part * scale * 100 + whole / 2;
	u64 divisor = whole + !whole;

	return cell_if(whole, unlikely(scaled >> 64) ? scaled / divisor : (u64)scaled / divisor);
}

static inline u64 cell_of_percent(u64 part, u64 whole)
{
	return cell_of_ratio(part, whole, 100);
}

/* Empty cells come last. */
int cell_compare(u64 a, u64 b, enum cell_type type);

/* A cell that is not text, as CSV has it. Needs PUT_ROOM bytes, and returns its end. */
char *cell_put_number(char *p, u64 cell, enum cell_type type);

void table_add_columns(struct table *table, const struct table_column *columns, size_t nr);
/* Show only the first @limit of @nr rows. */
void table_limit(struct table *table, size_t nr, size_t limit);
void table_free(struct table *table);

/* These return false if memory ran out. Errors in writing stay in @out. */
bool table_print_csv(struct table *table, FILE *out);
/* An array of objects, or with @where of IN_PAGE one of arrays. */
bool table_print_json(struct table *table, unsigned int where, FILE *out);
/* Within @width columns, if that is not 0. */
bool table_print_text(struct table *table, size_t width, FILE *out);

#endif /* REPORT_TABLE_H */
