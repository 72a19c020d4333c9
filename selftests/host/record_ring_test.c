// SPDX-License-Identifier: GPL-2.0
/* Rings in plain memory, filled as drivers fill them, through the writer and back. */
#include <sys/mman.h>

#include "base/file.h"
#include "kselftest_harness.h"
#include "perfdata/reader.h"
#include "record/ring.h"
#include "selftests/random.h"

#define DATA_SIZE   4096
#define AUX_SIZE    8192
#define RECORD_SIZE 64

FIXTURE(ring)
{
	struct perf_event_mmap_page control;
	u8 data[DATA_SIZE];
	u8 aux[AUX_SIZE];
	struct ring ring;
	struct ring_sink sink;
	struct record_totals totals;
	int fd;

	struct bytes sent;
	/* As read back. */
	struct mapped_file bytes;
	struct perfdata file;
	struct bytes trace;
	struct perfdata_auxtrace last;
	u64 nr_buffers, reported;
};

typedef FIXTURE_DATA(ring) ring_t;

FIXTURE_SETUP(ring)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	u64 id = 1;

	self->fd = memfd_create("perf.data", 0);
	self->ring = (struct ring){ .control = &self->control,
				    .data = self->data,
				    .data_size = DATA_SIZE,
				    .aux = self->aux,
				    .aux_size = AUX_SIZE };
	self->sink.writer = writer_new(self->fd, "perf.data", false, NULL);
	self->sink.totals = &self->totals;
	ASSERT_NE(NULL, self->sink.writer);
	writer_add_event(self->sink.writer, &attr, "event", &id, 1);
	writer_add_pmu(self->sink.writer, "pmu", 9);
	writer_add_format(self->sink.writer, "field", "config4:1,5");
}

FIXTURE_TEARDOWN(ring)
{
	writer_free(self->sink.writer);
	perfdata_close(&self->file);
	free((void *)self->bytes.data);
	array_free(&self->sent);
	array_free(&self->trace);
	close(self->fd);
}

static void send_record(ring_t *self, u32 type, const void *body, size_t size)
{
	struct {
		struct perf_event_header header;
		u8 body[32];
	} record = { .header = { .type = type, .size = sizeof(record.header) + size } };

	memcpy(record.body, body, size);
	for (size_t i = 0; i < record.header.size; i++)
		self->data[self->control.data_head++ % DATA_SIZE] = ((u8 *)&record)[i];
}

static void send_bytes(ring_t *self, const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		self->aux[(self->sent.nr + i) % AUX_SIZE] = bytes[i];
	bytes_append(&self->sent, bytes, size);
}

/* @nr SPE records, each with a PC of its own, and their AUX record. */
static void send_trace(ring_t *self, size_t nr, u64 flags)
{
	struct perfdata_aux aux = { self->sent.nr, nr * RECORD_SIZE, flags };

	for (size_t i = 0; i < nr; i++) {
		u8 record[RECORD_SIZE] = { 0xb0, [RECORD_SIZE - 9] = 0x71 };

		put_le32(record + 1, self->sent.nr);
		send_bytes(self, record, sizeof(record));
	}
	send_record(self, PERF_RECORD_AUX, &aux, sizeof(aux));
	self->control.aux_head = self->sent.nr;
}

static int read_back(ring_t *self)
{
	struct perfdata_record record;

	lseek(self->fd, 0, SEEK_SET);
	self->bytes.data = (u8 *)file_read_fd(self->fd, "", SIZE_MAX / 2, &self->bytes.size, NULL);
	if (perfdata_open(&self->file, &self->bytes, "perf.data", NULL))
		return -1;
	while (perfdata_next(&self->file, &record) > 0) {
		struct perfdata_aux aux;

		if (record.type == PERF_RECORD_AUX && blob_take(&record.body, &aux, sizeof(aux)))
			self->reported += aux.size;
		if (record.type != PERFDATA_AUXTRACE)
			continue;
		blob_take(&record.body, &self->last, sizeof(self->last));
		bytes_append(&self->trace, record.payload.data, record.payload.size);
		self->nr_buffers++;
	}
	return 0;
}

