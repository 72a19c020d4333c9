// SPDX-License-Identifier: GPL-2.0
/* Loaded bytes come back exactly, unless a fault was asked for. */
#include <wire/frame.h>
#include <wire/spe.h>

#include "rig_fixture.h"
#include "selftests/random.h"

#define SPE	  "test_pmu/stream=1/"
#define ETM	  "test_pmu/stream=2/"
#define CHUNK	  1024UL
#define NR_CHUNKS 24
/* So that CHUNK holds whole records. */
#define RECORD 16

static u8 data[512 << 10];

static struct pmukit_sim_replay noise(enum pmukit_sim_trace trace, size_t size, u32 chunk)
{
	u64 random = 1;

	for (size_t i = 0; i < size; i++)
		data[i] = random_next(&random);
	return (struct pmukit_sim_replay){
		.size = sizeof(struct pmukit_sim_replay),
		.trace = trace,
		.cpu = -1,
		.data = data,
		.data_size = size,
		.chunk = chunk,
	};
}

/* Records whose PCs count up; with @vary, of unlike lengths. */
static struct pmukit_sim_replay records(size_t nr, u32 chunk, bool vary)
{
	struct pmukit_sim_replay replay = noise(PMUKIT_SIM_SPE, 0, chunk);
	u8 *p = data;

	for (size_t i = 0; i < nr; i++) {
		p = spe_put_address(p, SPE_ADDR_PC, 0x0171000001 + 4 * i);
		p = spe_put_counter(p, SPE_COUNTER_TOTAL, i);
		p = spe_put_events(p, 2, 2);
		if (vary && i % 3)
			p = spe_put_counter(p, 16, 0x0101);
		p = vary && i % 2 ? spe_put_timestamp(p, i) : spe_put_end(p);
	}
	replay.data_size = p - data;
	return replay;
}

/* Loads @replay, and collects @size bytes of it. */
static void play(struct __test_metadata *_metadata, FIXTURE_DATA(module) * self,
		 const struct pmukit_sim_replay *replay, struct rig_capture *capture, size_t size)
{
	struct pmukit_sim_pmu before = rig_counters(self->sim, "test_pmu"), after;

	ASSERT_DONE(pmukit_sim_load(self->sim, "test_pmu", replay, &self->err));
	ASSERT_EQ(0, rig_open(capture, replay->trace == PMUKIT_SIM_SPE ? SPE : ETM));
	ASSERT_TRUE(rig_collect(capture, size)) TH_LOG("only %zu bytes came", capture->trace.nr);
	after = rig_counters(self->sim, "test_pmu");
	EXPECT_EQ(after.produced, after.delivered + after.dropped);
	EXPECT_EQ(capture->trace.nr, after.delivered - before.delivered);
	if (!replay->loop)
		EXPECT_EQ(replay->data_size, after.produced - before.produced);
}

static void play_exactly(struct __test_metadata *_metadata, FIXTURE_DATA(module) * self,
			 const struct pmukit_sim_replay *replay, struct rig_capture *capture)
{
	play(_metadata, self, replay, capture, replay->data_size);
	ASSERT_EQ(replay->data_size, capture->trace.nr);
	EXPECT_EQ(0, memcmp(data, capture->trace.items, replay->data_size));
	EXPECT_EQ(replay->trace == PMUKIT_SIM_ETM_RAW ? PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW : 0,
		  capture->flags);
}

TEST_F(module, spe_passes_through_a_small_ring_in_whole_records)
{
	struct pmukit_sim_replay replay = records(10000, 0, true);
	struct rig_capture capture = { .aux_size = RIG_PAGE };
	struct rig_samples samples = {};
	size_t total = 0;

	play_exactly(_metadata, self, &replay, &capture);
	array_for_each(record, &capture.records) {
		ASSERT_TRUE(rig_decode(data + record->offset, record->size, &samples));
		total += samples.nr;
	}
	EXPECT_EQ(10000, total);
}

