// SPDX-License-Identifier: GPL-2.0
/* The generic model's counts, its live SPE, the ring's rules, and lifetimes. */
#include <poll.h>
#include <sys/mman.h>

#include <wire/spe.h>

#include "rig_fixture.h"

#define FAST "test_pmu/stream=1,period=1024/u"

static u64 count_of(int fd)
{
	u64 count = 0;

	return read(fd, &count, sizeof(count)) == sizeof(count) ? count : UINT64_MAX;
}

static void work_for(u64 ns)
{
	for (u64 start = rig_now(); rig_now() - start < ns;)
		rig_work();
}

TEST_F(module, counts_running_time_without_a_ring)
{
	int task = rig_event("test_pmu/stream=1/", 0, -1, 0);
	int cpu = rig_event("test_pmu/stream=2/", -1, 0, 0);
	u64 start = rig_now(), elapsed;

	EXPECT_EQ(0, count_of(task));
	ioctl(task, PERF_EVENT_IOC_ENABLE, 0);
	ioctl(cpu, PERF_EVENT_IOC_ENABLE, 0);
	usleep(200000);
	ioctl(cpu, PERF_EVENT_IOC_DISABLE, 0);
	ioctl(task, PERF_EVENT_IOC_DISABLE, 0);
	elapsed = rig_now() - start;
	EXPECT_LT(0, count_of(task));
	EXPECT_GT(elapsed - 150000000, count_of(task));
	EXPECT_LT(190000000, count_of(cpu));
	EXPECT_GT(elapsed + elapsed / 20, count_of(cpu));
	EXPECT_EQ(0, rig_counters(self->sim, "test_pmu").produced);
}

TEST_F(module, serves_only_its_cpus)
{
	struct pmukit_sim_description description = { .size = sizeof(description),
						      .name = "one",
						      .cpus = "1" };
	int fd;

	ASSERT_DONE(pmukit_sim_create(self->sim, &description, &self->err));
	EXPECT_EQ(-ENOENT, rig_event("one//", -1, 0, 0));
	fd = rig_event("one//", 0, -1, 0);
	for (int cpu = 0; cpu < 2; cpu++) {
		ASSERT_EQ(0, rig_pin(cpu));
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		rig_work();
		EXPECT_EQ(cpu, count_of(fd) > 0);
	}
}

TEST_F(module, records_show_the_real_pc_and_never_wrap)
{
	struct rig_capture capture = { .aux_size = 2UL * RIG_PAGE };
	struct rig_samples samples = {};
	struct pmukit_sim_pmu counters;
	size_t in_work = 0;

	ASSERT_EQ(0, rig_open(&capture, FAST));
	ASSERT_TRUE(rig_collect(&capture, 3 * capture.aux_size));
	ASSERT_TRUE(rig_decode(capture.trace.items, capture.trace.nr, &samples));
	array_for_each(sample, &samples) {
		in_work += sample->pc - (u64)rig_work < 256;
		ASSERT_EQ(getpid(), sample->context);
		ASSERT_EQ(0, sample->el);
	}
	EXPECT_LT(samples.nr / 2, in_work);
	array_for_each(record, &capture.records)
		EXPECT_GE(capture.aux_size, record->offset % capture.aux_size + record->size);
	counters = rig_counters(self->sim, "test_pmu");
	EXPECT_EQ(capture.trace.nr, counters.delivered);
	EXPECT_EQ(capture.records.nr, counters.chunks);
}

static struct rig_samples sample_with(struct __test_metadata *_metadata, const char *terms)
{
	struct rig_capture capture = { .aux_size = 16UL * RIG_PAGE, .watermark = 256 };
	struct rig_samples samples = {};
	char text[128];

	sprintf(text, "test_pmu/stream=1,period=1024,%s/u", terms);
	EXPECT_EQ(0, rig_open(&capture, text));
	EXPECT_TRUE(capture.aux && rig_collect(&capture, 1024));
	EXPECT_TRUE(rig_decode(capture.trace.items, capture.trace.nr, &samples));
	rig_close(&capture);
	return samples;
}

