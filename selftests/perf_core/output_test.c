// SPDX-License-Identifier: GPL-2.0
/* PERF_EVENT_IOC_SET_OUTPUT into and out of a buffer that has an AUX area. */
#include "fixture.h"

FIXTURE(set_output)
{
	struct pmu pmu;
	struct perf_event_attr attr;
	struct ring ring;
	struct pmu other;
};

FIXTURE_SETUP(set_output)
{
	ASSERT_EQ(0, set_up_pmu(&self->pmu, "generic", &self->attr));
	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, 0, -1));
}

FIXTURE_TEARDOWN_PARENT(set_output)
{
	EXPECT_EQ(0, pmu_destroy(&self->pmu));
	if (self->other.type)
		EXPECT_EQ(0, pmu_destroy(&self->other));
}

static int redirect(int from, int to)
{
	return event_ioctl(from, PERF_EVENT_IOC_SET_OUTPUT, to);
}

/* Opens an event for this task that writes to @ring, and enables it. */
static int start_writer(struct perf_event_attr *attr, struct ring *ring)
{
	int fd = event_open(attr, 0, -1, -1);

	if (fd < 0 || redirect(fd, ring->fd) || event_ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		return -1;
	return fd;
}

TEST_F(set_output, trace_and_records_go_to_the_target)
{
	struct aux_record record;

	ASSERT_LE(0, start_writer(&self->attr, &self->ring));
	EXPECT_TRUE(ring_flows(&self->ring));
	EXPECT_FALSE(self->ring.mismatch);
	EXPECT_TRUE(ring_next_aux(&self->ring, &record));
	EXPECT_EQ(0, event_read(self->ring.fd).time_enabled);
}

TEST_F(set_output, sideband_joins_the_trace)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY);
	struct {
		struct perf_event_header header;
		__u32 pid, tid;
		char comm[8];
	} record;

	attr.comm = 1;
	ASSERT_LE(0, start_writer(&attr, &self->ring));
	ASSERT_EQ(0, prctl(PR_SET_NAME, "renamed"));
	ASSERT_TRUE(ring_next(&self->ring, PERF_RECORD_COMM, &record, sizeof(record)));
	EXPECT_STREQ("renamed", record.comm);
}

TEST_F(set_output, a_running_writer_moves_to_another_buffer_and_to_none)
{
	int fd = start_writer(&self->attr, &self->ring);
	struct ring second;

	ASSERT_LE(0, fd);
	ASSERT_EQ(0, ring_open(&second, &self->attr, 0, -1));
	ASSERT_TRUE(ring_flows(&self->ring));
	ASSERT_EQ(0, redirect(fd, second.fd));
	EXPECT_TRUE(ring_flows(&second));
	EXPECT_TRUE(ring_stands_still(&self->ring));
	ASSERT_EQ(0, redirect(fd, -1));
	EXPECT_TRUE(ring_stands_still(&second));
	EXPECT_FALSE(self->ring.mismatch || second.mismatch);
}

TEST_F(set_output, unmapping_the_target_frees_the_writer)
{
	struct ring writer = { .fd = start_writer(&self->attr, &self->ring) };

	ASSERT_LE(0, writer.fd);
	ASSERT_TRUE(ring_flows(&self->ring));
	ASSERT_EQ(0, ring_unmap_aux(&self->ring));
	ASSERT_EQ(0, ring_unmap_data(&self->ring));
	ASSERT_EQ(0, ring_map_data(&writer));
	EXPECT_EQ(0, ring_head(&writer));
	ASSERT_EQ(0, ring_map_aux(&writer, AUX_SIZE, PROT_READ | PROT_WRITE));
	EXPECT_TRUE(ring_flows(&writer));
	EXPECT_FALSE(writer.mismatch);
}

TEST_F(set_output, two_pmus_cannot_share_an_aux_area)
{
	ASSERT_EQ(0, pmu_create(&self->other, "generic", NULL));
	self->attr = pmu_attr(&self->other);
	EXPECT_EQ(-EINVAL, redirect(event_open(&self->attr, 0, -1, -1), self->ring.fd));
}

TEST_F(set_output, writer_and_target_have_one_task_cpu_and_clock)
{
	int target = self->ring.fd;

	EXPECT_EQ(-EINVAL, redirect(event_open(&self->attr, start_child(), -1, -1), target));
	EXPECT_EQ(-EINVAL, redirect(event_open(&self->attr, 0, pin_to_cpu(0), -1), target));
	self->attr.use_clockid = 1;
	self->attr.clockid = CLOCK_MONOTONIC_RAW;
	EXPECT_EQ(-EINVAL, redirect(event_open(&self->attr, 0, -1, -1), target));
}

TEST_F(set_output, only_the_target_is_mapped)
{
	int unmapped = event_open(&self->attr, 0, -1, -1);
	struct ring mapped;

	ASSERT_EQ(0, ring_open(&mapped, &self->attr, 0, -1));
	EXPECT_EQ(-EINVAL, redirect(mapped.fd, self->ring.fd));
	EXPECT_EQ(-EINVAL, redirect(event_open(&self->attr, 0, -1, -1), unmapped));
	EXPECT_EQ(-EINVAL, redirect(unmapped, unmapped));
}

int main(int argc, char **argv)
{
	return run_with_driver(test_harness_run, argc, argv);
}
