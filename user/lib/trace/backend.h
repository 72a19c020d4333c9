/* SPDX-License-Identifier: MIT */
/* Between the core, which owns inputs, threads, order and filters, and each trace protocol. */
#ifndef TRACE_BACKEND_H
#define TRACE_BACKEND_H

#include "base/file.h"
#include "trace/recording.h"
#include "trace/trace.h"

struct trace {
	struct trace_options options;
	struct mapped_file input; /* empty for a snapshot */
	struct recording recording; /* empty for a snapshot */
	struct process_table *processes; /* committed before a protocol's open() */
	struct trace_summary summary;
	/* Loss and padding that opening found. Every pass starts from these figures. */
	struct tally opened;

	/* Set by the protocol. */
	const struct trace_protocol *protocol;
	void *decoder;
	size_t nr_chunks; /* jobs of a count */
	size_t nr_dump_chunks;
	size_t nr_streams;
};

struct pass;

/* One thread's share of a pass. */
struct trace_worker {
	struct trace *trace;
	struct tally tally;
	void *state; /* the protocol's; NULL at first */
	struct bytes text; /* what dump() appends to */
	struct pmukit_error err;

	/* private */
	struct pass *pass;
	unsigned int number;
	size_t job;
	u64 rows_passed;
	u64 unreported;
};

/*
 * A protocol cuts the trace up three ways, the same for any number of workers. Counting all chunks
 * and reading all streams each add every byte to a tally, except those that open() put in
 * trace->opened; dumping need not. Calls return 0 or a negative errno; a message in worker->err is
 * optional. Damage is loss, never an error.
 */
struct trace_protocol {
	/* Chunks start in the order of their numbers, on any worker. */
	int (*count)(struct trace_worker *worker, size_t chunk);
	int (*dump)(struct trace_worker *worker, size_t chunk);

	/*
	 * A stream is one tracer's rows, with .order never falling; the core merges the streams, and
	 * sets .stream. Append the next few rows to @rows, some hundreds at best, and return 1; or,
	 * with the last of them, 0. *@cursor is NULL at first. All streams share one worker.
	 */
	int (*read)(struct trace_worker *worker, size_t stream, void **cursor,
		    struct trace_row_list *rows);
	/* For each cursor that is not NULL, at its stream's end or when the pass is given up. */
	void (*close_cursor)(struct trace_worker *worker, void *cursor);

	/* Optional: after a worker's last count(), on its thread, to hand over what it has held. */
	int (*flush)(struct trace_worker *worker);
	/* At the end of every pass, for each worker->state that is not NULL. */
	void (*free_state)(struct trace_worker *worker);
	void (*close)(struct trace *trace);
};

u64 spe_trace_midr(const struct trace *trace, s32 cpu);

/* Each sets the protocol's part of @trace. Once .protocol is set, its close() will be called. */
int spe_trace_open(struct trace *trace, struct pmukit_error *err);
int etm_trace_open(struct trace *trace, struct pmukit_error *err);
/* Also sets trace->summary.trace_bytes, and adds its code to trace->processes and commits it. */
int snapshot_open(struct trace *trace, const char *dir, struct pmukit_error *err);

/*
 * Filter and pass on what count() found; the array is scratch afterwards. Edges have no time, so
 * the protocol itself leaves out the ranges that fail trace_wants_time().
 */
int worker_emit_records(struct trace_worker *worker, struct trace_row *rows, size_t nr);
int worker_emit_edges(struct trace_worker *worker, struct trace_edge *edges, size_t nr);

static inline bool trace_wants_time(const struct trace *trace, u64 time)
{
	return filter_allows_time(&trace->options.filter, time);
}

/* In a long dump(), call this now and then: past a megabyte it waits its turn, and writes. */
int worker_drain_text(struct trace_worker *worker);

/* Say that @bytes more of the trace were read: it drives progress, and the release of pages. */
void worker_advance(struct trace_worker *worker, u64 bytes);

#endif /* TRACE_BACKEND_H */
