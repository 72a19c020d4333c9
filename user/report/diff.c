// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdio.h>

#include "profile/match.h"
#include "profile/noise.h"
#include "report/diff.h"
#include "report/phases.h"

/* What is compared: the share, the latencies, then each of the rates below. */
enum {
	SHARE,
	LATENCY,
	FIRST_RATE,
	NR_MEASURES = FIRST_RATE + 4
};

#define NOT_TESTED 2 /* as a p-value */

/* clang-format off */
#define COLUMN_PAIR(id, text, cell_type, lesser) { \
	{ id "_before", text " before", cell_type, IN_ALL, .spare = (lesser) }, \
	{ id "_after", text " after", cell_type, IN_ALL, .spare = (lesser), .paired = true } }
/* clang-format on */

static const struct measure {
	const char *name; /* in the column "changed" */
	struct column columns[NR_SIDES];
	u8 part, whole; /* the traits of a rate */
} measures[NR_MEASURES] = {
	[SHARE] = { .name = "share" },
	[LATENCY] = { "latency", COLUMN_PAIR("mean_lat", "Lat", CELL_HUNDREDTHS, 2), 0, 0 },
	{ "l1", COLUMN_PAIR("l1_miss_pct", "L1", CELL_PERCENT, 3), TRAIT_L1_MISS, TRAIT_L1 },
	{ "llc", COLUMN_PAIR("llc_miss_pct", "LLC", CELL_PERCENT, 6), TRAIT_LLC_MISS, TRAIT_LLC },
	{ "tlb", COLUMN_PAIR("tlb_miss_pct", "TLB", CELL_PERCENT, 7), TRAIT_TLB_MISS, TRAIT_TLB },
	{ "mispredict", COLUMN_PAIR("mispredict_pct", "Mispred", CELL_PERCENT, 3), TRAIT_MISPREDICT,
	  TRAIT_OUTCOME },
};

static const struct column share_columns[] = {
	{ "before", "Before", CELL_AMOUNT, IN_ALL, .spare = 8 },
	{ "after", "After", CELL_AMOUNT, IN_ALL, .spare = 8, .paired = true },
	{ "before_pct", "Was", CELL_PERCENT, IN_ALL, .spare = 1 },
	{ "after_pct", "Now", CELL_PERCENT, IN_ALL, .spare = 0 },
	{ "change_pct", "Change", CELL_CHANGE, IN_ALL, .spare = 0 },
	{ "significant", "Significant", CELL_NUMBER, IN_DATA, .spare = 0 },
	{ "status", "Status", CELL_TEXT, IN_ALL, .spare = 1 },
};

static const struct column cycle_columns[] = COLUMN_PAIR("cycles", "Cycles", CELL_AMOUNT, 2);
static const struct column changed_column = { "changed", "Beyond noise", CELL_TEXT, IN_ALL,
					      .spare = 0 };

struct change {
	size_t match;
	double points; /* by which the share rose */
	double p_values[NR_MEASURES];
	u8 changed; /* a bit for each measure that is beyond noise */
};

struct diff {
	struct table table;
	struct profile *profiles[NR_SIDES];
	struct profile_reader *readers[NR_SIDES];
	struct matches matches;
	u64 totals[NR_SIDES];
	u64 interval; /* of a key of time */
	bool is_exact, has_cycles;
	size_t nr_measures;
	struct change *changes;
	size_t nr_changes;
	char changed_text[64];
};

static void release(struct table *table)
{
	struct diff *diff = container_of(table, struct diff, table);

	matches_free(&diff->matches);
	for (enum diff_side side = 0; side < NR_SIDES; side++) {
		profile_reader_free(diff->readers[side]);
		profile_free(diff->profiles[side]);
	}
	free(diff->changes);
	free(diff);
}

static void get_figures(struct diff *diff, size_t match, struct figures figures[NR_SIDES])
{
	for (enum diff_side side = 0; side < NR_SIDES; side++)
		match_figures(&diff->matches, match, side, diff->readers[side], &figures[side]);
}

