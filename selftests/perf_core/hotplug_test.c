// SPDX-License-Identifier: GPL-2.0
/* A CPU that goes offline while it traces. */
#include <fcntl.h>

#include "fixture.h"

FIXTURE(hotplug)
{
	struct pmu pmu;
	struct perf_event_attr attr;
	struct ring ring;
	int cpu;
};

static int set_online(int cpu, bool online)
{
	char path[64];
	int fd, err = 0;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (write(fd, online ? "1" : "0", 1) != 1)
		err = -errno;
	close(fd);
	return err;
}

FIXTURE_SETUP(hotplug)
{
	self->cpu = pin_to_cpu(1);
	if (self->cpu < 0 || set_online(self->cpu, true))
		SKIP(return, "needs a second CPU that can go offline");
	ASSERT_EQ(0, set_up_pmu(&self->pmu, "generic", &self->attr));
}

FIXTURE_TEARDOWN_PARENT(hotplug)
{
	EXPECT_EQ(0, set_online(self->cpu, true));
	EXPECT_EQ(0, pmu_destroy(&self->pmu));
}

TEST_F_TIMEOUT(hotplug, the_event_of_a_cpu_ends_and_keeps_its_trace, 120)
{
	struct ring *ring = &self->ring, next;

	ASSERT_EQ(0, ring_open(ring, &self->attr, -1, self->cpu));
	ASSERT_EQ(0, ring_enable(ring));
	ASSERT_TRUE(ring_flows(ring));
	ASSERT_EQ(0, set_online(self->cpu, false));
	EXPECT_EQ(pmu_delivered(&self->pmu), ring_drain(ring));
	EXPECT_EQ(-ENODEV, event_open(&self->attr, -1, self->cpu, -1));

	ASSERT_EQ(0, set_online(self->cpu, true));
	ASSERT_EQ(0, ring_open(&next, &self->attr, -1, self->cpu));
	ASSERT_EQ(0, ring_enable(&next));
	EXPECT_TRUE(ring_flows(&next));
	EXPECT_TRUE(ring_stands_still(ring));
	EXPECT_FALSE(ring->mismatch || next.mismatch);
	EXPECT_EQ(0, ring_unmap_aux(ring));
}

TEST_F_TIMEOUT(hotplug, the_event_of_a_task_moves_with_it, 120)
{
	struct ring *ring = &self->ring;

	ASSERT_EQ(0, ring_open(ring, &self->attr, 0, -1));
	ASSERT_EQ(0, ring_enable(ring));
	ASSERT_TRUE(ring_flows(ring));
	ASSERT_EQ(0, set_online(self->cpu, false));
	EXPECT_TRUE(ring_flows(ring));
	ASSERT_EQ(0, ring_disable(ring));
	EXPECT_EQ(pmu_delivered(&self->pmu), ring_drain(ring));
	EXPECT_FALSE(ring->mismatch);
}

int main(int argc, char **argv)
{
	return run_with_driver(test_harness_run, argc, argv);
}
