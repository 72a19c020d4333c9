/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of counters and samples share. */
#ifndef GUEST_COUNTING_H
#define GUEST_COUNTING_H

#include <sys/syscall.h>
#include <sys/utsname.h>

#include <pmukit/event.h>

#include "event/attr.h"
#include "rig_fixture.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

#define CREATE(...)                                                                             \
	pmukit_sim_create(self->sim,                                                            \
			  &(struct pmukit_sim_description){                                     \
				  .size = sizeof(struct pmukit_sim_description), __VA_ARGS__ }, \
			  &self->err)

/* The last open on @pmu, whose result was @fd, failed with @code for a reason that has @part. */
#define EXPECT_REJECTED(pmu, code, part, fd)                                      \
	do {                                                                      \
		const struct pmukit_sim_event *seen_;                             \
                                                                                  \
		EXPECT_EQ(-(code), fd);                                           \
		ASSERT_DONE(pmukit_sim_seen(self->sim, pmu, &seen_, &self->err)); \
		EXPECT_TEXT(seen_->reason ?: "", part);                           \
	} while (0)

struct reading {
	u64 count, enabled, running;
};

static inline bool linux_at_least(unsigned int major, unsigned int minor)
{
	struct utsname name;
	unsigned long first;
	char *rest;

	uname(&name);
	first = strtoul(name.release, &rest, 10);
	return first != major ? first > major : strtoul(rest + 1, NULL, 10) >= minor;
}

/* The attribute of @text, enabled, and ready for take_reading(). */
static inline union event_attr parse_attr(const char *text)
{
	struct pmukit_sysfs *sysfs = pmukit_sysfs_open(NULL, NULL);
	struct pmukit_events *events = pmukit_events_parse(sysfs, text, NULL);
	union event_attr attr;

	if (!events)
		abort();
	memcpy(&attr, pmukit_event_attr(pmukit_events_at(events, 0)), sizeof(attr));
	attr.perf.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	pmukit_events_free(events);
	pmukit_sysfs_close(sysfs);
	return attr;
}

/* On this thread if @cpu is -1, and otherwise on that CPU. A descriptor or a negative errno. */
static inline int open_attr(union event_attr attr, int cpu, int leader)
{
	long fd;

	attr.perf.size = sizeof(attr);
	fd = syscall(SYS_perf_event_open, &attr, cpu < 0 ? 0 : -1, cpu, leader,
		     PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : (int)fd;
}

static inline int open_event(const char *text, int cpu, int leader)
{
	return open_attr(parse_attr(text), cpu, leader);
}

/* All zeros for an event that cannot be read. */
static inline struct reading take_reading(int fd)
{
	struct reading reading;

	return read(fd, &reading, sizeof(reading)) == sizeof(reading) ? reading :
									(struct reading){};
}

/* Works in user mode until the event has been enabled for @ms more. */
static inline void work_for(int fd, u64 ms)
{
	u64 end = take_reading(fd).enabled + ms * 1000000;

	for (u64 since = 0; take_reading(fd).enabled < end && rig_patient(&since);) {
		for (int i = 0; i < 10; i++)
			rig_work();
	}
}

static inline bool is_near(u64 value, u64 expected, u64 percent)
{
	return value * 100 >= expected * (100 - percent) &&
	       value * 100 <= expected * (100 + percent);
}

/*
 * A busy host stops the guest at any point, such as between perf's look at the clock and the
 * driver's. So work for longer and longer, until @condition holds.
 */
#define EXPECT_IN_TIME(fd, condition)                                   \
	do {                                                            \
		bool held_ = false;                                     \
                                                                        \
		for (u64 since_ = 0; !held_ && rig_patient(&since_);) { \
			work_for(fd, 40);                               \
			held_ = (condition);                            \
		}                                                       \
		EXPECT_TRUE(held_) TH_LOG("never: %s", #condition);     \
	} while (0)

/* Whether the event has counted @rate in each microsecond that it ran. */
static inline bool counts_at(int fd, u64 rate)
{
	struct reading reading = take_reading(fd);

	return reading.running && is_near(reading.count, rate * reading.running / 1000, 5);
}

#endif /* GUEST_COUNTING_H */
