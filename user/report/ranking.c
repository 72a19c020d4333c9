// SPDX-License-Identifier: MIT
#include <strings.h>

#include "report/ranking.h"

#define AHEAD 4

static const struct table_column flow_columns[] = {
	{ "entries", "Entered", CELL_NUMBER, IN_ALL, 2, NULL },
	{ "calls", "Calls out", CELL_NUMBER, IN_ALL, 5, NULL },
	{ "taken", "Taken", CELL_NUMBER, IN_ALL, 3, NULL },
	{ "not_taken", "Not taken", CELL_NUMBER, IN_ALL, 3, NULL },
};

static void fill_flow(const struct flow *flow, u64 *cells)
{
	*cells++ = flow->in_function ? (u64)max(flow->entries, 0) : CELL_EMPTY;
	*cells++ = flow->calls;
	*cells++ = flow->taken;
	*cells = flow->not_taken;
}

u64 ranking_count(const struct ranking *ranking, const u64 *key)
{
	const union group *group = group_of(&ranking->groups->merged, key);

	return ranking->groups->is_spe ? samples_count(&group->samples) : group->flow.count;
}

/* Rows are filled in order of rank, which is no order in memory. */
static void prefetch_ahead(const struct ranking *ranking, size_t row)
{
	const struct map *map = &ranking->groups->merged;

	if (row + 2 * AHEAD >= ranking->nr || !ranking->groups->is_spe)
		return;
	map_prefetch(map, ranking->ranks[row + 2 * AHEAD].key);
	prefetch(samples_items(&group_of(map, ranking->ranks[row + AHEAD].key)->samples));
}

static void fill(struct table *table, size_t row, u64 *cells)
{
	struct ranking *ranking = container_of(table, struct ranking, table);
	const struct map *map = &ranking->groups->merged;
	const u64 *key = ranking->ranks[row].key;
	u64 count = ranking_count(ranking, key);

	prefetch_ahead(ranking, row);
	cells = mempcpy(cells, key, map->key_size);
	*cells++ = count;
	*cells++ = cell_of_percent(count, ranking->total);
	if (ranking->groups->is_spe)
		spe_fill(ranking, &group_of(map, key)->samples, cells);
	else
		fill_flow(&group_of(map, key)->flow, cells);
}

static void release_copy(struct table *table)
{
	struct ranking *ranking = container_of(table, struct ranking, table);

	free(ranking->scratch);
	free(ranking);
}

/* It shares the groups and their order, which filling a row only reads. */
static struct table *copy(struct table *table)
{
	struct ranking *ranking = malloc(sizeof(*ranking));

	if (!ranking)
		return NULL;
	*ranking = *container_of(table, struct ranking, table);
	ranking->table.free = release_copy;
	ranking->scratch = calloc(1, sizeof(*ranking->scratch));
	if (ranking->scratch)
		return &ranking->table;
	free(ranking);
	return NULL;
}

static void release(struct table *table)
{
	struct ranking *ranking = container_of(table, struct ranking, table);

	groups_free(ranking->groups);
	free(ranking->ranks);
	release_copy(table);
}

static const char *why_empty(u32 keys)
{
	if (keys & ADDRESS_KEYS)
		return "No record has a data address.";
	if (keys & BIT(KEY_SOURCE))
		return "No record is a load or has a data source.";
	return keys & BRANCH_KEYS ? "There are no branches." : "There is nothing to count.";
}

static void add_columns(struct ranking *ranking)
{
	const struct keys *keys = &ranking->groups->options.keys;
	bool is_spe = ranking->groups->is_spe;
	const char *unit = is_spe			? "Records" :
			   keys->key_bits & BRANCH_KEYS ? "Branches" :
							  "Instructions";
	const struct table_column counts[] = {
		{ "count", unit, CELL_NUMBER, IN_ALL, 0, NULL },
		{ "share_pct", "Share", CELL_PERCENT, IN_ALL, 1, NULL },
	};
	struct table *table = &ranking->table;

	for (size_t i = 0; i < keys->nr_fields; i++) {
		table_add_columns(table, &field_columns[keys->fields[i]], 1);
		/* It only comes along with other keys, so it can be spared. */
		if (keys->fields[i] == FIELD_DSO && !(keys->key_bits & BIT(KEY_PROGRAM)))
			table->columns[i].spare = 4;
	}
	table_add_columns(table, counts, ARRAY_SIZE(counts));
	if (is_spe)
		spe_add_columns(ranking);
	else
		table_add_columns(table, flow_columns, ARRAY_SIZE(flow_columns));
	/* Only a function, or something larger, is entered. */
	if (!is_spe && keys->field_bits & (BIT(FIELD_PC) | BIT(FIELD_LINE) | BIT(FIELD_TARGET)))
		table->columns[keys->nr_fields + ARRAY_SIZE(counts)].where = 0;
	table->nr_moved = keys->nr_fields;
	table->why_empty = why_empty(keys->key_bits);
	snprintf(table->title, sizeof(table->title), "By %s", keys->names);
}