/* A filter passes when its trace is the unfiltered trace, less exactly the records that fail. */
#define EXPECT_FILTER(terms, condition)                                       \
	do {                                                                  \
		struct rig_samples kept = sample_with(_metadata, terms);      \
		size_t nr = 0;                                                \
                                                                              \
		array_for_each(s, &all) {                                     \
			if ((condition) && nr < kept.nr)                      \
				ASSERT_TRUE(are_alike(s, &kept.items[nr++])); \
		}                                                             \
		EXPECT_LT(0, nr);                                             \
	} while (0)

static bool are_alike(const struct spe_record *a, const struct spe_record *b)
{
	return a->op_class == b->op_class && a->op_payload == b->op_payload &&
	       a->total_lat == b->total_lat && a->events == b->events && a->source == b->source;
}

TEST_F(module, fields_steer_the_trace)
{
	struct rig_samples all = sample_with(_metadata, "seed=0");
	struct rig_samples other = sample_with(_metadata, "seed=0x8000,ts_enable");

	EXPECT_FALSE(are_alike(all.items, other.items) &&
		     are_alike(all.items + 1, other.items + 1));
	EXPECT_FALSE(all.items->has & SPE_HAS_TIMESTAMP);
	EXPECT_LT(other.items[0].timestamp, other.items[1].timestamp);
	EXPECT_FILTER("tag=0xff", true);
	EXPECT_FILTER("load_filter",
		      s->op_class == SPE_CLASS_LDST && !(s->op_payload & SPE_LDST_STORE));
	EXPECT_FILTER("store_filter",
		      s->op_class == SPE_CLASS_LDST && s->op_payload & SPE_LDST_STORE);
	EXPECT_FILTER("op_filter=4", s->op_class == SPE_CLASS_BRANCH);
	EXPECT_FILTER("min_latency=25", s->total_lat >= 25);
	EXPECT_FILTER("event_filter=0x108", (s->events & 0x108) == 0x108);
	if (rig_nr_words() > 3)
		EXPECT_FILTER("inv_event_filter=0x48", !(s->events & 0x48));
	if (rig_nr_words() > 4)
		EXPECT_FILTER("inv_data_src_filter=0x4101",
			      !(s->has & SPE_HAS_SOURCE) || s->source == SPE_SOURCE_SYSTEM_CACHE);
}

TEST_F(module, wakes_the_reader_at_the_watermark)
{
	struct rig_capture capture = { .aux_size = 256UL * RIG_PAGE, .watermark = 2048 };
	struct pollfd waiter = { .events = POLLIN };

	ASSERT_EQ(0, rig_open(&capture, FAST));
	waiter.fd = capture.fd;
	ioctl(capture.fd, PERF_EVENT_IOC_ENABLE, 0);
	for (u64 since = 0; !poll(&waiter, 1, 0) && rig_patient(&since);)
		rig_work();
	EXPECT_EQ(POLLIN, waiter.revents);
	EXPECT_LE(capture.watermark, capture.control->aux_head);
	EXPECT_GT(capture.aux_size / 4, capture.control->aux_head);
}

TEST_F(module, a_full_ring_is_truncated_and_stops_until_enabled)
{
	struct rig_capture capture = { .aux_size = RIG_PAGE };
	struct rig_samples samples = {};
	struct pmukit_sim_pmu counters;

	ASSERT_EQ(0, rig_open(&capture, FAST));
	ioctl(capture.fd, PERF_EVENT_IOC_ENABLE, 0);
	for (u64 since = 0; !capture.flags && rig_patient(&since); rig_work())
		rig_read_records(&capture);
	ASSERT_EQ(PERF_AUX_FLAG_TRUNCATED, capture.flags);
	rig_drain(&capture);
	EXPECT_LT(RIG_PAGE - 64, capture.trace.nr);
	work_for(20000000);
	EXPECT_EQ(capture.trace.nr, capture.control->aux_head);

	ASSERT_TRUE(rig_collect(&capture, 2UL * RIG_PAGE));
	EXPECT_TRUE(rig_decode(capture.trace.items, capture.trace.nr, &samples));
	counters = rig_counters(self->sim, "test_pmu");
	EXPECT_LT(0, counters.dropped);
	EXPECT_EQ(counters.produced, capture.trace.nr + counters.dropped);
}

