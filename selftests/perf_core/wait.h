/* SPDX-License-Identifier: GPL-2.0 */
/* Waiting that holds on a slow or busy machine. */
#ifndef PERF_CORE_WAIT_H
#define PERF_CORE_WAIT_H

#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#define PATIENCE_SECONDS 20

/* Sleeps for a moment, unless the time since *@start is up. *@start is 0 at first. */
static inline bool keep_waiting(time_t *start)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (!*start)
		*start = now.tv_sec;
	usleep(1000);
	return now.tv_sec - *start < PATIENCE_SECONDS;
}

/* Evaluates to whether @condition came true in time. */
/* clang-format off */
#define WAIT_UNTIL(condition)					\
	({							\
		time_t __start = 0;				\
		bool __met;					\
								\
		do {						\
			__met = (condition);			\
		} while (!__met && keep_waiting(&__start));	\
		__met;						\
	})
/* clang-format on */

/*
 * For showing that something does not happen. The driver writes what it can whenever a traced
 * task is switched out, so each sleep is a chance for it, however busy the machine is.
 */
static inline void give_chances(void)
{
	for (int i = 0; i < 10; i++)
		usleep(1000);
}

#endif /* PERF_CORE_WAIT_H */
