// SPDX-License-Identifier: GPL-2.0
/* Address filters: the core turns offsets in a file into addresses, and keeps them current. */
#include <fcntl.h>
#include <limits.h>
#include <link.h>

#include "fixture.h"

/* A filter covers this much of a function: its loop, and some of the padding that follows. */
#define SPIN_SIZE 256
#define PADDING	  ".rept 256\nnop\n.endr"

typedef void (*spin_fn)(void);

/* These call nothing and use no data, so they run wherever the file is mapped. */
static void spin_inside(void)
{
	for (int i = 0; i < 200000; i++)
		asm volatile("");
	asm volatile(PADDING);
}

static void spin_outside(void)
{
	for (int i = 0; i < 200001; i++)
		asm volatile("");
	asm volatile(PADDING);
}

/* Through a pointer that the compiler cannot follow, so that it is not inlined. */
static void call(spin_fn spin)
{
	asm volatile("" : "+r"(spin));
	spin();
}

/* The first object is the program itself. */
static int to_file_offset(struct dl_phdr_info *info, size_t size, void *data)
{
	unsigned long *address = data;

	for (int i = 0; i < info->dlpi_phnum; i++) {
		unsigned long into = *address - info->dlpi_addr - info->dlpi_phdr[i].p_vaddr;

		if (info->dlpi_phdr[i].p_type == PT_LOAD && into < info->dlpi_phdr[i].p_filesz) {
			*address = info->dlpi_phdr[i].p_offset + into;
			break;
		}
	}
	return 1;
}

static unsigned long offset_of(spin_fn spin)
{
	unsigned long address = (unsigned long)spin;

	dl_iterate_phdr(to_file_offset, &address);
	return address;
}

static int set_filter(int fd, const char *text)
{
	return event_ioctl(fd, PERF_EVENT_IOC_SET_FILTER, (unsigned long)text);
}

static char program[PATH_MAX];

static int filter_on(int fd, spin_fn spin)
{
	char text[PATH_MAX + 64];

	snprintf(text, sizeof(text), "filter %#lx/%d@%s", offset_of(spin), SPIN_SIZE, program);
	return set_filter(fd, text);
}

/* The driver counts a record only when it hands it over, as it does when this task sleeps. */
static __u64 bytes_after(const struct pmu *pmu, spin_fn spin)
{
	for (int i = 0; i < 10; i++)
		call(spin);
	usleep(1);
	return pmu_delivered(pmu);
}

static bool is_traced(const struct pmu *pmu, spin_fn spin)
{
	__u64 before;

	give_chances();
	before = pmu_delivered(pmu);
	return WAIT_UNTIL(bytes_after(pmu, spin) > before);
}

static bool is_left_out(const struct pmu *pmu, spin_fn spin)
{
	__u64 before;

	give_chances();
	before = pmu_delivered(pmu);
	for (int round = 0; round < 10; round++)
		bytes_after(pmu, spin);
	return pmu_delivered(pmu) == before;
}

FIXTURE(addr_filter)
{
	struct pmu pmu;
	struct perf_event_attr attr;
	struct ring ring;
	int cpu;
};

FIXTURE_SETUP(addr_filter)
{
	/* A filter's text has no way to quote. */
	if (!realpath("/proc/self/exe", program) || strpbrk(program, " ,\n"))
		SKIP(return, "this program's path cannot stand in a filter");
	ASSERT_EQ(0, pmu_create(&self->pmu, "generic", "addr_filters=1"));
	self->attr = pmu_attr(&self->pmu);
	self->attr.config = STREAM_SAMPLES;
	self->attr.inherit = 1;
	/* The core looks at new mappings only while some event asks for their records. */
	self->attr.mmap = 1;
	self->cpu = pin_to_cpu(0);
	self->ring.fd = event_open(&self->attr, 0, self->cpu, -1);
	/* In overwrite mode the buffer never fills. */
	ASSERT_EQ(0, ring_map_data(&self->ring));
	ASSERT_EQ(0, ring_map_aux(&self->ring, AUX_SIZE, PROT_READ));
}

FIXTURE_TEARDOWN_PARENT(addr_filter)
{
	EXPECT_EQ(0, pmu_destroy(&self->pmu));
}

TEST_F(addr_filter, covers_code_that_is_already_mapped)
{
	ASSERT_EQ(0, filter_on(self->ring.fd, spin_inside));
	ASSERT_EQ(0, ring_enable(&self->ring));
	EXPECT_TRUE(is_traced(&self->pmu, spin_inside));
	EXPECT_TRUE(is_left_out(&self->pmu, spin_outside));
}

