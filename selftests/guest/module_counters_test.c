// SPDX-License-Identifier: GPL-2.0
/* Known counts, a limited supply of counters, core and uncore PMUs, and faults while counting. */
#include <fcntl.h>

#include "base/file.h"
#include "counting.h"

#define PMUS "/sys/bus/event_source/devices/"

static int add(FIXTURE_DATA(module) * self, const char *pmu, const char *terms, u64 amount, int cpu)
{
	return pmukit_sim_add(self->sim, pmu, terms, amount, cpu, &self->err);
}

static bool file_holds(const char *path, const char *expected)
{
	char *text = file_read(AT_FDCWD, path, 4096, NULL, NULL);
	bool same = text && !strcmp(text, expected);

	free(text);
	return same;
}

TEST_F(module, rates_and_additions_follow_the_fields)
{
	int still, twin, slow, fast, on_cpu;

	/* Scrambled, so that terms can only be found by name. */
	ASSERT_DONE(CREATE(.name = "p", .scramble = true, .aliases = LIST("still=tag=9,seed=?"),
			   .rates = LIST("tag=3,seed=1:700", " tag = 0x3 : 5 ", "*:0")));
	still = open_event("p/tag=9/", -1, -1);
	twin = open_event("p/tag=9,seed=4/", -1, -1);
	on_cpu = open_event("p/tag=9/", 1, -1);
	slow = open_event("p/tag=3/", -1, -1);
	fast = open_event("p/tag=3,seed=1/", -1, -1);
	EXPECT_IN_TIME(slow, counts_at(slow, 5) && counts_at(fast, 700));

	ASSERT_EQ(0, rig_pin(0));
	EXPECT_EQ(3, add(self, "p", "still", 1234567, -1));
	EXPECT_EQ(1, add(self, "p", "tag=9,seed=4", BIT(40), -1));
	EXPECT_EQ(1, add(self, "p", "tag=9", 10, 1));
	ioctl(still, PERF_EVENT_IOC_DISABLE, 0);
	EXPECT_EQ(0, add(self, "p", "tag=9,seed=0", 1, 0));
	EXPECT_EQ(1234567, take_reading(still).count);
	EXPECT_EQ(1234567 + BIT(40), take_reading(twin).count);
	EXPECT_EQ(1234577, take_reading(on_cpu).count);

	EXPECT_REFUSAL(EINVAL, "no field or event 'cycles'", add(self, "p", "cycles", 1, -1));
	EXPECT_REFUSAL(ERANGE, "too wide", add(self, "p", "tag=256", 1, -1));
	EXPECT_REFUSAL(EINVAL, "not online", add(self, "p", "", 1, 999));
	EXPECT_REFUSAL(EINVAL, "not TERMS:N", CREATE(.name = "q", .rates = LIST("tag=3")));
	EXPECT_REFUSAL(EINVAL, "to 1000000", CREATE(.name = "q", .rates = LIST("tag=3:1000001")));
	EXPECT_REFUSAL(EINVAL, "not a number", CREATE(.name = "q", .rates = LIST("tag=x:1")));
}

static bool share_two_counters(const int *fds)
{
	u64 running = 0, enabled = 0;

	for (int i = 0; i < 4; i++) {
		struct reading reading = take_reading(fds[i]);

		if (!is_near(reading.running, reading.enabled / 2, 50) || !counts_at(fds[i], 1000))
			return false;
		running += reading.running;
		enabled += reading.enabled;
	}
	return is_near(running, enabled / 2, 10);
}

static void check_two_counters(struct __test_metadata *_metadata, FIXTURE_DATA(module) * self,
			       int cpu)
{
	struct reading reading;
	int fds[4];

	for (int i = 0; i < 4; i++)
		fds[i] = open_event("p//", cpu, -1);
	EXPECT_IN_TIME(fds[0], share_two_counters(fds));
	ASSERT_LE(0, open_event("p//", cpu, fds[0]));
	EXPECT_REJECTED("p", EINVAL, "more counters", open_event("p//", cpu, fds[0]));

	/* Pinned events keep the counters, and one too many goes into error. */
	for (int i = 0; i < 3; i++)
		fds[i] = open_event("p//D", cpu, -1);
	work_for(fds[0], 20);
	reading = take_reading(fds[1]);
	EXPECT_LT(0, reading.running);
	EXPECT_EQ(reading.enabled, reading.running);
	EXPECT_EQ(0, read(fds[2], &reading, sizeof(reading)));

	/* An exclusive one leaves the other counter unused. */
	close(fds[0]);
	close(fds[1]);
	fds[0] = open_event("p//De", cpu, -1);
	fds[1] = open_event("p//", cpu, -1);
	work_for(fds[0], 20);
	EXPECT_LT(0, take_reading(fds[0]).running);
	EXPECT_EQ(0, take_reading(fds[1]).running);
}

