/* SPDX-License-Identifier: MIT */
/*
 * Pairs the rows of two profiles that have the same keys. Rows match by their names, since
 * addresses and IDs change from one run or build to the next.
 */
#ifndef PROFILE_MATCH_H
#define PROFILE_MATCH_H

#include "base/intern.h"
#include "profile/profile.h"

enum diff_side {
	BEFORE,
	AFTER,
	NR_SIDES
};

/* The rows of each side that have one name. Several can: two threads of one name, for example. */
struct match {
	u32 first[NR_SIDES]; /* a row's index + 1, or 0 */
	u64 count[NR_SIDES];
};

/* Set the profiles, with the rest zeroed. Their rows must be listed. */
struct matches {
	const struct profile *profiles[NR_SIDES];

	struct map map; /* the cells that rows are matched by, then a struct match */
	u32 *next[NR_SIDES]; /* by row: the next of its match, as in @first */
	struct interned texts;
};

/* False if memory ran out; free them even so. */
bool matches_find(struct matches *matches);
void matches_free(struct matches *matches);

static inline struct match *match_at(const struct matches *matches, size_t index)
{
	return (struct match *)((u8 *)map_at(&matches->map, index) + matches->map.key_size);
}

/* The keys' cells: those of its one row, from AFTER if possible, or else what its rows share. */
void match_cells(const struct matches *matches, size_t index, u64 *cells);
/* An order that depends only on the names. */
int match_compare(const struct matches *matches, size_t a, size_t b);

/* Add up the figures of one side's rows, but for percentiles and data sources. */
void match_figures(const struct matches *matches, size_t index, enum diff_side side,
		   struct profile_reader *reader, struct figures *sum);

#endif /* PROFILE_MATCH_H */
