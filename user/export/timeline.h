/* SPDX-License-Identifier: MIT */
/*
 * When each call of each thread began and ended. A timeline grows with the trace, so its events wait
 * in a temporary file until they are read back, any number of times.
 */
#ifndef EXPORT_TIMELINE_H
#define EXPORT_TIMELINE_H

#include "export/stacks.h"

struct track {
	u64 pid, tid; /* made up if they are not known, and distinct between recordings */
	const char *comm;
	bool in_ticks; /* its times are a counter's, and not ns */

	/* The rest is private: the time of the last timestamp, and the ns for each instruction. */
	u64 start;
	double pace;
	u64 time; /* of the last event */
	bool just_began;
};

struct call_event {
	u64 time;
	size_t track;
	size_t stack; /* whose last frame is the call */
	bool ends;
};

struct timeline {
	struct map stacks;
	ARRAY(struct track) tracks;

	/* The rest is private. */
	FILE *file;
	u64 nr_written; /* records in the file */
	ARRAY(struct record) records; /* those that follow them */
};

/* These serve as a format's members, for a state that is a struct timeline. */
void timeline_init(struct exporter *e);
void timeline_free(struct exporter *e);
int timeline_collect(struct exporter *e, struct trace *trace, struct pmukit_error *err);

/* Give each event to @visit. Within a track they nest, and time never goes back. 0 or an errno. */
int timeline_read(struct timeline *timeline,
		  int (*visit)(void *arg, const struct call_event *event), void *arg);

#endif /* EXPORT_TIMELINE_H */