TEST_F(module, a_tasks_events_take_turns_from_linux_6_2)
{
	if (!linux_at_least(6, 2)) {
		EXPECT_REFUSAL(EOPNOTSUPP, "before Linux 6.2", CREATE(.name = "p", .counters = 2));
		return;
	}
	ASSERT_DONE(CREATE(.name = "p", .counters = 2));
	check_two_counters(_metadata, self, -1);
}

TEST_F(module, an_uncore_pmu_takes_turns_refuses_and_moves)
{
	int level, moved;

	ASSERT_DONE(CREATE(.name = "p", .model = "uncore", .counters = 2));
	check_two_counters(_metadata, self, 0);
	EXPECT_REJECTED("p", EINVAL, "one task", open_event("p//", -1, -1));
	EXPECT_REJECTED("p", EINVAL, "cannot sample", open_event("p/period=9/", 0, -1));
	EXPECT_REJECTED("p", EINVAL, "exclude", open_event("p//u", 0, -1));

	ASSERT_DONE(CREATE(.name = "ddr", .model = "uncore", .cpus = "1",
			   .rates = LIST("read_bytes:0", "occupancy:12")));
	level = open_event("ddr/occupancy/", 1, -1);
	/* Whichever CPU it is opened for, it runs on the PMU's. */
	moved = open_event("ddr/read_bytes/", 0, -1);
	EXPECT_EQ(1, add(self, "ddr", "read_bytes", 5, 1));
	ASSERT_EQ(0, rig_set_online(1, false));
	EXPECT_TRUE(file_holds(PMUS "ddr/cpumask", "0\n"));
	EXPECT_EQ(1, add(self, "ddr", "read_bytes", 6, 0));
	ASSERT_EQ(0, rig_set_online(1, true));
	EXPECT_EQ(11, take_reading(moved).count);
	EXPECT_EQ(12, take_reading(level).count);
}

static union event_attr generic_attr(u32 type, u64 config)
{
	union event_attr attr = parse_attr("test_pmu//");

	attr.perf.type = type;
	attr.perf.config = config;
	return attr;
}

static bool modes_add_up(int user, int kernel, int both)
{
	u64 in_user = take_reading(user).count, in_kernel = take_reading(kernel).count;

	return in_user && in_kernel && is_near(in_user + in_kernel, take_reading(both).count, 15);
}

static void work_in_kernel(void)
{
	static char buffer[1 << 20];
	int fd = open("/dev/urandom", O_RDONLY);

	if (read(fd, buffer, sizeof(buffer)) < 0)
		abort();
	close(fd);
}