static struct proportion rate_of(const struct figures *figures, size_t measure)
{
	return (struct proportion){ figures->traits[measures[measure].part],
				    figures->traits[measures[measure].whole] };
}

static void test_figures(struct diff *diff, struct change *change)
{
	struct figures figures[NR_SIDES];

	get_figures(diff, change->match, figures);
	if (figures[BEFORE].traits[TRAIT_LATENCY] && figures[AFTER].traits[TRAIT_LATENCY])
		change->p_values[LATENCY] = noise_of_histograms(figures[BEFORE].buckets,
								figures[AFTER].buckets,
								LATENCY_BUCKETS);
	for (size_t i = FIRST_RATE; i < NR_MEASURES; i++) {
		struct proportion before = rate_of(&figures[BEFORE], i);
		struct proportion after = rate_of(&figures[AFTER], i);

		if (before.whole && after.whole)
			change->p_values[i] = noise_of_proportions(before, after);
	}
}

static double share_of(struct proportion proportion)
{
	return proportion.whole ? 100.0 * proportion.part / proportion.whole : 0;
}

static void test_match(struct diff *diff, struct change *change)
{
	const struct match *match = match_at(&diff->matches, change->match);
	struct proportion before = { match->count[BEFORE], diff->totals[BEFORE] };
	struct proportion after = { match->count[AFTER], diff->totals[AFTER] };

	for (size_t i = 0; i < NR_MEASURES; i++)
		change->p_values[i] = NOT_TESTED;
	change->points = share_of(after) - share_of(before);
	if (diff->is_exact)
		change->p_values[SHARE] = (__uint128_t)before.part * after.whole ==
					  (__uint128_t)after.part * before.whole;
	else
		change->p_values[SHARE] = noise_of_proportions(before, after);
	if (diff->nr_measures > LATENCY && before.part && after.part)
		test_figures(diff, change);
}

/* All the tests of all the rows are one family, so the level holds for the table as a whole. */
static bool mark_changes(struct diff *diff)
{
	double *p_values = calloc(diff->nr_changes * diff->nr_measures + 1, sizeof(double));
	size_t nr = 0;
	double threshold;

	if (!p_values)
		return false;
	for (size_t i = 0; i < diff->nr_changes; i++) {
		diff->changes[i].match = i;
		test_match(diff, &diff->changes[i]);
		for (size_t j = 0; j < diff->nr_measures; j++) {
			if (diff->changes[i].p_values[j] < NOT_TESTED)
				p_values[nr++] = diff->changes[i].p_values[j];
		}
	}
	threshold = noise_threshold(p_values, nr);
	free(p_values);
	for (size_t i = 0; i < diff->nr_changes; i++) {
		for (size_t j = 0; j < diff->nr_measures; j++)
			diff->changes[i].changed |= (diff->changes[i].p_values[j] <= threshold)
						    << j;
	}
	return true;
}

static int compare_changes(const void *left, const void *right, void *matches)
{
	const struct change *a = left, *b = right;
	int order = cmp_int(!a->changed, !b->changed);

	if (!order)
		order = cmp_int(fabs(b->points), fabs(a->points));
	if (!order)
		order = cmp_int(match_at(matches, b->match)->count[BEFORE],
				match_at(matches, a->match)->count[BEFORE]);
	return order ?: match_compare(matches, a->match, b->match);
}

static u64 changed_cell(struct diff *diff, unsigned int changed)
{
	char *p = diff->changed_text;

	for (size_t i = 0; i < NR_MEASURES; i++) {
		if (changed & BIT(i))
			p = stpcpy(stpcpy(p, p == diff->changed_text ? "" : " "), measures[i].name);
	}
	return cell_of_text(changed ? diff->changed_text : NULL);
}

