/* SPDX-License-Identifier: MIT */
/* A whole pass over the rows in time order, for callers that would rather be called. */
#ifndef TRACE_WALK_H
#define TRACE_WALK_H

#include "trace/trace.h"

/* @visit returns 0, or a negative errno that ends the pass. */
int trace_walk(struct trace *trace,
	       int (*visit)(void *arg, const struct trace_row *rows, size_t nr), void *arg,
	       struct pmukit_error *err);

/* In parallel: a worker is given all the rows of one stream, in order, and then those of another. */
struct stream_visitor {
	int (*visit)(void *arg, unsigned int worker, u32 stream, const struct trace_row *rows,
		     size_t nr);
	void *arg;
};

int trace_walk_streams(struct trace *trace, struct stream_visitor visitor,
		       struct pmukit_error *err);

#endif /* TRACE_WALK_H */
