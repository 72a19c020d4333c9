/* SPDX-License-Identifier: MIT */
/*
 * Tells a change from the noise of sampling. Each test gives a p-value: the chance of a difference
 * at least as large if both samplings had come from one population.
 */
#ifndef PROFILE_NOISE_H
#define PROFILE_NOISE_H

#include "base/base.h"

/* The chance that any test at all passes, when nothing has changed. */
#define NOISE_LEVEL 0.01

/* @part of @whole samples had some property. */
struct proportion {
	u64 part;
	u64 whole;
};

/* Fisher's exact test, with its smaller tail doubled. Values far above NOISE_LEVEL come out as 1. */
double noise_of_proportions(struct proportion a, struct proportion b);

/* For histograms of @nr buckets: that test at each boundary, with Bonferroni's correction. */
double noise_of_histograms(const u64 *a, const u64 *b, size_t nr);

/* By Holm's method, the largest of @nr p-values that is beyond noise; or -1. Sorts them. */
double noise_threshold(double *p_values, size_t nr);

#endif /* PROFILE_NOISE_H */
