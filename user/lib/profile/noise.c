// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>

#include "profile/noise.h"

/* A sum ends at terms that are this small a part of it. */
#define NEGLIGIBLE 1e-9

static double log_choose(double n, double k)
{
	int sign;

	return lgamma_r(n + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(n - k + 1, &sign);
}

/* The chance that @a would have at least its part, given the totals. It has more than its share. */
static double upper_tail(struct proportion a, struct proportion b)
{
	double first = log_choose(a.whole, a.part) + log_choose(b.whole, b.part) -
		       log_choose((double)a.whole + b.whole, (double)a.part + b.part);
	double term = 1, sum = 1;

	for (; a.part < a.whole && b.part && term > sum * NEGLIGIBLE; a.part++, b.part--) {
		term *= (double)(a.whole - a.part) / (a.part + 1) * b.part / (b.whole - b.part + 1);
		sum += term;
	}
	return sum * exp(first);
}

double noise_of_proportions(struct proportion a, struct proportion b)
{
	double whole = (double)a.whole + b.whole, rate, excess;

	if (!a.whole || !b.whole)
		return 1;
	rate = ((double)a.part + b.part) / whole;
	excess = a.part - rate * a.whole;
	/* Most rows lie within a standard deviation, where the tail is long and says nothing. */
	if (excess * excess <= rate * (1 - rate) * a.whole * b.whole / whole)
		return 1;
	return fmin(2 * (excess > 0 ? upper_tail(a, b) : upper_tail(b, a)), 1);
}

double noise_of_histograms(const u64 *a, const u64 *b, size_t nr)
{
	struct proportion below_a = {}, below_b = {};
	size_t nr_tests = 0;
	double least = 1;

	for (size_t i = 0; i < nr; i++) {
		below_a.whole += a[i];
		below_b.whole += b[i];
	}
	for (size_t i = 0; i < nr; i++) {
		if (!a[i] && !b[i])
			continue;
		below_a.part += a[i];
		below_b.part += b[i];
		least = fmin(least, noise_of_proportions(below_a, below_b));
		nr_tests++;
	}
	/* The last bucket has no boundary above it. */
	return nr_tests > 1 ? fmin(least * (nr_tests - 1), 1) : 1;
}

static int compare_doubles(const void *left, const void *right)
{
	return cmp_int(*(const double *)left, *(const double *)right);
}

double noise_threshold(double *p_values, size_t nr)
{
	size_t passed = 0;

	if (nr)
		qsort(p_values, nr, sizeof(*p_values), compare_doubles);
	while (passed < nr && p_values[passed] * (nr - passed) <= NOISE_LEVEL)
		passed++;
	return passed ? p_values[passed - 1] : -1;
}
