// SPDX-License-Identifier: GPL-2.0
/* What reaches a driver from each size of perf_event_attr that a program may pass. */
#include "fixture.h"

/* By number, since these must hold whatever the headers know of. */
static const __u32 sizes[] = { 64, 72, 80, 96, 104, 112, 120, 128, 136, 144, 176 };
static const size_t word_offsets[TEST_PMU_NR_WORDS] = { 8, 56, 64, 128, 136 };

FIXTURE(attr_size)
{
	struct pmu pmu;
	struct perf_event_attr attr;
	__u32 kernel_size;
	__u8 *end; /* of two pages, after which nothing is mapped */
};

FIXTURE_SETUP(attr_size)
{
	__u8 *pages = mmap(NULL, PAGES(3), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			   0);
	struct perf_event_attr too_small = { .size = 1 };

	ASSERT_NE(MAP_FAILED, pages);
	self->end = pages + PAGES(2);
	ASSERT_EQ(0, mprotect(self->end, PAGES(1), PROT_NONE));
	ASSERT_EQ(-E2BIG, event_open(&too_small, 0, -1, -1));
	self->kernel_size = too_small.size;
	ASSERT_EQ(0, set_up_pmu(&self->pmu, "generic", &self->attr));
}

FIXTURE_TEARDOWN_PARENT(attr_size)
{
	EXPECT_EQ(0, pmu_destroy(&self->pmu));
}

/* The first @size bytes of the attribute, placed so that reading any more would fault. */
static struct perf_event_attr *cut(FIXTURE_DATA(attr_size) * self, __u32 size)
{
	struct perf_event_attr *attr = memset(self->end - size, 0, size);

	memcpy(attr, &self->attr, size < sizeof(*attr) ? size : sizeof(*attr));
	attr->size = size;
	return attr;
}

static __u64 value_for(int word)
{
	return 0x8badf00d00c0ffeeULL + word;
}

TEST_F(attr_size, the_driver_gets_the_config_words_that_fit)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes) && sizes[i] <= self->kernel_size; i++) {
		struct perf_event_attr *attr = cut(self, sizes[i]);
		__u64 seen[TEST_PMU_NR_WORDS];

		for (int word = 0; word < TEST_PMU_NR_WORDS && word_offsets[word] < sizes[i];
		     word++)
			((__u64 *)attr)[word_offsets[word] / 8] = value_for(word);
		ASSERT_LE(0, event_open(attr, 0, -1, -1));
		ASSERT_EQ(0, pmu_last_config(&self->pmu, seen));
		for (int word = 0; word < TEST_PMU_NR_WORDS; word++) {
			EXPECT_EQ(word_offsets[word] < sizes[i] ? value_for(word) : 0, seen[word])
			TH_LOG("word %d with size %u", word, sizes[i]);
		}
	}
}

TEST_F(attr_size, zero_means_the_first_size)
{
	__u64 seen[TEST_PMU_NR_WORDS];

	self->attr.size = 0;
	self->attr.config1 = 1;
	self->attr.config2 = 2;
	ASSERT_LE(0, event_open(&self->attr, 0, -1, -1));
	ASSERT_EQ(0, pmu_last_config(&self->pmu, seen));
	EXPECT_EQ(1, seen[1]);
	EXPECT_EQ(0, seen[2]);
}

TEST_F(attr_size, the_watermark_counts_from_the_size_that_added_it)
{
	struct ring without, with;

	ASSERT_EQ(0, pmu_load(&self->pmu, CHUNK, CHUNK));
	self->attr.aux_watermark = CHUNK;
	self->attr.disabled = 0;
	self->attr.size = PERF_ATTR_SIZE_VER4;
	ASSERT_EQ(0, ring_open(&without, &self->attr, 0, -1));
	self->attr.size = PERF_ATTR_SIZE_VER5;
	ASSERT_EQ(0, ring_open(&with, &self->attr, 0, -1));
	ASSERT_TRUE(WAIT_UNTIL(ring_head(&without) && ring_head(&with)));
	EXPECT_EQ(POLLIN, event_poll(with.fd, PATIENCE_MS));
	EXPECT_EQ(0, event_poll(without.fd, 0));
}

TEST_F(attr_size, a_later_size_is_taken_only_if_the_rest_is_zero)
{
	const __u32 later[] = { self->kernel_size + 8, PAGES(1) };

	for (size_t i = 0; i < ARRAY_SIZE(later); i++) {
		struct perf_event_attr *attr = cut(self, later[i]);

		EXPECT_LE(0, event_open(attr, 0, -1, -1));
		self->end[-1] = 1;
		EXPECT_EQ(-E2BIG, event_open(attr, 0, -1, -1));
		EXPECT_EQ(self->kernel_size, attr->size);
	}
}

TEST_F(attr_size, sizes_out_of_range_are_refused)
{
	EXPECT_EQ(-E2BIG, event_open(cut(self, PERF_ATTR_SIZE_VER0 - 8), 0, -1, -1));
	EXPECT_EQ(-E2BIG, event_open(cut(self, PAGES(1) + 8), 0, -1, -1));
}

int main(int argc, char **argv)
{
	return run_with_driver(test_harness_run, argc, argv);
}
