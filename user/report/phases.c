// SPDX-License-Identifier: MIT
#include "profile/times.h"
#include "report/phases.h"
#include "report/ranking.h"

#define USUAL_PHASES 20
#define NS_DIGITS    9

struct phase_row {
	u64 phase;
	size_t rank; /* its row in the ranking */
};

/* The function that ran most in a phase. */
struct leader {
	u64 key; /* the phase */
	u64 symbol;
	u64 count;
};

struct phases {
	struct table table;
	struct table *ranking;
	ARRAY(struct phase_row) rows;
	struct profile *by_symbol; /* or NULL */
	struct map leaders;
};

static const struct column leader_columns[] = {
	{ "top_symbol_pct", "Most", CELL_PERCENT, IN_ALL, .spare = 4 },
	{ "top_symbol", "In function", CELL_FUNCTION, IN_ALL, .absent = "[unknown]" },
};

/* The least of 1, 2, 5, 10 and so on that cuts @span into few enough phases. */
static u64 round_interval(u64 span)
{
	static const u8 steps[] = { 1, 2, 5 };

	for (u64 power = 1;; power *= 10) {
		for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
			if (span / (steps[i] * power) < USUAL_PHASES)
				return steps[i] * power;
		}
	}
}

static u64 filtered_span(const struct trace *trace)
{
	const struct filter *filter = &trace->options.filter;
	struct span times = trace->times;

	if (filter->has_times) {
		times.first = max(times.first, filter->times.first);
		times.last = min(times.last, filter->times.last);
	}
	return times.last - min(times.first, times.last);
}

int phases_prepare(struct profile_options *options, struct trace *const *traces, size_t nr,
		   struct pmukit_error *err)
{
	u64 longest = 0;

	if (!key_list_has(&options->keys, &time_key))
		return 0;
	for (size_t i = 0; i < nr; i++) {
		int ret = trace_find_times(traces[i], err);

		if (ret)
			return ret;
		if (traces[i]->source.in_ticks != traces[0]->source.in_ticks)
			return error_set(err, EINVAL, "%s and %s count time in different units",
					 traces[0]->input.name, traces[i]->input.name);
		longest = max(longest, filtered_span(traces[i]));
	}
	options->key_options.origin = traces[0]->times.first;
	if (!options->key_options.interval)
		options->key_options.interval = round_interval(longest);
	return 0;
}

void show_times_from(struct table *table, const struct trace *trace, u64 start, u64 interval)
{
	bool in_ticks = trace->source.in_ticks;
	unsigned int digits = NS_DIGITS;

	for (; digits > 1 && interval && interval % 10 == 0; interval /= 10)
		digits--;
	table->text_times = (struct time_style){ true, in_ticks ? 0 : digits, start };
	for (size_t i = 0; in_ticks && i < table->nr_columns; i++) {
		if (table->columns[i].type == CELL_TIME)
			table->columns[i].title = "Ticks";
	}
}

static bool fill(struct table *table, unsigned int worker, size_t row, unsigned int where,
		 u64 *cells)
{
	struct phases *phases = container_of(table, struct phases, table);
	const struct phase_row *at = &phases->rows.items[row];
	const struct leader *leader = map_find(&phases->leaders, &at->phase);
	struct table *ranking = phases->ranking;

	if (leader) {
		cells[ranking->nr_columns] =
			cell_of_percent(leader->count,
					profile_count(ranking_profile(ranking), at->rank));
		cells[ranking->nr_columns + 1] = leader->symbol;
	}
	return ranking->fill(ranking, worker, at->rank, where, cells);
}

static void release(struct table *table)
{
	struct phases *phases = container_of(table, struct phases, table);

	table_free(phases->ranking);
	profile_free(phases->by_symbol);
	map_free(&phases->leaders);
	array_free(&phases->rows);
	free(phases);
}

static int find_leaders(struct phases *phases, const struct trace_list *traces,
			struct profile_options options, struct pmukit_error *err)
{
	struct profile *profile;

	options.counts_only = true;
	key_list_add(&options.keys, &symbol_key);
	profile = profile_make(&options, traces->items, traces->nr, NULL, PROFILE_ALL_ROWS, err);
	if (!profile)
		return -err->code;
	phases->by_symbol = profile;
	for (size_t row = 0; row < profile_shape(profile)->nr_rows; row++) {
		struct leader *leader = map_get(&phases->leaders,
						profile_words(profile, row, &time_key));

		if (!leader)
			return error_nomem(err);
		if (leader->count)
			continue;
		leader->symbol = *profile_words(profile, row, &symbol_key);
		leader->count = profile_count(profile, row);
	}
	table_add_columns(&phases->table, leader_columns, ARRAY_SIZE(leader_columns));
	for (size_t i = phases->ranking->nr_columns; i < phases->table.nr_columns; i++)
		phases->table.columns[i].appended = true;
	return 0;
}

static int compare_rows(const void *left, const void *right)
{
	const struct phase_row *a = left, *b = right;

	return cmp_int(a->phase, b->phase) ?: cmp_int(a->rank, b->rank);
}

static bool arrange(struct phases *phases, const struct phases_options *options)
{
	const struct profile *profile = ranking_profile(phases->ranking);
	size_t nr = profile_shape(profile)->nr_rows, kept = 0, in_phase = 0;
	struct phase_row *rows;

	if (!array_reserve(&phases->rows, nr + 1))
		return false;
	rows = phases->rows.items;
	for (size_t rank = 0; rank < nr; rank++)
		rows[rank] = (struct phase_row){ *profile_words(profile, rank, &time_key), rank };
	if (!options->sort)
		qsort(rows, nr, sizeof(*rows), compare_rows);
	for (size_t i = 0; i < nr; i++) {
		in_phase = kept && rows[i].phase == rows[kept - 1].phase ? in_phase + 1 : 0;
		if (options->sort || in_phase < options->max_rows_a_phase)
			rows[kept++] = rows[i];
	}
	table_limit(&phases->table, nr, min(kept, options->limit));
	return true;
}

static int make_table(struct phases *phases, const struct trace_list *traces,
		      const struct phases_options *options, struct pmukit_error *err)
{
	struct profile_options counting = options->counting;
	const struct trace *first = traces->items[0];
	struct table *table = &phases->table;
	int ret = phases_prepare(&counting, traces->items, traces->nr, err);

	if (ret)
		return ret;
	phases->ranking = ranking_table(profile_make(&counting, traces->items, traces->nr,
						     options->sort, PROFILE_ALL_ROWS, err),
					first->options.workers, err);
	if (!phases->ranking)
		return -err->code;
	*table = *phases->ranking;
	table->fill = fill;
	table->free = release;
	/* The time reads best on the left, as a heading. */
	if (counting.keys.items[0] == &time_key) {
		table->nr_heading = 1;
		table->nr_unmoved = 1;
	}
	show_times_from(table, first, counting.key_options.origin, counting.key_options.interval);
	if (counting.keys.nr == 1)
		ret = find_leaders(phases, traces, counting, err);
	if (ret)
		return ret;
	return arrange(phases, options) ? 0 : error_nomem(err);
}

struct table *phases_table(const struct trace_list *traces, const struct phases_options *options,
			   struct pmukit_error *err)
{
	struct phases *phases = calloc(1, sizeof(*phases));

	if (!phases) {
		error_nomem(err);
		return NULL;
	}
	phases->leaders = MAP_OF(struct leader);
	if (!make_table(phases, traces, options, err))
		return &phases->table;
	release(&phases->table);
	return NULL;
}
