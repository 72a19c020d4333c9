/* SPDX-License-Identifier: MIT */
/* One pass over a trace: numbered jobs, the threads that run them, and their output in order. */
#ifndef TRACE_PASS_H
#define TRACE_PASS_H

#include <pthread.h>

#include "trace/backend.h"

#define PASS_UNKNOWN_JOBS SIZE_MAX

/* Positive results of a job. */
enum {
	PASS_NO_MORE_JOBS = 1,
};

struct pass {
	struct trace *trace;
	const struct trace_sink *sink;
	const struct trace_printer *printer;
	void *arg;
	size_t nr_jobs;
	/* Optional. Runs first, for one job at a time and in their order. */
	int (*fetch)(struct trace_worker *worker);
	/* What it leaves in worker->text goes to the printer. */
	int (*run)(struct trace_worker *worker, size_t job);
	int (*flush)(struct trace_worker *worker);

	/* private */
	struct trace_worker *workers;
	unsigned int nr_workers;
	pthread_mutex_t job_lock; /* taken before @lock */
	size_t next_job;
	pthread_mutex_t lock;
	pthread_cond_t turn_moved;
	size_t turn; /* the job whose text may be written */
	struct trace_worker *failed;
	int error;
	u64 bytes_done;
};

/* Fill in the public members first. Call pass_free() even if this fails. */
int pass_init(struct pass *pass, unsigned int nr_workers, struct pmukit_error *err);
int pass_run(struct pass *pass, struct pmukit_error *err);
/* After a pass that saw all of the trace: make the workers' figures the trace's summary. */
int pass_summarize(struct pass *pass, struct pmukit_error *err);
void pass_free(struct pass *pass);

/* Give @ret, with the worker's message or else a plain one. */
int worker_error(const struct trace_worker *worker, int ret, struct pmukit_error *err);

#endif /* TRACE_PASS_H */
