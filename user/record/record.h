/* SPDX-License-Identifier: MIT */
/* Recording events, and their SPE or ETM trace, to a perf.data. */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include <sys/types.h>
#include <time.h>

#include "event/cpus.h"

#define NS_PER_MS UINT64_C(1000000)

/* perf's rings for an ordinary user, which fit in perf_event_mlock_kb; and the least of any use. */
#define RECORD_SMALL_DATA_SIZE (UINT64_C(256) << 10)
#define RECORD_SMALL_AUX_SIZE  (UINT64_C(128) << 10)
#define RECORD_LEAST_RING_SIZE (UINT64_C(16) << 10)

/*
 * SPE and TRBE write up to a page boundary, and never into the page before the reader's tail. With
 * two pages they stop at the end of the first, before any reader has been woken.
 */
#define RECORD_LEAST_AUX_PAGES 4

/* The descriptors that the recorder needs beside those of its events. */
#define RECORD_SPARE_FILES 32

static inline u64 record_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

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
	u64 failed_starts; /* times that the CoreSight driver could not enable a tracer */
	u64 drains; /* times that the tracers were stopped to drain a sink */
	u64 running_ns; /* with such a sink: the targets' CPU time */
	u64 untraced_ns; /* and how much of it was not traced */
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
	const char
		*cgroups; /* with CPUs as the target: one name, or a list of one for each event */
	u64 delay_ms; /* before the events start; tasks and mappings are recorded meanwhile */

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

	/* For a sink with no interrupt. By default the interval follows the rate of trace. */
	u64 drain_ms;
	bool no_drain;

	int compression; /* a level of zstd */
	bool no_cache;
	const char *cache_directory;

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
	bool began; /* the events were enabled, after any delay */
	struct cpus missed_cpus; /* online for some of that time, but not recorded */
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
