/* SPDX-License-Identifier: MIT */
/*
 * Tables as the page holds them: columns of numbers, compressed, each table in an element of its
 * own. Text is an index into one sorted list. docs/page.md describes the format, and
 * script/data.js reads it.
 */
#ifndef REPORT_PAGE_PACK_H
#define REPORT_PAGE_PACK_H

#include <json-c/json.h>

#include "base/intern.h"
#include "output/table.h"

/* A column that gives a row of the dimension that it is named after. */
#define CELL_ROW NR_CELL_TYPES

/* All the page's text. Until texts_sort(), a text's number depends on when it was added. */
struct texts {
	struct interned copies;
	struct map numbers; /* by pointer */
	/* Most rows repeat a few names, such as their program's. */
	struct recent_text {
		const char *text;
		u64 number;
	} recent[256];
	ARRAY(const char *) list;
	u32 *ranks; /* after texts_sort(): by number, its place in the sorted list */
	bool out_of_memory;
};

void texts_init(struct texts *texts);
void texts_free(struct texts *texts);
/* The number for the text of @cell. If it @lasts as long as @texts, a repeat is quicker. */
u64 texts_add(struct texts *texts, u64 cell, bool lasts);
/* False if memory ran out, now or before. */
bool texts_sort(struct texts *texts);

/* A table that holds its cells. A text cell is a number from texts_add(). */
struct sheet {
	char name[64];
	char title[128];
	char left_out[96];
	char *why_empty;
	const char *role;
	struct column columns[MAX_COLUMNS];
	size_t nr_columns;
	size_t nr_rows;
	size_t nr_hidden;
	ARRAY(u64) cells;
};

/* A new last row. NULL if memory ran out. */
u64 *sheet_add_row(struct sheet *sheet);
/* Take what appears in the page of @table. False on lack of memory. */
bool sheet_copy_table(struct sheet *sheet, struct texts *texts, struct table *table);
/* After texts_sort(): replace each text's number with its rank. */
void sheet_rank_texts(struct sheet *sheet, const struct texts *texts);
void sheet_free(struct sheet *sheet);

static inline u64 *sheet_row(const struct sheet *sheet, size_t row)
{
	return sheet->cells.items + row * sheet->nr_columns;
}

/* Encodes the rows of one table. Start with it zeroed, but for @shape. */
struct packer {
	const struct sheet *shape; /* all but its cells are used */
	u64 weight; /* of a subsample; else 0 */
	struct packed_column {
		struct bytes halves[2];
		u64 last[2];
		bool has_high_half;
		bool has_figure;
	} columns[MAX_COLUMNS];
	bool out_of_memory;
};

void packer_add_row(struct packer *packer, const u64 *cells);
/* Append the table's element to @html, and free the packer's memory. False on lack of memory. */
bool packer_finish(struct packer *packer, struct bytes *html);

/* Each of these appends one element too. */
bool pack_sheet(const struct sheet *sheet, struct bytes *html);
bool pack_texts(const struct texts *texts, struct bytes *html);
/* Frees @object. @attributes are those of the element. */
bool pack_json(struct json_object *object, const char *attributes, struct bytes *html);

/* A JSON string, in which bytes that are not UTF-8 are replaced; or JSON's null for NULL. */
struct json_object *json_text(const char *text);

#endif /* REPORT_PAGE_PACK_H */
