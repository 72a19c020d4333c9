// SPDX-License-Identifier: MIT
/* Counts the page's profiles, and finds each cube's rows in them. */
#include "profile/times.h"
#include "report/page/contents.h"
#include "report/page/subsample.h"
#include "report/views.h"

/* Only these dimensions can be too long for a page. Others' rows are needed to select by. */
#define LIMITED_DIMENSIONS (BIT(DIM_INSTRUCTION) | BIT(DIM_DATA))
#define MOST_ROWS	   65536
/* A range's figures are quick to work out, and its exact counts are wanted for cold code too. */
#define MOST_RANGE_ROWS 262144

/* A group keeps the lowest of this word, and so knows its longest latency without any figures. */
DEFINE_KEY_OF_SAMPLES(slowest_words,
		      words[0] = ~((u64)sample->latency * sample_is(sample, TRAIT_LATENCY)))

static const struct key slowest_key = {
	.names = { "slowest" },
	.nr_lowest = 1,
	.of_samples = slowest_words,
};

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
	if (dimensions & LIMITED_DIMENSIONS && !cube->weight)
		key_list_add(&options.keys, &slowest_key);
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

/* What decides whether a row of a long table is kept. */
enum measure {
	BY_COUNT,
	BY_LATENCY,
	NR_MEASURES
};

static u64 measure_of(const struct cube *cube, size_t row, enum measure measure)
{
	if (measure == BY_COUNT)
		return profile_count(cube->profile, row);
	return ~*profile_words(cube->profile, row, &slowest_key);
}

/* The least floor that at most @limit rows are above. Rows that tie are all kept or all left out. */
static bool find_floor(const struct cube *cube, enum measure measure, size_t limit, u64 *floor)
{
	size_t nr = profile_shape(cube->profile)->nr_rows;
	u64 *values = malloc(nr * sizeof(*values)), high = 0;

	if (!values)
		return false;
	for (size_t row = 0; row < nr; row++) {
		values[row] = measure_of(cube, row, measure);
		high = max(high, values[row]);
	}
	for (*floor = 0; *floor < high;) {
		u64 middle = *floor + (high - *floor) / 2;
		size_t above = 0;

		for (size_t row = 0; row < nr; row++)
			above += values[row] > middle;
		if (above <= limit)
			high = middle;
		else
			*floor = middle + 1;
	}
	free(values);
	return true;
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

static bool find_floors(const struct page *page, struct cube *cube, u64 *floors)
{
	bool ranges = trace_offers(page->traces->items[0], OFFERS_RANGES);
	size_t limit = page->options->limit ?: (ranges ? MOST_RANGE_ROWS : MOST_ROWS);
	char *text = cube->sheet.left_out;
	size_t room = sizeof(cube->sheet.left_out), used;

	if (!(cube->dimensions & LIMITED_DIMENSIONS) || cube->weight ||
	    profile_shape(cube->profile)->nr_rows <= limit)
		return true;
	if (!find_floor(cube, BY_COUNT, limit, &floors[BY_COUNT]) ||
	    !find_floor(cube, BY_LATENCY, DIV_ROUND_UP(limit, 10), &floors[BY_LATENCY]))
		return false;
	used = snprintf(text, room, "a count of at most %" PRIu64, floors[BY_COUNT]);
	if (floors[BY_LATENCY])
		snprintf(text + used, room - used, " and no latency above %" PRIu64,
			 floors[BY_LATENCY]);
	return true;
}

static bool keep_rows(struct page *page, struct cube *cube)
{
	u64 floors[NR_MEASURES] = {};
	bool ok = find_floors(page, cube, floors);

	for (size_t row = 0; ok && row < profile_shape(cube->profile)->nr_rows; row++) {
		if (measure_of(cube, row, BY_COUNT) > floors[BY_COUNT] ||
		    measure_of(cube, row, BY_LATENCY) > floors[BY_LATENCY])
			ok = keep_row(page, cube, row);
		else
			cube->sheet.nr_hidden++;
	}
	return ok;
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

		if (cube->dimensions & ~dimensions || cube->is_read)
			continue;
		cube->is_read = true;
		if (cube->dimensions & BIT(DIM_STACK) && !cube->weight && !stacks_build(page, cube))
			return error_nomem(err);
		if (!keep_rows(page, cube))
			return error_nomem(err);
	}
	return 0;
}
