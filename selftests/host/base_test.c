// SPDX-License-Identifier: GPL-2.0
/* The shared helpers: containers, files, and text that must stay text. */
#include <fcntl.h>
#include <semaphore.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/intern.h"
#include "base/jobs.h"
#include "base/map.h"
#include "base/text.h"
#include "kselftest_harness.h"
#include "selftests/random.h"

struct pair {
	u64 key;
	u64 value;
};

TEST(map_keeps_entries_in_order_of_arrival)
{
	struct map map = MAP_OF(struct pair);
	u64 state = 1, absent = 0;

	EXPECT_EQ(NULL, map_find(&map, &absent));
	for (int round = 0; round < 2; round++, state = 1) {
		for (u64 i = 0; i < 10000; i++) {
			u64 key = random_next(&state);
			struct pair *pair = map_get(&map, &key);

			ASSERT_EQ(i, map_index(&map, pair));
			pair->value++;
		}
	}
	EXPECT_EQ(10000, map.nr);
	map_for_each(struct pair, pair, &map) {
		ASSERT_EQ(random_next(&state), pair->key);
		ASSERT_EQ(2, pair->value);
	}
	EXPECT_EQ(NULL, map_find(&map, &absent));
	map_free(&map);
}

/* Each size has code of its own. A batch often has one new key twice. */
TEST(batches_agree_with_single_lookups)
{
	u64 state = 1;

	for (u32 size = 4; size <= 40; size += 4) {
		struct map single = { .key_size = size, .entry_size = 48 }, batched = single;
		u32 keys[MAP_BATCH][10] = {}, indexes[MAP_BATCH];

		for (size_t round = 0; round < 300; round++) {
			size_t nr = random_next(&state) % (MAP_BATCH + 1);

			for (size_t i = 0; i < nr; i++)
				keys[i][size / 4 - 1] = random_next(&state) % (1 + 50 * round);
			ASSERT_TRUE(map_get_batch(&batched, keys, sizeof(*keys), nr, indexes));
			for (size_t i = 0; i < nr; i++) {
				void *entry = map_get(&single, keys[i]);

				ASSERT_EQ(map_index(&single, entry), indexes[i]);
			}
		}
		ASSERT_EQ(single.nr, batched.nr);
		EXPECT_EQ(0, memcmp(single.entries, batched.entries, single.nr * 48));
		map_free(&single);
		map_free(&batched);
	}
}

TEST(array_refuses_a_size_that_overflows)
{
	ARRAY(u64) array = {};

	*array_add(&array) = 7;
	EXPECT_FALSE(array_reserve(&array, SIZE_MAX));
	EXPECT_EQ(7, array.items[0]);
	array_free(&array);
}

