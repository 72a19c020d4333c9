// SPDX-License-Identifier: GPL-2.0
/* Counting and sampling, in groups that take turns, on PMUs that come, go and are unplugged. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event/attr.h"
#include "stress.h"

#define MAX_EVENTS 6

/*
 * perf can crash if a PMU is unplugged just as a software event joins one of its groups. So the
 * PMUs whose groups have such events are only destroyed.
 */
static const struct target {
	const char *name;
	const char *model;
	bool mixes_groups;
} targets[] = {
	{ "counting_a", "core", false },    { "counting_b", "uncore", false },
	{ "counting_c", "generic", false }, { "mixing_a", "core", true },
	{ "mixing_b", "uncore", true },
};

static const char *const terms[] = { "", "event=0x11", "event=3", "cycles", "level", "config=1" };

struct session {
	struct worker *worker;
	struct pmukit_sim *sim;
	const struct target *target;
	int fds[MAX_EVENTS];
	void *rings[MAX_EVENTS];
	size_t nr;
};

static bool has_model(const struct session *s, const char *model)
{
	return !strcmp(s->target->model, model);
}

static void create(struct session *s)
{
	static const char *const cpus[] = { NULL, NULL, "0", "1", "0-1" };
	static const char *const rates[] = { "event=0x11:1000000", "event=1:0", "*:3", NULL };
	struct pmukit_sim_description description = {
		.size = sizeof(description),
		.name = s->target->name,
		.model = s->target->model,
		.formats = (const char *const[]){ "event=config:0-15", NULL },
		.aliases = (const char *const[]){ "level=event=3", "level.snapshot=1", NULL },
		.files = (const char *const[]){ "identifier=1", "more/text=", NULL },
	};

	description.cpus = pick(s->worker, cpus);
	description.rates = &pick(s->worker, rates);
	description.counters = roll(s->worker, 4);
	endanger(s->worker, 300);
	pmukit_sim_create(s->sim, &description, NULL);
	make_safe(s->worker);
}

static void choose_sampling(struct worker *worker, struct perf_event_attr *attr)
{
	attr->freq = one_in(worker, 2);
	attr->sample_period = BIT(roll(worker, attr->freq ? 13 : 63));
	attr->sample_type = random_next(&worker->random) &
			    (PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD |
			     PERF_SAMPLE_READ | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC |
			     PERF_SAMPLE_ADDR | PERF_SAMPLE_BRANCH_STACK);
	attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	attr->wakeup_events = roll(worker, 3);
}

static union event_attr choose_attr(struct session *s, u32 type)
{
	struct worker *worker = s->worker;
	union event_attr attr = { .perf = { .type = type, .size = sizeof(attr) } };

	attr.perf.config = one_in(worker, 3) ? 0x11 : roll(worker, 4);
	attr.perf.read_format = one_in(worker, 2) ? PERF_FORMAT_GROUP : 0;
	attr.perf.disabled = one_in(worker, 4);
	attr.perf.pinned = one_in(worker, 8);
	attr.perf.exclusive = one_in(worker, 8);
	if (s->target->mixes_groups && one_in(worker, 4)) {
		attr.perf.type = PERF_TYPE_SOFTWARE;
		attr.perf.config = PERF_COUNT_SW_PAGE_FAULTS;
	} else if (!s->target->mixes_groups && has_model(s, "core") && one_in(worker, 3)) {
		attr.perf.type = PERF_TYPE_HARDWARE;
	}
	if (has_model(s, "uncore") && !one_in(worker, 10))
		return attr;
	attr.perf.exclude_kernel = geteuid() || one_in(worker, 3);
	attr.perf.exclude_user = one_in(worker, 8);
	if (attr.perf.type != PERF_TYPE_SOFTWARE && one_in(worker, 2))
		choose_sampling(worker, &attr.perf);
	return attr;
}

