// SPDX-License-Identifier: GPL-2.0
/* Events with random attributes, whose rings and tasks are used in a random order. */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <pmukit/event.h>

#include "event/attr.h"
#include "stress.h"

#define SIGTRAP_FLAG BIT(37)

struct session {
	struct worker *worker;
	union event_attr attr;
	pid_t pid; /* 0: this thread; -1: a whole CPU */
	int cpu;
	struct rig_capture capture;
	int second; /* another event on the same ring, or -1 */
};

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	__atomic_add_fetch(&signals, 1, __ATOMIC_RELAXED);
}

static noinline unsigned int fibonacci(unsigned int n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void become_victim(u64 seed)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, seed);
	execl("/proc/self/exe", "stress", "victim", text, NULL);
	_exit(1);
}

/* Being traced must not change what it computes. */
int victim(u64 seed)
{
	struct worker self = { .random = seed };
	int status = 0, raised = 0;

	signal(SIGUSR1, count_signal);
	for (u64 steps = roll(&self, 12); steps && !status; steps--) {
		u64 choice = roll(&self, 12), next = random_next(&self.random);

		if (choice == 0)
			become_victim(next);
		else if (choice == 1 && !fork())
			_exit(fibonacci(9) != 34);
		else if (choice == 1)
			wait(&status);
		else if (choice < 4)
			raised += !raise(SIGUSR1);
		else if (choice < 6)
			usleep(next % 5000);
		else
			status = fibonacci(12) != 144;
	}
	return status || signals != raised;
}

static void choose_fields(struct worker *worker, struct pmukit_event *event)
{
	const struct pmukit_pmu *pmu = pmukit_event_pmu(event);
	bool plain = !one_in(worker, 3);
	const char *field;

	for (size_t i = 0; (field = pmukit_pmu_field_name(pmu, i)); i++) {
		if (!strcmp(field, "stream"))
			pmukit_event_set(event, field, 1 + roll(worker, 2), NULL);
		else if (!plain && one_in(worker, 8))
			pmukit_event_set(event, field, roll(worker, 3), NULL);
	}
}

static bool choose_attr(struct worker *worker, union event_attr *attr)
{
	struct pmukit_sysfs *sysfs = pmukit_sysfs_open(NULL, NULL);
	struct pmukit_events *events = NULL;
	char text[32];

	snprintf(text, sizeof(text), "%s//",
		 pmu_names[roll(worker, one_in(worker, 3) ? NR_PMUS : FIRST_PASSING_PMU)]);
	if (sysfs)
		events = pmukit_events_parse(sysfs, text, NULL);
	if (events) {
		choose_fields(worker, pmukit_events_at(events, 0));
		memcpy(attr, pmukit_event_attr(pmukit_events_at(events, 0)), sizeof(*attr));
	}
	pmukit_events_free(events);
	pmukit_sysfs_close(sysfs);
	return events;
}

static void vary_attr(struct worker *worker, union event_attr *attr)
{
	attr->perf.size = sizeof(*attr);
	attr->perf.disabled = !one_in(worker, 4);
	attr->perf.exclude_kernel = geteuid() || one_in(worker, 2);
	attr->perf.exclude_hv = 1;
	attr->perf.sample_period = BIT(roll(worker, 14));
	attr->perf.aux_watermark = one_in(worker, 2) ? 0 : BIT(roll(worker, 16));
	/* Any bit but those of the type, the size and the flag that would kill us. */
	while (one_in(worker, 5))
		attr->words[1 + roll(worker, ATTR_CONFIG4)] ^= BIT(roll(worker, 64));
	attr->words[ATTR_FLAGS] &= ~SIGTRAP_FLAG;
}

static int open_event(struct session *s)
{
	int fd;

	endanger(s->worker, 12);
	fd = (int)syscall(SYS_perf_event_open, &s->attr, s->pid, s->cpu, -1, PERF_FLAG_FD_CLOEXEC);
	make_safe(s->worker);
	return fd;
}

static void unmap_aux(struct rig_capture *capture)
{
	if (capture->aux)
		munmap(capture->aux, capture->aux_size);
	capture->aux = NULL;
}

static void map_anew(struct session *s)
{
	rig_unmap(&s->capture);
	s->capture.aux_size = RIG_PAGE << roll(s->worker, 4);
	s->capture.overwrite = one_in(s->worker, 4);
	endanger(s->worker, 60);
	rig_map(&s->capture);
	make_safe(s->worker);
}

