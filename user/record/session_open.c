// SPDX-License-Identifier: MIT
/* Opening a plan's events and mapping their rings, asking for less where the kernel refuses. */
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "record/cgroup.h"
#include "record/doctor.h"
#include "record/session.h"

/* A failure that perf_event_open() never gives, and that needs no more explaining. */
#define NO_CGROUP (-ENXIO)

/* A thread and a CPU, either of which may be -1, and the ring that their events share. */
struct place {
	pid_t tid;
	int cpu;
	size_t first_counter;
	int ring_fd; /* -1 until there is a ring; then it is the session's last */
};

/* Many threads on many CPUs take more descriptors than the usual limits allow. */
static int raise_file_limit(const struct plan *plan, size_t nr_threads, struct pmukit_error *err)
{
	rlim_t needed = RECORD_SPARE_FILES;
	struct rlimit limit;

	array_for_each(event, &plan->events)
		needed += nr_threads * (plan->per_thread ? 1 : cpus_count(&event->cpus));
	if (getrlimit(RLIMIT_NOFILE, &limit))
		return 0;
	limit.rlim_cur = max(limit.rlim_max, needed);
	if (!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_cur, limit.rlim_cur }) ||
	    needed <= limit.rlim_max)
		return 0;
	return error_set(
		err, EMFILE,
		"the recording needs %" PRIu64
		" open files, one for each event, thread and CPU, and the hard limit is %" PRIu64
		"; raise 'ulimit -n', or record fewer with -C, -t, --per-thread or -a",
		(u64)needed, (u64)limit.rlim_max);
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

static int open_at(union event_attr *attr, const struct plan_event *event,
		   const struct place *place, int group, struct pmukit_error *err)
{
	const struct pmukit_pmu *pmu = event->source ? event->source->pmu : NULL;
	int cgroup, fd;

	if (!event->cgroup)
		return attr_open(attr, pmu, place->tid, place->cpu, group, err);
	cgroup = cgroup_open(event->cgroup, err);
	if (cgroup < 0)
		return NO_CGROUP;
	fd = attr_open_with(attr, pmu, cgroup, place->cpu, group, PERF_FLAG_PID_CGROUP, err);
	close(cgroup);
	return fd;
}

/* The modifier P asks for as much precision as the PMU has. A failure leaves @attr as it was. */
static int open_precisely(union event_attr *attr, const struct plan_event *event,
			  const struct place *place, int group, struct pmukit_error *err)
{
	bool may_lower = event->source && event->source->options.max_precise;
	union event_attr tried = *attr;
	int fd = open_at(&tried, event, place, group, err);

	while ((fd == -EINVAL || fd == -EOPNOTSUPP) && may_lower && tried.perf.precise_ip) {
		tried.perf.precise_ip--;
		fd = open_at(&tried, event, place, group, err);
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
	int fd = open_precisely(&event->attr, event, place, group, err);
	union event_attr lesser = event->attr;
	const char *change;

	if (fd >= 0 || !source)
		return fd;
	change = ask_for_less(source, event->trace, fd, &lesser.perf);
	if (change)
		fd = open_precisely(&lesser, event, place, group, err);
	if (fd >= 0) {
		event->attr = lesser;
		plan_note(session->plan, "%s: recording %s", source->name, change);
	} else if (event->attr.perf.branch_sample_type && (fd == -EOPNOTSUPP || fd == -EINVAL)) {
		error_set(
			err, -fd,
			"%s cannot record these branch stacks: they need a hardware event, such as cycles, of a CPU with a branch recorder (BRBE or LBR), which virtual machines seldom have",
			source->name);
	} else if (fd == -ENOENT && event->cgroup) {
		error_set(
			err, ENOENT,
			"cannot record %s in the cgroup '%s': the event may not exist, or the cgroup lacks the perf_event controller until one is added to the top cgroup.subtree_control",
			source->name, event->cgroup);
	} else if (fd != -ESRCH && fd != NO_CGROUP) {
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
	*counter = (struct counter){ .event = event, .cpu = place->cpu, .fd = fd };
	if (ioctl(fd, PERF_EVENT_IOC_ID, &counter->id))
		return error_errno(err, "cannot read an event's ID");
	if (event->has_aux && filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter))
		return error_errno(err, "%s refuses the address filter '%s'",
				   event->source->pmu->name, filter);
	return 0;
}

static int cannot_map(struct session *session, const struct counter *counter, const char *kind,
		      u64 size, int code, struct pmukit_error *err)
{
	session->over_locked_limit = code == EPERM;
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
	ring->is_coresight = counter->event->trace == RECORD_ETM;
	ring->is_tracing = counter->event->attr.perf.enable_on_exec;
	place->ring_fd = counter->fd;

	ret = ring_map(ring, counter->fd, plan->data_size);
	if (ret)
		return cannot_map(session, counter, "a data", plan->data_size, -ret, err);
	if (!counter->event->has_aux)
		return 0;
	ret = ring_map_aux(ring, counter->fd, plan->aux_size, plan->snapshot_size);
	return ret ? cannot_map(session, counter, "an AUX", plan->aux_size, -ret, err) : 0;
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
	return session_watch(session, counter->fd, true, err);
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

static int open_all(struct session *session, struct plan *plan, const struct pids *threads,
		    struct pmukit_error *err)
{
	int ret = 0;

	*session = (struct session){ .plan = plan };
	session->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (session->epoll < 0)
		return error_errno(err, "cannot wait for events");
	if (plan->per_thread)
		ret = open_cpu(session, -1, threads, err);
	else
		cpus_for_each(cpu, &plan->online)
			ret = ret ?: open_cpu(session, cpu, threads, err);
	if (!ret && !session->rings.nr)
		return error_set(err, ESRCH, "the target ended before it could be recorded");
	return ret;
}

int session_open(struct session *session, struct plan *plan, const struct pids *threads,
		 struct pmukit_error *err)
{
	int ret = raise_file_limit(plan, threads->nr, err);
	bool shrunk = false;

	if (ret)
		return ret;
	/* The allowance is shared with this user's other recordings, so only trying can tell. */
	while ((ret = open_all(session, plan, threads, err)) && session->over_locked_limit &&
	       plan_shrink_rings(plan)) {
		session_close(session);
		shrunk = true;
	}
	if (ret)
		return ret;
	if (shrunk)
		plan_note(
			plan,
			"locked memory is short, so each ring takes only %" PRIu64
			" KiB of records and %" PRIu64
			" KiB of trace; raise 'ulimit -l' or the sysctl kernel.perf_event_mlock_kb",
			plan->data_size >> 10, plan->aux_size >> 10);
	if (plan->per_thread && threads->nr > 1 && plan->tracer && plan->tracer->needs_drain)
		plan_note(
			plan,
			"with --per-thread, a shared sink loses the trace of threads that run at once; leave that option out");
	return 0;
}
