/* SPDX-License-Identifier: MIT */
/*
 * A recording, opened for decoding. Opening reads everything but the trace itself. A pass then
 * decodes it, in one of three ways: counted in any order, as rows in time order, or as a packet
 * dump. One pass runs at a time, and each that reaches its end leaves a new summary.
 */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "base/error.h"
#include "trace/row.h"

#define TRACE_MAX_WORKERS 256
/* More would cost memory, and only wait for the disk or the output. */
#define TRACE_DEFAULT_MAX_WORKERS 32

struct recording;
struct trace;

enum trace_kind {
	TRACE_NONE,
	TRACE_SPE,
	TRACE_ETM,
};

struct span_list {
	struct span *items;
	size_t nr;
	size_t room;
};

struct name_list {
	const char **items;
	size_t nr;
	size_t room;
};

/* A row must pass every test that is set, and may match any item of a list. Zeroed, all pass. */
struct trace_filter {
	struct span_list cpus, pids, tids;
	struct name_list comms;
	struct name_list programs; /* paths or base names */
	struct name_list symbols; /* demangled or not */
	bool has_times;
	struct span times;
	/* SPE only */
	u32 operations; /* a bit for each enum spe_operation */
	u64 events; /* all of these must be set */
	u32 min_latency;
};

static inline bool filter_allows_time(const struct trace_filter *filter, u64 time)
{
	return !filter->has_times || (time != TRACE_NO_TIME && span_holds(&filter->times, time));
}

/* What the pointers lead to must outlast the trace. */
struct trace_options {
	bool raw_spe;
	const char *buffer; /* the only snapshot buffer to decode */
	const char *search[NR_IMAGE_HINTS];
	bool opencsd; /* leave all ETM trace to OpenCSD */
	unsigned int workers; /* 0: one for each CPU that we may use */
	struct trace_filter filter;
	/* Called now and then during a pass, by one thread at a time. */
	void (*progress)(u64 bytes_done, u64 bytes);
};

/* Filters change nothing here: it describes the recording. */
struct trace_summary {
	enum trace_kind kind;
	bool simulated;
	u64 trace_bytes;
	/* The rest is filled by a pass. */
	struct tally tally;
	ARRAY(struct loss) losses; /* by time */
	ARRAY(struct loss) totals; /* the same, merged by reason and subject; the CPU is -1 */
	u64 rows_passed; /* SPE records and ETM ranges that passed the filter */
};

/* @path is a perf.data file or directory, "-", a snapshot directory, or bare SPE bytes. */
struct trace *trace_open(const char *path, const struct trace_options *options,
			 struct pmukit_error *err);
void trace_close(struct trace *trace);

const struct trace_summary *trace_summary(const struct trace *trace);
struct process_table *trace_processes(const struct trace *trace);
/* Empty for a snapshot. */
const struct recording *trace_recording(const struct trace *trace);
/* For spe_source_name() and spe_event_name(); @cpu may be -1. 0 if not known. */
u64 trace_midr(const struct trace *trace, s32 cpu);
/* Callbacks get a worker number below this, and one number never runs twice at once. */
unsigned int trace_workers(const struct trace *trace);

/*
 * Which worker gets what differs from run to run, so a sink must only add things up. A callback
 * may be NULL, and returns 0 or a negative errno, which ends the pass. The rows of one call are from
 * one CPU.
 */
struct trace_sink {
	int (*records)(void *arg, unsigned int worker, const struct trace_row *rows, size_t nr);
	int (*edges)(void *arg, unsigned int worker, const struct trace_edge *edges, size_t nr);
	void *arg;
	bool brief; /* it reads none of the details in struct spe_record */
};

/* Decode in parallel: SPE goes to @sink->records, and ETM to @sink->edges. */
int trace_count(struct trace *trace, const struct trace_sink *sink, struct pmukit_error *err);

/* Rows in time order across CPUs, in bounded memory, decoded by the calling thread. */
struct trace_cursor;

struct trace_cursor *trace_cursor_open(struct trace *trace, struct pmukit_error *err);
/* Fills @rows with at most @room rows, and gives their number: 0 at the end, or an error. */
int trace_cursor_read(struct trace_cursor *cursor, struct trace_row *rows, int room,
		      struct pmukit_error *err);
void trace_cursor_close(struct trace_cursor *cursor);

/* Text is made in parallel, and comes to @write in order. Both return as a sink does. */
struct trace_printer {
	int (*format)(void *arg, unsigned int worker, const struct trace_row *rows, size_t nr,
		      struct bytes *text);
	int (*write)(void *arg, const void *text, size_t size);
	void *arg;
};

int trace_print_rows(struct trace *trace, const struct trace_printer *printer,
		     struct pmukit_error *err);
/* The packets, in the file's order. Uses only @printer->write. */
int trace_dump(struct trace *trace, const struct trace_printer *printer, struct pmukit_error *err);

#endif /* TRACE_TRACE_H */
