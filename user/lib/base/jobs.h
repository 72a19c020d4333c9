/* SPDX-License-Identifier: MIT */
/*
 * Numbered jobs, run by a few threads. Jobs start in the order of their numbers and may end in any.
 * Text that they make is written in that order too, so output does not depend on the threads.
 */
#ifndef BASE_JOBS_H
#define BASE_JOBS_H

#include "base/array.h"
#include "base/error.h"

#define MAX_WORKERS 256

/* As the number of jobs: fetch() says when there are no more, by returning JOBS_END. */
#define JOBS_UNKNOWN SIZE_MAX
#define JOBS_END     1

/* Where text goes. write() returns 0 or a negative errno, and is called by one thread at a time. */
struct text_sink {
	int (*write)(void *arg, const void *text, size_t size);
	void *arg;
};

/* A worker's current job. The worker keeps this structure from one job to the next. */
struct job {
	void *arg;
	size_t number;
	unsigned int worker;
	struct bytes text; /* for the text sink, which gets it after run() */
	struct pmukit_error err; /* optional: why a callback failed */
	struct job_pool *pool; /* private */
};

/* Each callback returns 0, or a negative errno that stops all the workers. */
struct jobs {
	size_t nr;
	unsigned int nr_workers;
	void *arg;
	/* Optional. Runs before run(), for one job at a time and in their order. */
	int (*fetch)(struct job *job);
	int (*run)(struct job *job);
	/* Optional. Runs on each worker after its last job. */
	int (*finish)(struct job *job);
	const struct text_sink *output; /* optional */
};

/* The calling thread is worker 0. */
int jobs_run(const struct jobs *jobs, struct pmukit_error *err);
/* Call this now and then in a long job. Past 4 MiB of text it waits its turn, and writes. */
int job_drain_text(struct job *job);
/* One worker for each CPU that the process may use, up to a limit. */
unsigned int jobs_default_workers(void);

#endif /* BASE_JOBS_H */
