// SPDX-License-Identifier: GPL-2.0
/* The sort and the decompressors that symbols rely on, and what only the library shows of images. */
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "base/decompress.h"
#include "base/radix.h"
#include "process/process.h"
#include "selftests/random.h"

#include <kselftest_harness.h>

#define PLAIN_MAX 100000
#define ROOM	  (2 * PLAIN_MAX + 1000)

struct item {
	u64 key;
	u64 order;
};

static int compare_items(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	return cmp_int(a->key, b->key) ?: cmp_int(a->order, b->order);
}

TEST(radix_sort_is_a_stable_sort)
{
	struct item got[300], expected[300];
	u64 seed = 1;

	for (int round = 0; round < 300; round++) {
		size_t nr = random_below(&seed, ARRAY_SIZE(got));
		u64 half = random_next(&seed), mask = half & random_next(&seed);

		mask &= GENMASK(63, round % 64);
		for (size_t i = 0; i < nr; i++)
			got[i] = expected[i] =
				(struct item){ random_below(&seed, UINT64_MAX) & mask, i };
		qsort(expected, nr, sizeof(*expected), compare_items);
		ASSERT_TRUE(radix_sort(got, nr, sizeof(*got)));
		ASSERT_EQ(0, memcmp(got, expected, nr * sizeof(*got)));
	}
}

static size_t pack(int format, u8 *plain, size_t size, u8 *out)
{
	z_stream gzip = { .next_in = plain, .avail_in = size, .next_out = out, .avail_out = ROOM };
	size_t length = 0;

	if (format == 0)
		return ZSTD_compress(out, ROOM, plain, size, 1);
	if (format == 1)
		return lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, plain, size, out, &length, ROOM) ?:
			       length;
	deflateInit2(&gzip, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
	deflate(&gzip, Z_FINISH);
	deflateEnd(&gzip);
	return gzip.total_out;
}

TEST(two_streams_unpack_whole_and_not_when_cut_or_too_large)
{
	static u8 plain[PLAIN_MAX], packed[2 * ROOM];
	u64 seed = 2;

	for (int round = 0; round < 30; round++) {
		size_t size = 1 + random_below(&seed, PLAIN_MAX), first = random_below(&seed, size);
		struct bytes out = {};
		size_t length;

		for (size_t i = 0; i < size; i++)
			plain[i] = random_below(&seed, 1 + round);
		length = pack(round % 3, plain, first, packed);
		length += pack(round % 3, plain + first, size - first, packed + length);
		ASSERT_TRUE(is_compressed(packed, length));
		ASSERT_EQ(0, decompress(packed, length, size, &out));
		ASSERT_EQ(size, out.nr);
		ASSERT_EQ(0, memcmp(plain, out.items, size));
		array_free(&out);
		ASSERT_EQ(-EFBIG, decompress(packed, length, size - 1, &out));
		array_free(&out);
		ASSERT_EQ(-EBADMSG, decompress(packed, length - 1 - round % 7, size, &out));
		array_free(&out);
	}
}

/* "/lib/a.so", whose code is at address 0x5000 and offset 0x4000, has "draw" from 0x5010 to 0x5030. */
static const char simpleperf_file[] =
	"size\x0a\x09/lib/a.so\x10\x02\x18\x80\xa0\x01\x22\x0c\x08\x90\xa0\x01\x10\x20\x1a\004draw\x32\x04\x08\x80\x80\x01";

static const char *name_at(const struct process_table *table, u64 address)
{
	const struct symbol *symbol =
		mapping_symbol(process_find_mapping(table, 1, 0, address).mapping, address);

	return symbol ? symbol_name(symbol) : "";
}

TEST(simpleperf_symbols_stand_in_for_missing_files)
{
	static const char kallsyms[] = "ffff800080000000 T _stext\nffff800080000100 T idle\n";
	const struct process_mmap mmaps[] = {
		{ .pid = 1,
		  .start = 0x70000,
		  .size = 0x1000,
		  .offset = 0x4000,
		  .path = "/lib/a.so" },
		{ .pid = PROCESS_KERNEL,
		  .start = 0xffff800080000000,
		  .size = 0x1000,
		  .path = "[kernel.kallsyms]_stext" },
	};
	char file[sizeof(simpleperf_file) - 1];

	/* Only the whole message has all that is needed. Any part of it must do no harm. */
	for (size_t size = 0; size <= sizeof(file) - sizeof(u32); size++) {
		struct process_table *table = process_table_new();

		memcpy(file, simpleperf_file, sizeof(file));
		put_le32(file, size);
		ASSERT_EQ(0,
			  process_add_mmap(table, &mmaps[0]) | process_add_mmap(table, &mmaps[1]));
		ASSERT_EQ(0, process_add_simpleperf_files(table, file, sizeof(u32) + size));
		ASSERT_EQ(0, process_add_kallsyms(table, kallsyms, strlen(kallsyms)));
		ASSERT_EQ(0, process_commit(table, PROCESS_LATEST));
		EXPECT_STREQ(size == sizeof(file) - sizeof(u32) ? "draw" : "",
			     name_at(table, 0x7002f));
		EXPECT_STREQ("", name_at(table, 0x70030));
		EXPECT_STREQ("idle", name_at(table, 0xffff800080000104));
		process_table_free(table);
	}
}

static const struct symbol *symbol_called(struct image *image, const char *name)
{
	size_t nr;
	const struct symbol *symbols = image_symbols(image, &nr);

	while (nr && strcmp(symbols[nr - 1].raw_name, name))
		nr--;
	return nr ? &symbols[nr - 1] : NULL;
}

void cold_part(void) __asm__("compare_items.cold.1");
void cold_part(void)
{
	abort();
}

TEST(unwind_tables_and_cold_parts_agree_with_symbols)
{
	struct image *image = image_open("/proc/self/exe", NULL);
	const struct symbol *hot = symbol_called(image, "compare_items");
	struct span function, same = { 0, UINT64_MAX };

	ASSERT_NE(NULL, hot);
	ASSERT_TRUE(image_function_span(image, hot->start + 1, &function, &same));
	EXPECT_EQ(hot->start, function.first);
	EXPECT_EQ(hot->end - 1, function.last);
	EXPECT_EQ(hot, image_hot_part(image, symbol_called(image, "compare_items.cold.1")));
	EXPECT_EQ(hot, image_hot_part(image, hot));
	image_close(image);
}

TEST_HARNESS_MAIN
