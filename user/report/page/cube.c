// SPDX-License-Identifier: MIT
/* Counts the page's profiles, and turns each into a table of figures that add up. */
#include <stdio.h>

#include "profile/times.h"
#include "report/page/contents.h"
#include "report/page/subsample.h"
#include "report/views.h"

/* Only these dimensions can be too long for a page. Others' rows are needed to select by. */
#define LIMITED_DIMENSIONS (BIT(DIM_INSTRUCTION) | BIT(DIM_DATA))
#define MOST_ROWS	   250000
/* A table that is cut keeps this many rows from the top of every other column too. */
#define TOP_ROWS 1000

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

static size_t nr_dimensions(const struct cube *cube)
{
	return __builtin_popcount(cube->dimensions);
}

static void describe(const struct page *page, struct cube *cube)
{
	struct sheet *sheet = &cube->sheet;
	char *p = sheet->name;

	sheet->role = "cube";
	for_each_dimension(id, cube->dimensions)
	{
		const char *name = page->dimensions[id].sheet.name;

		sheet->columns[sheet->nr_columns++] = (struct column){ name, .type = CELL_ROW };
		if (!cube->weight)
			p = stpcpy(stpcpy(p, p == sheet->name ? "" : " "), name);
	}
	if (cube->weight)
		stpcpy(p, "subsample");
	else if (cube->counts_only)
		stpcpy(p, " counts");
}

static struct cube *new_cube(struct page *page, u32 dimensions, bool counts_only, u64 weight)
{
	struct cube *cube = array_reserve(&page->cubes, 1) ? calloc(1, sizeof(*cube)) : NULL;

	if (!cube)
		return NULL;
	page->cubes.items[page->cubes.nr++] = cube;
	cube->dimensions = dimensions;
	cube->counts_only = counts_only;
	cube->weight = weight;
	describe(page, cube);
	return cube;
}

static int give_profile(struct page *page, struct cube *cube, u32 dimensions,
			struct pmukit_error *err)
{
	struct profile_options options = { .key_options = page->key_options,
					   .counts_only = cube->counts_only };

	dimensions_set_keys(page, dimensions, cube->weight, &options);
	cube->profile = profile_new(&options, page->traces->items[0], err);
	cube->owns_profile = true;
	return cube->profile ? 0 : -err->code;
}

int cube_add(struct page *page, u32 dimensions, bool counts_only, u64 weight,
	     struct pmukit_error *err)
{
	struct cube *cube;

	for_each_dimension(id, dimensions)
	{
		if (!page_has(page, id))
			return 0;
	}
	cube = new_cube(page, dimensions, counts_only, weight);
	return cube ? give_profile(page, cube, dimensions, err) : error_nomem(err);
}

int cubes_add_each(struct page *page, u32 dimensions, struct pmukit_error *err)
{
	struct profile *shared = NULL;

	for_each_dimension(id, dimensions) dimension_init(page, id);
	for_each_dimension(id, dimensions)
	{
		struct cube *cube;

		if (!page_has(page, id))
			continue;
		cube = new_cube(page, BIT(id), id == DIM_STACK, 0);
		if (!cube)
			return error_nomem(err);
		if (!shared && give_profile(page, cube, dimensions, err))
			return -err->code;
		shared = cube->profile = shared ?: cube->profile;
	}
	return 0;
}

void cube_free(struct cube *cube)
{
	if (cube->owns_profile)
		profile_free(cube->profile);
	array_free(&cube->rows);
	free(cube);
}

/* Ranges are far quicker to count where neither their times nor their stacks are needed. */
static int count_trace(struct page *page, size_t index, const struct sink *also,
		       struct pmukit_error *err)
{
	struct trace *trace = page->traces->items[index];
	struct sink passes[2][2 * NR_DIMENSIONS], sampled[2];
	struct subsample subsample = { .seed = index, .sinks = sampled };
	size_t nr[2] = {};
	int ret = 0;

	if (page->sharing)
		ret = sharing_sink(page->sharing, trace, &passes[0][nr[0]++], err);
	if (ret)
		return ret;
	array_for_each(cube, &page->cubes) {
		struct sink sink;
		bool is_slow;

		if ((*cube)->is_counted || !(*cube)->owns_profile)
			continue;
		ret = profile_sink((*cube)->profile, trace, &sink, err);
		if (ret)
			return ret;
		if ((*cube)->weight) {
			subsample.weight = (*cube)->weight;
			sampled[subsample.nr_sinks++] = sink;
			if (also)
				sampled[subsample.nr_sinks++] = *also;
			sink = subsample_sink(&subsample);
		}
		is_slow = trace_offers(trace, OFFERS_RANGES) &&
			  sink.needs & (NEED_TIMES | NEED_STACKS);
		passes[is_slow][nr[is_slow]++] = sink;
	}
	for (size_t i = 0; !ret && i < ARRAY_SIZE(passes); i++)
		ret = nr[i] ? trace_count_timing(trace, passes[i], nr[i], err) : 0;
	return ret;
}