TEST_F(module, core_pmus_serve_generic_events_unless_a_real_one_does)
{
	union event_attr cycles = generic_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	int fd = open_attr(cycles, -1, -1), little, big, user, kernel;
	const struct pmukit_sim_event *seen;

	if (fd >= 0) {
		EXPECT_REFUSAL(EBUSY, "real PMU", CREATE(.name = "big", .model = "core"));
		return;
	}
	ASSERT_DONE(CREATE(.name = "little", .model = "core", .cpus = "0",
			   .rates = LIST("cycles:800", "LLC-loads:3", "event=0x99:7")));
	/* As on x86, where an alias says which event is cycles. */
	ASSERT_DONE(CREATE(.name = "big", .model = "core", .cpus = "1",
			   .rates = LIST("cycles:2400"), .formats = LIST("event=config:0-7"),
			   .aliases = LIST("cpu-cycles=event=0x3c")));
	EXPECT_TRUE(file_holds(PMUS "big/cpus", "1\n"));

	fd = open_attr(cycles, 1, -1);
	ASSERT_DONE(pmukit_sim_seen(self->sim, "big", &seen, &self->err));
	EXPECT_EQ(PERF_TYPE_HARDWARE, seen->attr->type);
	EXPECT_EQ(0x3c, seen->fields[0].value);
	EXPECT_IN_TIME(fd, counts_at(fd, 2400));
	fd = open_attr(generic_attr(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_LL), 0, -1);
	EXPECT_IN_TIME(fd, counts_at(fd, 3));
	fd = open_attr(generic_attr(PERF_TYPE_RAW, 0x99), 0, -1);
	EXPECT_IN_TIME(fd, counts_at(fd, 7));
	EXPECT_REJECTED("little", ENOENT, "no such generic event",
			open_attr(generic_attr(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_NODE), 0,
				  -1));

	/* With an extended type, a task's event runs only on that kind of core. */
	ASSERT_EQ(0, rig_pin(0));
	cycles.perf.config = (u64)rig_counters(self->sim, "little").type << PERF_PMU_TYPE_SHIFT;
	little = open_attr(cycles, -1, -1);
	cycles.perf.config = (u64)rig_counters(self->sim, "big").type << PERF_PMU_TYPE_SHIFT;
	big = open_attr(cycles, -1, -1);
	EXPECT_IN_TIME(little, counts_at(little, 800));
	EXPECT_EQ(0, take_reading(big).running);
	ASSERT_EQ(0, rig_pin(1));
	EXPECT_IN_TIME(big, counts_at(big, 2400));

	user = open_event("big//u", -1, -1);
	kernel = open_event("big//k", -1, -1);
	fd = open_event("big//", -1, -1);
	EXPECT_IN_TIME(fd, take_reading(user).count > 3 * take_reading(kernel).count);
	EXPECT_IN_TIME(fd, (work_in_kernel(), modes_add_up(user, kernel, fd)));
	fd = open_event("big//G", -1, -1);
	work_for(fd, 5);
	EXPECT_EQ(0, take_reading(fd).count);

	ASSERT_DONE(CREATE(.name = "cpu", .model = "core", .rates = LIST("event=0x99:9")));
	EXPECT_EQ(PERF_TYPE_RAW, rig_counters(self->sim, "cpu").type);
	fd = open_attr(generic_attr(PERF_TYPE_RAW, 0x99), -1, -1);
	EXPECT_IN_TIME(fd, counts_at(fd, 9));
}

TEST_F(module, a_counter_may_never_schedule)
{
	struct pmukit_sim_fault fault = { .size = sizeof(fault),
					  .kind = PMUKIT_SIM_NEVER_SCHEDULE };
	int fd;

	ASSERT_DONE(pmukit_sim_fault(self->sim, "test_pmu", &fault, &self->err));
	fd = open_event("test_pmu//", -1, -1);
	work_for(fd, 10);
	EXPECT_LT(0, take_reading(fd).enabled);
	EXPECT_EQ(0, take_reading(fd).running + take_reading(fd).count);
	ASSERT_DONE(pmukit_sim_fault(self->sim, "test_pmu", NULL, &self->err));
	EXPECT_IN_TIME(fd, (usleep(1000), take_reading(fd).count));
}

TEST_F(module, a_pmu_stays_while_its_context_holds_a_software_event)
{
	bool has_tasks = linux_at_least(6, 2);
	int cpu = has_tasks ? -1 : 0, leader, member;

	ASSERT_DONE(CREATE(.name = "p", .model = has_tasks ? "generic" : "uncore", .counters = 2));
	leader = open_event("p//", cpu, -1);
	member = open_event("page-faults", cpu, leader);
	ASSERT_LE(0, member);
	close(leader);
	EXPECT_REFUSAL(EBUSY, "software event", pmukit_sim_destroy(self->sim, "p", &self->err));
	close(member);
	ASSERT_DONE(pmukit_sim_destroy(self->sim, "p", &self->err));
}

TEST_F(module, a_pmu_may_go_while_in_use_from_linux_6_16)
{
	struct pmukit_sim_fault fault = { .size = sizeof(fault), .kind = PMUKIT_SIM_UNPLUG };
	struct rig_capture capture = { .aux_size = getpagesize() };
	int fd = open_event("test_pmu/period=1000000/", -1, -1);

	if (!linux_at_least(6, 16)) {
		EXPECT_REFUSAL(EOPNOTSUPP, "Linux 6.16",
			       pmukit_sim_fault(self->sim, "test_pmu", &fault, &self->err));
		return;
	}
	ASSERT_EQ(0, rig_open(&capture, "test_pmu/spe/"));
	ASSERT_EQ(0, ioctl(capture.fd, PERF_EVENT_IOC_ENABLE, 0));
	ASSERT_DONE(pmukit_sim_fault(self->sim, "test_pmu", &fault, &self->err));
	EXPECT_EQ(0, rig_nr_pmus(self->sim));
	EXPECT_EQ(-1, ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	EXPECT_EQ(ENODEV, errno);
	/* The module's code has yet to free the buffer. */
	EXPECT_EQ(-EWOULDBLOCK, rig_unload());
}

TEST_HARNESS_MAIN