static void open_events(struct session *s, u32 type)
{
	struct worker *worker = s->worker;
	bool is_uncore = has_model(s, "uncore");
	int cpu = is_uncore || one_in(worker, 3) ? (int)roll(worker, 2) : -1;
	pid_t pid = cpu >= 0 && (is_uncore || one_in(worker, 2)) ? -1 : 0;
	bool inherit = one_in(worker, 3);

	for (int i = 0; i < MAX_EVENTS; i++) {
		union event_attr attr = choose_attr(s, type);
		int leader = s->nr && one_in(worker, 3) ? s->fds[0] : -1, fd;

		attr.perf.inherit = inherit;
		endanger(worker, 20);
		fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, leader,
				  PERF_FLAG_FD_CLOEXEC);
		make_safe(worker);
		if (fd < 0)
			continue;
		s->fds[s->nr] = fd;
		s->rings[s->nr++] = mmap(NULL, 3UL * getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	}
}

static void close_event(struct session *s, size_t index)
{
	if (s->rings[index] != MAP_FAILED)
		munmap(s->rings[index], 3UL * getpagesize());
	close(s->fds[index]);
	s->nr--;
	s->fds[index] = s->fds[s->nr];
	s->rings[index] = s->rings[s->nr];
}

static void inject_fault(struct session *s)
{
	struct pmukit_sim_fault fault = {
		.size = sizeof(fault),
		.kind = PMUKIT_SIM_NEVER_SCHEDULE,
		.one_in = 3,
	};

	if (!s->target->mixes_groups && one_in(s->worker, 4))
		fault = (struct pmukit_sim_fault){ .size = sizeof(fault),
						   .kind = PMUKIT_SIM_UNPLUG };
	pmukit_sim_fault(s->sim, s->target->name, one_in(s->worker, 2) ? &fault : NULL, NULL);
}

static void work_in_child(void)
{
	pid_t child = fork();

	if (!child) {
		rig_work();
		_exit(0);
	}
	if (child > 0)
		waitpid(child, NULL, 0);
}

static void take_step(struct session *s)
{
	struct worker *worker = s->worker;
	size_t index = roll(worker, s->nr);
	u64 number = BIT(roll(worker, 63)), values[2 * MAX_EVENTS];
	int fd = s->fds[index];

	switch (roll(worker, 10)) {
	case 0:
		ioctl(fd, PERF_EVENT_IOC_ENABLE + roll(worker, 4), roll(worker, 3));
		break;
	case 1:
		ioctl(fd, PERF_EVENT_IOC_PERIOD, &number);
		break;
	case 2:
		pmukit_sim_add(s->sim, s->target->name, pick(worker, terms), number,
			       (int)roll(worker, 3) - 1, NULL);
		break;
	case 3:
		fcntl(fd, F_SETOWN, getpid());
		/* perf leaks memory if such an event's PMU is unplugged, and these never are. */
		if (s->target->mixes_groups)
			fcntl(fd, F_SETFL, O_ASYNC);
		break;
	case 4:
		inject_fault(s);
		break;
	case 5:
		work_in_child();
		break;
	case 6:
		rig_pin((int)roll(worker, 2));
		break;
	case 7:
		close_event(s, index);
		break;
	default:
		if (read(fd, values, sizeof(values)) > 0)
			rig_work();
	}
}

bool count_something(struct worker *worker)
{
	struct session s = { .worker = worker,
			     .sim = pmukit_sim_open(NULL),
			     .target = &pick(worker, targets) };
	bool opened;
	u32 type;

	if (!s.sim)
		return false;
	signal(SIGIO, SIG_IGN);
	create(&s);
	type = rig_counters(s.sim, s.target->name).type;
	if (type)
		open_events(&s, type);
	opened = s.nr;
	for (int step = 0; step < 20 && s.nr; step++)
		take_step(&s);
	while (s.nr)
		close_event(&s, roll(worker, s.nr));
	if (one_in(worker, 4))
		pmukit_sim_destroy(s.sim, s.target->name, NULL);
	pmukit_sim_close(s.sim);
	usleep(roll(worker, 50000));
	return opened;
}