#define FINISH() ASSERT_EQ(0, writer_finish(self->sink.writer, NULL) ?: read_back(self))

/* The last buffer holds the @bytes that were sent last. */
#define EXPECT_LATEST(bytes)                                                       \
	do {                                                                       \
		ASSERT_EQ(bytes, self->last.size);                                 \
		EXPECT_EQ(self->sent.nr - (bytes), self->last.offset);             \
		EXPECT_EQ(0, memcmp(self->trace.items + self->trace.nr - (bytes),  \
				    self->sent.items + self->last.offset, bytes)); \
	} while (0)

TEST_F(ring, every_byte_comes_through_many_wraps)
{
	struct perfdata_blob index;
	u64 state = 1, count = 0, previous = 0;

	for (int round = 0; round < 700; round++) {
		for (u64 left = 1 + random_below(&state, 3); left; left--)
			send_trace(self, 1 + random_below(&state, 42), 0);
		ASSERT_TRUE(ring_drain(&self->ring, &self->sink, true));
		ASSERT_EQ(self->control.aux_head, self->control.aux_tail);
		ASSERT_EQ(self->control.data_head, self->control.data_tail);
	}
	EXPECT_FALSE(ring_drain(&self->ring, &self->sink, true));
	FINISH();
	EXPECT_EQ(self->bytes.size, writer_size(self->sink.writer));
	EXPECT_FALSE(self->file.is_unfinished || self->file.damage);
	EXPECT_EQ(self->sent.nr, self->reported);
	EXPECT_EQ(self->sent.nr, self->totals.trace_bytes);
	ASSERT_EQ(self->sent.nr, self->trace.nr);
	EXPECT_EQ(0, memcmp(self->sent.items, self->trace.items, self->sent.nr));

	index = self->file.features[FEATURE_AUXTRACE];
	blob_take(&index, &count, sizeof(count));
	ASSERT_EQ(700, count);
	for (struct perfdata_section entry; blob_take(&index, &entry, sizeof(entry)); count--) {
		ASSERT_LT(previous, entry.offset);
		ASSERT_EQ(PERFDATA_AUXTRACE, get_le32(self->bytes.data + entry.offset));
		previous = entry.offset;
	}
	EXPECT_EQ(0, count);
}

TEST_F(ring, unfinished_file_has_its_trace_and_formats)
{
	send_trace(self, 10, 0);
	ring_drain(&self->ring, &self->sink, true);
	ASSERT_EQ(0, writer_flush(self->sink.writer, NULL) ?: read_back(self));
	EXPECT_TRUE(self->file.is_unfinished);
	EXPECT_LATEST(10 * RECORD_SIZE);
	EXPECT_STREQ("config4:1,5", perfdata_pmu_cap(&self->file, "pmu", "format/field") ?: "");
}

TEST_F(ring, losses_are_counted)
{
	struct perfdata_lost lost = { 1, 7 };

	send_trace(self, 1, PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL);
	send_trace(self, 0, PERF_AUX_FLAG_TRUNCATED);
	send_trace(self, 1, PERF_AUX_FLAG_COLLISION);
	send_record(self, PERF_RECORD_LOST, &lost, sizeof(lost));
	ring_drain(&self->ring, &self->sink, true);
	EXPECT_EQ(2, self->totals.truncations);
	EXPECT_EQ(1, self->totals.partial_records);
	EXPECT_EQ(1, self->totals.collisions);
	EXPECT_EQ(7, self->totals.lost_records);
}

TEST_F(ring, empty_truncation_is_a_failed_start_unless_the_ring_is_full)
{
	self->ring.is_coresight = true;
	send_trace(self, 0, PERF_AUX_FLAG_TRUNCATED);
	send_trace(self, AUX_SIZE / RECORD_SIZE - 1, 0);
	ring_drain(&self->ring, &self->sink, true);
	send_trace(self, 0, PERF_AUX_FLAG_TRUNCATED);
	ring_drain(&self->ring, &self->sink, true);
	EXPECT_EQ(1, self->totals.failed_starts);
	EXPECT_EQ(1, self->totals.truncations);
}

