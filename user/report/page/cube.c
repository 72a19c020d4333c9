// SPDX-License-Identifier: MIT
/* Counts the page's profiles, and finds each cube's rows in them. */
#include "profile/times.h"
#include "report/page/contents.h"
#include "report/page/subsample.h"
#include "report/views.h"

/* Only these dimensions can be too long for a page. Others' rows are needed to select by. */
#define LIMITED_DIMENSIONS (BIT(DIM_INSTRUCTION) | BIT(DIM_DATA))
#define MOST_ROWS	   250000
/* A table that is cut keeps this many rows from the top of every other column too. */
#define TOP_ROWS 1000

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
