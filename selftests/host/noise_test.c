// SPDX-License-Identifier: GPL-2.0
/* The tests that tell a change from noise, against values that are worked out another way. */
#include <math.h>

#include "profile/noise.h"
#include "kselftest_harness.h"
#include "selftests/random.h"

static double choose(unsigned int n, unsigned int k)
{
	double ways = 1;

	for (unsigned int i = 1; i <= k; i++)
		ways = ways * (n - k + i) / i;
	return k <= n ? ways : 0;
}

/* Fisher's test as it is defined: count the tables that are at least as uneven. */
static double by_counting(struct proportion a, struct proportion b)
{
	unsigned int marked = a.part + b.part;
	double above = 0, below = 0;

	for (unsigned int k = 0; k <= marked; k++) {
		double ways = choose(a.whole, k) * choose(b.whole, marked - k);

		above += k >= a.part ? ways : 0;
		below += k <= a.part ? ways : 0;
	}
	return fmin(2 * fmin(above, below) / choose(a.whole + b.whole, marked), 1);
}

TEST(proportions_agree_with_counting)
{
	unsigned int nr_small = 0;
	u64 seed = 1;

	for (int i = 0; i < 5000; i++) {
		struct proportion a = { .whole = 1 + random_below(&seed, 60) };
		struct proportion b = { .whole = 1 + random_below(&seed, 60) };
		double got, wanted;

		a.part = random_below(&seed, a.whole + 1);
		b.part = random_below(&seed, b.whole + 1);
		got = noise_of_proportions(a, b);
		wanted = by_counting(a, b);
		ASSERT_TRUE(got == 1 ? wanted > 10 * NOISE_LEVEL :
				       fabs(got - wanted) < 1e-6 * wanted);
		nr_small += got < NOISE_LEVEL;
	}
	EXPECT_GT(nr_small, 1000);
}

/* Three standard deviations leave 0.27% in the two tails of a normal distribution. */
TEST(large_counts_agree_with_the_normal_distribution)
{
	const u64 whole = 2000000000, excess = 3 * sqrt(whole / 2.0);
	double p = noise_of_proportions((struct proportion){ whole / 2 + excess, whole },
					(struct proportion){ whole / 2, whole });

	EXPECT_TRUE(fabs(p - 0.0027) < 0.00002);
}

TEST(histograms_differ_by_their_shapes_and_not_their_sizes)
{
	const u64 usual[] = { 0, 900, 90, 0, 10 }, larger[] = { 0, 9000, 900, 0, 100 };
	const u64 longer_tail[] = { 0, 900, 50, 0, 50 };

	EXPECT_TRUE(noise_of_histograms(usual, larger, 5) == 1);
	EXPECT_TRUE(noise_of_histograms(usual, longer_tail, 5) < 1e-6);
}

TEST(holm_steps_down_until_a_test_fails)
{
	double some[] = { 0.5, 0.003, 0.0024, 0.006 }, none[] = { 0.004, 0.004, 0.004 };

	EXPECT_TRUE(noise_threshold(some, 4) == 0.003);
	EXPECT_TRUE(noise_threshold(none, 3) < 0);
}

TEST_HARNESS_MAIN
