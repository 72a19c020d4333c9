// SPDX-License-Identifier: MIT
/* Turns a cube into a table of figures that add up, with its rows in an order that never varies. */
#include <stdio.h>

#include "report/page/contents.h"

#define FIGURE(id, member, ...)                                                     \
	{                                                                           \
		.name = id, .offset = offsetof(struct figures, member), __VA_ARGS__ \
	}

static const struct figure {
	const char *name;
	size_t offset;
	u32 not_with; /* these dimensions */
} figures[] = {
	FIGURE("count", count),
	FIGURE("period", period),
	FIGURE("cycles", cycles),
	/* A loop back to a function's start is taken off its entries, so both must be in one row. */
	FIGURE("entries", entries,
	       BIT(DIM_INSTRUCTION) | BIT(DIM_INLINE) | BIT(DIM_LINE) | BIT(DIM_TIME)),
	FIGURE("calls", calls),
	FIGURE("taken", taken),
	FIGURE("not_taken", not_taken),
	FIGURE("latency_sum", latency_sum),
	FIGURE("issue_sum", issue_sum),
	FIGURE("translation_sum", translation_sum),
	FIGURE("median", median, BIT(DIM_LATENCY)),
	FIGURE("p99", p99, BIT(DIM_LATENCY)),
	FIGURE("load", traits[TRAIT_LOAD]),
	FIGURE("branch", traits[TRAIT_BRANCH]),
	FIGURE("write", traits[TRAIT_WRITE]),
	FIGURE("has_latency", traits[TRAIT_LATENCY]),
	FIGURE("has_issue", traits[TRAIT_ISSUE_LATENCY]),
	FIGURE("has_translation", traits[TRAIT_TRANSLATION_LATENCY]),
	FIGURE("l1", traits[TRAIT_L1]),
	FIGURE("l1_miss", traits[TRAIT_L1_MISS]),
	FIGURE("cached", traits[TRAIT_CACHED]),
	FIGURE("llc", traits[TRAIT_LLC]),
	FIGURE("llc_miss", traits[TRAIT_LLC_MISS]),
	FIGURE("tlb", traits[TRAIT_TLB]),
	FIGURE("tlb_miss", traits[TRAIT_TLB_MISS]),
	FIGURE("outcome", traits[TRAIT_OUTCOME]),
	FIGURE("went", traits[TRAIT_TAKEN]),
	FIGURE("mispredict", traits[TRAIT_MISPREDICT]),
	FIGURE("predicated", traits[TRAIT_PREDICATED]),
	FIGURE("partial", traits[TRAIT_PARTIAL]),
	FIGURE("empty", traits[TRAIT_EMPTY]),
};

/* A stable counting sort of @order by @digits, which are below @nr_digits. */
static bool sort_by(u32 *order, size_t nr, const u32 *digits, size_t nr_digits)
{
	u32 *starts = calloc(nr_digits + 1 + nr, sizeof(*starts)), *sorted;

	if (!starts)
		return false;
	sorted = starts + nr_digits + 1;
	for (size_t i = 0; i < nr; i++)
		starts[digits[i] + 1]++;
	for (size_t i = 1; i < nr_digits; i++)
		starts[i] += starts[i - 1];
	for (size_t i = 0; i < nr; i++)
		sorted[starts[digits[order[i]]]++] = order[i];
	memcpy(order, sorted, nr * sizeof(*order));
	free(starts);
	return true;
}

/* Give the rows their dimensions' final places, and set @order to an order that never varies. */
static bool sort_rows(const struct page *page, struct cube *cube, u32 *order, u32 *digits)
{
	size_t nr = cube->sheet.nr_rows, stride = 1 + nr_dimensions(cube), column = stride;
	u32 *rows = cube->rows.items;

	for (size_t i = 0; i < nr; i++)
		order[i] = i;
	for (int id = NR_DIMENSIONS - 1; id >= 0; id--) {
		const struct dimension *dimension = &page->dimensions[id];

		if (!(cube->dimensions & BIT(id)))
			continue;
		column--;
		for (size_t i = 0; i < nr; i++) {
			u32 *row = &rows[i * stride + column];

			if (*row != NO_ROW)
				*row = dimension->places[*row];
			digits[i] = *row + 1;
		}
		if (!sort_by(order, nr, digits, dimension->sheet.nr_rows + 1))
			return false;
	}
	return true;
}