TEST(text_stays_text)
{
	static const struct {
		enum text_style style;
		const char *in, *out;
	} cases[] = {
		{ TEXT_TERMINAL, "", "" },
		{ TEXT_TERMINAL, "caf\xc3\xa9 \x1b[2J\n", "caf\xc3\xa9 \\x1b[2J\\x0a" },
		{ TEXT_TERMINAL, "\xc2\x9b\xd8\xc0\xaf", "\\xc2\\x9b\\xd8\\xc0\\xaf" },
		{ TEXT_CSV, "f(a, \"b\")", "\"f(a, \"\"b\"\")\"" },
		{ TEXT_CSV, "=1+1", "'=1+1" },
		{ TEXT_CSV, " @x,y", "\"' @x,y\"" },
		{ TEXT_JSON, "\"\\\n\xff", "\"\\\"\\\\\\u000a\xef\xbf\xbd\"" },
		{ TEXT_UTF8, "\n\xe2\x82", "\n\xef\xbf\xbd\xef\xbf\xbd" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bytes out = {};

		ASSERT_TRUE(text_escape(&out, cases[i].in, cases[i].style));
		EXPECT_STREQ(cases[i].out, (char *)out.items);
		EXPECT_EQ(strlen(cases[i].out), out.nr);
		array_free(&out);
	}
}

TEST(numbers_as_people_type_them)
{
	char line[] = "\xef\xbb\xbf a b \r\n";
	const char *trimmed = text_trim(line);
	u64 value;

	EXPECT_STREQ("a b", trimmed);
	EXPECT_EQ(0, text_to_u64(" 010\r\n", &value));
	EXPECT_EQ(10, value);
	EXPECT_EQ(0, text_to_u64("0XfF", &value));
	EXPECT_EQ(255, value);
	EXPECT_EQ(-EINVAL, text_to_u64("-1", &value));
	EXPECT_EQ(-EINVAL, text_to_u64("0x", &value));
	EXPECT_EQ(-EINVAL, text_to_u64("1 2", &value));
	EXPECT_EQ(-ERANGE, text_to_u64("18446744073709551616", &value));
}

TEST(only_regular_files_are_read)
{
	char directory[] = "/tmp/pmukit-XXXXXX";
	struct pmukit_error err;
	struct mapped_file file;
	int dir;

	ASSERT_NE(NULL, mkdtemp(directory));
	dir = open(directory, O_DIRECTORY);
	ASSERT_EQ(0, mkfifoat(dir, "fifo", 0600));
	EXPECT_EQ(-EINVAL, file_map(&file, dir, "fifo", &err));
	EXPECT_STREQ("fifo is not a regular file", err.message);
	EXPECT_EQ(-EINVAL, file_map(&file, dir, "/dev/zero", NULL));
	EXPECT_EQ(-EISDIR, file_map(&file, dir, ".", NULL));
	EXPECT_EQ(-ENOENT, file_map(&file, dir, "none", &err));
	error_prefix(&err, "line %d: ", 7);
	EXPECT_STREQ("line 7: cannot open none: No such file or directory", err.message);
	EXPECT_EQ(NULL, file_read(dir, "/proc/self/exe", 100, NULL, &err));
	EXPECT_EQ(EFBIG, err.code);
	unlinkat(dir, "fifo", 0);
	rmdir(directory);
}

TEST(each_byte_is_escaped_alike_wherever_it_lies)
{
	for (int byte = 1; byte <= UINT8_MAX; byte++) {
		struct bytes alone = {};

		ASSERT_TRUE(text_escape(&alone, (char[]){ byte, 0 }, TEXT_JSON));
		for (size_t at = 0; at < 20; at++) {
			char text[] = "aaaaaaaaaaaaaaaaaaaa";
			struct bytes out = {};

			text[at] = byte;
			ASSERT_TRUE(text_escape(&out, text, TEXT_JSON));
			ASSERT_EQ(alone.nr + strlen(text) - 1, out.nr);
			ASSERT_EQ(0, memcmp(alone.items + 1, out.items + 1 + at, alone.nr - 2));
			array_free(&out);
		}
		array_free(&alone);
	}
}

TEST(interned_text_of_any_size_stays_where_it_is)
{
	static char text[100000];
	const char *copies[200];
	struct interned names;

	interned_init(&names);
	memset(text, 'x', sizeof(text) - 1);
	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(copies); i++) {
			const char *tail = text + sizeof(text) - 1 - (i % 50 ? i : 600 * i);
			const char *copy = intern(&names, tail);

			ASSERT_STREQ(tail, copy);
			ASSERT_EQ(round ? copies[i] : copy, copy);
			copies[i] = copy;
		}
	}
	interned_free(&names);
}

/* The first job lasts until the last has its text, which needs those between to end without it. */
static int run_slow_first(struct job *job)
{
	if (job->number % 9)
		return 0;
	if (job->number ? sem_post(job->arg) : sem_wait(job->arg))
		return -errno;
	return bytes_printf(&job->text, "%zu", job->number) ? 0 : -ENOMEM;
}

static int append(void *text, const void *more, size_t size)
{
	return bytes_printf(text, "%.*s", (int)size, (const char *)more) ? 0 : -ENOMEM;
}

TEST(only_a_job_with_text_waits_for_its_turn)
{
	struct bytes text = {};
	sem_t last_ran;
	const struct jobs jobs = { 10, 2, &last_ran, .run = run_slow_first,
				   .output = &(struct text_sink){ append, &text } };

	sem_init(&last_ran, 0, 0);
	ASSERT_EQ(0, jobs_run(&jobs, NULL));
	EXPECT_STREQ("09", (char *)text.items);
	array_free(&text);
}

TEST_HARNESS_MAIN
