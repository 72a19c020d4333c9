// SPDX-License-Identifier: GPL-2.0
/*
 * straight-loop LAPS: runs one loop with no branch inside. Prints "PC KIND ADDRESS" for each of its
 * loads and stores, and "PC branch TARGET" for its end.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __aarch64__
#define GROUPS	   16
#define GROUP_SIZE 6 /* instructions */

static long array[4 * GROUPS];

static __attribute__((noipa, aligned(512))) void straight(long *base, long laps)
{
	asm volatile("1: .set at, 0; .rept 16\n"
		     "ldr x2, [%1, at]; str x2, [%1, at + 8]; ldr q0, [%1, at + 16]\n"
		     "fadd d1, d1, d1; add v2.4s, v2.4s, v0.4s; add x3, x3, x2\n"
		     ".set at, at + 32; .endr\n"
		     "subs %0, %0, 1; b.ne 1b"
		     : "+r"(laps)
		     : "r"(base)
		     : "x2", "x3", "v0", "v1", "v2", "cc", "memory");
}

int main(int argc, char **argv)
{
	unsigned long start = (unsigned long)straight, pc = start;
	long laps = argc == 2 ? strtol(argv[1], NULL, 10) : 0;

	if (laps < 1)
		errx(2, "usage: straight-loop LAPS");
	straight(array, laps);
	for (long *at = array; at < array + 4 * GROUPS; at += 4, pc += 4 * GROUP_SIZE) {
		printf("%lx load %lx\n", pc, (unsigned long)at);
		printf("%lx store %lx\n", pc + 4, (unsigned long)(at + 1));
		printf("%lx load %lx\n", pc + 8, (unsigned long)(at + 2));
	}
	printf("%lx branch %lx\n", pc + 4, start);
	return 0;
}
#else
int main(void)
{
	errx(2, "this program is for arm64");
}
#endif
