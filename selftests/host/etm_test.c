// SPDX-License-Identifier: GPL-2.0
/* The fast path against the paths that were really taken, and against OpenCSD. */
#include "etm/deframe.h"
#include "etm_walk.h"
#include "kselftest_harness.h"
#include "selftests/random.h"

#define SEEDS  60
#define RANGES 5000

struct runs {
	struct etm_run rows, counts, opencsd;
};

static void run_all(struct runs *runs, const struct walk *walk, size_t step)
{
	struct etm_stream stream = walk_stream(walk);

	runs->rows = (struct etm_run){ .code = walk->truth.code, .step = step };
	runs->counts = runs->rows;
	runs->counts.counting = true;
	runs->opencsd = runs->rows;
	runs->opencsd.opencsd = true;
	etm_run(&runs->rows, &stream);
	etm_run(&runs->counts, &stream);
	etm_run(&runs->opencsd, &stream);
}

static void free_runs(struct runs *runs)
{
	etm_run_free(&runs->rows);
	etm_run_free(&runs->counts);
	etm_run_free(&runs->opencsd);
}

TEST(random_paths_decode_to_themselves)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		struct walk walk;
		struct runs runs;

		walk_make(&walk, seed, RANGES);
		run_all(&runs, &walk, seed % 2 ? 4096 : 50);
		ASSERT_TRUE(same_events(&runs.rows, &walk.truth))
		TH_LOG("seed %" PRIu64, seed);
		ASSERT_TRUE(same_events(&runs.opencsd, &walk.truth));
		ASSERT_TRUE(same_counts(&runs.counts, &walk.truth));
		ASSERT_EQ(walk.trace.nr,
			  runs.counts.bytes[ETM_USE_DECODED] + runs.counts.bytes[ETM_USE_PADDING]);
		ASSERT_EQ(0, runs.rows.contradictions + runs.counts.contradictions +
				     runs.opencsd.contradictions);
		ASSERT_EQ(0, runs.rows.opencsd_bytes + runs.counts.opencsd_bytes);
		ASSERT_EQ(walk.trace.nr, runs.opencsd.opencsd_bytes);
		free_runs(&runs);
		walk_free(&walk);
	}
}

TEST(damage_costs_both_engines_the_same)
{
	u64 lost = 0, contradictions = 0;

	for (u64 seed = 0; seed < SEEDS; seed++) {
		struct walk walk;
		struct runs runs;

		walk_make(&walk, seed, RANGES);
		for (int i = 0; i < 6; i++)
			walk.trace.items[random_below(&walk.random, walk.trace.nr)] =
				random_next(&walk.random);
		walk.trace.nr -= random_below(&walk.random, 100);
		walk.truth.code.size -= seed % 4 ? 0 : 1001;
		run_all(&runs, &walk, 4096);
		ASSERT_EQ(walk.trace.nr, run_total_bytes(&runs.rows));
		ASSERT_TRUE(same_counts(&runs.rows, &runs.counts));
		ASSERT_TRUE(same_bytes(&runs.rows, &runs.counts));
		/* They can part at damage that looks like a change to AArch32. */
		if (!runs.rows.opencsd_bytes) {
			ASSERT_TRUE(same_events(&runs.rows, &runs.opencsd))
			TH_LOG("seed %" PRIu64, seed);
			ASSERT_TRUE(same_bytes(&runs.rows, &runs.opencsd));
			lost += runs.rows.bytes[ETM_USE_DAMAGED];
			contradictions += runs.rows.contradictions;
		}
		free_runs(&runs);
		walk_free(&walk);
	}
	ASSERT_GT(lost, 0);
	ASSERT_GT(contradictions, 0);
}

TEST(cutting_at_every_restart_changes_nothing)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		struct etm_run run = { .step = 4096 };
		unsigned int pieces = 0;
		struct walk walk;

		walk_make(&walk, seed, RANGES);
		run.code = walk.truth.code;
		for (size_t at = 0; at < walk.trace.nr; pieces++) {
			struct etm_stream stream = walk_stream(&walk);

			stream.bytes += at;
			stream.size = 1 + etm_find_restart(&walk.tracer, stream.bytes + 1,
							   stream.size - at - 1,
							   &stream.next_address);
			etm_run(&run, &stream);
			at += stream.size;
		}
		ASSERT_GT(pieces, 5);
		ASSERT_TRUE(same_events(&run, &walk.truth))
		TH_LOG("seed %" PRIu64, seed);
		etm_run_free(&run);
		walk_free(&walk);
	}
}

TEST(frames_give_each_id_its_own_bytes)
{
	for (u64 seed = 0; seed < 500; seed++) {
		u8 sent[3][2000], frames[8000], got[sizeof(sent[0]) + CS_FRAME_SIZE], *end = frames;
		size_t sizes[3] = {}, longest = seed % 2 ? 4 : 50;
		struct cs_framer framer = {};
		u64 random = seed;

		for (int i = 0; i < 40; i++) {
			size_t id = random_below(&random, 3), size = random_below(&random, longest);

			for (size_t j = 0; j < size; j++)
				sent[id][sizes[id] + j] = random_next(&random);
			end = cs_frame_put(&framer, end, 0x10 + id, sent[id] + sizes[id], size);
			sizes[id] += size;
		}
		end = cs_frame_flush(&framer, end);
		for (size_t id = 0; id < 3; id++) {
			ASSERT_EQ(sizes[id], cs_frames_extract(frames, end - frames, CS_ID_NONE,
							       0x10 + id, got, sizeof(sent[0])));
			ASSERT_EQ(0, memcmp(got, sent[id], sizes[id]));
		}
	}
}

TEST(tracers_are_judged_by_their_id_registers)
{
	static const struct {
		u32 trcidr1, trcdevarch;
		enum etm_protocol protocol;
		unsigned int version;
	} cases[] = {
		{ 0x4100f403, 0, ETM_PROTOCOL_V4, 0x40 },
		{ 0x4100f423, 0x47724a13, ETM_PROTOCOL_V4, 0x42 },
		{ 0x4100fff0, 0x47764a13, ETM_PROTOCOL_V4, 0x46 },
		{ 0x4100fff0, 0, ETM_PROTOCOL_ETE, 0x50 },
		{ 0x4100fff0, 0x47715a13, ETM_PROTOCOL_ETE, 0x51 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct etm_tracer tracer = { .trcidr1 = cases[i].trcidr1,
					     .trcdevarch = cases[i].trcdevarch };

		etm_tracer_v4(&tracer);
		EXPECT_EQ(cases[i].protocol, tracer.protocol);
		EXPECT_EQ(cases[i].version, etm_version(&tracer));
	}
}

TEST_HARNESS_MAIN
