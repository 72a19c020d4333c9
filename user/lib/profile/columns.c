// SPDX-License-Identifier: MIT
/* A group's figures, and the columns that show them. A figure that has no evidence is empty. */
#include <stdio.h>

#include "base/digits.h"
#include "profile/groups.h"

#define SOURCES_NAMED	 3 /* in the column for people */
#define SOURCE_NAME_ROOM 32
#define AHEAD		 8

/* Figures are u64, so a column names them by their index. The profile's totals follow them. */
#define FIGURE(member) (offsetof(struct figures, member) / sizeof(u64))
#define TRAIT(name)    (FIGURE(traits) + TRAIT_##name)

enum {
	TOTAL = sizeof(struct figures) / sizeof(u64),
	TOTAL_PERIOD,
	WITH_SOURCE, /* the group's samples that have a data source */
	BRANCHES, /* that a group of ranges took or did not */
	ALWAYS,
	NR_VALUES
};

enum formula {
	VALUE, /* @part, if @whole is not 0 */
	MEAN, /* @part over @whole */
	PERCENT,
	SOURCES_TEXT,
	BUCKETS_TEXT,
};

struct figure_column {
	u8 formula;
	u16 part;
	u16 whole;
	char name[SOURCE_NAME_ROOM]; /* of a data source's column */
};

struct definition {
	struct column column;
	u8 formula;
	u16 part;
	u16 whole;
};

#define AMOUNT(id, heading, shown, spared, part, whole) \
	{                                               \
		{ .name = id,                           \
		  .title = heading,                     \
		  .type = CELL_AMOUNT,                  \
		  .where = shown,                       \
		  .spare = spared },                    \
			VALUE, part, whole              \
	}
#define RATE(id, heading, shown, spared, part, whole) \
	{                                             \
		{ .name = id,                         \
		  .title = heading,                   \
		  .type = CELL_PERCENT,               \
		  .where = shown,                     \
		  .spare = spared },                  \
			PERCENT, part, whole          \
	}

static const struct definition range_columns[] = {
	AMOUNT("entries", "Entered", IN_ALL, 2, FIGURE(entries), FIGURE(named)),
	AMOUNT("calls", "Calls out", IN_ALL, 5, FIGURE(calls), ALWAYS),
	AMOUNT("taken", "Taken", IN_ALL, 3, FIGURE(taken), ALWAYS),
	AMOUNT("not_taken", "Not taken", IN_ALL, 3, FIGURE(not_taken), ALWAYS),
	{ { "taken_pct", "Taken", CELL_PERCENT, IN_DATA, .appended = true },
	  PERCENT,
	  FIGURE(taken),
	  BRANCHES },
};

/* clang-format off */
static const struct definition cycle_columns[] = {
	{ { "cycles", "Cycles", CELL_AMOUNT, IN_ALL, 1, .appended = true },
	  VALUE, FIGURE(cycles), FIGURE(timed) },
	{ { "cpi", "CPI", CELL_HUNDREDTHS, IN_ALL, 2, .appended = true },
	  MEAN, FIGURE(cycles), FIGURE(timed) },
};
/* clang-format on */

static const struct definition period_columns[] = {
	AMOUNT("period", "Period", IN_ALL, 3, FIGURE(period), ALWAYS),
	RATE("period_pct", "Of period", IN_ALL, 1, FIGURE(period), TOTAL_PERIOD),
};

/* A branch stack has only taken branches. */
static const struct definition branch_stack_columns[] = {
	RATE("mispredict_pct", "Mispred", IN_ALL, 1, TRAIT(MISPREDICT), TRAIT(OUTCOME)),
	AMOUNT("mispredicts", "Mispredicts", IN_DATA, 0, TRAIT(MISPREDICT), TRAIT(OUTCOME)),
};