TEST_F(addr_filter, is_replaced_and_removed_while_the_event_runs)
{
	ASSERT_EQ(0, ring_enable(&self->ring));
	ASSERT_EQ(0, filter_on(self->ring.fd, spin_inside));
	ASSERT_EQ(0, filter_on(self->ring.fd, spin_outside));
	EXPECT_TRUE(is_traced(&self->pmu, spin_outside));
	EXPECT_TRUE(is_left_out(&self->pmu, spin_inside));
	ASSERT_EQ(0, set_filter(self->ring.fd, ""));
	EXPECT_TRUE(is_traced(&self->pmu, spin_inside));
}

TEST_F(addr_filter, follows_a_new_mapping_of_the_file)
{
	unsigned long offset = offset_of(spin_inside), in_page = offset % PAGES(1);
	char *page;

	ASSERT_EQ(0, filter_on(self->ring.fd, spin_inside));
	ASSERT_EQ(0, ring_enable(&self->ring));
	page = mmap(NULL, PAGES(2), PROT_READ | PROT_EXEC, MAP_PRIVATE, open(program, O_RDONLY),
		    offset - in_page);
	ASSERT_NE(MAP_FAILED, page);
	EXPECT_TRUE(is_traced(&self->pmu, (spin_fn)(page + in_page)));
	EXPECT_TRUE(is_left_out(&self->pmu, spin_inside));
}

/* Runs @spin in a child, after an exec if @argument is not NULL; returns the bytes that it gave. */
static __u64 trace_child(const struct pmu *pmu, spin_fn spin, const char *argument)
{
	__u64 before = pmu_delivered(pmu);
	int status;

	if (!fork()) {
		if (argument)
			_exit(execl(program, program, argument, NULL));
		for (int i = 0; i < 100; i++)
			call(spin);
		_exit(0);
	}
	if (wait(&status) < 0 || status)
		abort();
	return pmu_delivered(pmu) - before;
}

TEST_F(addr_filter, is_inherited)
{
	ASSERT_EQ(0, filter_on(self->ring.fd, spin_inside));
	ASSERT_EQ(0, ring_enable(&self->ring));
	EXPECT_TRUE(WAIT_UNTIL(trace_child(&self->pmu, spin_inside, NULL)));
	EXPECT_EQ(0, trace_child(&self->pmu, spin_outside, NULL));
}

TEST_F(addr_filter, is_found_again_after_exec)
{
	ASSERT_EQ(0, filter_on(self->ring.fd, spin_inside));
	ASSERT_EQ(0, ring_enable(&self->ring));
	EXPECT_TRUE(WAIT_UNTIL(trace_child(&self->pmu, NULL, "inside")));
	EXPECT_EQ(0, trace_child(&self->pmu, NULL, "outside"));
}

TEST_F(addr_filter, a_refused_filter_leaves_the_old_one)
{
	int fd = self->ring.fd;

	ASSERT_EQ(0, filter_on(fd, spin_inside));
	EXPECT_EQ(-EINVAL, set_filter(fd, "filter"));
	EXPECT_EQ(-EINVAL, set_filter(fd, "ignore 0x1000/0x10"));
	EXPECT_EQ(-EINVAL, set_filter(fd, "filter 0x1000/0"));
	EXPECT_EQ(-EINVAL, set_filter(fd, "filter 0x1000/0x10@/"));
	EXPECT_EQ(-ENOENT, set_filter(fd, "filter 0x1000/0x10@/proc/no-such-file"));
	/* The core can parse these two, and the driver refuses them. */
	EXPECT_EQ(-EOPNOTSUPP, set_filter(fd, "start 0x1000"));
	EXPECT_EQ(-EOPNOTSUPP,
		  set_filter(fd, "filter 1/1,filter 2/1,filter 3/1,filter 4/1,filter 5/1"));
	ASSERT_EQ(0, ring_enable(&self->ring));
	EXPECT_TRUE(is_traced(&self->pmu, spin_inside));
	EXPECT_TRUE(is_left_out(&self->pmu, spin_outside));
}

TEST_F(addr_filter, a_file_needs_a_task)
{
	int fd;

	self->attr.inherit = 0;
	fd = event_open(&self->attr, -1, self->cpu, -1);
	EXPECT_EQ(-EOPNOTSUPP, filter_on(fd, spin_inside));
	EXPECT_EQ(0, set_filter(fd, "filter 0x1000/0x10"));
}

int main(int argc, char **argv)
{
	if (argc == 2 && (!strcmp(argv[1], "inside") || !strcmp(argv[1], "outside"))) {
		for (int i = 0; i < 100; i++)
			call(argv[1][0] == 'i' ? spin_inside : spin_outside);
		return 0;
	}
	return run_with_driver(test_harness_run, argc, argv);
}
