/* SPDX-License-Identifier: MIT */
/* Tasks that exist before a recording starts, of which the kernel will report nothing. */
#ifndef RECORD_TASKS_H
#define RECORD_TASKS_H

#include "record/plan.h"
#include "record/ring.h"

/* The threads that -p and -t name, each once. The caller frees @threads, after a failure too. */
int tasks_find_threads(const struct record_options *options, struct pids *threads,
		       struct pmukit_error *err);

/* Write the names and mappings of the tasks that @plan records. */
int tasks_describe(const struct plan *plan, const struct ring_sink *sink, struct pmukit_error *err);

#endif /* RECORD_TASKS_H */