/* clang-format off */
static const struct definition operation_columns[] = {
	{ { "mean_lat", "Mean lat", CELL_HUNDREDTHS, IN_ALL, .spare = 2 },
	  MEAN, FIGURE(latency_sum), TRAIT(LATENCY) },
	AMOUNT("median_lat", "Median", IN_ALL, 5, FIGURE(median), TRAIT(LATENCY)),
	AMOUNT("p99_lat", "P99", IN_ALL, 2, FIGURE(p99), TRAIT(LATENCY)),
	AMOUNT("sum_lat", "Total lat", IN_DATA, 0, FIGURE(latency_sum), TRAIT(LATENCY)),
	{ { "mean_issue_lat", "Issue", CELL_HUNDREDTHS, IN_ALL, 11, .appended = true },
	  MEAN, FIGURE(issue_sum), TRAIT(ISSUE_LATENCY) },
	{ { "mean_xlat_lat", "Xlat", CELL_HUNDREDTHS, IN_ALL, 11, .appended = true },
	  MEAN, FIGURE(translation_sum), TRAIT(TRANSLATION_LATENCY) },
	{ { "histogram", "Latencies", CELL_TEXT, IN_PAGE, .transient = true }, BUCKETS_TEXT, 0, 0 },
	RATE("l1_miss_pct", "L1 miss", IN_ALL, 3, TRAIT(L1_MISS), TRAIT(L1)),
	RATE("llc_miss_pct", "LLC miss rate", IN_DATA, 0, TRAIT(LLC_MISS), TRAIT(LLC)),
	{ { "llc_miss_per_access_pct", "LLC miss", CELL_PERCENT, IN_ALL, 6, .appended = true },
	  PERCENT, TRAIT(LLC_MISS), TRAIT(CACHED) },
	RATE("tlb_miss_pct", "TLB miss", IN_ALL, 7, TRAIT(TLB_MISS), TRAIT(TLB)),
	RATE("mispredict_pct", "Mispred", IN_ALL, 3, TRAIT(MISPREDICT), TRAIT(OUTCOME)),
	RATE("taken_pct", "Taken", IN_DATA, 10, TRAIT(TAKEN), TRAIT(OUTCOME)),
	RATE("sve_partial_pct", "SVE partial", IN_ALL, 8, TRAIT(PARTIAL), TRAIT(PREDICATED)),
	RATE("sve_empty_pct", "SVE empty", IN_ALL, 8, TRAIT(EMPTY), TRAIT(PREDICATED)),
	AMOUNT("loads", "Loads", IN_DATA, 0, TRAIT(LOAD), ALWAYS),
	AMOUNT("stores", "Stores", IN_DATA, 0, TRAIT(STORE), ALWAYS),
	AMOUNT("writes", "Writes", IN_DATA, 0, TRAIT(WRITE), ALWAYS),
	AMOUNT("branches", "Branches", IN_DATA, 0, TRAIT(BRANCH), ALWAYS),
	AMOUNT("l1_misses", "L1 misses", IN_DATA, 0, TRAIT(L1_MISS), TRAIT(L1)),
	AMOUNT("llc_misses", "LLC misses", IN_DATA, 0, TRAIT(LLC_MISS), TRAIT(LLC)),
	AMOUNT("tlb_misses", "TLB misses", IN_DATA, 0, TRAIT(TLB_MISS), TRAIT(TLB)),
	AMOUNT("mispredicts", "Mispredicts", IN_DATA, 0, TRAIT(MISPREDICT), TRAIT(OUTCOME)),
	AMOUNT("sve_predicated", "SVE predicated", IN_DATA, 0, TRAIT(PREDICATED), ALWAYS),
	{ { "unretired", "Unretired", CELL_AMOUNT, IN_DATA, .appended = true },
	  VALUE, TRAIT(SPECULATED), ALWAYS },
	{ { "sources", "Data from", CELL_TEXT, IN_TEXT | IN_PAGE, 9, .transient = true },
	  SOURCES_TEXT, 0, 0 },
};
/* clang-format on */

static struct figure_column *add_column(struct profile *profile, const struct definition *from)
{
	struct profile_shape *shape = &profile->shape;
	struct figure_column *column = &profile->figure_columns[shape->nr_columns];

	*column = (struct figure_column){ from->formula, from->part, from->whole, "" };
	shape->columns[shape->nr_columns++] = from->column;
	return column;
}

static void add_columns(struct profile *profile, const struct definition *definitions, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		add_column(profile, &definitions[i]);
}

static struct column *column_named(struct profile *profile, const char *name)
{
	return &profile->shape.columns[profile_column(profile, name)];
}

static int compare_sources(const void *left, const void *right)
{
	return strcmp(data_source_names[*(const u8 *)left], data_source_names[*(const u8 *)right]);
}

/* A column for each data source that a sample had, in the order of their names. */
static void add_source_columns(struct profile *profile)
{
	u8 sources[NR_DATA_SOURCES];
	size_t nr = 0;

	for (size_t i = 1; i < NR_DATA_SOURCES; i++) {
		if (profile->sources_seen & BIT(i))
			sources[nr++] = i;
	}
	qsort(sources, nr, 1, compare_sources);
	for (size_t i = 0; i < nr && profile->shape.nr_columns < MAX_COLUMNS - 4; i++) {
		struct definition definition = AMOUNT(NULL, NULL, IN_DATA, 0,
						      FIGURE(sources) + sources[i], WITH_SOURCE);
		struct column *column = &profile->shape.columns[profile->shape.nr_columns];
		char *name = add_column(profile, &definition)->name;

		snprintf(name, SOURCE_NAME_ROOM, "from_%s", data_source_names[sources[i]]);
		for (char *dash = name; (dash = strchr(dash, '-'));)
			*dash = '_';
		column->name = column->title = name;
	}
}

