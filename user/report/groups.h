/* SPDX-License-Identifier: MIT */
/* Counting a trace by keys. Each worker counts into its own groups, and they merge at the end. */
#ifndef REPORT_GROUPS_H
#define REPORT_GROUPS_H

#include "process/intern.h"
#include "process/sites.h"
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
};

struct groups_worker {
	struct groups *groups;
	struct map map;
	struct sites sites;
	ARRAY(struct site_cells) site_cells;
	struct class_cache classes;
};

struct groups_options {
	struct keys keys;
	u64 page_size; /* these two are powers of two */
	u64 line_size;
	/* If set, only the SPE records that it accepts are counted. Any worker may call it. */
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
	struct classes classes;
	pthread_mutex_t names_lock;
	struct interned names;
	struct groups_worker *workers[TRACE_MAX_WORKERS]; /* made at first use */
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

static inline union group *group_of(const struct map *map, const void *key)
{
	return (union group *)((const u8 *)key + map->key_size);
}

/* The rest is for counting records and edges. Each gives NULL or false if memory ran out. */

struct groups_worker *groups_worker(struct groups *groups, unsigned int number);

/* Sets the cells of the fields that @place and @address decide. @site is that of @address. */
bool groups_fill_code(struct groups_worker *worker, struct site *site,
		      const struct trace_place *place, u64 address, u64 *cells);
/* Likewise for a branch's target. This moves sites, as sites_find() does. */
bool groups_fill_target(struct groups_worker *worker, const struct trace_place *place, u64 time,
			u64 target, u64 *cells);
/* @cells is indexed by field. */
union group *groups_get(struct groups_worker *worker, const u64 *cells);
/* Give @site its note, where the site alone decides the group. */
bool groups_note_site(struct groups_worker *worker, struct site *site);

static inline union group *groups_get_by_site(struct groups_worker *worker, struct site *site)
{
	if (unlikely(!site || (!site->note && !groups_note_site(worker, site))))
		return NULL;
	return group_of(&worker->map, map_at(&worker->map, site->note - 1));
}

#endif /* REPORT_GROUPS_H */
