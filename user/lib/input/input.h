/* SPDX-License-Identifier: MIT */
/*
 * The first stage of the pipeline. A perf.data file, folder or pipe, a snapshot, bare bytes and a
 * live ring all become one thing: buffers of trace, and the sideband that says who ran what. No
 * trace is decoded here. Once it is open, an input that is not live never changes, so any number of
 * threads may read it.
 */
#ifndef INPUT_INPUT_H
#define INPUT_INPUT_H

#include "base/file.h"
#include "input/recording.h"

struct pmukit_etm_source;

/* What the pointers lead to must outlast the input. */
struct input_options {
	bool raw_spe; /* the file is bare SPE bytes */
	const char *buffer; /* the only snapshot buffer to decode */
	const char *search[NR_IMAGE_HINTS];
	struct process_table *share_programs; /* see process_share_programs(); or NULL */
};

struct input {
	char *name; /* for messages */
	struct mapped_file file; /* empty for a snapshot or a live ring */
	struct recording recording; /* empty for a snapshot */
	struct process_table *processes;
	struct snapshot *snapshot; /* or NULL */
	struct live_ring *live; /* or NULL */
	u64 trace_bytes;
	bool simulated; /* a test PMU made it */
	/* The loss and padding that are known without decoding. Every pass starts from these. */
	struct tally tally;
};

/* Call input_close() after a failure too. @path may be "-". */
int input_open(struct input *input, const char *path, const struct input_options *options,
	       struct pmukit_error *err);
/* SPE if @etm is NULL. See input/live.h for what follows. */
int input_open_live(struct input *input, const struct pmukit_etm_source *etm,
		    struct pmukit_error *err);
void input_close(struct input *input);

/* Whether one of the recorded events belongs to a PMU whose name starts with @prefix. */
bool input_used_pmu(const struct input *input, const char *prefix);

#endif /* INPUT_INPUT_H */
