/* SPDX-License-Identifier: MIT */
/*
 * The traits and latencies of many groups' samples, kept so that every figure is exact, percentiles
 * included. Adding a sample only appends it to a log, and figures are worked out only for the groups
 * that are shown. When the log is full, large groups are folded into histograms, so memory follows
 * the distinct latencies and not the number of samples.
 */
#ifndef PROFILE_HISTOGRAM_H
#define PROFILE_HISTOGRAM_H

#include "profile/profile.h"

struct observation {
	u32 group;
	u32 traits;
	u32 latency;
};

/*
 * The fast path for a busy group. A worker counts most of its samples here, and spares them the log.
 * Traits are counted by their place in a table of the worker's, since few combinations occur.
 */
#define TALLIED_LATENCIES 512
#define TALLIED_TRAITS	  256

struct busy_group {
	u32 latencies[TALLIED_LATENCIES]; /* a sample that has none counts as 0 */
	u32 traits[TALLIED_TRAITS];
};

static inline size_t traits_slot(u32 traits)
{
	return traits * UINT32_C(0x9e3779b1) >> 24;
}

/* Zeroed, it is empty. */
struct histograms {
	struct observation *log;
	size_t nr, room;
	ARRAY(struct histogram *) folded; /* by group; each may be NULL */
	/* After histograms_sort(): the log by group, and where each group's part ends. */
	struct observed_value *sorted;
	u32 *ends;
};

/* Memory for one thread to add figures up in. NULL if there is none. */
struct histogram_scratch *histogram_scratch_new(void);
void histogram_scratch_free(struct histogram_scratch *scratch);

/* Those that return a bool give false if memory ran out. */

/* The groups are below @nr_groups. The log is folded once it has about @budget entries. */
bool histograms_add(struct histograms *histograms, const struct observation *observations,
		    size_t nr, size_t nr_groups, size_t budget, struct histogram_scratch **scratch);
/* @traits is the worker's table. *@scratch is made if need be, in both of these. */
bool histograms_add_busy(struct histograms *histograms, size_t group, const struct busy_group *busy,
			 const u32 *traits, struct histogram_scratch **scratch);
/* Get ready to give the figures of the groups that are @wanted, or of all if that is NULL. */
bool histograms_sort(struct histograms *histograms, size_t nr_groups, const bool *wanted);
/* Add @group to the sum in @scratch, or start that sum with it. */
bool histograms_sum(const struct histograms *histograms, size_t group, bool is_first,
		    struct histogram_scratch *scratch);
/*
 * End that sum, and set the members of @figures that come from traits and latencies. A scratch is
 * always given the same @figures, which start zeroed.
 */
void histograms_figures(struct histogram_scratch *scratch, struct figures *figures);
/* Fetch what says where a group's values are, and some time later the @values. */
void histograms_prefetch(const struct histograms *histograms, size_t group, bool values);
void histograms_free(struct histograms *histograms);

#endif /* PROFILE_HISTOGRAM_H */
