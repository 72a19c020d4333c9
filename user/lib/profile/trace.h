/* SPDX-License-Identifier: MIT */
/*
 * An input with its source and its filter, and the passes that send its samples through the
 * pipeline: source, flow (locations, targets, stacks), filter, consumer. A pass either counts, in
 * parallel and in any order, or gives the samples in time order. One pass runs at a time, and each
 * that reaches its end leaves a new summary.
 */
#ifndef PROFILE_TRACE_H
#define PROFILE_TRACE_H

#include "profile/filter.h"
#include "source/source.h"

/* What the pointers lead to must outlast the trace. */
struct trace_options {
	struct input_options input;
	struct source_options source;
	struct filter filter;
	/* If not 0, a count reads only about this many samples, and leaves the summary as it is. */
	u64 sample_limit;
	unsigned int workers; /* 0 for jobs_default_workers() */
	unsigned int number; /* tells it from the other recordings of one report */
	/* Lines and inlined functions only add detail to the result, so their lack needs no note. */
	bool debug_data_is_optional;
	/* Called now and then during a pass, by one thread at a time. */
	void (*progress)(u64 bytes_done, u64 bytes);
};

/* What the latest pass found. Filters change only @passed, since the rest describes the input. */
struct trace_summary {
	struct tally tally;
	ARRAY(struct loss) losses; /* by time */
	ARRAY(struct loss) totals; /* the same, merged by reason and subject; the CPU is -1 */
	u64 trace_bytes;
	bool is_snapshot; /* whose losses have other cures */
	u64 passed; /* of the tally's records and ranges, those that passed the filter */
};

/* Consumers read these members, and between passes may change the filter and the limit. */
struct trace {
	struct trace_options options; /* .workers is never 0 */
	struct input input;
	struct source source;
	struct trace_summary summary;
	bool has_times; /* see trace_find_times() */
	struct span times;
	struct frame_table *frames; /* private */
};

struct trace_list {
	struct trace **items;
	size_t nr;
	size_t room;
};

/* @path is as for input_open(). NULL on failure. */
struct trace *trace_open(const char *path, const struct trace_options *options,
			 struct pmukit_error *err);
/* For one AUX ring: see input/live.h. Only a cursor can read it. */
struct trace *trace_open_live(const struct pmukit_etm_source *etm, struct pmukit_error *err);
void trace_close(struct trace *trace);

/* Set @sum to that of the traces' summaries. False if memory ran out; free it even so. */
bool trace_summary_merge(struct trace_summary *sum, const struct trace_list *traces);
void trace_summary_free(struct trace_summary *summary);

static inline bool trace_offers(const struct trace *trace, u32 offers)
{
	return (trace->source.offers & offers) == offers;
}

/* The input holds nothing that can be read, or nothing that was asked for. */
static inline bool trace_is_empty(const struct trace *trace)
{
	return trace->source.type == &no_source;
}

/*
 * Which worker gets which samples differs from run to run, so a sink must only add things up.
 * @worker is below options.workers, and one number never runs twice at once. The callbacks may be
 * NULL. They return 0, or a negative errno that ends the pass.
 *
 * With NEED_STACKS, unless NEED_STREAM_ORDER is set too, a range is split where it runs on into
 * another function, inlined or not.
 */
struct sink {
	u32 needs;
	int (*add)(void *arg, unsigned int worker, const struct sample *samples, size_t nr);
	/* On each worker's own thread, after its last add(). */
	int (*finish)(void *arg, unsigned int worker);
	void *arg;
	/* Before each chunk. With NEED_TIMES, a chunk gives the same samples in every run. */
	void (*start)(void *arg, unsigned int worker, size_t chunk);
};

/* One parallel pass, which gives every sample to each of the @nr sinks. */
int trace_count(struct trace *trace, const struct sink *sinks, size_t nr, struct pmukit_error *err);

/* Samples in time order across streams, in bounded memory, decoded by the thread that reads. */
struct trace_cursor;

/* NEED_TIMES is implied. A range is never split, and has the stack of its first instruction. */
struct trace_cursor *trace_cursor_open(struct trace *trace, u32 needs, struct pmukit_error *err);
/* Gives the number of samples, at most @room; 0 at the end, or when a live ring needs more bytes. */
int trace_cursor_read(struct trace_cursor *cursor, struct sample *samples, size_t room,
		      struct pmukit_error *err);
void trace_cursor_close(struct trace_cursor *cursor);

/* A whole pass with a cursor, for a consumer that would rather be called. It is worker 0. */
int trace_walk(struct trace *trace, const struct sink *sink, struct pmukit_error *err);

/* The packets as text, in the file's order. */
int trace_dump(struct trace *trace, const struct text_sink *output, struct pmukit_error *err);

#endif /* PROFILE_TRACE_H */
