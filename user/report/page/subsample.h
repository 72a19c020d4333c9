/* SPDX-License-Identifier: MIT */
/*
 * A sink that passes on each sample, or each instruction of a range, with a chance of one in
 * @weight. The choice is seeded by the chunk, so it is the same in every run with any workers.
 */
#ifndef REPORT_PAGE_SUBSAMPLE_H
#define REPORT_PAGE_SUBSAMPLE_H

#include "profile/trace.h"

struct subsample {
	u64 weight;
	u64 seed; /* tells recordings apart */
	const struct sink *sinks; /* which get what is chosen */
	size_t nr_sinks;

	/* The rest is private. Each worker has a cache line to itself. */
	struct chooser {
		u64 random;
		u64 skip; /* how many to pass over before the next choice */
	} __attribute__((aligned(64))) choosers[MAX_WORKERS];
};

struct sink subsample_sink(struct subsample *subsample);

#endif /* REPORT_PAGE_SUBSAMPLE_H */
