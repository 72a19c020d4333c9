// SPDX-License-Identifier: MIT
/* Running the events that are open: enabling them, waiting for them, and reading their counts. */
#include "record/session.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define NOT_A_COUNTER (-1)

void session_close(struct session *session)
{
	array_for_each(ring, &session->rings)
		ring_free(ring);
	array_for_each(counter, &session->counters)
		close(counter->fd);
	array_free(&session->rings);
	array_free(&session->counters);
	if (session->epoll >= 0)
		close(session->epoll);
	session->epoll = -1;
}

static bool is_among(const struct counter *counter, unsigned int which)
{
	if (!counter->event->source)
		return which & SESSION_TRACKING;
	return which & (counter->event->has_aux ? SESSION_TRACERS : SESSION_OTHERS);
}

static void set_tracing(struct session *session, unsigned int which, bool on)
{
	if (!(which & SESSION_TRACERS))
		return;
	array_for_each(ring, &session->rings)
		ring->is_tracing = on;
}

int session_enable(struct session *session, unsigned int which, struct pmukit_error *err)
{
	set_tracing(session, which, true);
	array_for_each(counter, &session->counters)
		if (is_among(counter, which) && ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0))
			return error_errno(err, "cannot enable an event");
	return 0;
}

void session_disable(struct session *session, unsigned int which)
{
	set_tracing(session, which, false);
	/* This fails only if the PMU has gone, and then the event is off already. */
	array_for_each(counter, &session->counters)
		if (is_among(counter, which))
			ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void session_drain(struct session *session, const struct ring_sink *sink)
{
	bool any = false;

	array_for_each(ring, &session->rings)
		any |= ring_drain(ring, sink, !session->plan->snapshot_size);
	if (any)
		writer_finished_round(sink->writer);
}

int session_watch(struct session *session, int fd, bool is_counter, struct pmukit_error *err)
{
	struct epoll_event event = { .events = EPOLLIN,
				     .data.fd = is_counter ? fd : NOT_A_COUNTER };

	if (epoll_ctl(session->epoll, EPOLL_CTL_ADD, fd, &event))
		return error_errno(err, "cannot wait for events");
	session->nr_watched += is_counter;
	return 0;
}

bool session_wait(struct session *session, int milliseconds)
{
	struct epoll_event ready[64];
	int nr = epoll_wait(session->epoll, ready, ARRAY_SIZE(ready), milliseconds);
	bool woken = false;

	for (int i = 0; i < nr; i++) {
		if (ready[i].data.fd == NOT_A_COUNTER) {
			woken = true;
		} else if (ready[i].events & (EPOLLHUP | EPOLLERR)) {
			epoll_ctl(session->epoll, EPOLL_CTL_DEL, ready[i].data.fd, NULL);
			session->nr_watched--;
		}
	}
	return woken;
}

struct counter_values {
	u64 count, running_ns, id;
	u64 lost; /* stays 0 on a kernel that does not count them */
};

/* They include those of the inherited copies. */
static struct counter_values read_values(const struct counter *counter)
{
	u64 format = counter->event->attr.perf.read_format & ~(u64)PERF_FORMAT_LOST;
	struct counter_values values = {};

	if (format != (PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID) ||
	    read(counter->fd, &values, sizeof(values)) < 0)
		return (struct counter_values){};
	return values;
}

u64 session_lost_records(const struct session *session)
{
	u64 lost = 0;

	array_for_each(counter, &session->counters)
		lost += read_values(counter).lost;
	return lost;
}

/* The tracking event is never disabled, so it has run for as long as its target has. */
struct session_times session_times(const struct session *session)
{
	const struct plan_event *tracer = session->plan->tracer;
	struct session_times times = {};

	array_for_each(counter, &session->counters) {
		if (counter->event == tracer)
			times.traced_ns += read_values(counter).running_ns;
		else if (!counter->event->source &&
			 (counter->cpu < 0 || cpus_has(&tracer->cpus, counter->cpu)))
			times.running_ns += read_values(counter).running_ns;
	}
	return times;
}