/* The figures that a cube's table has, after the columns of its dimensions. */
struct chosen_figures {
	struct sheet *sheet;
	const struct figures *totals;
	size_t offsets[MAX_COLUMNS];
	char names[MAX_COLUMNS][32];
};

static u64 figure_at(const struct figures *from, size_t offset)
{
	return *(const u64 *)((const u8 *)from + offset);
}

static void choose(struct chosen_figures *chosen, const char *prefix, const char *name,
		   size_t offset)
{
	struct sheet *sheet = chosen->sheet;
	size_t i = sheet->nr_columns;

	if (offset != offsetof(struct figures, count) && !figure_at(chosen->totals, offset))
		return;
	snprintf(chosen->names[i], sizeof(chosen->names[i]), "%s%s", prefix, name);
	chosen->offsets[i] = offset;
	sheet->columns[sheet->nr_columns++] = (struct column){ chosen->names[i],
							       .type = CELL_AMOUNT };
}

static void choose_figures(const struct cube *cube, struct chosen_figures *chosen)
{
	/* The subsample has each latency, and there are too many instructions for histograms. */
	bool has_buckets = !(cube->dimensions & BIT(DIM_INSTRUCTION));
	char number[8];

	if (cube->counts_only) {
		choose(chosen, "", "count", offsetof(struct figures, count));
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
		if (!(cube->dimensions & figures[i].not_with))
			choose(chosen, "", figures[i].name, figures[i].offset);
	}
	for (size_t i = 1; i < NR_DATA_SOURCES && data_source_names[i]; i++)
		choose(chosen, "from_", data_source_names[i], offsetof(struct figures, sources[i]));
	for (size_t i = 0; has_buckets && i < LATENCY_BUCKETS; i++) {
		snprintf(number, sizeof(number), "%zu", i);
		choose(chosen, "bucket_", number, offsetof(struct figures, buckets[i]));
	}
}

/* Where the rows that have the same dimensions as row @first of @order end. */
static size_t end_of_equals(const struct cube *cube, const u32 *order, size_t first)
{
	size_t nr_keys = nr_dimensions(cube), end = first + 1;
	const u32 *keys = cube->rows.items + 1;

	while (end < cube->sheet.nr_rows &&
	       !memcmp(keys + order[first] * (1 + nr_keys), keys + order[end] * (1 + nr_keys),
		       nr_keys * sizeof(*keys)))
		end++;
	return end;
}

/* @groups has the profile's row for each of @order. Rows with equal dimensions become one. */
static bool pack_rows(const struct page *page, struct cube *cube, const u32 *order,
		      const u32 *groups, struct profile_reader *reader, struct bytes *html)
{
	struct chosen_figures chosen = { .sheet = &cube->sheet, .totals = &page->totals };
	struct packer packer = { .shape = &cube->sheet, .weight = cube->weight };
	size_t nr_keys = nr_dimensions(cube), nr = cube->sheet.nr_rows, packed = 0;
	u64 cells[MAX_COLUMNS];

	choose_figures(cube, &chosen);
	for (size_t first = 0, end; first < nr; first = end, packed++) {
		const u32 *row = cube->rows.items + order[first] * (1 + nr_keys);
		const struct figures *sum;

		end = end_of_equals(cube, order, first);
		sum = profile_sum_figures(reader, groups + first, end - first, nr - end);
		for (size_t i = 0; i < nr_keys; i++)
			cells[i] = row[1 + i] == NO_ROW ? CELL_EMPTY : row[1 + i];
		for (size_t i = nr_keys; i < cube->sheet.nr_columns; i++)
			cells[i] = figure_at(sum, chosen.offsets[i]);
		packer_add_row(&packer, cells);
	}
	cube->sheet.nr_rows = packed;
	return packer_finish(&packer, html) && !profile_reader_failed(reader);
}

bool cube_pack(const struct page *page, struct cube *cube, struct bytes *html)
{
	size_t nr = cube->sheet.nr_rows;
	struct profile_reader *reader = profile_reader_new(cube->profile);
	u32 *order = calloc(2 * nr + 1, sizeof(*order));
	bool ok = reader && order && sort_rows(page, cube, order, order + nr);

	for (size_t i = 0; ok && i < nr; i++)
		order[nr + i] = cube->rows.items[order[i] * (1 + nr_dimensions(cube))];
	ok = ok && pack_rows(page, cube, order, order + nr, reader, html);
	profile_reader_free(reader);
	free(order);
	return ok;
}