TEST_F(module, etm_is_one_record_and_each_ring_gets_all_of_it)
{
	struct pmukit_sim_replay replay = noise(PMUKIT_SIM_ETM_FRAMES, 300000, 0);
	struct rig_capture capture = { .aux_size = sizeof(data) };

	for (int ring = 0; ring < 2; ring++) {
		play_exactly(_metadata, self, &replay, &capture);
		EXPECT_EQ(1, capture.records.nr);
		rig_close(&capture);
	}
}

TEST_F(module, chunks_are_whole_frames_and_cross_the_wrap)
{
	struct pmukit_sim_replay replay = noise(PMUKIT_SIM_ETM_FRAMES, 20 * 992UL, 1000);
	struct rig_capture capture = { .aux_size = RIG_PAGE };

	play_exactly(_metadata, self, &replay, &capture);
	EXPECT_EQ(20, capture.records.nr);
	array_for_each(record, &capture.records)
		EXPECT_EQ(992, record->size);
}

TEST_F(module, breaks_start_records)
{
	struct pmukit_sim_replay replay = noise(PMUKIT_SIM_ETM_RAW, 5001, 0);
	struct rig_capture capture = { .aux_size = RIG_PAGE };

	replay.breaks = (const size_t[]){ 7, 4000 };
	replay.nr_breaks = 2;
	play_exactly(_metadata, self, &replay, &capture);
	ASSERT_EQ(3, capture.records.nr);
	EXPECT_EQ(7, capture.records.items[1].offset);
	EXPECT_EQ(4000, capture.records.items[2].offset);
}

TEST_F(module, a_ring_that_is_too_small_is_reported)
{
	struct pmukit_sim_replay replay = noise(PMUKIT_SIM_ETM_FRAMES, 2UL * RIG_PAGE, 0);
	struct rig_capture capture = { .aux_size = RIG_PAGE };

	play(_metadata, self, &replay, &capture, RIG_PAGE - CS_FRAME_SIZE);
	EXPECT_EQ(PERF_AUX_FLAG_TRUNCATED, capture.flags);
	EXPECT_EQ(0, memcmp(data, capture.trace.items, capture.trace.nr));
	EXPECT_EQ(1, rig_counters(self->sim, "test_pmu").oversized);
}

TEST_F(module, a_loop_repeats_at_its_rate)
{
	struct pmukit_sim_replay replay = noise(PMUKIT_SIM_ETM_RAW, 1000, 100);
	struct rig_capture capture = { .aux_size = RIG_PAGE };
	u64 start = rig_now();

	replay.loop = true;
	replay.rate = 10000;
	play(_metadata, self, &replay, &capture, 3000);
	EXPECT_GE((rig_now() - start) / 100000 + 200, capture.trace.nr);
	for (size_t i = 0; i < capture.trace.nr; i++)
		ASSERT_EQ(data[i % 1000], capture.trace.items[i]);
}

TEST_F(module, overwrite_mode_keeps_the_last_bytes)
{
	struct pmukit_sim_replay replay = noise(PMUKIT_SIM_ETM_FRAMES, 10 * CHUNK, CHUNK);
	struct rig_capture capture = { .aux_size = RIG_PAGE, .overwrite = true };

	ASSERT_DONE(pmukit_sim_load(self->sim, "test_pmu", &replay, &self->err));
	ASSERT_EQ(0, rig_open(&capture, ETM));
	ioctl(capture.fd, PERF_EVENT_IOC_ENABLE, 0);
	for (u64 since = 0; capture.records.nr < 10 && rig_patient(&since); rig_work())
		rig_read_records(&capture);
	ASSERT_EQ(replay.data_size, capture.control->aux_head);
	EXPECT_EQ(replay.data_size, capture.records.items[9].offset);
	for (size_t i = replay.data_size - min(replay.data_size, RIG_PAGE); i < replay.data_size;
	     i++)
		ASSERT_EQ(data[i], capture.aux[i % RIG_PAGE]);
}

