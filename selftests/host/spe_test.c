// SPDX-License-Identifier: GPL-2.0
/* The SPE decoder on seeded records and on garbage, and the numbers that its text is made of. */
#include "base/digits.h"
#include "kselftest_harness.h"
#include "selftests/random.h"
#include "spe/decoder.h"
#include "spe/describe.h"

#define RECORDS 3000

static u8 trace[RECORDS * 160];
static struct spe_record expected[RECORDS], found[sizeof(trace)];
static struct spe_layouts layouts;

/* A record of random values with the packets in @has, and padding that depends on @has alone. */
static u8 *put_record(u8 *p, struct spe_record *r, u16 has, u64 *seed)
{
	u64 *addresses[] = { &r->pc, &r->target, &r->va, &r->pa, &r->prev_target };
	u16 *counters[] = { &r->total_lat, &r->issue_lat, &r->xlat_lat };
	unsigned int size = 1 << has % 7 % 4;

	memset(r, 0, sizeof(*r));
	r->has = has;
	for (unsigned int i = 0; i < ARRAY_SIZE(addresses); i++) {
		if (!(has & BIT(i)))
			continue;
		*addresses[i] = random_next(seed) >> 13;
		p = spe_put_address(p, i, *addresses[i] | SPE_ADDR_NS);
	}
	p = spe_put_pad(p, has % 11);
	for (unsigned int i = 0; i < ARRAY_SIZE(counters); i++) {
		if (has & SPE_HAS_TOTAL_LAT << i)
			p = spe_put_counter(p, i, *counters[i] = random_next(seed));
	}
	if (has & SPE_HAS_EVENTS)
		p = spe_put_events(p, r->events = random_next(seed) >> (64 - 8 * size), size);
	if (has & SPE_HAS_SOURCE)
		p = spe_put_source(p, r->source = random_next(seed) >> (64 - 8 * size), size);
	if (has & SPE_HAS_OP) {
		r->op_class = has % 3;
		p = spe_put_operation(p, r->op_class, r->op_payload = random_next(seed));
	}
	if (has & SPE_HAS_CONTEXT)
		p = spe_put_context(p, size > 2, r->context = random_next(seed));
	if (has & SPE_HAS_UNKNOWN)
		p = spe_put_address(p, 5 + has % 27, random_next(seed));
	if (has & SPE_HAS_TIMESTAMP)
		return spe_put_timestamp(p, r->timestamp = random_next(seed));
	return spe_put_end(p);
}

static size_t make_trace(u64 seed, unsigned int nr_layouts)
{
	u8 *p = trace;

	for (size_t i = 0; i < RECORDS; i++) {
		u64 layout = random_below(&seed, nr_layouts);
		u16 has = random_below(&layout, BIT(NR_SPE_FIELDS)) | SPE_HAS_PC;

		p = put_record(p, &expected[i], has, &seed);
		p = spe_put_pad(p, random_below(&seed, 3) * 9);
	}
	return p - trace;
}

/* Decode trace[@from] to trace[@to], in pieces of 1 to @longest bytes. */
static size_t decode(struct spe_counts *counts, size_t from, size_t to, size_t longest,
		     struct spe_record *records)
{
	struct spe_bytes bytes = { trace, trace + from, trace + from };
	struct spe_decoder decoder = { .counts = *counts };
	u64 seed = longest;
	size_t nr = 0;

	while (bytes.end < trace + to) {
		size_t size = 1 + random_below(&seed, longest);

		bytes.end += min(size, (size_t)(trace + to - bytes.end));
		while (bytes.at < bytes.end)
			nr += spe_decode(&decoder, &layouts, &bytes,
					 (struct spe_output){ records + nr, 50, false });
	}
	spe_decoder_break(&decoder);
	*counts = decoder.counts;
	return nr;
}

/* The arrays are static, so their padding is 0. */
static bool same_records(const void *a, const void *b, size_t nr)
{
	return !memcmp(a, b, nr * sizeof(struct spe_record));
}

static u64 sum_of(const struct spe_counts *counts)
{
	return counts->decoded + counts->padding + counts->damaged.bytes + counts->unfinished.bytes;
}

TEST(records_survive_any_cuts_and_any_number_of_layouts)
{
	static const size_t pieces[] = { 1, 7, 200, SIZE_MAX };

	for (unsigned int nr_layouts = 1; nr_layouts < 2000; nr_layouts *= 3) {
		size_t size = make_trace(nr_layouts, nr_layouts);

		for (size_t i = 0; i < 2 * ARRAY_SIZE(pieces); i++) {
			struct spe_counts counts = {};

			layouts.without_shuffles = i % 2;
			memset(found, 0, sizeof(expected));
			ASSERT_EQ(RECORDS, decode(&counts, 0, size, pieces[i / 2], found));
			ASSERT_TRUE(same_records(found, expected, RECORDS));
			ASSERT_EQ(size, counts.decoded + counts.padding);
		}
	}
	EXPECT_EQ(SPE_LAYOUTS, layouts.nr);
}

