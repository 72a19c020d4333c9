/* SPDX-License-Identifier: MIT */
/* What both kinds of pass share: each worker's stages, the progress, and the summary at the end. */
#ifndef PROFILE_PASS_H
#define PROFILE_PASS_H

#include <pthread.h>

#include "profile/flow.h"
#include "profile/trace.h"

struct worker {
	struct pass *pass;
	unsigned int number;
	struct source_worker source;
	void *reader; /* in a count */
	struct flow flow;
	struct filter_cache filter;
	u64 passed;
	struct sample samples[SAMPLE_BATCH];
};

struct pass {
	struct trace *trace;
	u32 needs;
	const struct filter *filter; /* NULL if all samples pass */
	unsigned int nr_workers;
	struct worker *workers[MAX_WORKERS]; /* made at first use */
	pthread_mutex_t lock; /* covers @bytes_read, and the calls that show progress */
	u64 bytes_read;
};

/* Adds to @needs what they imply. Call pass_free() even if this fails. */
int pass_init(struct pass *pass, struct trace *trace, u32 needs, unsigned int nr_workers,
	      struct pmukit_error *err);
void pass_free(struct pass *pass);
/* After a pass that saw all of the input, make the workers' figures the trace's summary. */
int pass_summarize(struct pass *pass, struct pmukit_error *err);

/* NULL if memory ran out. */
struct worker *pass_worker(struct pass *pass, unsigned int number);
/* Gives how many samples are left, at the front; or -ENOMEM. */
int worker_filter(struct worker *worker, struct sample *samples, size_t nr);
/* Call this after each read. It shows progress, and gives the input's pages back. */
void worker_report(struct worker *worker);

#endif /* PROFILE_PASS_H */