static void add_operation_columns(struct profile *profile)
{
	add_columns(profile, operation_columns, ARRAY_SIZE(operation_columns));
	/* A CPU that reports nothing of its last-level cache would else seem never to miss it. */
	if (!(profile->traits_seen & BIT(TRAIT_LLC)))
		profile->figure_columns[profile_column(profile, "llc_miss_per_access_pct")].whole =
			TRAIT(LLC);
	if (profile->counting.of_branches) {
		column_named(profile, "mispredict_pct")->spare = 1;
		column_named(profile, "taken_pct")->spare = 1;
		column_named(profile, "taken_pct")->where = IN_ALL;
	}
	if (key_list_has(&profile->options.keys, &source_key))
		column_named(profile, "sources")->where = 0;
	add_source_columns(profile);
}

bool columns_add_figures(struct profile *profile)
{
	const struct counting *counting = &profile->counting;
	const char *unit = counting->of_branches && !(counting->offers & OFFERS_EVENTS) ?
				   "Branches" :
				   profile->type->unit;
	const struct definition counts[] = {
		AMOUNT("count", unit, IN_ALL, 0, FIGURE(count), ALWAYS),
		RATE("share_pct", "Share", IN_ALL, 1, FIGURE(count), TOTAL),
	};
	bool has_periods = counting->offers & OFFERS_PERIODS;

	if (!profile->figure_columns)
		profile->figure_columns = calloc(MAX_COLUMNS, sizeof(*profile->figure_columns));
	if (!profile->figure_columns)
		return false;
	add_columns(profile, counts, ARRAY_SIZE(counts));
	if (has_periods && !counting->of_branches)
		add_columns(profile, period_columns, ARRAY_SIZE(period_columns));
	if (counting->observes && has_periods && counting->of_branches)
		add_columns(profile, branch_stack_columns, ARRAY_SIZE(branch_stack_columns));
	else if (counting->observes)
		add_operation_columns(profile);
	if (!counting->follows_functions)
		return true;

	if (counting->offers & OFFERS_CYCLES)
		add_columns(profile, cycle_columns, ARRAY_SIZE(cycle_columns));
	add_columns(profile, range_columns, ARRAY_SIZE(range_columns));
	/* Only a function, or something larger, is entered. */
	for (size_t i = 0; i < profile->options.keys.nr; i++) {
		if (profile->options.keys.items[i]->within_function)
			column_named(profile, "entries")->where = 0;
	}
	return true;
}

struct profile_reader {
	const struct profile *profile;
	struct histogram_scratch *scratch;
	bool out_of_memory;
	union {
		struct figures figures;
		u64 values[NR_VALUES];
	};
	char sources_text[SOURCES_NAMED * (SOURCE_NAME_ROOM + PUT_ROOM)];
	char buckets_text[LATENCY_BUCKETS * PUT_ROOM];
};

struct profile_reader *profile_reader_new(const struct profile *profile)
{
	struct profile_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return NULL;
	reader->profile = profile;
	if (!profile->counting.observes)
		return reader;
	reader->scratch = histogram_scratch_new();
	if (reader->scratch)
		return reader;
	free(reader);
	return NULL;
}

void profile_reader_free(struct profile_reader *reader)
{
	if (reader)
		histogram_scratch_free(reader->scratch);
	free(reader);
}

bool profile_reader_failed(const struct profile_reader *reader)
{
	return reader->out_of_memory;
}

static void read_sums(const struct counting *counting, const u64 *sums, struct figures *figures)
{
	figures->count = sums[SUM_COUNT];
	if (counting->offers & OFFERS_PERIODS)
		figures->period = sums[SUM_PERIOD];
	if (counting->offers & OFFERS_RANGES)
		figures->called = sums[SUM_CALLED];
	if (counting->follows_functions) {
		figures->named = sums[SUM_NAMED];
		figures->entries = max((s64)sums[SUM_ENTRIES], 0);
		figures->calls = sums[SUM_CALLS];
		figures->taken = sums[SUM_TAKEN];
		figures->not_taken = sums[SUM_NOT_TAKEN];
		figures->cycles = sums[SUM_CYCLES];
		figures->timed = sums[SUM_TIMED];
	}
	if (counting->observes) {
		figures->issue_sum = sums[SUM_ISSUE];
		figures->translation_sum = sums[SUM_TRANSLATION];
	}
}