TEST(each_layout_that_was_learned_is_found_again)
{
	struct spe_counts counts = {};

	decode(&counts, 0, make_trace(1, 20), SIZE_MAX, found);
	ASSERT_EQ(20, layouts.nr);
	for (unsigned int i = 0; i < layouts.nr; i++) {
		memcpy(trace, layouts.list[i].headers, SPE_LAYOUT_BYTES);
		EXPECT_EQ(&layouts.list[i], spe_layouts_guess(&layouts, trace));
	}
}

TEST(a_split_at_a_boundary_changes_nothing_even_in_damaged_trace)
{
	static struct spe_record whole[RECORDS];
	unsigned int splits = 0;

	for (u64 round = 0, seed = 1; round < 300; round++) {
		size_t size = make_trace(round % 8, 5) / 16, at = random_below(&seed, size);
		struct spe_bytes bytes = { trace, trace + at, trace + size };
		struct spe_counts once = {}, twice = {};
		size_t nr, first;
		const u8 *split;

		for (u64 i = 0; i < round * 8; i++)
			trace[random_below(&seed, size)] = random_next(&seed);
		nr = decode(&once, 0, size, SIZE_MAX, whole);
		ASSERT_EQ(size, sum_of(&once));
		split = spe_find_boundary(bytes, bytes.end);
		if (!split)
			continue;
		splits++;
		first = decode(&twice, 0, split - trace, SIZE_MAX, found);
		ASSERT_EQ(nr, first + decode(&twice, split - trace, size, SIZE_MAX, found + first));
		ASSERT_TRUE(same_records(whole, found, nr));
		ASSERT_EQ(0, memcmp(&once, &twice, sizeof(once)));
	}
	EXPECT_GT(splits, 280);
}

TEST(bytes_that_parse_in_several_ways_have_no_boundary)
{
	/* Timestamps whose payloads are all timestamp headers. */
	struct spe_bytes bytes = { trace, trace, trace + 4096 };

	memset(trace, SPE_HDR_TIMESTAMP, 4096);
	EXPECT_EQ(NULL, spe_find_boundary(bytes, bytes.end));
}

TEST(a_cut_record_is_finished_by_its_rest_but_spoils_no_other)
{
	u64 seed = 1;
	u16 has = GENMASK(SPE_FIELD_TIMESTAMP, 0);
	u8 *middle = put_record(trace, &expected[0], has, &seed);
	u8 *end = put_record(middle, &expected[1], has, &seed);
	struct spe_output output = { found, 2, false };

	for (u8 *cut = trace + 1; cut < middle; cut++) {
		for (int lost = 0; lost < 2; lost++) {
			struct spe_bytes head = { trace, trace, cut };
			struct spe_bytes tail = { trace, lost ? middle : cut, end };
			struct spe_decoder decoder = {};

			ASSERT_EQ(0, spe_decode(&decoder, &layouts, &head, output));
			spe_decoder_resume(&decoder, &tail);
			ASSERT_EQ(2 - lost, spe_decode(&decoder, &layouts, &tail, output));
			ASSERT_TRUE(same_records(found, expected + lost, 2 - lost));
			ASSERT_EQ(lost, decoder.counts.unfinished.count);
		}
	}
}

TEST(the_longest_line_fits_its_room)
{
	struct spe_bytes bytes = { trace, trace, spe_put_events(trace, UINT64_MAX, 8) };
	char line[2 * SPE_TEXT_MAX];

	EXPECT_LE(spe_dump_packet(line, &bytes, SPE_NEOVERSE_N1) - line + PUT_ROOM, SPE_TEXT_MAX);
}

TEST(numbers_read_as_printf_has_them)
{
	u64 seed = 1, power = 1;

	for (int i = 0; i < 100000; i++) {
		u64 value = random_next(&seed) >> i % 64;
		char ours[3 * PUT_ROOM], theirs[3 * PUT_ROOM];

		if (i < 40)
			value = i % 2 ? (power *= 10) / 10 : power - 1;
		*put_signed(put_hex(put_decimal(ours, value), value), value) = '\0';
		sprintf(theirs, "%" PRIu64 "0x%" PRIx64 "%" PRId64, value, value, (s64)value);
		ASSERT_STREQ(theirs, ours);
	}
}

TEST_HARNESS_MAIN
