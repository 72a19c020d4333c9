// SPDX-License-Identifier: MIT
/* Putting a profile's groups in order, and the cells of their keys. */
#include <strings.h>

#include "profile/groups.h"

/* A key's column, unless another of that name is there. One from release 0.1 wins over a newer. */
static void add_key_column(struct profile *profile, size_t key, size_t index)
{
	const struct key_list *keys = &profile->options.keys;
	struct column column = keys->items[key]->columns[index];
	struct profile_shape *shape = &profile->shape;

	for (size_t i = 0; i < keys->nr; i++) {
		for (size_t j = 0; j < KEY_MAX_COLUMNS && keys->items[i]->columns[j].name; j++) {
			const struct column *other = &keys->items[i]->columns[j];

			if (i == key || strcmp(other->name, column.name))
				continue;
			if (other->appended == column.appended ? i < key : column.appended)
				return;
			column.spare = min(column.spare, other->spare);
		}
	}
	profile->key_columns[shape->nr_columns] = (struct key_column){ key, index };
	shape->columns[shape->nr_columns++] = column;
}

static bool add_columns(struct profile *profile)
{
	const struct key_list *keys = &profile->options.keys;

	profile->shape.nr_columns = 0;
	for (size_t i = 0; i < keys->nr; i++) {
		for (size_t j = 0; j < KEY_MAX_COLUMNS && keys->items[i]->columns[j].name; j++)
			add_key_column(profile, i, j);
	}
	profile->shape.nr_key_columns = profile->shape.nr_columns;
	return columns_add_figures(profile);
}

static void describe(const struct profile *profile, const u64 *group, u64 *cells)
{
	u64 own[KEY_MAX_COLUMNS];
	const u64 *described = NULL;

	for (size_t i = 0; i < profile->shape.nr_key_columns; i++) {
		const struct key_column *from = &profile->key_columns[i];
		const struct key *key = profile->options.keys.items[from->key];

		if (!i || from[-1].key != from->key) {
			described = group + profile->layout.key_at[from->key];
			if (key->describe) {
				key->describe(&profile->options.key_options, described, own);
				described = own;
			}
		}
		cells[i] = described[from->column];
	}
}

/* The cell that settles most ties: that of the first column which is not text. */
static u64 first_number(const struct profile *profile, const u64 *group, size_t column)
{
	const struct key_column *from = &profile->key_columns[column];
	u64 cells[MAX_COLUMNS];
	const struct key *key;
	const u64 *words;

	if (column == profile->shape.nr_key_columns)
		return 0;
	key = profile->options.keys.items[from->key];
	words = group + profile->layout.key_at[from->key];
	if (!key->describe)
		return words[from->column];
	if (!from->column && key->first_cell)
		return words[key->first_cell - 1];
	describe(profile, group, cells);
	return cells[column];
}

static int compare_keys(const void *left, const void *right, void *arg)
{
	const struct rank *a = left, *b = right;
	const struct profile *profile = arg;
	u64 x[MAX_COLUMNS], y[MAX_COLUMNS];

	describe(profile, a->key, x);
	describe(profile, b->key, y);
	for (size_t i = 0; i < profile->shape.nr_key_columns; i++) {
		int order = cell_compare(x[i], y[i], profile->shape.columns[i].type);

		if (order)
			return order;
	}
	return 0;
}

/* Make every group a row, weighed by its count. */
static bool list_groups(struct profile *profile)
{
	struct profile_shape *shape = &profile->shape;
	bool has_period = profile->counting.offers & OFFERS_PERIODS;
	size_t nr = 0;

	for (size_t i = 0; i < nr_partitions(profile); i++)
		nr += profile->partitions[i].groups.nr;
	free(profile->ranks);
	profile->ranks = alloc_large((nr + 1) * sizeof(*profile->ranks));
	if (!profile->ranks || !add_columns(profile))
		return false;
	shape->total = shape->total_period = nr = 0;
	for (size_t i = 0; i < nr_partitions(profile); i++) {
		const struct map *groups = &profile->partitions[i].groups;

		for (size_t j = 0; j < groups->nr; j++) {
			const u64 *group = map_at(groups, j),
				  *sums = group + profile->layout.sums_at;

			profile->ranks[nr] = (struct rank){ .weight = sums[SUM_COUNT],
							    .key = group };
			nr += !!sums[SUM_COUNT];
			shape->total += sums[SUM_COUNT];
			shape->total_period += has_period ? sums[SUM_PERIOD] : 0;
		}
	}
	shape->nr_rows = shape->nr_groups = nr;
	return true;
}