/* Random bytes do not compress, and so fill compressed records to their limit. */
TEST_F(ring, compressed_records_come_back)
{
	u64 state = 1, sent = 0, found = 0, outside = 0;
	struct perfdata_record record;

	writer_compress(self->sink.writer, 3);
	for (int i = 0; i < 20000; i++) {
		u64 body[] = { random_below(&state, UINT64_MAX), random_below(&state, UINT64_MAX) };

		sent += body[0] * i + body[1];
		writer_record(self->sink.writer, PERF_RECORD_SAMPLE, 0, body, sizeof(body), NULL,
			      NULL);
		if (i % 7000)
			continue;
		send_trace(self, 3, 0);
		ring_drain(&self->ring, &self->sink, true);
	}
	FINISH();
	EXPECT_FALSE(self->file.damage);
	EXPECT_EQ(self->sent.nr, self->reported);
	EXPECT_LATEST(3 * RECORD_SIZE);
	perfdata_close(&self->file);
	self->file = (struct perfdata){};
	ASSERT_EQ(0, perfdata_open(&self->file, &self->bytes, "perf.data", NULL));
	for (u64 i = 0; perfdata_next(&self->file, &record) > 0;) {
		if (record.type == PERF_RECORD_SAMPLE)
			found += get_le64(record.body.data) * i++ + get_le64(record.body.data + 8);
		if (record.type == PERF_RECORD_AUX)
			outside += (size_t)(record.body.data - self->bytes.data) < self->bytes.size;
	}
	EXPECT_EQ(sent, found);
	EXPECT_EQ(3, outside);
}

/* The SPE driver's head is an offset in the ring. */
static void snapshot_spe(ring_t *self, size_t nr_records)
{
	send_trace(self, nr_records, PERF_AUX_FLAG_OVERWRITE);
	self->control.aux_head %= AUX_SIZE;
	ring_snapshot(&self->ring, &self->sink, RECORD_SPE, AUX_SIZE);
}

TEST_F(ring, spe_snapshots_do_not_repeat)
{
	snapshot_spe(self, 100);
	snapshot_spe(self, 0);
	snapshot_spe(self, 100);
	snapshot_spe(self, AUX_SIZE / RECORD_SIZE);
	FINISH();
	EXPECT_EQ(3, self->nr_buffers);
	ASSERT_EQ(self->sent.nr, self->trace.nr);
	EXPECT_EQ(0, memcmp(self->sent.items, self->trace.items, self->sent.nr));
}

TEST_F(ring, spe_snapshot_after_laps_starts_with_a_record)
{
	static const u8 padding[5];

	send_trace(self, 1000, PERF_AUX_FLAG_OVERWRITE);
	send_bytes(self, padding, sizeof(padding));
	send_bytes(self, padding, 3);
	snapshot_spe(self, 3);
	FINISH();
	EXPECT_LATEST(AUX_SIZE - RECORD_SIZE + 8);
}

TEST_F(ring, etm_snapshot_is_the_latest_whole_frames)
{
	send_trace(self, 1000, PERF_AUX_FLAG_OVERWRITE);
	ring_snapshot(&self->ring, &self->sink, RECORD_ETM, 1000);
	FINISH();
	EXPECT_LATEST(992);
}

TEST_F(ring, pipe_takes_any_number_of_ids)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	static u64 ids[20000];

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		ids[i] = i + 1;
	writer_free(self->sink.writer);
	self->sink.writer = writer_new(self->fd, "pipe", true, NULL);
	writer_add_event(self->sink.writer, &attr, "event", ids, ARRAY_SIZE(ids));
	FINISH();
	EXPECT_EQ(ARRAY_SIZE(ids), self->file.ids.nr);
}

TEST_F(ring, oversized_record_is_refused)
{
	static const u8 body[UINT16_MAX];
	struct pmukit_error err;

	writer_record(self->sink.writer, PERFDATA_ID_INDEX, 0, body, sizeof(body), NULL, NULL);
	EXPECT_EQ(-E2BIG, writer_finish(self->sink.writer, &err));
	EXPECT_NE(NULL, strstr(err.message, "limit"));
}

TEST_HARNESS_MAIN
