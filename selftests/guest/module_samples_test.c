// SPDX-License-Identifier: GPL-2.0
/* Ordinary samples: their number, their contents, signals, and throttling. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>

#include "counting.h"

#define RING_SIZE (512UL << 10)

/* The ring is never drained, so its records are in one piece. */
struct sampler {
	int fd;
	struct perf_event_mmap_page *control;
};

static struct sampler open_sampler(union event_attr attr)
{
	struct sampler sampler = { .fd = open_attr(attr, -1, -1) };

	sampler.control = mmap(NULL, getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			       sampler.fd, 0);
	if (sampler.control == MAP_FAILED)
		abort();
	return sampler;
}

/* The body of the sample that follows the one at *@offset, which starts as 0; or NULL. */
static const u64 *next_sample(const struct sampler *sampler, u64 *offset)
{
	const u8 *data = (u8 *)sampler->control + getpagesize();

	while (*offset < __atomic_load_n(&sampler->control->data_head, __ATOMIC_ACQUIRE)) {
		const struct perf_event_header *header = (const void *)(data + *offset);

		*offset += header->size;
		if (header->type == PERF_RECORD_SAMPLE)
			return (const u64 *)(header + 1);
	}
	return NULL;
}

static u64 count_samples(const struct sampler *sampler)
{
	u64 offset = 0, nr = 0;

	while (next_sample(sampler, &offset))
		nr++;
	return nr;
}

static u64 sum_first_words(const struct sampler *sampler)
{
	u64 offset = 0, sum = 0;

	for (const u64 *sample; (sample = next_sample(sampler, &offset));)
		sum += sample[0];
	return sum;
}

TEST_F(module, each_period_gives_one_sample_and_wakes_the_reader)
{
	union event_attr attr;
	struct sampler sampler;
	struct pollfd waiter;

	ASSERT_DONE(CREATE(.name = "p", .rates = LIST(":0")));
	attr = parse_attr("p/period=1000/");
	attr.perf.wakeup_events = 100;
	sampler = open_sampler(attr);
	waiter = (struct pollfd){ .fd = sampler.fd, .events = POLLIN };
	ASSERT_EQ(1, pmukit_sim_add(self->sim, "p", "", 99999, -1, NULL));
	EXPECT_IN_TIME(sampler.fd, count_samples(&sampler) >= 99);
	EXPECT_EQ(99, count_samples(&sampler));
	EXPECT_EQ(0, poll(&waiter, 1, 0));
	ASSERT_EQ(1, pmukit_sim_add(self->sim, "p", "", 1, -1, NULL));
	EXPECT_IN_TIME(sampler.fd, poll(&waiter, 1, 0) == 1);
	EXPECT_EQ(100, count_samples(&sampler));
}

TEST_F(module, periods_by_frequency_add_up_to_the_count)
{
	union event_attr attr;
	struct sampler sampler;

	ASSERT_DONE(CREATE(.name = "p", .rates = LIST(":30")));
	attr = parse_attr("p/freq=500/");
	attr.perf.sample_type = PERF_SAMPLE_PERIOD;
	sampler = open_sampler(attr);
	EXPECT_IN_TIME(sampler.fd, count_samples(&sampler) >= 30 &&
					   is_near(sum_first_words(&sampler),
						   take_reading(sampler.fd).count, 20));
	EXPECT_GT(take_reading(sampler.fd).running / 1000000, count_samples(&sampler));
}

TEST_F(module, samples_have_the_ip_and_modelled_details)
{
	union event_attr attr = parse_attr("test_pmu/period=500000/u");
	struct sample {
		u64 ip, nr_branches;
		struct perf_branch_entry branches[16];
		u64 weight;
		union perf_mem_data_src source;
	} const *sample;
	u64 offset = 0, in_work = 0, from_l1 = 0;
	struct sampler sampler;

	attr.perf.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT |
				PERF_SAMPLE_DATA_SRC;
	attr.perf.branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK;
	EXPECT_REJECTED("test_pmu", EOPNOTSUPP, "branch filter", open_attr(attr, -1, -1));
	attr.perf.branch_sample_type = PERF_SAMPLE_BRANCH_ANY_RETURN | PERF_SAMPLE_BRANCH_TYPE_SAVE;
	sampler = open_sampler(attr);
	EXPECT_IN_TIME(sampler.fd, count_samples(&sampler) >= 100);
	ioctl(sampler.fd, PERF_EVENT_IOC_DISABLE, 0);
	while ((sample = (const void *)next_sample(&sampler, &offset))) {
		ASSERT_LT(0, (s64)sample->ip);
		ASSERT_EQ(16, sample->nr_branches);
		ASSERT_EQ(sample->ip, sample->branches[15].from);
		ASSERT_EQ(PERF_BR_RET, (int)sample->branches[0].type);
		ASSERT_EQ(sample->weight == 4, sample->source.mem_lvl_num == PERF_MEM_LVLNUM_L1);
		in_work += sample->ip - (uintptr_t)rig_work < 256;
		from_l1 += sample->weight == 4;
	}
	EXPECT_LT(count_samples(&sampler) / 2, in_work);
	EXPECT_TRUE(is_near(from_l1, count_samples(&sampler) / 2, 40));
}

TEST_F(module, a_refresh_signals_and_stops_and_a_flood_is_throttled)
{
	union event_attr attr = parse_attr("test_pmu/period=1/");
	struct sampler sampler;
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGIO);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	attr.perf.disabled = 1;
	sampler = open_sampler(attr);
	ASSERT_EQ(0, fcntl(sampler.fd, F_SETOWN, getpid()));
	ASSERT_EQ(0, fcntl(sampler.fd, F_SETFL, O_ASYNC));
	ASSERT_EQ(0, ioctl(sampler.fd, PERF_EVENT_IOC_REFRESH, 3));
	fd = open_event("test_pmu//", -1, -1);
	EXPECT_IN_TIME(fd, !sigpending(&signals) && sigismember(&signals, SIGIO));
	EXPECT_EQ(3, count_samples(&sampler));

	/* Every nanosecond is an overflow, on sixteen events, and yet the work gets done. */
	for (int i = 0; i < 16; i++)
		open_sampler(parse_attr("test_pmu/period=1/"));
	for (int i = 0; i < 100; i++)
		rig_work();
	EXPECT_EQ(3, count_samples(&sampler));

	attr.perf.sigtrap = 1;
	attr.perf.remove_on_exec = 1;
	EXPECT_REJECTED("test_pmu", EOPNOTSUPP, "sigtrap", open_attr(attr, -1, -1));
}

TEST_HARNESS_MAIN
