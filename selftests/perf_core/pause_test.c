// SPDX-License-Identifier: GPL-2.0
/* Pausing and resuming a trace from the overflows of other events in its group. */
#include "fixture.h"

enum action {
	PAUSE = 1,
	RESUME = 2,
};

FIXTURE(aux_pause)
{
	struct pmu pmu;
	struct perf_event_attr attr;
	struct ring ring;
	struct pmu other;
};

FIXTURE_SETUP(aux_pause)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY);

	/* A kernel that knows this bit says that software events cannot pause. */
	attr.aux_start_paused = 1;
	if (event_open(&attr, 0, -1, -1) == -EINVAL)
		SKIP(return, "needs AUX pause, from Linux 6.13");
	ASSERT_EQ(0, set_up_pmu(&self->pmu, "etm", &self->attr));
}

FIXTURE_TEARDOWN_PARENT(aux_pause)
{
	EXPECT_EQ(0, pmu_destroy(&self->pmu));
	if (self->other.type)
		EXPECT_EQ(0, pmu_destroy(&self->other));
}

/* An event in @leader's group that acts at each page fault, while it is enabled. */
static int open_trigger(int leader, enum action action)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_PAGE_FAULTS);

	attr.aux_pause = !!(action & PAUSE);
	attr.aux_resume = !!(action & RESUME);
	return event_open(&attr, 0, -1, leader);
}

static bool fire(int trigger)
{
	char *page = mmap(NULL, PAGES(1), PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	__u64 before = event_read(trigger).count;

	event_ioctl(trigger, PERF_EVENT_IOC_ENABLE, 0);
	/* A sibling from another software PMU starts only when its group is next scheduled in. */
	give_chances();
	__atomic_store_n(page, 1, __ATOMIC_SEQ_CST);
	event_ioctl(trigger, PERF_EVENT_IOC_DISABLE, 0);
	return event_read(trigger).count > before;
}

TEST_F(aux_pause, overflows_pause_and_resume_the_trace)
{
	struct ring *ring = &self->ring;
	int pauser, resumer;

	ASSERT_EQ(0, ring_open(ring, &self->attr, 0, -1));
	pauser = open_trigger(ring->fd, PAUSE);
	resumer = open_trigger(ring->fd, RESUME);
	ASSERT_LE(0, pauser);
	ASSERT_LE(0, resumer);
	ASSERT_EQ(0, ring_enable(ring));
	for (int round = 0; round < 3; round++) {
		ASSERT_TRUE(ring_flows(ring));
		ASSERT_TRUE(fire(pauser));
		ASSERT_TRUE(ring_stands_still(ring));
		/* Pauses do not nest: one resume undoes both. */
		ASSERT_TRUE(fire(pauser));
		ASSERT_TRUE(fire(resumer));
	}
	EXPECT_FALSE(ring->mismatch);
}

TEST_F(aux_pause, a_trace_that_starts_paused_waits_for_a_resume)
{
	struct ring *ring = &self->ring;
	int resumer;

	self->attr.aux_start_paused = 1;
	ASSERT_EQ(0, ring_open(ring, &self->attr, 0, -1));
	resumer = open_trigger(ring->fd, RESUME);
	ASSERT_LE(0, resumer);
	ASSERT_EQ(0, ring_enable(ring));
	EXPECT_TRUE(event_is_enabled(ring->fd));
	ASSERT_EQ(0, ring_disable(ring));
	ASSERT_EQ(0, ring_enable(ring));
	give_chances();
	EXPECT_EQ(0, ring_head(ring));
	ASSERT_TRUE(fire(resumer));
	EXPECT_TRUE(ring_flows(ring));
}

TEST_F(aux_pause, a_trigger_has_one_action_and_a_leader)
{
	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, 0, -1));
	EXPECT_EQ(-EINVAL, open_trigger(self->ring.fd, PAUSE | RESUME));
	EXPECT_EQ(-EINVAL, open_trigger(-1, PAUSE));
}

TEST_F(aux_pause, the_pmu_must_be_able_to_pause)
{
	int leader;

	ASSERT_EQ(0, pmu_create(&self->other, "generic", NULL));
	self->attr = pmu_attr(&self->other);
	leader = event_open(&self->attr, 0, -1, -1);
	ASSERT_LE(0, leader);
	EXPECT_EQ(-EINVAL, open_trigger(leader, PAUSE));
	self->attr.aux_start_paused = 1;
	EXPECT_EQ(-EOPNOTSUPP, event_open(&self->attr, 0, -1, -1));
}

TEST_F(aux_pause, a_trigger_stops_when_its_leader_closes)
{
	int leader = event_open(&self->attr, 0, -1, -1), pauser = open_trigger(leader, PAUSE);
	struct reading reading;

	ASSERT_LE(0, pauser);
	ASSERT_EQ(0, event_ioctl(leader, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP));
	ASSERT_EQ(0, close(leader));
	/* An event in the error state reads as an empty file. */
	EXPECT_EQ(0, read(pauser, &reading, sizeof(reading)));
}

int main(int argc, char **argv)
{
	return run_with_driver(test_harness_run, argc, argv);
}