/* A group's words stay where they are, so their address names it in any ranking. */
struct group_name {
	const u64 *key;
};

static const u64 *name_of(const struct cube *cube, size_t row)
{
	return profile_words(cube->profile, row, profile_shape(cube->profile)->keys.items[0]);
}

static int find_top_groups(struct cube *cube, size_t limit, struct map *names,
			   struct pmukit_error *err)
{
	const struct profile_shape *shape = profile_shape(cube->profile);

	for (size_t i = shape->nr_key_columns; i < shape->nr_columns; i++) {
		const struct column *column = &shape->columns[i];
		int ret;

		if (!(column->where & IN_DATA) || !strcmp(column->name, "share_pct"))
			continue;
		ret = profile_rank(cube->profile, column->name,
				   i == shape->nr_key_columns ? limit : min(limit, TOP_ROWS), err);
		if (ret)
			return ret;
		for (size_t row = 0; row < shape->nr_rows; row++) {
			if (!map_get(names, &(struct group_name){ name_of(cube, row) }))
				return error_nomem(err);
		}
	}
	return profile_list(cube->profile, err);
}

static bool keep_row(struct page *page, struct cube *cube, size_t row)
{
	if (!array_reserve(&cube->rows, 1 + nr_dimensions(cube)))
		return false;
	cube->rows.items[cube->rows.nr++] = row;
	for_each_dimension(id, cube->dimensions)
	{
		if (!dimension_find(page, id, cube, row, &cube->rows.items[cube->rows.nr++]))
			return false;
	}
	cube->sheet.nr_rows++;
	return true;
}

static int keep_rows(struct page *page, struct cube *cube, struct pmukit_error *err)
{
	const struct profile_shape *shape = profile_shape(cube->profile);
	size_t limit = page->options->limit ?: MOST_ROWS;
	bool is_cut = !(cube->dimensions & ~LIMITED_DIMENSIONS) && shape->nr_groups > limit;
	struct map top = MAP_OF(struct group_name);
	int ret = is_cut ? find_top_groups(cube, limit, &top, err) : 0;

	/* One step of growth is quicker than many. */
	if (!is_cut && cube->dimensions == BIT(DIM_INSTRUCTION)) {
		struct dimension *only = &page->dimensions[DIM_INSTRUCTION];

		if (!map_reserve(&only->by_words, shape->nr_rows) ||
		    !array_reserve(&only->sheet.cells, shape->nr_rows * only->sheet.nr_columns))
			return error_nomem(err);
	}
	for (size_t row = 0; !ret && row < shape->nr_rows; row++) {
		if (is_cut && !map_find(&top, &(struct group_name){ name_of(cube, row) }))
			cube->sheet.nr_hidden++;
		else if (!keep_row(page, cube, row))
			ret = error_nomem(err);
	}
	map_free(&top);
	return ret;
}

/* Every sample is of some CPU, if only an unknown one, so that cube tells which figures occur at all. */
static bool find_totals(struct page *page, const struct cube *cube)
{
	struct profile_reader *reader = profile_reader_new(cube->profile);
	u64 *totals = (u64 *)&page->totals;

	for (size_t row = 0; reader && row < profile_shape(cube->profile)->nr_rows; row++) {
		const u64 *more = (const u64 *)profile_figures(reader, row);

		for (size_t i = 0; i < sizeof(page->totals) / sizeof(u64); i++)
			totals[i] += more[i];
	}
	/* These may be 0 for a CPU, and not for a part of it. */
	page->totals.entries = page->totals.median = page->totals.p99 = 1;
	profile_reader_free(reader);
	return reader;
}

int cubes_count(struct page *page, const struct sink *also, struct pmukit_error *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < page->traces->nr; i++)
		ret = count_trace(page, i, i ? NULL : also, err);
	array_for_each(item, &page->cubes) {
		struct cube *cube = *item;

		if (ret || cube->is_counted)
			continue;
		cube->is_counted = true;
		ret = cube->owns_profile ? profile_list(cube->profile, err) : 0;
		if (!ret && cube->dimensions == BIT(DIM_CPU) && !find_totals(page, cube))
			ret = error_nomem(err);
	}
	return ret;
}

int cubes_read(struct page *page, u32 dimensions, struct pmukit_error *err)
{
	array_for_each(item, &page->cubes) {
		struct cube *cube = *item;
		int ret;

		if (cube->dimensions & ~dimensions || cube->is_read)
			continue;
		cube->is_read = true;
		if (cube->dimensions & BIT(DIM_STACK) && !cube->weight && !stacks_build(page, cube))
			return error_nomem(err);
		ret = keep_rows(page, cube, err);
		if (ret)
			return ret;
	}
	return 0;
}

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
