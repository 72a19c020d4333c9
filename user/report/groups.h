/* SPDX-License-Identifier: MIT */
/* Counting a trace by keys. Each worker counts into its own groups, and they merge at the end. */
#ifndef REPORT_GROUPS_H
#define REPORT_GROUPS_H

#include "base/map.h"
#include "base/intern.h"
#include "process/sites.h"
#include "report/journal.h"
#include "report/keys.h"
#include "report/samples.h"
#include "trace/trace.h"

/* What ETM trace did in one group. */
struct flow {
	u64 count; /* instructions */
	u64 calls;
	u64 taken;
	u64 not_taken;
	s64 entries; /* arrivals at a function's first instruction, less its own jumps back there */
	bool in_function;
};

/* In a map, a group follows its key, which is one cell for each field. */
union group {
	struct samples samples;
	struct flow flow;
};

/* The text of a site, as cells that are equal whenever the text is. */
struct site_cells {
	u64 symbol;
	u64 dso;
	u64 file;
	u64 line;
	u64 start; /* of the symbol, as the process saw it */
};

struct groups_worker {
	struct groups *groups;
	struct map map;
	struct sites sites;
	ARRAY(struct site_cells) site_cells;
	struct journal journal;
	struct sample_pool *pool;
	struct class_cache classes;
};

struct groups_options {
	struct keys keys;
	u64 page_size; /* these two are powers of two */
	u64 line_size;
	/* If set, it alone chooses the SPE records to count. Any worker may call it. */
	bool (*accept)(const void *arg, const struct trace_row *row);
	const void *arg;
};

struct groups {
	struct groups_options options;
	struct trace *trace;
	bool is_spe;
	/*
	 * The site alone decides the group, so a site's note is its group's index + 1. Otherwise
	 * the note is likewise an index into the worker's site_cells.
	 */
	bool by_site;
	bool by_address; /* SPE: the mapping and the address alone decide it */
	struct classes classes;
	pthread_mutex_t names_lock;
	struct interned names;
	struct groups_worker *workers[TRACE_MAX_WORKERS]; /* made at first use */
	struct sample_pool pools[TRACE_MAX_WORKERS]; /* these outlast their workers */
	struct map merged;
};

/* NULL if memory ran out. */
struct groups *groups_new(struct trace *trace, const struct groups_options *options);
void groups_free(struct groups *groups);

/* The callbacks of a struct trace_sink whose argument is a struct groups. */
int groups_add_records(void *arg, unsigned int worker, const struct trace_row *rows, size_t nr);
int groups_add_edges(void *arg, unsigned int worker, const struct trace_edge *edges, size_t nr);

/* After the pass, fills in @groups->merged. False if memory ran out. */
bool groups_merge(struct groups *groups);

static inline union group *group_of(const struct map *map, const u64 *key)
{
	return (union group *)((const u8 *)key + map->key_size);
}

static inline union group *group_at(const struct map *map, size_t index)
{
	return group_of(map, map_at(map, index));
}

/*
 * The rest is for counting records and edges. @cells is indexed by field. Calls that can run out
 * of memory give NULL or false, and those that take a site also take that NULL from sites_find().
 */

struct groups_worker *groups_worker(struct groups *groups, unsigned int number);

/* @site is that of @address. */
bool groups_fill_code(struct groups_worker *worker, struct site *site, u64 address, u64 *cells);
/* This moves sites, as sites_find() does. */
bool groups_fill_target(struct groups_worker *worker, const struct trace_place *place, u64 time,
			u64 target, u64 *cells);

static inline void groups_fill_place(const struct trace_place *place, u64 *cells)
{
	cells[FIELD_PID] = cell_of_id(place->pid);
	cells[FIELD_TID] = cell_of_id(place->tid);
	cells[FIELD_COMM] = cell_of_text(place->comm);
	cells[FIELD_CPU] = cell_of_id(place->cpu);
}

static inline void groups_make_key(const struct groups_worker *worker, const u64 *cells, u64 *key)
{
	const struct keys *keys = &worker->groups->options.keys;

	for (size_t i = 0, nr = keys->nr_fields; i < nr; i++)
		key[i] = cells[keys->fields[i]];
}

/* The index + 1 of the group for @cells, or 0. */
u32 groups_get(struct groups_worker *worker, const u64 *cells);
/* Give @site its note, where the site alone decides the group. */
bool groups_note_site(struct groups_worker *worker, struct site *site);

#endif /* REPORT_GROUPS_H */