static int sort_partition(struct job *job)
{
	struct profile *profile = job->arg;
	struct partition *partition = &profile->partitions[job->number];
	size_t nr = partition->groups.nr;
	bool *wanted = NULL, ok;

	if (profile->shape.nr_rows < profile->shape.nr_groups) {
		wanted = calloc(nr + 1, sizeof(*wanted));
		if (!wanted)
			return -ENOMEM;
	}
	for (size_t row = 0; wanted && row < profile->shape.nr_rows; row++) {
		u64 number = profile->ranks[row].key[profile->layout.number_at];

		if (number % nr_partitions(profile) == job->number)
			wanted[number >> profile->partition_bits] = true;
	}
	ok = histograms_sort(&partition->histograms, nr, wanted);
	free(wanted);
	return ok ? 0 : -ENOMEM;
}

/* Starting threads pays only for this many samples. */
#define PARALLEL_FROM 100000

static int prepare_figures(struct profile *profile, struct pmukit_error *err)
{
	const struct jobs jobs = {
		.nr = nr_partitions(profile),
		.nr_workers = profile->shape.total < PARALLEL_FROM ? 1 : profile->nr_workers,
		.arg = profile,
		.run = sort_partition,
	};

	return profile->counting.observes ? jobs_run(&jobs, err) : 0;
}

int profile_list(struct profile *profile, struct pmukit_error *err)
{
	return list_groups(profile) ? prepare_figures(profile, err) : error_nomem(err);
}

static int no_such_column(const struct profile_shape *shape, const char *name,
			  struct pmukit_error *err)
{
	struct bytes names = {};
	int ret;

	for (size_t i = shape->nr_key_columns; i < shape->nr_columns; i++) {
		if (shape->columns[i].where & IN_DATA)
			bytes_printf(&names, "%s%s", names.nr ? ", " : "", shape->columns[i].name);
	}
	ret = error_set(err, EINVAL, "cannot sort by '%s'; this report has %s", name,
			names.nr ? (const char *)names.items : "");
	array_free(&names);
	return ret;
}

/* The column that the rows are sorted by is always shown. */
static int weigh_by(struct profile *profile, const char *name, struct pmukit_error *err)
{
	struct profile_shape *shape = &profile->shape;
	int column = profile_column(profile, name);
	struct profile_reader *reader;
	u64 cells[MAX_COLUMNS];
	int ret;

	if (column < (int)shape->nr_key_columns || !(shape->columns[column].where & IN_DATA))
		return no_such_column(shape, name, err);
	shape->columns[column].where = IN_ALL;
	shape->columns[column].spare = 0;
	ret = prepare_figures(profile, err);
	if (ret)
		return ret;
	reader = profile_reader_new(profile);
	if (!reader)
		return error_nomem(err);
	for (size_t row = 0; row < shape->nr_rows; row++) {
		profile_figure_cells(reader, row, IN_DATA, cells);
		/* An empty cell wraps round to 0, and so comes last. */
		profile->ranks[row].weight = cells[column] + 1;
	}
	ret = profile_reader_failed(reader) ? error_nomem(err) : 0;
	profile_reader_free(reader);
	return ret;
}

int profile_rank(struct profile *profile, const char *sort, size_t limit, struct pmukit_error *err)
{
	struct profile_shape *shape = &profile->shape;
	size_t column = 0, nr;
	int ret = list_groups(profile) ? 0 : error_nomem(err);

	if (!ret && sort)
		ret = weigh_by(profile, sort, err);
	if (ret)
		return ret;
	nr = ranks_shortlist(profile->ranks, shape->nr_groups, limit);
	while (column < shape->nr_key_columns && cell_is_text(shape->columns[column].type))
		column++;
	for (size_t i = 0; i < nr; i++)
		profile->ranks[i].number = first_number(profile, profile->ranks[i].key, column);
	if (!ranks_sort(profile->ranks, nr, limit, compare_keys, profile))
		return error_nomem(err);
	shape->nr_rows = min(shape->nr_groups, limit);
	return sort ? 0 : prepare_figures(profile, err);
}

const struct profile_shape *profile_shape(const struct profile *profile)
{
	return &profile->shape;
}

int profile_column(const struct profile *profile, const char *name)
{
	for (size_t i = 0; i < profile->shape.nr_columns; i++) {
		if (!strcasecmp(profile->shape.columns[i].name, name))
			return i;
	}
	return -1;
}

u64 profile_count(const struct profile *profile, size_t row)
{
	return profile->ranks[row].key[profile->layout.sums_at + SUM_COUNT];
}

const u64 *profile_words(const struct profile *profile, size_t row, const struct key *key)
{
	size_t i = 0;

	while (profile->options.keys.items[i] != key)
		i++;
	return profile->ranks[row].key + profile->layout.key_at[i];
}

void profile_key_cells(const struct profile *profile, size_t row, u64 *cells)
{
	describe(profile, profile->ranks[row].key, cells);
}
