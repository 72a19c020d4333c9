// SPDX-License-Identifier: GPL-2.0
/* An AUX buffer at work: head and tail, wake-ups, overwrite mode, and truncation. */
#include "fixture.h"

/* One byte of a buffer stays free, so the driver stops a chunk short of its size. */
#define FULL (AUX_SIZE - CHUNK)

FIXTURE(aux_ring)
{
	struct pmu pmu;
	struct perf_event_attr attr;
	struct ring ring;
};

FIXTURE_SETUP(aux_ring)
{
	ASSERT_EQ(0, set_up_pmu(&self->pmu, "generic", &self->attr));
}

FIXTURE_TEARDOWN_PARENT(aux_ring)
{
	EXPECT_EQ(0, pmu_destroy(&self->pmu));
}

static int start(struct ring *ring, struct perf_event_attr *attr)
{
	int err = ring_open(ring, attr, 0, -1);

	return err ? err : ring_enable(ring);
}

TEST_F(aux_ring, records_describe_every_byte_across_wraps)
{
	const size_t size = 3 * AUX_SIZE + 5, chunk = CHUNK + 7;
	struct ring *ring = &self->ring;
	struct aux_record record;
	__u64 offset = 0;

	ASSERT_EQ(0, pmu_load(&self->pmu, size, chunk));
	ASSERT_EQ(0, start(ring, &self->attr));
	ASSERT_TRUE(WAIT_UNTIL(ring_drain(ring) >= size));
	EXPECT_FALSE(ring->mismatch);
	for (; ring_next_aux(ring, &record); offset += record.size) {
		ASSERT_EQ(offset, record.offset);
		ASSERT_EQ(size - offset < chunk ? size - offset : chunk, record.size);
		ASSERT_EQ(PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW, record.flags);
		ASSERT_EQ(gettid(), record.tid);
	}
	EXPECT_EQ(size, offset);
}

TEST_F(aux_ring, the_first_record_names_the_task)
{
	struct {
		struct perf_event_header header;
		__u32 pid, tid;
	} record;

	ASSERT_EQ(0, start(&self->ring, &self->attr));
	ASSERT_TRUE(ring_flows(&self->ring));
	ASSERT_TRUE(ring_next(&self->ring, PERF_RECORD_ITRACE_START, &record, sizeof(record)));
	EXPECT_EQ(record.header.size, self->ring.control->data_tail);
	EXPECT_EQ(getpid(), record.pid);
	EXPECT_EQ(gettid(), record.tid);
}

TEST_F(aux_ring, unread_bytes_are_not_overwritten)
{
	struct ring *ring = &self->ring;

	ASSERT_EQ(0, start(ring, &self->attr));
	for (size_t head = FULL; head < FULL + 3 * CHUNK; head += CHUNK) {
		ASSERT_TRUE(WAIT_UNTIL(ring_head(ring) >= head));
		give_chances();
		ASSERT_EQ(head, ring_head(ring));
		ring_consume(ring, CHUNK);
	}
	ring_drain(ring);
	EXPECT_FALSE(ring->mismatch);
}

TEST_F(aux_ring, a_tail_beyond_the_head_disables_the_event)
{
	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, 0, -1));
	self->ring.control->aux_tail = CHUNK;
	ASSERT_EQ(0, ring_enable(&self->ring));
	EXPECT_EQ(POLLIN, event_poll(self->ring.fd, PATIENCE_MS));
	EXPECT_TRUE(WAIT_UNTIL(!event_is_enabled(self->ring.fd)));
	EXPECT_EQ(0, pmu_delivered(&self->pmu));
}

TEST_F(aux_ring, lost_records_are_counted_and_lose_no_trace)
{
	struct ring *ring = &self->ring;
	struct aux_record record;

	ASSERT_EQ(0, ring_open(ring, &self->attr, 0, -1));
	ASSERT_EQ(0, event_ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	ASSERT_EQ(0, ring_enable(ring));
	ASSERT_TRUE(WAIT_UNTIL(ring_head(ring) == FULL));
	EXPECT_FALSE(ring_next_aux(ring, &record));
	EXPECT_LE(FULL / CHUNK, event_read(ring->fd).lost);

	ASSERT_EQ(0, event_ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0));
	ASSERT_TRUE(ring_flows(ring));
	ASSERT_TRUE(ring_next_aux(ring, &record));
	EXPECT_EQ(FULL, record.offset);
	EXPECT_FALSE(ring->mismatch);
}

TEST_F(aux_ring, overwrite_mode_keeps_the_newest_bytes_and_wakes_nobody)
{
	const size_t size = 2 * AUX_SIZE + 3 * CHUNK;
	struct ring *ring = &self->ring;
	struct aux_record record;
	size_t total = 0;

	self->attr.aux_watermark = CHUNK;
	ASSERT_EQ(0, pmu_load(&self->pmu, size, CHUNK));
	ring->fd = event_open(&self->attr, 0, -1, -1);
	ASSERT_EQ(0, ring_map_data(ring));
	ASSERT_EQ(0, ring_map_aux(ring, AUX_SIZE, PROT_READ));
	ASSERT_EQ(0, ring_enable(ring));
	ASSERT_TRUE(WAIT_UNTIL(ring_head(ring) >= size));
	give_chances();
	EXPECT_EQ(size, ring_head(ring));
	EXPECT_EQ(0, event_poll(ring->fd, 0));
	for (; ring_next_aux(ring, &record); total += record.size)
		ASSERT_TRUE(record.flags & PERF_AUX_FLAG_OVERWRITE);
	EXPECT_EQ(size, total);

	ring->control->aux_tail = size - AUX_SIZE;
	ring_drain(ring);
	EXPECT_FALSE(ring->mismatch);
}

