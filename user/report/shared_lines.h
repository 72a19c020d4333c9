/* SPDX-License-Identifier: MIT */
/*
 * Finds the cache lines that several threads touch and at least one writes. Most lines have one
 * user, so this pass keeps only a few words for each.
 */
#ifndef REPORT_SHARED_LINES_H
#define REPORT_SHARED_LINES_H

#include "profile/profile.h"

/* One line of memory. Equal virtual addresses in two processes are not the same memory. */
struct line_id {
	u64 address;
	u64 space;
};

struct shared_line {
	struct line_id key;
	u64 count; /* of its samples */
};

struct shared_lines {
	/* The first few. Those with some sign of contention come first, and then the busiest. */
	struct map lines;
	size_t nr_hidden;
	bool any_address; /* some sample had both a data address and a known thread */
};

/* @va and @pa are CELL_EMPTY if they are not known. */
struct line_id line_id_of(const struct trace *trace, u64 va, u64 pa, s32 pid, u64 line_size);
struct line_id line_id_of_sample(const struct trace *trace, const struct sample *sample,
				 u64 line_size);

/* Whether a sample says enough to count for a line. */
static inline bool sample_has_line(const struct sample *sample)
{
	return sample->flags & (SAMPLE_HAS_VA | SAMPLE_HAS_PA) && sample->context.tid >= 0;
}

/* Keeps at most @limit lines. The caller frees @found->lines, after a failure too. */
int shared_lines_find(struct shared_lines *found, const struct trace_list *traces,
		      const struct key_options *options, size_t limit, struct pmukit_error *err);

#endif /* REPORT_SHARED_LINES_H */
