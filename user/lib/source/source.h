/* SPDX-License-Identifier: MIT */
/*
 * The second stage of the pipeline. A source cuts an input into chunks that decode alone, and turns
 * a chunk into samples. The cuts depend on the input alone, never on the number of threads. Damage
 * is loss, never an error: reading all the chunks adds every byte to a tally, except those that
 * open() put in the input's.
 */
#ifndef SOURCE_SOURCE_H
#define SOURCE_SOURCE_H

#include "base/jobs.h"
#include "input/input.h"
#include "source/sample.h"

struct field;

/* What a source's samples can say. Later stages ask these, and never which source it is. */
enum offer {
	OFFERS_RANGES = 1 << 0, /* every instruction that ran, with exact counts */
	OFFERS_OPERATIONS = 1 << 1, /* traits, latencies, data addresses and data sources */
	OFFERS_BRANCHES = 1 << 2,
	OFFERS_STACKS = 1 << 3,
	OFFERS_PERIODS = 1 << 4,
	OFFERS_EVENTS = 1 << 5, /* event bits, which source_event_mask() knows by name */
	OFFERS_CYCLES = 1 << 6, /* of ranges */
};

struct source_options {
	bool opencsd; /* leave all ETM trace to OpenCSD */
	bool samples; /* where there is no trace, read the first event that has samples */
	bool stacks; /* if that has no stacks, read the first event that has, if there is one */
	const char *event; /* read this event, be it the trace or not; or NULL */
};

/* The chunks of one tracer or ring. Their numbers are consecutive, and in program order. */
struct stream {
	size_t first;
	size_t end;
};

/* An event of the recording that has ordinary samples. */
struct sampled_event {
	char *name;
	u64 samples;
	size_t index; /* among the recording's events */
	bool chosen;
	bool has_stacks;
};

struct source {
	const struct source_type *type;
	struct input *input;
	struct source_options options;
	u32 offers;
	bool in_ticks; /* its times are a counter's values, which the input cannot turn into ns */
	bool untimed; /* it is known that no sample has a time */
	const char *no_stacks; /* without OFFERS_STACKS: why not, with the cure */
	bool chosen_for_stacks; /* in place of what would have been read */
	ARRAY(struct sampled_event) events;
	ARRAY(struct stream) streams;
	size_t nr_chunks;
	ARRAY(size_t)
	file_order; /* the chunks as they lie in the file, which is quickest to read */
	size_t nr_dump_jobs;
	void *state; /* the type's */
};

/* One thread's share of a pass. All its readers use it. */
struct source_worker {
	const struct source *source;
	u32 needs;
	/* Ranges within these times are never counted together with ranges outside them. */
	struct span times;
	unsigned int nr_workers; /* in the pass, so that caches can share a bound on memory */
	struct tally tally;
	u64 bytes_read; /* the type adds to this, for the display of progress */
	void *state; /* the type's; NULL at first */
};

/* Calls that return an int give a negative errno on failure. */
struct source_type {
	const char *name; /* for programs: "spe" */
	const char *title; /* for people: "SPE trace" */
	const char *unit; /* what a count is of: "Records" */
	const char *pmu; /* how the names of its PMUs start, if it is a kind of trace */
	const char *if_simulated; /* what a test PMU's recording can be trusted for */
	const struct field *const *fields; /* the columns of its rows, then NULL */
	const char *text_fields; /* the main ones, with commas between them */

	/* Whether this type is the one to read @source->input, given @source->options. */
	bool (*claims)(const struct source *source);
	/* Sets the rest of @source. close() is called even if it fails. */
	int (*open)(struct source *source, struct pmukit_error *err);
	void (*close)(struct source *source);
	/* For a live input that has moved on to new bytes: replace the chunks with theirs. */
	int (*advance)(struct source *source);

	/* A reader takes one chunk at a time. NULL if memory ran out. */
	void *(*reader_new)(struct source_worker *worker);
	void (*reader_free)(void *reader);
	/* With @follows, the reader has just read the chunk before this one in its stream. */
	int (*start)(void *reader, size_t chunk, bool follows);
	/* Gives the number of samples, at most @room; 0 at the chunk's end. */
	int (*read)(void *reader, struct sample *samples, size_t room);
	/* Optional. Like read(), for what was held back to be counted; 0 once there is no more. */
	int (*drain)(void *reader, struct sample *samples, size_t room);
	/* At the end of a pass, for a worker whose state is not NULL. */
	void (*worker_free)(struct source_worker *worker);

	/* The rest are optional. Append the packets of one dump job to its text. */
	int (*dump)(struct source_worker *worker, struct job *job);
	/* Store up to @room addresses within the sample's calling instructions, innermost first. */
	size_t (*callers)(const struct source *source, const struct sample *sample, u64 *addresses,
			  size_t room);
	/* Append a line for each thing that is worth knowing, but no loss. False on lack of memory. */
	bool (*notes)(const struct source *source, const struct tally *tally, struct bytes *lines);
	/* What kind of exception a number stands for, such as "data-fault"; or NULL. */
	const char *(*exception_name)(const struct source *source, unsigned int number);
};

/* For an input with nothing to read. It has no chunks. */
extern const struct source_type no_source;

/* Call source_close() after a failure too. */
int source_open(struct source *source, struct input *input, const struct source_options *options,
		struct pmukit_error *err);
void source_close(struct source *source);
/* Move a live input on to its next bytes: 1, 0 if none are ready, or -ENOMEM. */
int source_advance(struct source *source);

/* Where a branch's target, or a caller, was mapped. @when may be from just before that. */
static inline struct mapping_answer source_find_mapping(const struct source *source,
							const struct context *context, u64 when,
							u64 address)
{
	return process_find_mapping_from(source->input->processes, context->space, when, address);
}

/* The event bits that @name, as people type it, stands for; or a message that lists the names. */
int source_event_mask(const char *name, u64 *mask, struct pmukit_error *err);
/* "fast path", "OpenCSD" or both; NULL if @tally holds no ETM trace. */
const char *source_decoder(const struct tally *tally);
/* Such as "1.5.5". */
const char *source_opencsd_version(void);

/* For a type's open(): the chunks from the end of the last stream up to @end are a stream. */
bool source_add_stream(struct source *source, size_t end);
/* Likewise, after the last stream: fill in the file order, given where each chunk's bytes are. */
bool source_sort_chunks(struct source *source,
			const void *(*bytes_of)(const struct source *source, size_t chunk));

#endif /* SOURCE_SOURCE_H */