TEST_F(module, overwrite_mode_keeps_whole_records_in_each_half)
{
	struct rig_capture capture = { .aux_size = 2UL * RIG_PAGE, .overwrite = true };
	struct rig_samples samples = {};
	u64 since = 0, head;

	ASSERT_EQ(0, rig_open(&capture, FAST));
	ioctl(capture.fd, PERF_EVENT_IOC_ENABLE, 0);
	while (rig_counters(self->sim, "test_pmu").delivered < 3 * capture.aux_size) {
		ASSERT_TRUE(rig_patient(&since));
		rig_work();
	}
	ioctl(capture.fd, PERF_EVENT_IOC_DISABLE, 0);
	rig_drain(&capture);
	head = capture.control->aux_head;
	EXPECT_EQ(PERF_AUX_FLAG_OVERWRITE, capture.flags);
	ASSERT_GE(capture.aux_size, head);
	EXPECT_TRUE(rig_decode(capture.aux, head, &samples));
	EXPECT_TRUE(rig_decode(capture.aux + (head > RIG_PAGE ? 0 : RIG_PAGE), RIG_PAGE, &samples));
	EXPECT_LT(100, samples.nr);
	EXPECT_EQ(0, rig_counters(self->sim, "test_pmu").dropped);
}

TEST_F(module, two_running_events_can_share_a_ring)
{
	struct rig_capture capture = { .aux_size = 16UL * RIG_PAGE, .watermark = 256 };
	int second = rig_event(FAST, 0, -1, 0);
	struct rig_samples samples = {};

	ASSERT_EQ(0, rig_open(&capture, FAST));
	ASSERT_EQ(0, ioctl(second, PERF_EVENT_IOC_SET_OUTPUT, capture.fd));
	ioctl(second, PERF_EVENT_IOC_ENABLE, 0);
	ASSERT_TRUE(rig_collect(&capture, RIG_PAGE));
	EXPECT_TRUE(rig_decode(capture.trace.items, capture.trace.nr, &samples));
}

TEST_F(module, open_events_and_mappings_hold_the_pmu_and_the_module)
{
	struct rig_capture capture = { .aux_size = RIG_PAGE };

	ASSERT_EQ(0, rig_open(&capture, FAST));
	ioctl(capture.fd, PERF_EVENT_IOC_ENABLE, 0);
	for (int closed = 0; closed < 2; closed++) {
		EXPECT_EQ(-EBUSY, pmukit_sim_destroy(self->sim, "test_pmu", &self->err));
		EXPECT_TEXT(self->err.message, "open event");
		EXPECT_EQ(-EAGAIN, rig_unload());
		close(capture.fd);
	}
	rig_close(&capture);
	ASSERT_DONE(pmukit_sim_destroy(self->sim, "test_pmu", &self->err));
	EXPECT_NE(0, access("/sys/bus/event_source/devices/test_pmu", F_OK));
}

TEST_F_TIMEOUT(module, a_cpu_can_go_offline_while_it_records, 120)
{
	struct rig_capture cpu = { .aux_size = 16UL * RIG_PAGE, .watermark = 256 }, task = cpu;
	struct rig_samples samples = {};
	struct pmukit_sim_pmu counters;

	ASSERT_EQ(0, rig_pin(1));
	cpu.fd = rig_event(FAST, -1, 1, cpu.watermark);
	ASSERT_EQ(0, rig_map(&cpu));
	ASSERT_EQ(0, rig_open(&task, FAST));
	ioctl(cpu.fd, PERF_EVENT_IOC_ENABLE, 0);
	ASSERT_TRUE(rig_collect(&task, 1024));
	ioctl(task.fd, PERF_EVENT_IOC_ENABLE, 0);
	ASSERT_EQ(0, rig_set_online(1, false));
	EXPECT_TRUE(rig_collect(&task, task.trace.nr + RIG_PAGE));
	ASSERT_EQ(0, rig_set_online(1, true));

	rig_drain(&cpu);
	EXPECT_TRUE(rig_decode(cpu.trace.items, cpu.trace.nr, &samples));
	EXPECT_LT(0, samples.nr);
	counters = rig_counters(self->sim, "test_pmu");
	EXPECT_EQ(counters.produced, cpu.trace.nr + task.trace.nr + counters.dropped);
}

TEST_HARNESS_MAIN