TEST_F(aux_ring, truncation_wakes_the_reader_and_disables_until_enabled)
{
	struct ring *ring = &self->ring;
	struct aux_record record;

	ASSERT_EQ(0, pmu_fault(&self->pmu, TEST_PMU_FAULT_TRUNCATE, 2));
	ASSERT_EQ(0, start(ring, &self->attr));
	ASSERT_EQ(POLLIN, event_poll(ring->fd, PATIENCE_MS));
	ASSERT_TRUE(WAIT_UNTIL(!event_is_enabled(ring->fd)));
	ASSERT_TRUE(ring_next_aux(ring, &record));
	EXPECT_FALSE(record.flags & PERF_AUX_FLAG_TRUNCATED);
	ASSERT_TRUE(ring_next_aux(ring, &record));
	EXPECT_TRUE(record.flags & PERF_AUX_FLAG_TRUNCATED);
	EXPECT_EQ(CHUNK / 2, record.size);
	EXPECT_TRUE(ring_stands_still(ring));
	EXPECT_FALSE(ring->mismatch);

	ASSERT_EQ(0, ring_enable(ring));
	EXPECT_TRUE(ring_flows(ring));
	EXPECT_TRUE(event_is_enabled(ring->fd));
}

TEST_F(aux_ring, a_collision_is_reported_and_stops_nothing)
{
	struct ring *ring = &self->ring;
	struct aux_record record;

	ASSERT_EQ(0, pmu_load(&self->pmu, 2 * CHUNK, CHUNK));
	ASSERT_EQ(0, pmu_fault(&self->pmu, TEST_PMU_FAULT_COLLISION, 1));
	ASSERT_EQ(0, start(ring, &self->attr));
	ASSERT_TRUE(WAIT_UNTIL(ring_head(ring) == 2 * CHUNK));
	ASSERT_TRUE(ring_next_aux(ring, &record));
	EXPECT_TRUE(record.flags & PERF_AUX_FLAG_COLLISION);
	ASSERT_TRUE(ring_next_aux(ring, &record));
	EXPECT_FALSE(record.flags & PERF_AUX_FLAG_COLLISION);
	EXPECT_TRUE(event_is_enabled(ring->fd));
	EXPECT_EQ(0, event_poll(ring->fd, 0));
}

FIXTURE(watermark)
{
	struct pmu pmu;
	struct perf_event_attr attr;
	struct ring ring;
};

/* Both are in chunks. The default is half of the buffer. */
FIXTURE_VARIANT(watermark)
{
	unsigned int requested, effective;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(watermark, unset) { 0, 8 };
FIXTURE_VARIANT_ADD(watermark, one_chunk) { 1, 1 };
FIXTURE_VARIANT_ADD(watermark, not_a_power_of_two) { 3, 3 };
/* clang-format on */

FIXTURE_SETUP(watermark)
{
	ASSERT_EQ(0, set_up_pmu(&self->pmu, "generic", &self->attr));
	self->attr.aux_watermark = variant->requested * CHUNK;
}

FIXTURE_TEARDOWN_PARENT(watermark)
{
	EXPECT_EQ(0, pmu_destroy(&self->pmu));
}

TEST_F(watermark, one_byte_less_wakes_nobody)
{
	size_t size = variant->effective * CHUNK - 1;

	ASSERT_EQ(0, pmu_load(&self->pmu, size, CHUNK));
	ASSERT_EQ(0, start(&self->ring, &self->attr));
	ASSERT_TRUE(WAIT_UNTIL(ring_head(&self->ring) == size));
	give_chances();
	EXPECT_EQ(0, event_poll(self->ring.fd, 0));
}

/* With the buffer full, each chunk that the reader frees lets exactly one more in. */
TEST_F(watermark, each_multiple_wakes_the_reader_once)
{
	struct ring *ring = &self->ring;

	ASSERT_EQ(0, start(ring, &self->attr));
	ASSERT_TRUE(WAIT_UNTIL(ring_head(ring) == FULL));
	ASSERT_EQ(POLLIN, event_poll(ring->fd, PATIENCE_MS));
	for (size_t head = FULL + CHUNK; head <= 2 * AUX_SIZE; head += CHUNK) {
		bool due = head / CHUNK % variant->effective == 0;

		ring_consume(ring, CHUNK);
		ASSERT_TRUE(WAIT_UNTIL(ring_head(ring) == head));
		ASSERT_EQ(due ? POLLIN : 0, event_poll(ring->fd, due ? PATIENCE_MS : 2));
	}
}

int main(int argc, char **argv)
{
	return run_with_driver(test_harness_run, argc, argv);
}
