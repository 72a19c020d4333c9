/* SPDX-License-Identifier: MIT */
/* Counted groups as a table: the key's columns, then the count, then the figures. */
#ifndef REPORT_RANKING_H
#define REPORT_RANKING_H

#include "base/ranks.h"
#include "report/groups.h"

struct ranking {
	struct table table;
	struct groups *groups;
	struct rank *ranks; /* one for each group, shown or not */
	size_t nr;
	u64 total;

	/* SPE */
	struct figures_scratch *scratch;
	struct figures figures; /* of the row that was filled last */
	u8 sources[SOURCES_MAX]; /* by name */
	size_t nr_sources;
	char source_columns[SOURCES_MAX][COLUMN_NAME_SIZE];
	char sources_text[3 * (SOURCE_NAME_SIZE + PUT_ROOM)];
	char buckets_text[LATENCY_BUCKETS * PUT_ROOM];
};

/* Merges @groups and takes them over, even if it fails. The rows are in no order yet. */
struct ranking *ranking_new(struct groups *groups, struct pmukit_error *err);
/* Likewise, but largest first by the column called @sort, or else by count. Ties go by the key. */
struct table *ranking_table(struct groups *groups, const char *sort, size_t limit,
			    struct pmukit_error *err);

u64 ranking_count(const struct ranking *ranking, const u64 *key);
int ranking_compare_keys(const struct ranking *ranking, const u64 *a, const u64 *b);

/* The columns after the count and the share, and their cells. */
void spe_add_columns(struct ranking *ranking);
void spe_fill(struct ranking *ranking, const struct samples *samples, u64 *cells);

#endif /* REPORT_RANKING_H */