const struct figures *profile_sum_figures(struct profile_reader *reader, const u32 *rows, size_t nr,
					  size_t nr_later)
{
	const struct profile *profile = reader->profile;
	bool observes = profile->counting.observes;
	u64 sums[NR_RANGE_SUMS] = {};

	for (size_t i = 0; i < nr; i++) {
		const u64 *group = profile->ranks[rows[i]].key;
		u64 number = group[profile->layout.number_at];

		if (i + 2 * AHEAD < nr + nr_later) {
			prefetch(&profile->ranks[rows[i + 2 * AHEAD]]);
			map_prefetch(&profile->partitions->groups,
				     profile->ranks[rows[i + AHEAD]].key);
		}
		for (size_t j = 0; j < profile->layout.nr_sums; j++)
			sums[j] += group[profile->layout.sums_at + j];
		if (observes &&
		    !histograms_sum(
			    &profile->partitions[number % nr_partitions(profile)].histograms,
			    number >> profile->partition_bits, !i, reader->scratch))
			reader->out_of_memory = true;
	}
	read_sums(&profile->counting, sums, &reader->figures);
	if (observes && !reader->out_of_memory)
		histograms_figures(reader->scratch, &reader->figures);
	return &reader->figures;
}

static void prefetch_latencies(const struct profile *profile, size_t row, bool values)
{
	u64 number = ((const u64 *)profile->ranks[row].key)[profile->layout.number_at];

	if (profile->counting.observes)
		histograms_prefetch(
			&profile->partitions[number % nr_partitions(profile)].histograms,
			number >> profile->partition_bits, values);
}

const struct figures *profile_figures(struct profile_reader *reader, size_t row)
{
	const struct profile *profile = reader->profile;

	/* Rows are read in order of rank, which is no order in memory. */
	if (row + 3 * AHEAD < profile->shape.nr_rows) {
		map_prefetch(&profile->partitions->groups, profile->ranks[row + 3 * AHEAD].key);
		prefetch_latencies(profile, row + 2 * AHEAD, false);
		prefetch_latencies(profile, row + AHEAD, true);
	}
	return profile_sum_figures(reader, &(u32){ row }, 1, 0);
}

static const char *buckets_text(struct profile_reader *reader)
{
	const u64 *buckets = reader->figures.buckets;
	char *p = reader->buckets_text;
	size_t nr = LATENCY_BUCKETS;

	while (nr && !buckets[nr - 1])
		nr--;
	for (size_t i = 0; i < nr; i++) {
		p = put_decimal(p, buckets[i]);
		*p++ = i + 1 < nr ? ' ' : '\0';
	}
	return nr ? reader->buckets_text : NULL;
}

/* As in "l1 85%, l2 9%, dram 4%": the commonest, among the samples that have a source. */
static const char *sources_text(struct profile_reader *reader)
{
	const u64 *counts = reader->figures.sources;
	char *p = reader->sources_text;
	u64 left = reader->profile->sources_seen & ~BIT(0);

	for (int n = 0; n < SOURCES_NAMED && left; n++) {
		size_t best = __builtin_ctzll(left);

		for (u64 others = left; others; others &= others - 1) {
			if (counts[__builtin_ctzll(others)] > counts[best])
				best = __builtin_ctzll(others);
		}
		if (!counts[best])
			break;
		left &= ~BIT(best);
		p = stpcpy(stpcpy(stpcpy(p, n ? ", " : ""), data_source_names[best]), " ");
		p = stpcpy(put_decimal(p,
				       cell_of_ratio(counts[best], reader->values[WITH_SOURCE], 1)),
			   "%");
	}
	return p == reader->sources_text ? NULL : reader->sources_text;
}

void profile_figure_cells(struct profile_reader *reader, size_t row, unsigned int where, u64 *cells)
{
	const struct profile_shape *shape = &reader->profile->shape;
	const struct figures *figures = profile_figures(reader, row);
	u64 *values = reader->values;

	values[TOTAL] = shape->total;
	values[TOTAL_PERIOD] = shape->total_period;
	values[WITH_SOURCE] = figures->count - figures->sources[0];
	values[BRANCHES] = figures->taken + figures->not_taken;
	values[ALWAYS] = 1;
	for (size_t i = shape->nr_key_columns; i < shape->nr_columns; i++) {
		const struct figure_column *column = &reader->profile->figure_columns[i];
		u64 part = values[column->part], whole = values[column->whole];

		if (column->formula == VALUE)
			cells[i] = cell_if(whole, part);
		else if (column->formula <= PERCENT)
			cells[i] = cell_of_ratio(part, whole, column->formula == MEAN ? 1 : 100);
		else if (!(shape->columns[i].where & where))
			cells[i] = CELL_EMPTY;
		else
			cells[i] = cell_of_text(column->formula == SOURCES_TEXT ?
							sources_text(reader) :
							buckets_text(reader));
	}
}

void profile_cells(struct profile_reader *reader, size_t row, unsigned int where, u64 *cells)
{
	profile_key_cells(reader->profile, row, cells);
	profile_figure_cells(reader, row, where, cells);
}