TEST_F(module, a_load_is_for_its_cpu_and_outlives_unloading_while_mapped)
{
	struct pmukit_sim_replay replay = noise(PMUKIT_SIM_ETM_RAW, 100, 0);
	struct rig_capture on[2] = { { .aux_size = RIG_PAGE }, { .aux_size = RIG_PAGE } };

	replay.cpu = 1;
	ASSERT_DONE(pmukit_sim_load(self->sim, "test_pmu", &replay, &self->err));
	EXPECT_EQ(100, rig_counters(self->sim, "test_pmu").loaded);
	for (int cpu = 0; cpu < 2; cpu++) {
		on[cpu].fd = rig_event(ETM, -1, cpu, 0);
		ASSERT_EQ(0, rig_map(&on[cpu]));
	}
	ASSERT_DONE(pmukit_sim_load(self->sim, "test_pmu", NULL, &self->err));
	EXPECT_EQ(0, rig_counters(self->sim, "test_pmu").loaded);
	ioctl(on[0].fd, PERF_EVENT_IOC_ENABLE, 0);
	ASSERT_TRUE(rig_collect(&on[1], 100));
	EXPECT_EQ(0, memcmp(data, on[1].trace.items, 100));
	rig_collect(&on[0], 0);
	EXPECT_EQ(0, on[0].trace.nr);
}

#define SET_FAULT(...)                                                                           \
	ASSERT_DONE(                                                                             \
		pmukit_sim_fault(self->sim, "test_pmu",                                          \
				 &(struct pmukit_sim_fault){                                     \
					 .size = sizeof(struct pmukit_sim_fault), __VA_ARGS__ }, \
				 &self->err))

/* Plays SPE with a fault set at chunk 3, which must get @flags and lose its last @lost bytes. */
static void expect_third_chunk(struct __test_metadata *_metadata, FIXTURE_DATA(module) * self,
			       u64 flags, size_t lost)
{
	struct pmukit_sim_replay replay = records(NR_CHUNKS * CHUNK / RECORD, CHUNK, false);
	struct rig_capture capture = { .aux_size = RIG_PAGE };

	play(_metadata, self, &replay, &capture, replay.data_size - lost);
	ASSERT_EQ(NR_CHUNKS, capture.records.nr);
	for (size_t i = 0; i < NR_CHUNKS; i++) {
		const struct rig_record *record = &capture.records.items[i];

		EXPECT_EQ(i == 2 ? flags : 0, record->flags);
		EXPECT_EQ(CHUNK - (i == 2 ? lost : 0), record->size);
		EXPECT_EQ(i == 2 && !flags,
			  !!memcmp(data + i * CHUNK, capture.trace.items + record->offset,
				   record->size));
	}
	EXPECT_EQ(lost, rig_counters(self->sim, "test_pmu").dropped);
	EXPECT_EQ(1, rig_counters(self->sim, "test_pmu").faults);
}

TEST_F(module, fault_truncates)
{
	SET_FAULT(.kind = PMUKIT_SIM_TRUNCATE, .at = 3);
	expect_third_chunk(_metadata, self, PERF_AUX_FLAG_TRUNCATED, CHUNK / 2);
}

TEST_F(module, fault_collides)
{
	SET_FAULT(.kind = PMUKIT_SIM_COLLISION, .at = 3);
	expect_third_chunk(_metadata, self, PERF_AUX_FLAG_COLLISION, 0);
}

TEST_F(module, fault_leaves_a_partial_record)
{
	SET_FAULT(.kind = PMUKIT_SIM_PARTIAL, .at = 3);
	expect_third_chunk(_metadata, self, PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_TRUNCATED, 1);
}

TEST_F(module, fault_damages_bytes)
{
	SET_FAULT(.kind = PMUKIT_SIM_DAMAGE, .at = 3, .seed = 9);
	expect_third_chunk(_metadata, self, 0, 0);
}

