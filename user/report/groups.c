// SPDX-License-Identifier: MIT
#include "report/groups.h"
#include "trace/pass.h"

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
	groups->by_address = !groups->by_site && !(keys->field_bits & ~CODE_FIELDS);
	groups->merged.key_size = keys->nr_fields * sizeof(u64);
	groups->merged.entry_size = groups->merged.key_size +
				    (groups->is_spe ? sizeof(struct samples) : sizeof(struct flow));
	classes_init(&groups->classes);
	/* At the start all workers name sites, and a sleep costs far more than a turn at this. */
	groups->names_lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
	interned_init(&groups->names);
	return groups;
}

static void free_map(const struct groups *groups, struct map *map)
{
	for (size_t i = 0; groups->is_spe && i < map->nr; i++)
		samples_free(&group_at(map, i)->samples);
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
	journal_free(&worker->journal);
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
	for (unsigned int i = 0; i < TRACE_MAX_WORKERS; i++)
		sample_pool_free(&groups->pools[i]);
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
	worker->pool = &groups->pools[number];
	worker->map = groups->merged;
	worker->journal.neighbourhoods = MAP_OF(struct neighbourhood);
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
	cells->line = site->line ? site->line->line : CELL_EMPTY;
	cells->start = site->symbol ? site->symbol->start + site->bias : CELL_EMPTY;
	return ok;
}

static void fill_site(const struct site_cells *names, u64 *cells)
{
	cells[FIELD_SYMBOL] = names->symbol;
	cells[FIELD_DSO] = names->dso;
	cells[FIELD_FILE] = names->file;
	cells[FIELD_LINE] = names->line;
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

bool groups_fill_code(struct groups_worker *worker, struct site *site, u64 address, u64 *cells)
{
	const struct site_cells *names = cells_of_site(worker, site);

	if (!names)
		return false;
	fill_site(names, cells);
	cells[FIELD_PC] = address;
	cells[FIELD_SYMBOL_OFFSET] = names->symbol == CELL_EMPTY ? CELL_EMPTY :
								   address - names->start;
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

u32 groups_get(struct groups_worker *worker, const u64 *cells)
{
	u64 key[NR_FIELDS];
	const u64 *entry;

	groups_make_key(worker, cells, key);
	entry = map_get(&worker->map, key);
	return entry ? map_index(&worker->map, entry) + 1 : 0;
}

bool groups_note_site(struct groups_worker *worker, struct site *site)
{
	u64 cells[NR_FIELDS] = {};
	struct site_cells names;

	if (!name_site(worker->groups, site, &names))
		return false;
	fill_site(&names, cells);
	site->note = groups_get(worker, cells);
	return site->note;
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

static bool merge_batch(struct groups *groups, struct map *map, size_t first, size_t nr)
{
	u32 indexes[MAP_BATCH];

	if (!map_get_batch(&groups->merged, map_at(map, first), map->entry_size, nr, indexes))
		return false;
	for (size_t i = 0; groups->is_spe && i < nr; i++) {
		samples_prefetch_end(&group_at(&groups->merged, indexes[i])->samples);
		prefetch(samples_items(&group_at(map, first + i)->samples));
	}
	for (size_t i = 0; i < nr; i++) {
		union group *into = group_at(&groups->merged, indexes[i]),
			    *from = group_at(map, first + i);

		if (!groups->is_spe)
			merge_flow(&into->flow, &from->flow);
		else if (!samples_merge(&into->samples, &from->samples, groups->pools))
			return false;
	}
	return true;
}

static bool merge_map(struct groups *groups, struct map *map)
{
	if (!groups->merged.nr) {
		struct map empty = groups->merged;

		groups->merged = *map;
		*map = empty;
	}
	for (size_t first = 0; first < map->nr; first += MAP_BATCH) {
		if (!merge_batch(groups, map, first, min(map->nr - first, MAP_BATCH)))
			return false;
	}
	map_free(map);
	return true;
}

static int settle_worker(struct trace_worker *thread, size_t number)
{
	struct groups *groups = thread->pass->arg;

	return !groups->workers[number] || journal_settle(groups->workers[number]) ? 0 : -ENOMEM;
}

static bool settle_workers(struct groups *groups)
{
	struct pass pass = { .arg = groups, .nr_jobs = TRACE_MAX_WORKERS, .run = settle_worker };
	unsigned int busy = 0;
	int ret;

	for (unsigned int i = 0; i < TRACE_MAX_WORKERS; i++)
		busy += groups->workers[i] && groups->workers[i]->journal.nr;
	ret = pass_init(&pass, busy, NULL) ?: pass_run(&pass, NULL);
	pass_free(&pass);
	return !ret;
}

bool groups_merge(struct groups *groups)
{
	if (!settle_workers(groups))
		return false;
	for (unsigned int i = 0; i < TRACE_MAX_WORKERS; i++) {
		struct groups_worker *worker = groups->workers[i];

		if (worker && !merge_map(groups, &worker->map))
			return false;
		free_worker(groups, i);
	}
	return true;
}
