// SPDX-License-Identifier: GPL-2.0
/* Under "qemu-aarch64 -singlestep", a timer's signal can arrive before any instruction. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>

#include "sampler.h"

#define NR_WORDS     (1 << 25)
#define SAMPLE_WORDS 33 /* x0 to x30, sp and pc */
#define INTERVAL_US  500

/* The log: note_object()'s address; then 0 and the registers, or an object's start, size and type. */
static unsigned long words[NR_WORDS];
static unsigned long nr_words = 1;

static void append(const unsigned long *event, unsigned long nr)
{
	unsigned long at = __atomic_fetch_add(&nr_words, nr, __ATOMIC_RELAXED);

	if (at + nr > NR_WORDS)
		abort();
	memcpy(words + at, event, nr * sizeof(*event));
}

void *note_object(void *address, unsigned long size, const char *type)
{
	if (address)
		append((unsigned long[]){ (unsigned long)address, size, (unsigned long)type }, 3);
	return address;
}

/* The registers follow the fault address. */
static void sample(int signal, siginfo_t *info, void *context)
{
	unsigned long event[1 + SAMPLE_WORDS];

	memcpy(event, &((ucontext_t *)context)->uc_mcontext, sizeof(event));
	event[0] = 0;
	append(event, 1 + SAMPLE_WORDS);
}

static __attribute__((constructor)) void start(void)
{
	struct sigaction action = { .sa_sigaction = sample, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct itimerval timer = { { 0, INTERVAL_US }, { 0, INTERVAL_US } };

	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
}

static __attribute__((destructor)) void finish(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	words[0] = (unsigned long)note_object;
	fwrite(words, sizeof(*words), nr_words, stdout);
}