static u64 *fill_figures(struct diff *diff, size_t match, u64 *cells)
{
	struct figures figures[NR_SIDES];

	get_figures(diff, match, figures);
	for (enum diff_side side = 0; diff->has_cycles && side < NR_SIDES; side++)
		*cells++ = figures[side].cycles;
	for (size_t i = LATENCY; i < diff->nr_measures; i++) {
		for (const struct figures *f = figures; f < figures + NR_SIDES; f++) {
			if (i == LATENCY)
				*cells++ = cell_of_ratio(f->latency_sum, f->traits[TRAIT_LATENCY],
							 1);
			else
				*cells++ = cell_of_percent(rate_of(f, i).part, rate_of(f, i).whole);
		}
	}
	return cells;
}

static const char *status_of(const struct match *match)
{
	if (!match->count[BEFORE])
		return "new";
	return match->count[AFTER] ? NULL : "gone";
}

static bool fill(struct table *table, unsigned int worker __maybe_unused, size_t row,
		 unsigned int where __maybe_unused, u64 *cells)
{
	struct diff *diff = container_of(table, struct diff, table);
	const struct change *change = &diff->changes[row];
	const struct match *match = match_at(&diff->matches, change->match);

	match_cells(&diff->matches, change->match, cells);
	cells += table->nr_moved;
	*cells++ = match->count[BEFORE];
	*cells++ = match->count[AFTER];
	*cells++ = cell_of_percent(match->count[BEFORE], diff->totals[BEFORE]);
	*cells++ = cell_of_percent(match->count[AFTER], diff->totals[AFTER]);
	*cells++ = cell_of_change(llround(100 * change->points));
	*cells++ = change->changed & BIT(SHARE);
	*cells++ = cell_of_text(status_of(match));
	*fill_figures(diff, change->match, cells) = changed_cell(diff, change->changed);
	return true;
}

static void add_columns(struct diff *diff)
{
	const struct profile_shape *shape = profile_shape(diff->profiles[AFTER]);
	struct table *table = &diff->table;
	unsigned int changed = BIT(LATENCY);

	for (size_t i = 0; i < diff->nr_changes; i++)
		changed |= diff->changes[i].changed;
	table_add_columns(table, shape->columns, shape->nr_key_columns);
	table->nr_moved = table->nr_columns;
	for (size_t i = 0; i < table->nr_columns; i++)
		table->columns[i].appended = false;
	table_add_columns(table, share_columns, ARRAY_SIZE(share_columns));
	if (diff->has_cycles)
		table_add_columns(table, cycle_columns, NR_SIDES);
	for (size_t i = LATENCY; i < diff->nr_measures; i++) {
		table_add_columns(table, measures[i].columns, NR_SIDES);
		/* Text has room only for the rates that changed. */
		for (size_t j = 1; !(changed & BIT(i)) && j <= NR_SIDES; j++)
			table->columns[table->nr_columns - j].where &= ~IN_TEXT;
	}
	table_add_columns(table, &changed_column, 1);
	table->columns[table->nr_columns - 1].transient = true;
	if (diff->is_exact)
		table->columns[table->nr_columns - 1].where = IN_DATA;
}

static void name_row(const struct diff *diff, size_t match, char *name, size_t size)
{
	u64 cells[MAX_COLUMNS];
	size_t used = 0;

	match_cells(&diff->matches, match, cells);
	snprintf(name, size, "[unknown]");
	for (size_t i = 0; i < diff->table.nr_moved && used < size; i++) {
		enum cell_type type = diff->table.columns[i].type;
		const char *space = used ? " " : "";

		if (cells[i] == CELL_EMPTY)
			continue;
		if (cell_is_text(type))
			used += snprintf(name + used, size - used, "%s%s", space,
					 cell_text(cells[i]));
		else
			used += snprintf(name + used, size - used,
					 type == CELL_HEX ? "%s0x%" PRIx64 : "%s%" PRIu64, space,
					 cells[i]);
	}
}