static void share_ring(struct session *s)
{
	if (s->second < 0)
		s->second = open_event(s);
	ioctl(s->second, PERF_EVENT_IOC_SET_OUTPUT, one_in(s->worker, 4) ? -1 : s->capture.fd);
	ioctl(s->second, PERF_EVENT_IOC_ENABLE, 0);
}

static void take_step(struct session *s)
{
	/* Not /proc/self/exe: in Linux 7.3, perf's core takes two locks out of order to resolve it. */
	static const char *const filters[] = {
		"filter 0x1000/0x80000@/usr/local/bin/pmukit",
		"filter 0/0x100000@/root/stress",
		"start 0x2000@/root/stress,stop 0x3000@/root/stress",
	};
	struct rig_capture *capture = &s->capture;
	u64 value = random_next(&s->worker->random);

	switch (roll(s->worker, 24)) {
	case 0:
		map_anew(s);
		break;
	case 1:
		unmap_aux(capture);
		break;
	case 2:
		share_ring(s);
		break;
	case 3:
		ioctl(capture->fd, PERF_EVENT_IOC_DISABLE, 0);
		break;
	case 4:
		endanger(s->worker, 10);
		ioctl(capture->fd, PERF_EVENT_IOC_SET_FILTER, pick(s->worker, filters));
		make_safe(s->worker);
		break;
	case 5:
		/* A reader that lies about its place can no longer be followed. */
		if (capture->control)
			capture->control->aux_tail += value % (4 * capture->aux_size);
		rig_work();
		unmap_aux(capture);
		break;
	case 6:
		rig_pin((int)(value % sysconf(_SC_NPROCESSORS_CONF)));
		break;
	case 7:
		if (read(capture->fd, &value, sizeof(value)) > 0)
			ioctl(capture->fd, PERF_EVENT_IOC_PERIOD, &value);
		break;
	case 8 ... 11:
		ioctl(capture->fd, PERF_EVENT_IOC_ENABLE, 0);
		break;
	case 12 ... 14:
		if (capture->aux)
			rig_drain(capture);
		break;
	case 15 ... 18:
		usleep(value % 20000);
		break;
	default:
		if (fibonacci(11) != 89)
			errx(1, "a traced thread miscounted");
	}
}

static void end_victim(struct worker *worker, pid_t pid)
{
	bool killed = one_in(worker, 2) && !kill(pid, SIGKILL);
	int status;

	if (waitpid(pid, &status, 0) < 0 || (status && !(killed && status == SIGKILL)))
		errx(1, "a traced child ended with wait status %#x", status);
}

static bool run_session(struct worker *worker, const union event_attr *attr)
{
	struct session s = { .worker = worker, .attr = *attr, .second = -1 };
	u64 seed = random_next(&worker->random);
	bool opened, end_early = one_in(worker, 2);

	vary_attr(worker, &s.attr);
	s.pid = geteuid() && !one_in(worker, 8) ? (pid_t)roll(worker, 2) :
						  (pid_t)roll(worker, 3) - 1;
	s.cpu = s.pid < 0 || one_in(worker, 2) ? (int)roll(worker, sysconf(_SC_NPROCESSORS_CONF)) :
						 -1;
	s.attr.perf.inherit = s.pid > 0 && s.cpu >= 0;
	if (s.pid > 0) {
		s.pid = fork();
		if (!s.pid)
			become_victim(seed);
	}
	s.capture.fd = open_event(&s);
	opened = s.capture.fd >= 0;
	if (opened) {
		map_anew(&s);
		ioctl(s.capture.fd, PERF_EVENT_IOC_ENABLE, 0);
		for (u64 steps = roll(worker, 40); steps && rig_now() < worker->deadline; steps--)
			take_step(&s);
	}
	if (s.pid > 0 && end_early)
		end_victim(worker, s.pid);
	/* The mappings then hold the last reference. */
	if (one_in(worker, 2)) {
		close(s.capture.fd);
		s.capture.fd = -1;
	}
	rig_close(&s.capture);
	close(s.second);
	if (s.pid > 0 && !end_early)
		end_victim(worker, s.pid);
	return opened;
}

/* Reading sysfs is slow in a guest, so one reading serves several events. */
bool trace_something(struct worker *worker)
{
	union event_attr attr = {};
	bool opened = false;

	if (!choose_attr(worker, &attr))
		return false;
	for (int i = 0; i < 6 && rig_now() < worker->deadline; i++)
		opened |= run_session(worker, &attr);
	return opened;
}
