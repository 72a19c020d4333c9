// SPDX-License-Identifier: GPL-2.0
/* A PMU that is unregistered while its events trace. */
#include <pthread.h>

#include "fixture.h"

FIXTURE(unregister)
{
	struct pmu pmu;
	struct perf_event_attr attr;
	struct ring ring;
};

static int unplug(const struct pmu *pmu)
{
	return pmu_fault(pmu, TEST_PMU_FAULT_UNPLUG, 0);
}

FIXTURE_SETUP(unregister)
{
	int err;

	ASSERT_EQ(0, pmu_create(&self->pmu, "generic", NULL));
	err = unplug(&self->pmu);
	pmu_destroy(&self->pmu);
	if (err == -EOPNOTSUPP)
		SKIP(return, "needs revocable events, from Linux 6.16");
	ASSERT_EQ(0, set_up_pmu(&self->pmu, "generic", &self->attr));
}

/* The PMU is still there only if the test failed before it went. */
FIXTURE_TEARDOWN_PARENT(unregister)
{
	pmu_destroy(&self->pmu);
}

TEST_F(unregister, an_event_is_revoked_and_its_trace_stays_readable)
{
	struct ring *ring = &self->ring, late;

	ASSERT_EQ(0, ring_open(ring, &self->attr, 0, -1));
	ASSERT_EQ(0, ring_enable(ring));
	ASSERT_TRUE(WAIT_UNTIL(ring_head(ring)));
	ASSERT_EQ(0, unplug(&self->pmu));

	EXPECT_EQ(POLLERR, event_poll(ring->fd, 0));
	EXPECT_EQ(-ENODEV, ring_enable(ring));
	EXPECT_FALSE(event_is_enabled(ring->fd));
	late = *ring;
	EXPECT_EQ(-ENODEV, ring_map_data(&late));
	EXPECT_TRUE(ring_stands_still(ring));
	EXPECT_FALSE(ring->mismatch);
	EXPECT_EQ(-ENOENT, event_open(&self->attr, 0, -1, -1));

	/* The AUX area is freed now, after its PMU has gone. */
	EXPECT_EQ(0, ring_unmap_aux(ring));
	EXPECT_EQ(0, ring_unmap_data(ring));
	EXPECT_EQ(0, close(ring->fd));
}

static void *wait_for_event(void *ring)
{
	return (void *)(long)event_poll(((struct ring *)ring)->fd, PATIENCE_MS);
}

TEST_F(unregister, a_waiting_reader_is_woken)
{
	struct timespec deadline;
	pthread_t reader;
	void *events;

	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, 0, -1));
	ASSERT_EQ(0, pthread_create(&reader, NULL, wait_for_event, &self->ring));
	give_chances();
	ASSERT_EQ(0, unplug(&self->pmu));
	/* poll() looks once more when its time is up, so it has to return well before that. */
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += PATIENCE_SECONDS / 2;
	ASSERT_EQ(0, pthread_timedjoin_np(reader, &events, &deadline));
	EXPECT_TRUE((long)events & (POLLERR | POLLHUP));
}

TEST_F(unregister, inherited_and_cpu_events_are_revoked_too)
{
	int cpu = pin_to_cpu(0);
	struct ring of_cpu;

	ASSERT_EQ(0, ring_open(&of_cpu, &self->attr, -1, cpu));
	self->attr.inherit = 1;
	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, 0, cpu));
	ASSERT_EQ(0, ring_enable(&of_cpu));
	ASSERT_EQ(0, ring_enable(&self->ring));
	start_child();
	ASSERT_TRUE(ring_flows(&of_cpu) && ring_flows(&self->ring));
	ASSERT_EQ(0, unplug(&self->pmu));
	ASSERT_LT(0, start_child());
	EXPECT_TRUE(ring_stands_still(&of_cpu));
	EXPECT_TRUE(ring_stands_still(&self->ring));
	EXPECT_EQ(POLLERR, event_poll(of_cpu.fd, 0));
}

TEST_F(unregister, a_revoked_event_takes_no_sibling_and_no_output)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY);
	int fd = event_open(&attr, 0, -1, -1);

	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, 0, -1));
	ASSERT_EQ(0, unplug(&self->pmu));
	EXPECT_EQ(-ENODEV, event_open(&attr, 0, -1, self->ring.fd));
	EXPECT_EQ(-EINVAL, event_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, self->ring.fd));
}

int main(int argc, char **argv)
{
	return run_with_driver(test_harness_run, argc, argv);
}
