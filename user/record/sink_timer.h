/* SPDX-License-Identifier: MIT */
/*
 * Draining a CoreSight sink that has no interrupt. A TMC overwrites its own buffer, and the driver
 * copies that to a ring only when the sink's last tracer stops.
 *
 * A thread's tracer stops when the thread leaves its CPU. So now and then the recorder takes the
 * CPU from one that is running, which loses none of its trace. Only if others run on, or whole CPUs
 * are traced, does it disable the tracers for a moment, and what runs meanwhile is not traced.
 */
#ifndef RECORD_SINK_TIMER_H
#define RECORD_SINK_TIMER_H

#include "record/session.h"

struct sink_timer {
	u64 interval_ns;
	u64 wrapped_size; /* the largest AUX record of a sink that had wrapped, or 0 */
	u64 truncations; /* the total at the last drain */
	struct session_times before; /* the recording began */
	struct cpus allowed; /* where the recorder may run */
};

/* Call it once the tracers are enabled. */
void sink_timer_start(struct sink_timer *timer, const struct session *session);

/* Have the sinks copied to the rings and those to the file, and choose the next interval. */
int sink_timer_drain(struct sink_timer *timer, struct session *session,
		     const struct ring_sink *sink, struct pmukit_error *err);

/* Call it before the tracers are disabled for good. Fills in the time that was not traced. */
void sink_timer_finish(const struct sink_timer *timer, const struct session *session,
		       struct record_totals *totals);

#endif /* RECORD_SINK_TIMER_H */
