// SPDX-License-Identifier: GPL-2.0
/* Code with known counts. The check finds lines by the words in their comments. */
#include "work.h"

static volatile unsigned long total;

__attribute__((noinline)) void often(unsigned long i)
{
	total += i; /* often */
}

__attribute__((noinline)) void seldom(unsigned long i)
{
	total ^= i; /* seldom */
}

__attribute__((noinline)) void never(void)
{
	total = 0; /* never */
}

unsigned long work(unsigned long rounds)
{
	for (unsigned long i = 0; i < rounds; i++) {
		if (i > ROUNDS)
			never();
		if (i % 10 == 3)
			seldom(i);
		often(i);
	}
	return total;
}
