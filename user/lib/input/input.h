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

/* Whether the file is bare trace bytes, and which. */
enum input_raw {
	INPUT_NOT_RAW,
	INPUT_RAW_SPE,
	INPUT_RAW_ETM, /* CoreSight frames, as an ETR, ETF or ETB holds them */
	INPUT_RAW_TRBE, /* the bytes of one ETE */
};

/* What the pointers lead to must outlast the input. */
struct input_options {
	enum input_raw raw;
	/* For bare CoreSight trace: "NAME=VALUE,..." or NULL; and "FILE" or "FILE@ADDRESS" each. */
	const char *registers;
	const char *const *code;
	size_t nr_code;
	const char *buffer; /* the only snapshot buffer to decode */
	const char *search[NR_IMAGE_HINTS];
	struct process_table *share_programs; /* see process_share_programs(); or NULL */
};

struct input {
	char *name; /* for messages */
	struct mapped_file file; /* empty for a snapshot or a live ring */
	struct recording recording; /* empty for a snapshot */
	struct process_table *processes;
	struct archive *archive; /* that it was unpacked from, or NULL */
	struct snapshot *snapshot; /* or NULL; bare CoreSight trace has one too */
	struct live_ring *live; /* or NULL */
	u64 trace_bytes;
	bool simulated; /* a test PMU made it */
	/* The loss and padding that are known without decoding. Every pass starts from these. */
	struct tally tally;
	struct bytes notes; /* a line for each thing about it that is worth knowing, but no loss */
};

/* Call input_close() after a failure too. @path may be "-". */
int input_open(struct input *input, const char *path, const struct input_options *options,
	       struct pmukit_error *err);
/* SPE if @etm is NULL. See input/live.h for what follows. */
int input_open_live(struct input *input, const struct pmukit_etm_source *etm,
		    struct pmukit_error *err);
void input_close(struct input *input);

/* Add a line to the notes. False if memory ran out. */
__printf(2, 3) bool input_note(struct input *input, const char *format, ...);

/* Whether one of the recorded events belongs to a PMU whose name starts with @prefix. */
bool input_used_pmu(const struct input *input, const char *prefix);

#endif /* INPUT_INPUT_H */
