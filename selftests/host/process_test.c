// SPDX-License-Identifier: GPL-2.0
/* Threads and mappings over time, against a model that replays every change for each question. */
#include <pthread.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "process/process.h"
#include "selftests/random.h"

#include <kselftest_harness.h>

#define NR_PIDS	   4
#define NR_CHANGES 400
#define NR_PAGES   200
#define MANY	   100000

FIXTURE(table)
{
	struct process_table *table;
	char path[32];
};

FIXTURE_SETUP(table)
{
	self->table = process_table_new();
	ASSERT_NE(NULL, self->table);
	snprintf(self->path, sizeof(self->path), "/tmp/pmukit-image-%d", getpid());
}

FIXTURE_TEARDOWN(table)
{
	process_table_free(self->table);
	unlink(self->path);
}

static int map(struct process_table *table, s32 pid, u64 time, u64 start, u64 size,
	       const char *path)
{
	const struct process_mmap mmap = {
		.pid = pid, .time = time, .start = start, .size = size, .offset = time, .path = path
	};

	return process_add_mmap(table, &mmap);
}

/* Change N happens at time N + 1, and a mapping is known by its offset, which is that time. */
struct model_change {
	enum {
		MMAP,
		FORK,
		EXEC
	} kind;
	s32 pid;
	s32 parent;
	u64 start;
	u64 size;
};

static u64 model_find(const struct model_change *changes, s32 pid, u64 time, u64 address)
{
	for (time = min(time, NR_CHANGES); time; time--) {
		const struct model_change *change = &changes[time - 1];

		if (change->pid != pid)
			continue;
		if (change->kind == EXEC)
			break;
		if (change->kind == FORK)
			pid = change->parent;
		else if (address - change->start < change->size)
			return time;
	}
	return 0;
}

static int add_change(struct process_table *table, const struct model_change *change, u64 time)
{
	if (change->kind == MMAP)
		return map(table, change->pid, time, change->start, change->size, "//anon");
	if (change->kind == EXEC)
		return process_add_comm(table, time, change->pid, change->pid, "new", true);
	return process_add_fork(table, time, change->pid, change->pid, change->parent,
				change->parent);
}

/* The changes arrive out of order, and are committed in two parts. */
static struct process_table *random_history(u64 *seed, struct model_change *changes)
{
	struct process_table *table = process_table_new();
	/* With few forks and execs, a process gets enough mappings to be indexed. */
	u64 rarity = 10 << random_below(seed, 6);
	int ret = 0;

	for (size_t i = 0; i < NR_CHANGES; i++) {
		struct model_change *change = &changes[i * 37 % NR_CHANGES];
		u64 dice = random_below(seed, rarity);

		change->kind = dice > 1 ? MMAP : dice ? FORK : EXEC;
		change->pid = random_below(seed, NR_PIDS);
		change->parent = (change->pid + 1 + random_below(seed, NR_PIDS - 1)) % NR_PIDS;
		change->start = random_below(seed, NR_PAGES);
		change->size = 1 + random_below(seed, 8);
		ret |= add_change(table, change, change - changes + 1);
	}
	ret |= process_commit(table, NR_CHANGES / 2);
	ret |= process_commit(table, PROCESS_LATEST);
	return ret ? NULL : table;
}

static u64 somewhere_in(u64 *seed, struct span span)
{
	return span.first + random_below(seed, min(span.last - span.first, 100) + 1);
}

