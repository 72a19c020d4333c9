// SPDX-License-Identifier: MIT
#include "record/session.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "record/doctor.h"

#define NOT_A_COUNTER (-1)

/* A thread and a CPU, either of which may be -1, and the ring that their events share. */
struct place {
	pid_t tid;
	int cpu;
	size_t first_counter;
	int ring_fd; /* -1 until there is a ring; then it is the session's last */
};

static struct plan_event *tracking_event(const struct plan *plan)
{
	return &plan->events.items[plan->events.nr - 1];
}

static bool kernel_knows(const union event_attr *attr)
{
	union event_attr copy = *attr;
	int fd = attr_open(&copy, NULL, 0, -1, -1, NULL);

	if (fd >= 0)
		close(fd);
	return fd != -EINVAL;
}

/* Counts of lost records came with Linux 6.0, and build IDs in mappings with 5.12. */
static void suit_old_kernel(struct plan *plan)
{
	union event_attr *tracking = &tracking_event(plan)->attr;

	if (kernel_knows(tracking))
		return;
	array_for_each(event, &plan->events)
		event->attr.perf.read_format &= ~(u64)PERF_FORMAT_LOST;
	if (!kernel_knows(tracking))
		tracking->perf.build_id = 0;
}

/* Many threads on many CPUs take more descriptors than the usual soft limit allows. */
static void raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static bool user_chose_modes(const struct pmukit_event *event)
{
	union event_attr modes = { .perf.exclude_kernel = 1 };

	return event->user_bits[ATTR_FLAGS] & modes.words[ATTR_FLAGS];
}

/* After the kernel's @refusal, ask for less in @attr if the user did not insist; says what. */
static const char *ask_for_less(const struct pmukit_event *event, bool is_trace, int refusal,
				struct perf_event_attr *attr)
{
	if (refusal == -EACCES && !attr->exclude_kernel && !user_chose_modes(event)) {
		attr->exclude_kernel = 1;
		attr->exclude_hv = 1;
		return "user mode only, as this user may not profile the kernel";
	}
	if (refusal == -EOPNOTSUPP && !is_trace && attr->sample_period && !event->period_setter &&
	    !attr->branch_sample_type) {
		attr->freq = 0;
		attr->sample_period = 0;
		return "no samples, as its PMU can only count";
	}
	return NULL;
}

static int leader_fd(const struct session *session, const struct place *place,
		     const struct pmukit_event *event)
{
	for (size_t i = place->first_counter; event && i < session->counters.nr; i++)
		if (session->counters.items[i].event->source == event->leader)
			return session->counters.items[i].fd;
	return -1;
}

/* The modifier P asks for as much precision as the PMU has. A failure leaves @attr as it was. */
static int open_precisely(union event_attr *attr, const struct pmukit_event *event,
			  const struct place *place, int group, struct pmukit_error *err)
{
	union event_attr tried = *attr;
	int fd = attr_open(&tried, event ? event->pmu : NULL, place->tid, place->cpu, group, err);

	while ((fd == -EINVAL || fd == -EOPNOTSUPP) && event && event->options.max_precise &&
	       tried.perf.precise_ip) {
		tried.perf.precise_ip--;
		fd = attr_open(&tried, event->pmu, place->tid, place->cpu, group, err);
	}
	if (fd >= 0)
		*attr = tried;
	return fd;
}

static int open_event(struct session *session, const struct place *place, struct plan_event *event,
		      struct pmukit_error *err)
{
	const struct pmukit_event *source = event->source;
	int group = leader_fd(session, place, source);
	int fd = open_precisely(&event->attr, source, place, group, err);
	union event_attr lesser = event->attr;
	const char *change;

	if (fd >= 0 || !source)
		return fd;
	change = ask_for_less(source, event->trace, fd, &lesser.perf);
	if (change)
		fd = open_precisely(&lesser, source, place, group, err);
	if (fd >= 0) {
		event->attr = lesser;
		plan_note(session->plan, "%s: recording %s", source->name, change);
	} else if (event->attr.perf.branch_sample_type && (fd == -EOPNOTSUPP || fd == -EINVAL)) {
		error_set(
			err, -fd,
			"%s cannot record these branch stacks: they need a hardware event, such as cycles, of a CPU with a branch recorder (BRBE or LBR), which virtual machines seldom have",
			source->name);
	} else if (fd != -ESRCH) {
		doctor_explain(source, DOCTOR_OPEN, err);
	}
	return fd;
}

static int add_counter(struct session *session, const struct place *place, struct plan_event *event,
		       struct pmukit_error *err)
{
	const char *filter = session->plan->filters.text;
	struct counter *counter;
	int fd;

	if (!array_reserve(&session->counters, 1))
		return error_nomem(err);
	fd = open_event(session, place, event, err);
	if (fd < 0)
		return fd;
	counter = &session->counters.items[session->counters.nr++];
	*counter = (struct counter){ .event = event, .fd = fd };
	if (ioctl(fd, PERF_EVENT_IOC_ID, &counter->id))
		return error_errno(err, "cannot read an event's ID");
	if (event->has_aux && filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter))
		return error_errno(err, "%s refuses the address filter '%s'",
				   event->source->pmu->name, filter);
	return 0;
}