static void summarise(const struct diff *diff, struct diff_summary *summary)
{
	*summary = (struct diff_summary){ .before = diff->totals[BEFORE],
					  .after = diff->totals[AFTER] };
	for (const struct change *c = diff->changes; c < diff->changes + diff->nr_changes; c++) {
		summary->nr_changed += !!c->changed;
		if (c->changed & BIT(SHARE) && c->points > summary->largest_rise) {
			summary->largest_rise = c->points;
			name_row(diff, c->match, summary->risen, sizeof(summary->risen));
		}
	}
	summary->method =
		diff->is_exact ?
			"The counts are exact, so every change in share is marked." :
			"Fisher's exact test, with Holm's correction for the number of tests: if nothing changed, the chance of any mark is at most 1%.";
}

static int count_sides(struct diff *diff, struct trace *const *traces,
		       const struct diff_options *options, struct pmukit_error *err)
{
	struct profile_options counting = { .keys = options->keys,
					    .key_options = options->key_options };
	int ret = phases_prepare(&counting, traces, NR_SIDES, err);

	if (ret)
		return ret;
	diff->interval = counting.key_options.interval;
	for (enum diff_side side = 0; side < NR_SIDES; side++) {
		diff->profiles[side] = profile_new(&counting, traces[side], err);
		if (!diff->profiles[side] || profile_add(diff->profiles[side], traces[side], err) ||
		    profile_list(diff->profiles[side], err))
			return -err->code;
		diff->readers[side] = profile_reader_new(diff->profiles[side]);
		if (!diff->readers[side])
			return error_nomem(err);
		diff->totals[side] = profile_shape(diff->profiles[side])->total;
		diff->matches.profiles[side] = diff->profiles[side];
		if (!diff->totals[side])
			return error_set(err, ENODATA,
					 "%s has nothing to count by these keys and filters",
					 traces[side]->input.name);
	}
	return 0;
}

static int find_changes(struct diff *diff, struct trace *const *traces,
			const struct diff_options *options, struct pmukit_error *err)
{
	const struct source *before = &traces[BEFORE]->source, *after = &traces[AFTER]->source;
	u32 offers = before->offers & after->offers;
	int ret;

	for (enum diff_side side = 0; side < NR_SIDES; side++) {
		if (trace_is_empty(traces[side]))
			return error_set(err, ENODATA, "%s holds no trace and no samples",
					 traces[side]->input.name);
	}
	if (before->type != after->type)
		return error_set(err, EINVAL, "cannot compare the %s of %s with the %s of %s",
				 before->type->title, before->input->name, after->type->title,
				 after->input->name);
	diff->is_exact = offers & OFFERS_RANGES;
	diff->has_cycles = offers & OFFERS_CYCLES;
	diff->nr_measures = offers & OFFERS_OPERATIONS ? NR_MEASURES : LATENCY;
	ret = count_sides(diff, traces, options, err);
	if (ret)
		return ret;
	if (!matches_find(&diff->matches))
		return error_nomem(err);
	diff->nr_changes = diff->matches.map.nr;
	diff->changes = calloc(diff->nr_changes, sizeof(*diff->changes));
	if (!diff->changes || !mark_changes(diff))
		return error_nomem(err);
	qsort_r(diff->changes, diff->nr_changes, sizeof(*diff->changes), compare_changes,
		&diff->matches);
	return 0;
}

struct table *diff_table(struct trace *before, struct trace *after,
			 const struct diff_options *options, struct diff_summary *summary,
			 struct pmukit_error *err)
{
	struct diff *diff = calloc(1, sizeof(*diff));

	if (!diff) {
		error_nomem(err);
		return NULL;
	}
	diff->table = (struct table){ .title = "Changes", .fill = fill, .free = release };
	if (find_changes(diff, (struct trace *[]){ before, after }, options, err)) {
		release(&diff->table);
		return NULL;
	}
	add_columns(diff);
	table_limit(&diff->table, diff->nr_changes, options->limit);
	show_times_from(&diff->table, before, before->times.first, diff->interval);
	summarise(diff, summary);
	return &diff->table;
}
