// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "report/ranking.h"

struct ranking {
	struct table table;
	struct profile *profile;
	struct profile_reader *readers[MAX_WORKERS]; /* made at first use */
};

static bool fill(struct table *table, unsigned int worker, size_t row, unsigned int where,
		 u64 *cells)
{
	struct ranking *ranking = container_of(table, struct ranking, table);
	struct profile_reader **reader = &ranking->readers[worker];

	if (!*reader)
		*reader = profile_reader_new(ranking->profile);
	if (!*reader)
		return false;
	profile_cells(*reader, row, where, cells);
	return !profile_reader_failed(*reader);
}

static void release(struct table *table)
{
	struct ranking *ranking = container_of(table, struct ranking, table);

	for (size_t i = 0; i < MAX_WORKERS; i++)
		profile_reader_free(ranking->readers[i]);
	profile_free(ranking->profile);
	free(ranking);
}

static void name_table(struct table *table, const struct key_list *keys)
{
	for (size_t i = 0; i < keys->nr; i++) {
		size_t used = strlen(table->title);

		snprintf(table->title + used, sizeof(table->title) - used, "%s%s", i ? ", " : "By ",
			 keys->items[i]->names[0]);
		if (!table->why_empty)
			table->why_empty = keys->items[i]->why_empty;
	}
	if (!table->why_empty)
		table->why_empty = "There is nothing to count.";
}

struct table *ranking_table(struct profile *profile, unsigned int nr_workers,
			    struct pmukit_error *err)
{
	struct ranking *ranking = profile ? calloc(1, sizeof(*ranking)) : NULL;
	const struct profile_shape *shape;

	if (!ranking) {
		if (profile)
			error_nomem(err);
		profile_free(profile);
		return NULL;
	}
	shape = profile_shape(profile);
	ranking->profile = profile;
	ranking->table.nr_workers = nr_workers;
	ranking->table.nr_moved = shape->nr_key_columns;
	ranking->table.fill = fill;
	ranking->table.free = release;
	name_table(&ranking->table, &shape->keys);
	table_add_columns(&ranking->table, shape->columns, shape->nr_columns);
	table_limit(&ranking->table, shape->nr_groups, shape->nr_rows);
	return &ranking->table;
}

const struct profile *ranking_profile(const struct table *table)
{
	return container_of(table, struct ranking, table)->profile;
}
