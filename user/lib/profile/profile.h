/* SPDX-License-Identifier: MIT */
/*
 * The group-by: samples from one or more traces, grouped by keys, with their figures.
 *
 * Make a profile, add each trace, and call profile_rank(). Its rows can then be read by any number
 * of threads. Cells may point into the traces, so close those last.
 */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "profile/key.h"

#define PROFILE_ALL_ROWS SIZE_MAX

/* Two for each power of two; the last also holds all that is larger. */
#define LATENCY_BUCKETS 32

struct profile_options {
	struct key_list keys;
	struct key_options key_options;
	bool counts_only; /* keep no traits or latencies, which is quicker */
	/* Optional. Chooses the samples to count, in place of the keys. Any worker may call it. */
	bool (*accept)(const void *arg, const struct sample *sample);
	const void *arg;
};

/* What a group adds up to. Those that its source does not offer are 0. */
struct figures {
	u64 count; /* samples, instructions, or with a key of branches, branches */
	u64 period;
	/* OFFERS_RANGES */
	u64 named; /* the instructions that have a symbol */
	u64 entries; /* arrivals at a function's first instruction, but for its own loops */
	u64 called; /* with stacks: times that a call, a tail call or an exception entered it */
	u64 calls; /* branches that it made */
	u64 taken;
	u64 not_taken;
	u64 cycles;
	u64 timed; /* the instructions whose cycles are known */
	/* OFFERS_OPERATIONS, and the traits of branches */
	u64 traits[NR_TRAITS];
	u64 sources[NR_DATA_SOURCES]; /* by data_source_names; 0 counts those that have none */
	u64 latency_sum;
	u64 issue_sum;
	u64 translation_sum;
	u64 median; /* these two by nearest rank, if any sample has a latency */
	u64 p99;
	u64 buckets[LATENCY_BUCKETS];
};

struct profile;

/* The first trace that will be added sets the kind of figures. NULL on failure. */
struct profile *profile_new(const struct profile_options *options, const struct trace *first,
			    struct pmukit_error *err);
void profile_free(struct profile *profile);

/* Make a pass over @trace. Fails if its source is of another kind than the first's. */
int profile_add(struct profile *profile, struct trace *trace, struct pmukit_error *err);
/* Or give this to trace_count() beside other sinks, so that they share a pass. */
int profile_sink(struct profile *profile, const struct trace *trace, struct sink *sink,
		 struct pmukit_error *err);

/*
 * Order the groups, largest first by the column @sort, or by count if it is NULL. Ties go by the
 * keys' cells. The first @limit become rows. It may be called again, with another order or limit.
 */
int profile_rank(struct profile *profile, const char *sort, size_t limit, struct pmukit_error *err);
/* Likewise, but all groups become rows, in no fixed order. */
int profile_list(struct profile *profile, struct pmukit_error *err);

/* All the above at once, for @nr traces. With several, it adds the keys that keep them apart. */
struct profile *profile_make(const struct profile_options *options, struct trace *const *traces,
			     size_t nr, const char *sort, size_t limit, struct pmukit_error *err);

struct profile_shape {
	struct key_list keys;
	/* The keys' columns, with each name once; "count"; "share_pct"; then the figures'. */
	struct column columns[MAX_COLUMNS];
	size_t nr_columns;
	size_t nr_key_columns;
	size_t nr_rows;
	size_t nr_groups;
	u64 total; /* the count of all groups */
	u64 total_period;
};

const struct profile_shape *profile_shape(const struct profile *profile);
/* The index of the column called @name, in any letter case; or -1. */
int profile_column(const struct profile *profile, const char *name);

/* These three cost next to nothing. @key is one of the profile's. */
u64 profile_count(const struct profile *profile, size_t row);
const u64 *profile_words(const struct profile *profile, size_t row, const struct key *key);
void profile_key_cells(const struct profile *profile, size_t row, u64 *cells);

/* Working out figures takes memory of a thread's own. NULL if memory ran out. */
struct profile_reader *profile_reader_new(const struct profile *profile);
void profile_reader_free(struct profile_reader *reader);
/* Valid until the reader's next use. */
const struct figures *profile_figures(struct profile_reader *reader, size_t row);
/* Those of @nr rows, at least one, as if they were one group. @nr_later more will be asked next. */
const struct figures *profile_sum_figures(struct profile_reader *reader, const u32 *rows, size_t nr,
					  size_t nr_later);
/* A cell for each column. Text is made only for the columns that appear in @where. */
void profile_cells(struct profile_reader *reader, size_t row, unsigned int where, u64 *cells);
/* Likewise, but leaves the keys' cells as they are. */
void profile_figure_cells(struct profile_reader *reader, size_t row, unsigned int where,
			  u64 *cells);
/* Whether memory ran out while it worked out some figures, which were then wrong. */
bool profile_reader_failed(const struct profile_reader *reader);

#endif /* PROFILE_PROFILE_H */
