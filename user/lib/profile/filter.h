/* SPDX-License-Identifier: MIT */
/* Chooses which samples are counted. It runs after the flow stage, so it changes no target or stack. */
#ifndef PROFILE_FILTER_H
#define PROFILE_FILTER_H

#include "source/code.h"

struct span_list {
	struct span *items;
	size_t nr;
	size_t room;
};

struct pattern {
	const char *text;
	bool is_glob; /* else it must match exactly */
};

struct pattern_list {
	struct pattern *items;
	size_t nr;
	size_t room;
};

/* A sample must pass every test that is set, and may match any item of a list. Zeroed, all pass. */
struct filter {
	struct span_list cpus, pids, tids;
	struct pattern_list comms;
	struct pattern_list programs; /* paths or base names */
	struct pattern_list symbols; /* demangled or not */
	bool has_times;
	struct span times;
	u32 operations; /* a bit for each enum operation */
	u64 events; /* all of these must be set */
	u32 min_latency;
};

/* What one thread remembers of the names that it has tested. Start with it zeroed. */
struct filter_cache {
	struct code_cache functions;
};

/* @name may be NULL, which nothing matches. */
bool pattern_matches(const struct pattern *pattern, const char *name);

bool filter_is_set(const struct filter *filter);
/* The enum need bits that testing it takes. */
u32 filter_needs(const struct filter *filter);
void filter_free(struct filter *filter);

/* Set SAMPLE_EXCLUDED on those that fail. False if memory ran out. */
bool filter_mark(const struct filter *filter, struct filter_cache *cache, struct sample *samples,
		 size_t nr);
void filter_cache_free(struct filter_cache *cache);

#endif /* PROFILE_FILTER_H */
