// SPDX-License-Identifier: MIT
/* The figures of a group of SPE records. A rate that has no evidence is empty. */
#include "report/ranking.h"

#define SOURCES_NAMED 3 /* in the column for people */

static const struct table_column latency_columns[] = {
	{ "mean_lat", "Mean lat", CELL_HUNDREDTHS, IN_ALL, 2, NULL },
	{ "median_lat", "Median", CELL_NUMBER, IN_ALL, 5, NULL },
	{ "p99_lat", "P99", CELL_NUMBER, IN_ALL, 2, NULL },
	{ "sum_lat", "Total lat", CELL_NUMBER, IN_DATA, 0, NULL },
	{ "histogram", "Latencies", CELL_TEXT, IN_PAGE, 0, NULL },
};

/* The records that have the trait @part, as a share of those that have @whole. */
static const struct {
	const char *name;
	const char *title;
	u8 spare;
	u8 part;
	u8 whole;
} rates[] = {
	{ "l1_miss_pct", "L1 miss", 3, TRAIT_L1_MISS, TRAIT_L1 },
	{ "llc_miss_pct", "LLC miss", 6, TRAIT_LLC_MISS, TRAIT_LLC },
	{ "tlb_miss_pct", "TLB miss", 7, TRAIT_TLB_MISS, TRAIT_TLB },
	{ "mispredict_pct", "Mispred", 3, TRAIT_MISPREDICT, TRAIT_OUTCOME },
	{ "taken_pct", "Taken", 10, TRAIT_TAKEN, TRAIT_OUTCOME },
	{ "sve_partial_pct", "SVE partial", 8, TRAIT_PARTIAL, TRAIT_PREDICATED },
	{ "sve_empty_pct", "SVE empty", 8, TRAIT_EMPTY, TRAIT_PREDICATED },
};

/* The records that have @trait; empty if none has @evidence, unless that is NR_TRAITS. */
static const struct {
	const char *name;
	const char *title;
	u8 trait;
	u8 evidence;
} counts[] = {
	{ "loads", "Loads", TRAIT_LOAD, NR_TRAITS },
	{ "stores", "Stores", TRAIT_STORE, NR_TRAITS },
	{ "writes", "Writes", TRAIT_WRITE, NR_TRAITS },
	{ "branches", "Branches", TRAIT_BRANCH, NR_TRAITS },
	{ "l1_misses", "L1 misses", TRAIT_L1_MISS, TRAIT_L1 },
	{ "llc_misses", "LLC misses", TRAIT_LLC_MISS, TRAIT_LLC },
	{ "tlb_misses", "TLB misses", TRAIT_TLB_MISS, TRAIT_TLB },
	{ "mispredicts", "Mispredicts", TRAIT_MISPREDICT, TRAIT_OUTCOME },
	{ "sve_predicated", "SVE predicated", TRAIT_PREDICATED, NR_TRAITS },
};

static int compare_sources(const void *left, const void *right, void *arg)
{
	const struct classes *classes = arg;

	return strcmp(classes->sources[*(const u8 *)left], classes->sources[*(const u8 *)right]);
}

/* Workers meet sources in no fixed order, so the columns go by name. */
static void add_source_columns(struct ranking *ranking)
{
	struct classes *classes = &ranking->groups->classes;
	struct table_column column = {
		"sources", "Data from", CELL_TEXT, IN_TEXT | IN_PAGE, 9, NULL
	};

	if (ranking->groups->options.keys.key_bits & BIT(KEY_SOURCE))
		column.where = 0;
	table_add_columns(&ranking->table, &column, 1);
	ranking->nr_sources = classes->nr_sources - 1;
	for (size_t i = 0; i < ranking->nr_sources; i++)
		ranking->sources[i] = i + 1;
	qsort_r(ranking->sources, ranking->nr_sources, 1, compare_sources, classes);
	for (size_t i = 0; i < ranking->nr_sources; i++) {
		char *name = ranking->source_columns[i];

		snprintf(name, sizeof(ranking->source_columns[i]), "from_%s",
			 classes->sources[ranking->sources[i]]);
		for (char *dash = name; (dash = strchr(dash, '-'));)
			*dash = '_';
		column = (struct table_column){ name, name, CELL_NUMBER, IN_DATA, 0, NULL };
		table_add_columns(&ranking->table, &column, 1);
	}
}

