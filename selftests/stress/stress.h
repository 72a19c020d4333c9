/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STRESS_STRESS_H
#define STRESS_STRESS_H

#include "selftests/guest/rig.h"
#include "selftests/random.h"

/* The PMUs from this index on come and go. */
#define FIRST_PASSING_PMU 3
#define NR_PMUS		  6
extern const char *const pmu_names[NR_PMUS];

/* A process that repeats one kind of action. Refusals are expected; crashes and hangs are not. */
struct worker {
	u64 random;
	u64 deadline;
	u64 round;
	int fail_nth; /* a descriptor, or -1 if its allocations never fail */
};

static inline u64 roll(struct worker *worker, u64 bound)
{
	return random_below(&worker->random, bound);
}

static inline bool one_in(struct worker *worker, u64 chances)
{
	return !roll(worker, chances);
}

#define pick(worker, array) ((array)[roll(worker, ARRAY_SIZE(array))])

/* Now and then, make one of the next @span kernel allocations of this thread fail. */
void endanger(struct worker *worker, unsigned int span);
void make_safe(struct worker *worker);

/* Each does one action, and returns whether the kernel accepted it. */
bool trace_something(struct worker *worker);
bool count_something(struct worker *worker);
bool control_something(struct worker *worker);
bool garble_a_request(struct worker *worker);

/* What a traced child runs; the result is its exit status. */
int victim(u64 seed);

#endif /* STRESS_STRESS_H */
