/* SPDX-License-Identifier: MIT */
/* The events of a plan, open in the kernel, with their rings. */
#ifndef RECORD_SESSION_H
#define RECORD_SESSION_H

#include "record/plan.h"
#include "record/ring.h"

/* One of the plan's events, on one CPU or thread. */
struct counter {
	const struct plan_event *event;
	int cpu; /* or -1 */
	int fd;
	u64 id;
};

struct session {
	struct plan *plan;
	ARRAY(struct counter) counters;
	ARRAY(struct ring) rings;
	int epoll;
	bool over_locked_limit; /* that is why a ring could not be mapped */
	size_t nr_watched; /* 0 once every target has ended */
};

enum session_events {
	SESSION_TRACKING = 1 << 0,
	SESSION_TRACERS = 1 << 1,
	SESSION_OTHERS = 1 << 2,
};

/*
 * Open the events, disabled, for each of @threads; -1 stands for all. An attribute that the kernel
 * will only take in a lesser form is changed in @plan, and so are rings that are too large.
 * Close the session even after a failure.
 */
int session_open(struct session *session, struct plan *plan, const struct pids *threads,
		 struct pmukit_error *err);
void session_close(struct session *session);

/* @which is a set of enum session_events. */
int session_enable(struct session *session, unsigned int which, struct pmukit_error *err);
void session_disable(struct session *session, unsigned int which);

/* Copy what the rings hold; of a snapshot's rings, only the records. */
void session_drain(struct session *session, const struct ring_sink *sink);

/* Have session_wait() end when @fd can be read. A counter is watched until its target ends. */
int session_watch(struct session *session, int fd, bool is_counter, struct pmukit_error *err);
/* Sleep until a ring wants draining or a target ends. True if what woke it is no counter. */
bool session_wait(struct session *session, int milliseconds);

/* The records that found no room, including those the kernel has had no room to report. */
u64 session_lost_records(const struct session *session);

/* Summed over the CPUs that have a tracer: how long the targets have run, and been traced. */
struct session_times {
	u64 running_ns;
	u64 traced_ns;
};

struct session_times session_times(const struct session *session);

#endif /* RECORD_SESSION_H */
