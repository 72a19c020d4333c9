// SPDX-License-Identifier: GPL-2.0
/*
 * spinner MILLISECONDS [THREADS]: each thread spends that much CPU time, the main one in
 * main_work() and the others in thread_work(). With 0 it runs until killed, or for ten minutes.
 */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define THREADS_MAX 16
#define NS_PER_MS   1000000LL

static long milliseconds;

/* Long straight runs keep the time in these functions, even when every branch is traced. */
#define TIMES_8(x) x x x x x x x x
#define DEFINE_WORK(name, step)                          \
	static __attribute__((noinline)) void name(void) \
	{                                                \
		volatile long sum = 0;                   \
                                                         \
		for (int i = 0; i < 500; i++) {          \
			TIMES_8(TIMES_8(sum += (step);)) \
		}                                        \
	}

DEFINE_WORK(main_work, 1)
DEFINE_WORK(thread_work, 3)

static long long cpu_time(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000 * NS_PER_MS + used.tv_nsec;
}

/* A guest's clock runs on while its host is busy elsewhere, so a slow round counts as 1 ms. */
static void *spin(void *is_main)
{
	for (long long spent = 0; !milliseconds || spent < milliseconds * NS_PER_MS;) {
		long long start = cpu_time(), round;

		if (is_main)
			main_work();
		else
			thread_work();
		round = cpu_time() - start;
		spent += round < NS_PER_MS ? round : NS_PER_MS;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	long nr_others = argc > 2 ? strtol(argv[2], NULL, 0) - 1 : 0;
	pthread_t others[THREADS_MAX];

	if (argc < 2 || nr_others < 0 || nr_others >= THREADS_MAX)
		errx(2, "usage: spinner MILLISECONDS [THREADS]");
	milliseconds = strtol(argv[1], NULL, 0);
	alarm(600);
	for (long i = 0; i < nr_others; i++)
		if (pthread_create(&others[i], NULL, spin, NULL))
			errx(1, "cannot start a thread");
	spin(argv);
	for (long i = 0; i < nr_others; i++)
		pthread_join(others[i], NULL);
	return 0;
}