void spe_add_columns(struct ranking *ranking)
{
	bool by_branch = ranking->groups->options.keys.key_bits & BRANCH_KEYS;
	struct table *table = &ranking->table;

	table_add_columns(table, latency_columns, ARRAY_SIZE(latency_columns));
	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		struct table_column column = { rates[i].name, rates[i].title, CELL_PERCENT,
					       IN_ALL,	      rates[i].spare, NULL };

		if (by_branch && rates[i].whole == TRAIT_OUTCOME)
			column.spare = 1;
		else if (rates[i].part == TRAIT_TAKEN)
			column.where = IN_DATA;
		table_add_columns(table, &column, 1);
	}
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct table_column column = {
			counts[i].name, counts[i].title, CELL_NUMBER, IN_DATA, 0, NULL
		};

		table_add_columns(table, &column, 1);
	}
	add_source_columns(ranking);
}

static const char *buckets_text(struct ranking *ranking)
{
	const u64 *buckets = ranking->figures.buckets;
	char *p = ranking->buckets_text;
	size_t nr = LATENCY_BUCKETS;

	while (nr && !buckets[nr - 1])
		nr--;
	for (size_t i = 0; i < nr; i++) {
		p = cell_put_number(p, buckets[i], CELL_NUMBER);
		*p++ = i + 1 < nr ? ' ' : '\0';
	}
	return nr ? ranking->buckets_text : NULL;
}

/* As in "l1 85%, l2 9%, dram 4%": the commonest, among the records that have a source. */
static const char *sources_text(struct ranking *ranking, const u64 *by_name, u64 total)
{
	char *p = ranking->sources_text;
	u64 named = 0;

	for (int n = 0; n < SOURCES_NAMED; n++) {
		size_t best = SOURCES_MAX;

		for (size_t i = 0; i < ranking->nr_sources; i++) {
			if (by_name[i] && !(named & BIT(i)) &&
			    (best == SOURCES_MAX || by_name[i] > by_name[best]))
				best = i;
		}
		if (best == SOURCES_MAX)
			break;
		named |= BIT(best);
		p = stpcpy(p, n ? ", " : "");
		p = stpcpy(p, ranking->groups->classes.sources[ranking->sources[best]]);
		p = cell_put_number(stpcpy(p, " "), cell_of_ratio(by_name[best], total, 1),
				    CELL_NUMBER);
		p = stpcpy(p, "%");
	}
	return ranking->sources_text;
}

static void fill_sources(struct ranking *ranking, u64 total, u64 *cells)
{
	for (size_t i = 0; i < ranking->nr_sources; i++)
		cells[1 + i] = cell_if(total, ranking->figures.sources[ranking->sources[i]]);
	cells[0] = ranking->table.reader != IN_DATA && total ?
			   cell_of_text(sources_text(ranking, cells + 1, total)) :
			   CELL_EMPTY;
}

void spe_fill(struct ranking *ranking, const struct samples *samples, u64 *cells)
{
	const struct figures *figures = &ranking->figures;
	const u64 *traits = figures->traits;

	samples_figures(samples, &ranking->groups->classes, ranking->scratch, &ranking->figures);
	*cells++ = cell_of_ratio(figures->latency_sum, traits[TRAIT_LATENCY], 1);
	*cells++ = cell_if(traits[TRAIT_LATENCY], figures->median);
	*cells++ = cell_if(traits[TRAIT_LATENCY], figures->p99);
	*cells++ = cell_if(traits[TRAIT_LATENCY], figures->latency_sum);
	*cells++ = cell_of_text(ranking->table.reader == IN_PAGE ? buckets_text(ranking) : NULL);
	for (size_t i = 0; i < ARRAY_SIZE(rates); i++)
		*cells++ = cell_of_percent(traits[rates[i].part], traits[rates[i].whole]);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		bool known = counts[i].evidence == NR_TRAITS || traits[counts[i].evidence];

		*cells++ = cell_if(known, traits[counts[i].trait]);
	}
	fill_sources(ranking, samples_count(samples) - figures->sources[0], cells);
}