static void list_groups(struct ranking *ranking)
{
	const struct map *map = &ranking->groups->merged;
	size_t nr_fields = ranking->groups->options.keys.nr_fields, number = 0;

	while (number < nr_fields && cell_is_text(ranking->table.columns[number].type))
		number++;
	for (size_t i = 0; i < map->nr; i++) {
		const u64 *key = map_at(map, i);
		struct rank rank = { ranking_count(ranking, key),
				     number < nr_fields ? key[number] : 0, key };

		if (rank.weight)
			ranking->ranks[ranking->nr++] = rank;
		ranking->total += rank.weight;
	}
}

struct ranking *ranking_new(struct groups *groups, struct pmukit_error *err)
{
	struct ranking *ranking = calloc(1, sizeof(*ranking));

	if (!ranking) {
		groups_free(groups);
		error_nomem(err);
		return NULL;
	}
	ranking->table.fill = fill;
	ranking->table.free = release;
	ranking->groups = groups;
	ranking->scratch = calloc(1, sizeof(*ranking->scratch));
	if (ranking->scratch && groups_merge(groups))
		ranking->ranks = alloc_large((groups->merged.nr + 1) * sizeof(*ranking->ranks));
	if (!ranking->ranks) {
		release(&ranking->table);
		error_nomem(err);
		return NULL;
	}
	add_columns(ranking);
	list_groups(ranking);
	return ranking;
}

int ranking_compare_keys(const struct ranking *ranking, const u64 *a, const u64 *b)
{
	const struct keys *keys = &ranking->groups->options.keys;

	for (size_t i = 0; i < keys->nr_fields; i++) {
		if (a[i] != b[i])
			return cell_compare(a[i], b[i], field_columns[keys->fields[i]].type);
	}
	return 0;
}

static int compare_ranks(const void *left, const void *right, void *ranking)
{
	const struct rank *a = left, *b = right;

	return ranking_compare_keys(ranking, a->key, b->key);
}

static int no_such_column(const struct table *table, const char *name, struct pmukit_error *err)
{
	struct bytes names = {};
	int ret;

	for (size_t i = table->nr_moved; i < table->nr_columns; i++) {
		if (table->columns[i].where & IN_DATA)
			bytes_printf(&names, "%s%s", names.nr ? ", " : "", table->columns[i].name);
	}
	ret = error_set(err, EINVAL, "cannot sort by '%s'; this report has %s", name,
			names.nr ? (const char *)names.items : "");
	array_free(&names);
	return ret;
}

static int weigh_by(struct ranking *ranking, const char *name, struct pmukit_error *err)
{
	struct table *table = &ranking->table;
	size_t column = table->nr_moved;
	u64 cells[TABLE_MAX_COLUMNS];

	while (column < table->nr_columns && (strcasecmp(table->columns[column].name, name) ||
					      !(table->columns[column].where & IN_DATA)))
		column++;
	if (column == table->nr_columns)
		return no_such_column(table, name, err);
	table->columns[column].where = IN_ALL;
	table->columns[column].spare = 0;
	table->reader = IN_DATA;
	for (size_t row = 0; row < ranking->nr; row++) {
		fill(table, row, cells);
		/* An empty cell wraps round to 0, and so comes last. */
		ranking->ranks[row].weight = cells[column] + 1;
	}
	return 0;
}

struct table *ranking_table(struct groups *groups, const char *sort, size_t limit,
			    struct pmukit_error *err)
{
	struct ranking *ranking = ranking_new(groups, err);

	if (!ranking)
		return NULL;
	ranking->table.copy = copy;
	ranking->table.nr_workers = trace_workers(groups->trace);
	table_limit(&ranking->table, ranking->nr, limit);
	if (!sort || !weigh_by(ranking, sort, err)) {
		if (ranks_sort(ranking->ranks, ranking->nr, limit, compare_ranks, ranking))
			return &ranking->table;
		error_nomem(err);
	}
	release(&ranking->table);
	return NULL;
}
