// SPDX-License-Identifier: MIT
/* Tables and their text, held until all is known and can be put in a fixed order. */
#include <stdio.h>

#include "report/page/pack.h"

struct text_number {
	const char *key;
	u64 number; /* from 1 */
};

void texts_init(struct texts *texts)
{
	*texts = (struct texts){ .numbers = MAP_OF(struct text_number) };
	interned_init(&texts->copies);
}

void texts_free(struct texts *texts)
{
	interned_free(&texts->copies);
	map_free(&texts->numbers);
	array_free(&texts->list);
	free(texts->ranks);
}

/* From 1; 0 if memory ran out. */
static u64 number_of_copy(struct texts *texts, const char *text)
{
	const char *copy = intern(&texts->copies, text);
	struct text_number *entry = copy ? map_get(&texts->numbers, &copy) : NULL;

	if (!entry || !array_reserve(&texts->list, 1))
		return 0;
	if (!entry->number) {
		texts->list.items[texts->list.nr++] = copy;
		entry->number = texts->list.nr;
	}
	return entry->number;
}

u64 texts_add(struct texts *texts, u64 cell, bool lasts)
{
	const char *text = cell_text(cell);
	struct recent_text *recent = &texts->recent[cell / 16 % ARRAY_SIZE(texts->recent)];
	struct text_number *entry;
	u64 number;

	if (!text)
		return CELL_EMPTY;
	if (lasts && recent->text == text)
		return recent->number;
	entry = lasts ? map_find(&texts->numbers, &text) : NULL;
	if (entry) {
		*recent = (struct recent_text){ text, entry->number - 1 };
		return recent->number;
	}
	number = number_of_copy(texts, text);
	entry = number && lasts ? map_get(&texts->numbers, &text) : NULL;
	if (entry)
		entry->number = number;
	texts->out_of_memory |= !number;
	return number - 1;
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

bool texts_sort(struct texts *texts)
{
	texts->ranks = calloc(texts->list.nr + 1, sizeof(*texts->ranks));
	if (!texts->ranks || texts->out_of_memory)
		return false;
	array_sort(&texts->list, compare_texts);
	for (size_t i = 0; i < texts->list.nr; i++) {
		const struct text_number *entry = map_find(&texts->numbers, &texts->list.items[i]);

		texts->ranks[entry->number - 1] = i;
	}
	return true;
}

u64 *sheet_add_row(struct sheet *sheet)
{
	if (!array_reserve(&sheet->cells, sheet->nr_columns))
		return NULL;
	sheet->cells.nr += sheet->nr_columns;
	return sheet_row(sheet, sheet->nr_rows++);
}

/* The table may be freed before the sheet, and its columns' names with it. */
static struct column copy_column(struct texts *texts, struct column column)
{
	const char **names[] = { &column.name, &column.title, &column.absent };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		*names[i] = intern(&texts->copies, *names[i] ?: "");
		texts->out_of_memory |= !*names[i];
	}
	return column;
}

bool sheet_copy_table(struct sheet *sheet, struct texts *texts, struct table *table)
{
	size_t from[MAX_COLUMNS] = {};
	u64 cells[MAX_COLUMNS];

	snprintf(sheet->title, sizeof(sheet->title), "%s", table->title);
	snprintf(sheet->left_out, sizeof(sheet->left_out), "%s", table->left_out);
	sheet->why_empty = strdup(table->why_empty ?: "");
	sheet->nr_hidden = table->nr_hidden;
	sheet->nr_columns = 0;
	for (size_t i = 0; i < table->nr_columns; i++) {
		if (!(table->columns[i].where & IN_PAGE))
			continue;
		from[sheet->nr_columns] = i;
		sheet->columns[sheet->nr_columns++] = copy_column(texts, table->columns[i]);
	}
	for (size_t row = 0; row < table->nr_rows; row++) {
		u64 *copy = sheet_add_row(sheet);

		if (!copy || !table->fill(table, 0, row, IN_PAGE, cells))
			return false;
		for (size_t i = 0; i < sheet->nr_columns; i++) {
			copy[i] = cells[from[i]];
			if (cell_is_text(sheet->columns[i].type))
				copy[i] = texts_add(texts, copy[i], false);
		}
	}
	return sheet->why_empty;
}

void sheet_rank_texts(struct sheet *sheet, const struct texts *texts)
{
	for (size_t row = 0; row < sheet->nr_rows; row++) {
		u64 *cells = sheet_row(sheet, row);

		for (size_t i = 0; i < sheet->nr_columns; i++) {
			if (cell_is_text(sheet->columns[i].type) && cells[i] != CELL_EMPTY)
				cells[i] = texts->ranks[cells[i]];
		}
	}
}

void sheet_free(struct sheet *sheet)
{
	free(sheet->why_empty);
	array_free(&sheet->cells);
}
