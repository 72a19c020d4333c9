// SPDX-License-Identifier: MIT
#include "report/groups.h"

struct groups *groups_new(struct trace *trace, const struct groups_options *options)
{
	struct groups *groups = calloc(1, sizeof(*groups));
	const struct keys *keys = &options->keys;

	if (!groups)
		return NULL;
	groups->options = *options;
	groups->trace = trace;
	groups->is_spe = trace_summary(trace)->kind != TRACE_ETM;
	groups->by_site = keys->field_bits < BIT(FIELD_PC);
	groups->merged.key_size = keys->nr_fields * sizeof(u64);
	groups->merged.entry_size = groups->merged.key_size +
				    (groups->is_spe ? sizeof(struct samples) : sizeof(struct flow));
	classes_init(&groups->classes);
	pthread_mutex_init(&groups->names_lock, NULL);
	interned_init(&groups->names);
	return groups;
}

static void free_map(const struct groups *groups, struct map *map)
{
	for (size_t i = 0; groups->is_spe && i < map->nr; i++)
		samples_free(&group_of(map, map_at(map, i))->samples);
	map_free(map);
}

static void free_worker(struct groups *groups, unsigned int number)
{
	struct groups_worker *worker = groups->workers[number];

	if (!worker)
		return;
	free_map(groups, &worker->map);
	sites_free(&worker->sites);
	array_free(&worker->site_cells);
	free(worker);
	groups->workers[number] = NULL;
}

void groups_free(struct groups *groups)
{
	if (!groups)
		return;
	for (unsigned int i = 0; i < TRACE_MAX_WORKERS; i++)
		free_worker(groups, i);
	free_map(groups, &groups->merged);
	classes_free(&groups->classes);
	pthread_mutex_destroy(&groups->names_lock);
	interned_free(&groups->names);
	free(groups);
}

struct groups_worker *groups_worker(struct groups *groups, unsigned int number)
{
	struct groups_worker *worker = groups->workers[number];

	if (worker)
		return worker;
	worker = groups->workers[number] = calloc(1, sizeof(*worker));
	if (!worker)
		return NULL;
	worker->groups = groups;
	worker->map = groups->merged;
	worker->classes.classes = &groups->classes;
	if (!sites_init(&worker->sites, groups->options.keys.field_bits & BIT(FIELD_LINE)))
		free_worker(groups, number);
	return groups->workers[number];
}

static bool intern_cell(struct groups *groups, const char *text, u64 *cell)
{
	*cell = cell_of_text(text ? intern(&groups->names, text) : NULL);
	return !text || *cell != CELL_EMPTY;
}

/* Static functions of one name, and copies of one program, share a row. */
static bool name_site(struct groups *groups, const struct site *site, struct site_cells *cells)
{
	const char *symbol = site->symbol ? symbol_name(site->symbol) : NULL;
	const struct mapping *mapping = site->key.mapping;
	bool ok;

	pthread_mutex_lock(&groups->names_lock);
	ok = intern_cell(groups, symbol, &cells->symbol) &&
	     intern_cell(groups, mapping ? image_name(mapping->image) : NULL, &cells->dso) &&
	     intern_cell(groups, site->line ? site->line->file : NULL, &cells->file);
	pthread_mutex_unlock(&groups->names_lock);
	return ok;
}

static void fill_site(const struct site *site, const struct site_cells *names, u64 *cells)
{
	cells[FIELD_SYMBOL] = names->symbol;
	cells[FIELD_DSO] = names->dso;
	cells[FIELD_FILE] = names->file;
	cells[FIELD_LINE] = site->line ? site->line->line : CELL_EMPTY;
}

static const struct site_cells *cells_of_site(struct groups_worker *worker, struct site *site)
{
	if (site && !site->note) {
		struct site_cells *names = array_add(&worker->site_cells);

		if (!names || !name_site(worker->groups, site, names))
			return NULL;
		site->note = worker->site_cells.nr;
	}
	return site ? &worker->site_cells.items[site->note - 1] : NULL;
}

bool groups_fill_code(struct groups_worker *worker, struct site *site,
		      const struct trace_place *place, u64 address, u64 *cells)
{
	const struct site_cells *names = cells_of_site(worker, site);

	if (!names)
		return false;
	fill_site(site, names, cells);
	cells[FIELD_PC] = address;
	cells[FIELD_SYMBOL_OFFSET] = site->symbol ? address - site->bias - site->symbol->start :
						    CELL_EMPTY;
	cells[FIELD_PID] = cell_of_id(place->pid);
	cells[FIELD_TID] = cell_of_id(place->tid);
	cells[FIELD_COMM] = cell_of_text(place->comm);
	cells[FIELD_CPU] = cell_of_id(place->cpu);
	return true;
}

bool groups_fill_target(struct groups_worker *worker, const struct trace_place *place, u64 time,
			u64 target, u64 *cells)
{
	const struct mapping *mapping = place->mapping;
	const struct site_cells *names;

	cells[FIELD_TARGET] = target;
	cells[FIELD_TARGET_SYMBOL] = CELL_EMPTY;
	if (target == TRACE_NO_ADDRESS ||
	    !(worker->groups->options.keys.key_bits & BIT(KEY_TARGET)))
		return true;
	if (!mapping || target < mapping->start || target >= mapping->end)
		mapping = process_find_mapping(trace_processes(worker->groups->trace), place->pid,
					       time, target)
				  .mapping;
	names = cells_of_site(worker, sites_find(&worker->sites, mapping, target));
	if (names)
		cells[FIELD_TARGET_SYMBOL] = names->symbol;
	return names;
}

union group *groups_get(struct groups_worker *worker, const u64 *cells)
{
	const struct keys *keys = &worker->groups->options.keys;
	u64 key[NR_FIELDS];
	const void *entry;

	for (size_t i = 0; i < keys->nr_fields; i++)
		key[i] = cells[keys->fields[i]];
	entry = map_get(&worker->map, key);
	return entry ? group_of(&worker->map, entry) : NULL;
}

bool groups_note_site(struct groups_worker *worker, struct site *site)
{
	u64 cells[NR_FIELDS] = {};
	const union group *group;
	struct site_cells names;

	if (!name_site(worker->groups, site, &names))
		return false;
	fill_site(site, &names, cells);
	group = groups_get(worker, cells);
	if (group)
		site->note = map_index(&worker->map, group) + 1;
	return group;
}

static void merge_flow(struct flow *into, const struct flow *from)
{
	into->count += from->count;
	into->calls += from->calls;
	into->taken += from->taken;
	into->not_taken += from->not_taken;
	into->entries += from->entries;
	into->in_function |= from->in_function;
}

static bool merge_map(struct groups *groups, struct map *map)
{
	if (!groups->merged.nr) {
		struct map empty = groups->merged;

		groups->merged = *map;
		*map = empty;
	}
	for (size_t i = 0; i < map->nr; i++) {
		const void *key = map_get(&groups->merged, map_at(map, i));
		union group *from = group_of(map, map_at(map, i));

		if (!key)
			return false;
		if (!groups->is_spe)
			merge_flow(&group_of(map, key)->flow, &from->flow);
		else if (!samples_merge(&group_of(map, key)->samples, &from->samples))
			return false;
	}
	return true;
}

bool groups_merge(struct groups *groups)
{
	for (unsigned int i = 0; i < TRACE_MAX_WORKERS; i++) {
		if (groups->workers[i] && !merge_map(groups, &groups->workers[i]->map))
			return false;
		free_worker(groups, i);
	}
	return true;
}