TEST_F(module, fault_refuses_an_open)
{
	struct pmukit_sim_replay replay = records(100, 0, false);
	struct rig_capture capture = { .aux_size = RIG_PAGE };

	SET_FAULT(.kind = PMUKIT_SIM_REFUSE_OPEN, .at = 2, .error = EUSERS);
	EXPECT_LE(0, rig_event(SPE, 0, -1, 0));
	EXPECT_EQ(-EUSERS, rig_event(SPE, 0, -1, 0));
	EXPECT_LE(0, rig_event(SPE, 0, -1, 0));
	SET_FAULT(.kind = PMUKIT_SIM_REFUSE_OPEN);
	EXPECT_EQ(-EIO, rig_event(SPE, 0, -1, 0));
	EXPECT_EQ(-EIO, rig_event(SPE, 0, -1, 0));
	ASSERT_DONE(pmukit_sim_fault(self->sim, "test_pmu", NULL, &self->err));
	play_exactly(_metadata, self, &replay, &capture);
}

TEST_F(module, fault_refuses_a_buffer)
{
	struct pmukit_sim_replay replay = records(100, 0, false);
	struct rig_capture capture = { .aux_size = RIG_PAGE };

	SET_FAULT(.kind = PMUKIT_SIM_REFUSE_BUFFER, .at = 1);
	EXPECT_EQ(-ENOMEM, rig_open(&capture, SPE));
	rig_close(&capture);
	play_exactly(_metadata, self, &replay, &capture);
}

TEST_F(module, a_seed_repeats_its_faults)
{
	struct pmukit_sim_replay replay = noise(PMUKIT_SIM_ETM_FRAMES, NR_CHUNKS * CHUNK, CHUNK);
	struct rig_capture capture = { .aux_size = RIG_PAGE };
	u64 hit[3] = {};

	for (int run = 0; run < 3; run++) {
		SET_FAULT(.kind = PMUKIT_SIM_COLLISION, .one_in = 3, .seed = run / 2);
		play(_metadata, self, &replay, &capture, replay.data_size);
		array_for_each(record, &capture.records)
			hit[run] = hit[run] << 1 | !!record->flags;
		rig_close(&capture);
	}
	EXPECT_EQ(hit[0], hit[1]);
	EXPECT_NE(hit[0], hit[2]);
	EXPECT_LT(2, __builtin_popcountll(hit[0]));
	EXPECT_GT(NR_CHUNKS * 2 / 3, __builtin_popcountll(hit[0]));
}

TEST_F(module, faults_apply_to_live_trace_too)
{
	struct rig_capture capture = { .aux_size = 16UL * RIG_PAGE, .watermark = 256 };
	struct rig_samples samples = {};
	struct pmukit_sim_pmu counters;
	const struct rig_record *cut;
	size_t after;

	SET_FAULT(.kind = PMUKIT_SIM_TRUNCATE, .at = 2);
	ASSERT_EQ(0, rig_open(&capture, "test_pmu/stream=1,period=1024/"));
	ASSERT_TRUE(rig_collect(&capture, RIG_PAGE));
	EXPECT_EQ(PERF_AUX_FLAG_TRUNCATED, capture.records.items[1].flags);
	counters = rig_counters(self->sim, "test_pmu");
	EXPECT_LT(0, counters.dropped);
	EXPECT_EQ(counters.produced, capture.trace.nr + counters.dropped);
	cut = &capture.records.items[1];
	after = cut->offset + cut->size;
	EXPECT_TRUE(rig_decode(capture.trace.items, cut->offset, &samples));
	/* The cut is between SPE records, unless a context switch left only one to cut. */
	EXPECT_TRUE(rig_decode(capture.trace.items + cut->offset, cut->size, &samples) ||
		    !samples.nr);
	EXPECT_TRUE(rig_decode(capture.trace.items + after, capture.trace.nr - after, &samples));
	EXPECT_LT(0, samples.nr);
}

TEST_HARNESS_MAIN