TEST(mappings_match_the_model_throughout_their_spans)
{
	struct model_change changes[NR_CHANGES];
	u64 seed = 1;

	for (int round = 0; round < 100; round++) {
		struct process_table *table = random_history(&seed, changes);

		ASSERT_NE(NULL, table);
		for (int i = 0; i < 300; i++) {
			s32 pid = random_below(&seed, NR_PIDS);
			u64 time = random_below(&seed, NR_CHANGES + 5);
			u64 address = random_below(&seed, NR_PAGES + 10);
			struct mapping_answer got = process_find_mapping(table, pid, time, address);
			struct mapping_answer ahead = process_find_mapping_from(table, pid, time,
										address);
			u64 expected = model_find(changes, pid, time, address);

			ASSERT_EQ(expected, got.mapping ? got.mapping->offset : 0);
			ASSERT_TRUE(span_holds(&got.times, time));
			ASSERT_TRUE(span_holds(&got.addresses, address));
			ASSERT_EQ(expected, model_find(changes, pid, somewhere_in(&seed, got.times),
						       somewhere_in(&seed, got.addresses)));
			ASSERT_TRUE(!got.mapping || ahead.mapping == got.mapping);
			got = process_find_mapping_from(table, pid,
							somewhere_in(&seed, ahead.times),
							somewhere_in(&seed, ahead.addresses));
			ASSERT_EQ(ahead.mapping, got.mapping);
		}
		process_table_free(table);
	}
}

TEST_F(table, a_lagging_time_finds_the_first_later_mapping)
{
	ASSERT_EQ(0, map(self->table, 1, 10, 0x1000, 0x1000, "/first"));
	ASSERT_EQ(0, map(self->table, 1, 20, 0x1000, 0x1000, "/second"));
	ASSERT_EQ(0, process_commit(self->table, PROCESS_LATEST));
	EXPECT_EQ(NULL, process_find_mapping(self->table, 1, 5, 0x1000).mapping);
	EXPECT_STREQ("first",
		     image_name(
			     process_find_mapping_from(self->table, 1, 5, 0x1000).mapping->image));
	EXPECT_EQ(IMAGE_UNUSED, image_status(process_image(self->table, 0)));
}

TEST_F(table, threads_inherit_names_and_ids_are_reused)
{
	struct process_table *table = self->table;
	struct span times;

	ASSERT_EQ(0, process_add_comm(table, 40, 9, 9, "other", false));
	ASSERT_EQ(0, process_add_comm(table, 10, 1, 1, "shell", false));
	ASSERT_EQ(0, process_add_fork(table, 20, 2, 2, 1, 1));
	ASSERT_EQ(0, process_add_comm(table, 30, 2, 2, "cc", true));
	ASSERT_EQ(0, process_add_thread(table, 35, 2, 2));
	ASSERT_EQ(0, process_add_thread(table, 36, 2, 3));
	ASSERT_EQ(0, process_add_fork(table, 50, 9, 2, 9, 9));
	ASSERT_EQ(0, process_commit(table, PROCESS_LATEST));
	EXPECT_STREQ("shell", process_find_thread(table, 2, 0, &times)->comm);
	EXPECT_STREQ("cc", process_find_thread(table, 2, 45, &times)->comm);
	EXPECT_EQ(30, times.first);
	EXPECT_EQ(49, times.last);
	EXPECT_STREQ("cc", process_find_thread(table, 3, 45, &times)->comm);
	EXPECT_EQ(9, process_find_thread(table, 2, 50, &times)->pid);
	EXPECT_EQ(NULL, process_find_thread(table, 4, 50, &times));
}

/* Copying the mappings at each fork would need 10^10 of them. */
TEST_F(table, many_mappings_and_forks)
{
	for (u64 i = 1; i <= MANY; i++) {
		ASSERT_EQ(0, map(self->table, 1, 2 * i, i << 13, 0x1000, "/library"));
		ASSERT_EQ(0, process_add_fork(self->table, 2 * i + 1, i + 1, i + 1, 1, 1));
	}
	ASSERT_EQ(0, process_commit(self->table, PROCESS_LATEST));
	for (u64 i = 2; i <= MANY; i += 7) {
		ASSERT_NE(NULL, process_find_mapping(self->table, i + 1, PROCESS_LATEST, i << 13)
					.mapping);
		ASSERT_EQ(NULL,
			  process_find_mapping(self->table, i, PROCESS_LATEST, i << 13).mapping);
	}
}

