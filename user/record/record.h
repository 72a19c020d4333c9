/* SPDX-License-Identifier: MIT */
/* Recording events, and their SPE or ETM trace, to a perf.data. */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include <sys/types.h>

#include "event/cpus.h"

struct pids {
	pid_t *items;
	size_t nr;
	size_t room;
};

struct record_totals {
	u64 file_bytes;
	u64 trace_bytes;
	u64 samples; /* of events that are not trace */
	u64 throttles; /* times that the kernel paused such an event for sampling too fast */
	u64 snapshots;
	u64 truncations; /* times that trace was dropped for want of room */
	u64 collisions;
	u64 partial_records;
	u64 lost_records; /* of the data rings: mappings, switches, AUX records */
};

/* As a frequency: the highest that the kernel allows. */
#define RECORD_MAX_FREQUENCY UINT64_MAX

/* Zero means the default throughout. */
struct record_options {
	const char *events;
	const char *filter;
	const char *output; /* "-" is standard output */
	char *const *cmdline; /* stored in the file */

	/* The command is the target unless there is another; then it only times the recording. */
	char *const *command;
	struct pids processes;
	struct pids threads;
	bool all_cpus;
	const struct cpus *cpus; /* with no process or thread, all that runs on them */

	bool per_thread;
	bool no_inherit;
	bool timestamps;
	bool data_mappings;
	bool kcore;
	u64 period;

	/* For events that are not trace. The texts are values of call-graph and branch_type terms. */
	u64 frequency;
	bool weights;
	const char *call_graph;
	const char *branch_filter;

	/* In bytes, rounded up to a power of two pages. Without privilege the defaults are small. */
	u64 data_size;
	u64 aux_size;
	bool privileged;

	bool snapshot;
	bool snapshot_on_exit;
	u64 snapshot_size;

	/* Either may be NULL. A note is a line that the user should see. */
	void (*note)(const char *text);
	void (*progress)(const struct record_totals *totals);
};

enum record_trace {
	RECORD_NO_TRACE,
	RECORD_SPE,
	RECORD_ETM,
};

struct record_result {
	struct record_totals totals;
	enum record_trace trace;
	bool sampled; /* some event was set up to take ordinary samples */
	u64 data_size; /* of the rings */
	u64 aux_size;
	bool started; /* there is an output, even if the recording then failed */
	int command_status; /* as a shell gives it; 0 if the recorder itself ended the command */
};

/*
 * Record until the command or the targets end, or SIGINT, SIGTERM or SIGHUP arrives. SIGUSR2 takes
 * a snapshot. Those signals and SIGCHLD are blocked meanwhile, so call it from the only thread.
 */
int record_run(const struct record_options *options, struct record_result *result,
	       struct pmukit_error *err);

#endif /* RECORD_RECORD_H */
