// SPDX-License-Identifier: MIT
#include "record/sink_timer.h"

#include <sched.h>
#include <unistd.h>

#define SHORTEST_INTERVAL_NS (1 * NS_PER_MS)
#define FIRST_INTERVAL_NS    (10 * NS_PER_MS)
#define LONGEST_INTERVAL_NS  (100 * NS_PER_MS)

void sink_timer_start(struct sink_timer *timer, const struct session *session)
{
	const struct record_options *options = session->plan->options;

	*timer = (struct sink_timer){ .interval_ns = options->drain_ms * NS_PER_MS };
	if (!timer->interval_ns)
		timer->interval_ns = FIRST_INTERVAL_NS;
	/* A command's exec enables all of its events at one instant. */
	if (!session->plan->tracer->attr.perf.enable_on_exec)
		timer->before = session_times(session);
	sched_getaffinity(0, sizeof(timer->allowed), (cpu_set_t *)&timer->allowed);
}

void sink_timer_finish(const struct sink_timer *timer, const struct session *session,
		       struct record_totals *totals)
{
	struct session_times after = session_times(session);
	u64 traced = after.traced_ns - timer->before.traced_ns;

	totals->running_ns = after.running_ns - timer->before.running_ns;
	if (totals->drains && totals->running_ns > traced)
		totals->untraced_ns = totals->running_ns - traced;
}

/*
 * Aim to fill a third of the room, so that the rate can double. A sink's buffer can be smaller
 * than the ring, and only a record from one that wrapped shows its size.
 */
static void adapt(struct sink_timer *timer, u64 ring_size, u64 largest, bool wrapped)
{
	u64 next = 2 * timer->interval_ns, room;

	if (wrapped)
		timer->wrapped_size = max(timer->wrapped_size, largest);
	room = timer->wrapped_size ?: ring_size;
	if (wrapped)
		next = timer->interval_ns / 4;
	else if (6 * largest > room)
		next = (u64)((double)timer->interval_ns * (double)room / (double)(3 * largest));
	timer->interval_ns = min(max(next, SHORTEST_INTERVAL_NS), LONGEST_INTERVAL_NS);
}

/* The driver takes a ring's free space as it is when the tracer starts. */
static bool rings_are_crowded(const struct session *session)
{
	array_for_each(ring, &session->rings)
		if (ring_unread_trace(ring) > ring->aux_size / 2)
			return true;
	return false;
}

/* A real-time thread would keep the recorder waiting. */
static bool can_take_cpu(const struct sink_timer *timer, const struct ring *ring)
{
	int policy;

	if (ring->running_tid <= 0 || ring->running_tid == getpid() ||
	    !cpus_has(&timer->allowed, ring->running_cpu))
		return false;
	policy = sched_getscheduler(ring->running_tid) & ~SCHED_RESET_ON_FORK;
	return policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE;
}

/* Returns the thread that had to leave it, or 0. */
static pid_t take_a_cpu(const struct sink_timer *timer, const struct session *session)
{
	array_for_each(ring, &session->rings) {
		struct cpus only = {};

		if (!can_take_cpu(timer, ring))
			continue;
		cpus_add(&only, ring->running_cpu);
		if (!sched_setaffinity(0, sizeof(only), (cpu_set_t *)&only))
			return ring->running_tid;
	}
	return 0;
}

/* The @displaced thread may be running elsewhere by now, but its tracer has stopped on the way. */
static bool others_run(const struct session *session, pid_t displaced)
{
	array_for_each(ring, &session->rings)
		if (ring->running_tid && ring->running_tid != displaced)
			return true;
	return false;
}

static int stop_and_start(struct session *session, const struct ring_sink *sink,
			  struct pmukit_error *err)
{
	int ret;

	session_disable(session, SESSION_TRACERS);
	if (rings_are_crowded(session))
		session_drain(session, sink);
	ret = session_enable(session, SESSION_TRACERS, err);
	sink->totals->drains++;
	session_drain(session, sink);
	return ret;
}

int sink_timer_drain(struct sink_timer *timer, struct session *session,
		     const struct ring_sink *sink, struct pmukit_error *err)
{
	const struct record_totals *totals = sink->totals;
	pid_t displaced = take_a_cpu(timer, session);
	u64 largest = 0;
	int ret = 0;

	if (displaced)
		session_drain(session, sink);
	if (plan_is_system_wide(session->plan) || others_run(session, displaced))
		ret = stop_and_start(session, sink, err);
	if (displaced)
		sched_setaffinity(0, sizeof(timer->allowed), (cpu_set_t *)&timer->allowed);

	array_for_each(ring, &session->rings) {
		largest = max(largest, ring->largest_record);
		ring->largest_record = 0;
	}
	if (!session->plan->options->drain_ms)
		adapt(timer, session->plan->aux_size, largest,
		      totals->truncations > timer->truncations);
	timer->truncations = totals->truncations;
	return ret;
}