static int cannot_map(const struct session *session, const struct counter *counter,
		      const char *kind, u64 size, int code, struct pmukit_error *err)
{
	error_raise(err, code, true, "cannot map %s ring of %" PRIu64 " KiB", kind, size >> 10);
	doctor_explain(counter->event->source ?: session->plan->events.items[0].source, DOCTOR_MAP,
		       err);
	return -code;
}

static int add_ring(struct session *session, struct place *place, const struct counter *counter,
		    struct pmukit_error *err)
{
	const struct plan *plan = session->plan;
	struct ring *ring = array_add(&session->rings);
	int ret;

	if (!ring)
		return error_nomem(err);
	ring->where.ring = session->rings.nr - 1;
	ring->where.tid = place->tid;
	ring->where.cpu = place->cpu;
	place->ring_fd = counter->fd;

	ret = ring_map(ring, counter->fd, plan->data_size);
	if (ret)
		return cannot_map(session, counter, "a data", plan->data_size, -ret, err);
	if (!counter->event->has_aux)
		return 0;
	ret = ring_map_aux(ring, counter->fd, plan->aux_size, plan->snapshot_size);
	return ret ? cannot_map(session, counter, "an AUX", plan->aux_size, -ret, err) : 0;
}

static int watch(struct session *session, int fd, int tag, struct pmukit_error *err)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = tag };

	if (epoll_ctl(session->epoll, EPOLL_CTL_ADD, fd, &event))
		return error_errno(err, "cannot wait for events");
	return 0;
}

static int attach(struct session *session, struct place *place, const struct counter *counter,
		  struct pmukit_error *err)
{
	/* A thread has a trace event for each SPE PMU, and they cannot share an AUX ring. */
	bool own_ring = place->ring_fd < 0 || (counter->event->has_aux && place->cpu < 0);
	int ret = 0;

	if (own_ring)
		ret = add_ring(session, place, counter, err);
	else if (ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, place->ring_fd))
		ret = error_errno(err, "cannot make events share a ring");
	if (ret)
		return ret;

	if (counter->event->has_aux) {
		int *fd = array_add(&session->rings.items[session->rings.nr - 1].tracers);

		if (!fd)
			return error_nomem(err);
		*fd = counter->fd;
	}
	/* Any event of a ring hears its wake-ups, but only for as long as its own thread lives. */
	if (!own_ring && counter->event->source)
		return 0;
	session->nr_watched++;
	return watch(session, counter->fd, counter->fd, err);
}

/* Only an event with trace can map an AUX ring, so those go first. */
static int attach_all(struct session *session, struct place *place, bool with_aux,
		      struct pmukit_error *err)
{
	for (size_t i = place->first_counter; i < session->counters.nr; i++) {
		const struct counter *counter = &session->counters.items[i];
		int ret = counter->event->has_aux == with_aux ?
				  attach(session, place, counter, err) :
				  0;

		if (ret)
			return ret;
	}
	return 0;
}

static int open_place(struct session *session, struct place *place, struct pmukit_error *err)
{
	place->first_counter = session->counters.nr;
	array_for_each(event, &session->plan->events) {
		int ret;

		if (place->cpu >= 0 && !cpus_has(&event->cpus, place->cpu))
			continue;
		ret = add_counter(session, place, event, err);
		if (ret == -ESRCH) /* the thread has just ended */
			break;
		if (ret)
			return ret;
	}
	return attach_all(session, place, true, err) ?: attach_all(session, place, false, err);
}

static int open_cpu(struct session *session, int cpu, const struct pids *threads,
		    struct pmukit_error *err)
{
	struct place place = { .cpu = cpu, .ring_fd = -1 };

	array_for_each(tid, threads) {
		int ret;

		place.tid = *tid;
		if (cpu < 0)
			place.ring_fd = -1;
		ret = open_place(session, &place, err);
		if (ret)
			return ret;
	}
	return 0;
}

int session_open(struct session *session, struct plan *plan, const struct pids *threads,
		 struct pmukit_error *err)
{
	int ret = 0;

	*session = (struct session){ .plan = plan };
	session->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (session->epoll < 0)
		return error_errno(err, "cannot wait for events");
	raise_file_limit();
	suit_old_kernel(plan);

	if (plan->options->per_thread)
		ret = open_cpu(session, -1, threads, err);
	else
		cpus_for_each(cpu, &plan->online)
			ret = ret ?: open_cpu(session, cpu, threads, err);
	if (!ret && !session->rings.nr)
		return error_set(err, ESRCH, "the target ended before it could be recorded");
	return ret;
}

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

int session_enable(struct session *session, unsigned int which, struct pmukit_error *err)
{
	array_for_each(counter, &session->counters)
		if (is_among(counter, which) && ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0))
			return error_errno(err, "cannot enable an event");
	return 0;
}

void session_disable(struct session *session, unsigned int which)
{
	/* This fails only if the PMU has gone, and then the event is off already. */
	array_for_each(counter, &session->counters)
		if (is_among(counter, which))
			ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
}

int session_wake_on(struct session *session, int fd, struct pmukit_error *err)
{
	return watch(session, fd, NOT_A_COUNTER, err);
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

u64 session_lost_records(const struct session *session)
{
	u64 lost = 0;

	array_for_each(counter, &session->counters) {
		struct {
			u64 count, id, lost;
		} values;

		if (counter->event->attr.perf.read_format == (PERF_FORMAT_ID | PERF_FORMAT_LOST) &&
		    read(counter->fd, &values, sizeof(values)) == sizeof(values))
			lost += values.lost;
	}
	return lost;
}