TEST_F(table, only_regular_files_are_opened)
{
	const char *const paths[] = { self->path, "/dev/null", "/tmp", "/no/such/file" };

	ASSERT_EQ(0, mkfifo(self->path, 0600));
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		ASSERT_EQ(0, map(self->table, 1, 0, 0x1000, 0x1000, paths[i]));
		EXPECT_EQ(IMAGE_MISSING, image_load(process_image(self->table, i)));
		EXPECT_EQ(NULL, image_open(paths[i], NULL));
	}
}

TEST_F(table, code_ends_with_its_mapping)
{
	static const u8 bytes[] = { 1, 2, 3, 4 };
	const struct mapping *mapping;
	struct code code;

	ASSERT_EQ(0, process_add_memory(self->table, PROCESS_KERNEL, "dump", 0x100, bytes, 4));
	ASSERT_EQ(0, process_commit(self->table, PROCESS_LATEST));
	mapping = process_find_mapping(self->table, 7, 0, 0x103).mapping;
	ASSERT_TRUE(mapping && mapping_code(mapping, 0x103, &code));
	EXPECT_TRUE(code.start == 0x100 && code.size == 4 && code.bytes == bytes);
	EXPECT_EQ(NULL, process_find_mapping(self->table, 7, 0, 0x104).mapping);
}

TEST_F(table, our_vdso_serves_only_our_kernel)
{
	struct utsname host;
	size_t nr;

	ASSERT_EQ(0, uname(&host));
	ASSERT_EQ(0, process_set_search(self->table, IMAGE_ARCH, host.machine));
	ASSERT_EQ(0, process_set_search(self->table, IMAGE_RELEASE, host.release));
	ASSERT_EQ(0, map(self->table, 1, 0, 0x1000, 0x1000, "[vdso]"));
	ASSERT_EQ(0, process_add_mmap(self->table,
				      &(struct process_mmap){ .size = 1,
							      .path = "[vdso]",
							      .build_id = { { 1, 2, 3 }, 20 } }));
	EXPECT_NE(NULL, image_symbols(process_image(self->table, 0), &nr));
	EXPECT_EQ(IMAGE_MISSING, image_load(process_image(self->table, 1)));
}

static void *name_everything(void *image)
{
	size_t nr, length = 0;
	const struct symbol *symbols = image_symbols(image, &nr);

	for (size_t i = 0; i < nr; i++) {
		if (image_find_symbol(image, symbols[i].end - 1) != &symbols[i])
			return NULL;
		length += strlen(symbol_name(&symbols[i]));
	}
	return (void *)length;
}

TEST_F(table, threads_load_an_image_together)
{
	pthread_t threads[4];
	struct image *image;
	void *length;

	ASSERT_EQ(0, map(self->table, 1, 0, 0x1000, 0x1000, "/proc/self/exe"));
	image = process_image(self->table, 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, name_everything, image));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		ASSERT_EQ(0, pthread_join(threads[i], &length));
		EXPECT_NE(NULL, length);
		EXPECT_EQ(name_everything(image), length);
	}
}

TEST_F(table, names_and_lines_hold_throughout_their_spans)
{
	const struct mapping *mapping;
	u64 seed = 2, named = 0;

	ASSERT_EQ(0, map(self->table, 1, 0, 0x10000000, 0x20000, "/proc/self/exe"));
	ASSERT_EQ(0, process_commit(self->table, PROCESS_LATEST));
	mapping = process_find_mapping(self->table, 1, 0, 0x10000000).mapping;
	for (int i = 0; i < 20000; i++) {
		u64 address = mapping->start + random_below(&seed, mapping->end - mapping->start);
		struct span span = { 0, UINT64_MAX };
		const struct source_line *line;
		const struct symbol *symbol;

		if (!mapping_image_address(mapping, address, &address))
			continue;
		symbol = image_symbol_span(mapping->image, address, &span);
		line = image_line_span(mapping->image, address, &span);
		ASSERT_TRUE(span_holds(&span, address));
		ASSERT_EQ(symbol, image_find_symbol(mapping->image, somewhere_in(&seed, span)));
		ASSERT_EQ(line, image_find_line(mapping->image, somewhere_in(&seed, span)));
		named += !!symbol;
	}
	EXPECT_GT(named, 0);
}

TEST_HARNESS_MAIN
