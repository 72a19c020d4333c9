// SPDX-License-Identifier: GPL-2.0
/* A PMU that can run one event at a time, as trace hardware can. */
#include "fixture.h"

FIXTURE(exclusive)
{
	struct pmu pmu;
	struct perf_event_attr attr;
};

FIXTURE_SETUP(exclusive)
{
	ASSERT_EQ(0, set_up_pmu(&self->pmu, "etm", &self->attr));
}

FIXTURE_TEARDOWN_PARENT(exclusive)
{
	EXPECT_EQ(0, pmu_destroy(&self->pmu));
}

TEST_F(exclusive, a_task_has_one_event_on_a_cpu)
{
	pid_t child = start_child();
	int cpu = pin_to_cpu(0), first = event_open(&self->attr, 0, cpu, -1);

	ASSERT_LE(0, first);
	EXPECT_EQ(-EBUSY, event_open(&self->attr, 0, cpu, -1));
	EXPECT_EQ(-EBUSY, event_open(&self->attr, 0, -1, -1));
	EXPECT_LE(0, event_open(&self->attr, child, cpu, -1));
	ASSERT_EQ(0, close(first));
	EXPECT_LE(0, event_open(&self->attr, 0, cpu, -1));
}

TEST_F(exclusive, events_of_tasks_and_of_cpus_do_not_mix)
{
	int cpu = pin_to_cpu(0), fd = event_open(&self->attr, 0, -1, -1);

	ASSERT_LE(0, fd);
	EXPECT_EQ(-EBUSY, event_open(&self->attr, -1, cpu, -1));
	ASSERT_EQ(0, close(fd));
	ASSERT_LE(0, event_open(&self->attr, -1, cpu, -1));
	EXPECT_EQ(-EBUSY, event_open(&self->attr, -1, cpu, -1));
	EXPECT_EQ(-EBUSY, event_open(&self->attr, 0, -1, -1));
}

int main(int argc, char **argv)
{
	return run_with_driver(test_harness_run, argc, argv);
}
