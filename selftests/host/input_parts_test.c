// SPDX-License-Identifier: GPL-2.0
/* The parts of the input stage that whole recordings reach only slowly, or only in a few ways. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/tar.h"
#include "input/loss.h"
#include "input/recording.h"
#include "input/spool.h"
#include "input/switches.h"
#include "kselftest_harness.h"
#include "selftests/random.h"

#define SEEDS	200
#define MEMBERS 5

struct member {
	char name[300];
	u8 data[1500];
	size_t size;
};

static struct mapped_file make_tar(struct member *members, u64 *random)
{
	int fd = memfd_create("tar", 0);
	struct gzFile_s *tar = tar_create(dup(fd), false);
	struct mapped_file file = {};

	for (struct member *m = members; m < members + MEMBERS; m++) {
		/* Lengths near that of the header's own field are the likeliest to go wrong. */
		size_t length = random_below(random, 2) ? 97 + random_below(random, 6) :
							  1 + random_below(random, 298);

		*m = (struct member){ .size = random_below(random, 4) * TAR_BLOCK / 2 };
		m->size += random_below(random, 2) * random_below(random, TAR_BLOCK);
		for (size_t i = 0; i < length; i++)
			m->name[i] = 'a' + random_below(random, 26);
		for (size_t i = 0; i < m->size; i++)
			m->data[i] = random_next(random);
		tar_add(tar, m->name, m->data, m->size);
	}
	if (tar_close(tar))
		file_map_fd(&file, fd, "tar", NULL);
	close(fd);
	return file;
}

TEST(tar_members_come_back_as_they_went_in)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		struct member members[MEMBERS];
		u64 random = seed;
		struct mapped_file file = make_tar(members, &random);
		struct tar_reader reader = { .at = file.data, .left = file.size };

		for (struct member *m = members; m < members + MEMBERS; m++) {
			ASSERT_TRUE(tar_next(&reader));
			ASSERT_STREQ(m->name, reader.name);
			ASSERT_EQ(m->size, reader.size);
			ASSERT_EQ(0, memcmp(m->data, reader.data, m->size));
		}
		ASSERT_FALSE(tar_next(&reader));
		ASSERT_FALSE(reader.is_cut);
		file_unmap(&file);
	}
}

TEST(a_cut_tar_file_is_noticed_and_never_overrun)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		struct member members[MEMBERS];
		u64 random = seed;
		struct mapped_file file = make_tar(members, &random);
		size_t size = random_below(&random, file.size - 2 * TAR_BLOCK + 1);
		struct tar_reader reader = { .at = file.data, .left = size };

		while (tar_next(&reader))
			ASSERT_LE(reader.data + reader.size, file.data + size);
		ASSERT_TRUE(reader.is_cut);
		file_unmap(&file);
	}
}

TEST(unpacking_stops_at_the_limit)
{
	struct pmukit_error err;
	struct spool spool;

	ASSERT_EQ(0, spool_open(&spool, "bomb", 1000, &err));
	ASSERT_EQ(256 * 1000 + BIT(30), spool.limit);
	/* As if nearly all of it had been written. */
	spool.size = spool.limit - 4;
	EXPECT_EQ(0, spool_put(&spool, "fits", 4));
	EXPECT_EQ(-EFBIG, spool_put(&spool, "!", 1));
	EXPECT_NE(NULL, strstr(err.message, "256 times its size plus 1 GiB"));
	EXPECT_EQ(-EFBIG, spool_finish(&spool, NULL, -EFBIG));
}

#define TICKS	200
#define THREADS 6

/* Each task writes its own records as it comes and goes, and between tasks the CPU is idle. */
static void make_schedule(struct switches *switches, s32 *running, u64 *random)
{
	s32 tid = -1;

	for (u64 time = 1; time < TICKS; time++) {
		struct cpu_switch change = { .time = time, .tid = tid, .previous = tid };

		if (!random_below(random, 8) && tid >= 0) {
			change.left = time;
			tid = -1;
			switches_add(switches, 1, change, false);
		} else if (!random_below(random, 3) && tid < 0) {
			change.left = UINT64_MAX;
			change.tid = tid = 1 + random_below(random, THREADS - 1);
			switches_add(switches, 1, change, false);
		}
		running[time] = tid;
	}
	switches_sort(switches);
}

TEST(the_threads_of_a_period_are_those_that_ran_in_it)
{
	for (u64 seed = 0; seed < 20 * SEEDS; seed++) {
		struct traced_period period = { .cpu = 1, .writer = -1 };
		struct switches switches = {};
		struct tid_list tids = {};
		u64 random = seed, ran = 0, found = 0;
		s32 running[TICKS];

		make_schedule(&switches, running, &random);
		period.times.first = 1 + random_below(&random, TICKS - 40);
		period.times.last = period.times.first + random_below(&random, 39);
		for (u64 time = period.times.first; time <= period.times.last; time++)
			ran |= running[time] < 0 ? 0 : BIT(running[time]);
		ASSERT_TRUE(switches_threads(&switches, period, &tids));
		array_for_each(tid, &tids)
			found |= BIT(*tid);
		/* A thread that pauses and goes on is one entry, so it may be there for its pause too. */
		ASSERT_TRUE(found == ran || (!ran && tids.nr == 1));
		ASSERT_EQ(tids.nr == 1 ? tids.items[0] : -1,
			  switches_only_thread(&switches, period));
		array_free(&tids);
		switches_free(&switches);
	}
}

TEST(ticks_within_a_span_never_leave_it)
{
	u64 random = 1, nr_useful = 0;

	for (int i = 0; i < 100 * SEEDS; i++) {
		const struct counter_clock clock = {
			.zero = random_below(&random, BIT(60)),
			.whole = i % 50 ? random_below(&random, 42) : UINT64_MAX,
			.fraction = random_next(&random),
			.base = random_next(&random),
			.mask = UINT64_MAX >> (8 + random_below(&random, 48)),
		};
		u64 counter = random_next(&random), ns = random_below(&random, BIT(i % 40));
		u64 ticks = clock_ticks_within(&clock, counter, ns);

		ASSERT_GE(ns, clock_time(&clock, counter + ticks) - clock_time(&clock, counter));
		nr_useful += ticks > ns / 64;
	}
	EXPECT_LT(50 * SEEDS, nr_useful);
}

TEST(no_cure_names_an_option_of_the_command)
{
	for (int reason = 0; reason < NR_LOSS_REASONS; reason++) {
		for (int in_snapshot = 0; in_snapshot < 2; in_snapshot++) {
			const char *cure = loss_cure(reason, in_snapshot);

			ASSERT_NE(NULL, cure);
			EXPECT_FALSE(strstr(cure, " -") || strstr(cure, "(-"))
			TH_LOG("%s", cure);
		}
	}
}

TEST_HARNESS_MAIN
