// SPDX-License-Identifier: GPL-2.0
/* The rules for mapping an AUX area, how long it lives, and who is charged for it. */
#include <sys/resource.h>

#include "fixture.h"

#define READ_WRITE (PROT_READ | PROT_WRITE)

FIXTURE(aux_mmap)
{
	struct pmu pmu;
	struct perf_event_attr attr;
	struct ring ring;
};

FIXTURE_SETUP(aux_mmap)
{
	ASSERT_EQ(0, set_up_pmu(&self->pmu, "generic", &self->attr));
	self->ring.fd = event_open(&self->attr, 0, -1, -1);
	ASSERT_LE(0, self->ring.fd);
	ASSERT_EQ(0, ring_map_data(&self->ring));
}

FIXTURE_TEARDOWN_PARENT(aux_mmap)
{
	EXPECT_EQ(0, pmu_destroy(&self->pmu));
}

static int try_map(int fd, size_t offset, size_t size, int flags)
{
	return mmap(NULL, size, READ_WRITE, flags, fd, offset) == MAP_FAILED ? -errno : 0;
}

static int announce_and_map(struct ring *ring, size_t offset, size_t size)
{
	ring->control->aux_offset = offset;
	ring->control->aux_size = size;
	return try_map(ring->fd, offset, size, MAP_SHARED);
}

TEST_F(aux_mmap, needs_the_data_buffer_first)
{
	ASSERT_EQ(0, ring_unmap_data(&self->ring));
	EXPECT_EQ(-EINVAL, try_map(self->ring.fd, AUX_OFFSET, AUX_SIZE, MAP_SHARED));
}

TEST_F(aux_mmap, needs_a_pmu_with_aux)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY);

	EXPECT_EQ(-EOPNOTSUPP, ring_open(&self->ring, &attr, 0, -1));
}

TEST_F(aux_mmap, lies_above_the_data_buffer)
{
	EXPECT_EQ(-EINVAL, announce_and_map(&self->ring, AUX_OFFSET - PAGES(1), AUX_SIZE));
	EXPECT_EQ(0, announce_and_map(&self->ring, AUX_OFFSET + PAGES(3), AUX_SIZE));
}

TEST_F(aux_mmap, is_a_power_of_two_of_pages)
{
	EXPECT_EQ(-EINVAL, announce_and_map(&self->ring, AUX_OFFSET, PAGES(3)));
	EXPECT_EQ(0, announce_and_map(&self->ring, AUX_OFFSET, PAGES(1)));
}

TEST_F(aux_mmap, matches_the_control_page)
{
	int fd = self->ring.fd;

	self->ring.control->aux_offset = AUX_OFFSET;
	self->ring.control->aux_size = AUX_SIZE;
	EXPECT_EQ(-EINVAL, try_map(fd, AUX_OFFSET + PAGES(1), AUX_SIZE, MAP_SHARED));
	EXPECT_EQ(-EINVAL, try_map(fd, AUX_OFFSET, AUX_SIZE / 2, MAP_SHARED));
	EXPECT_EQ(-EINVAL, try_map(fd, AUX_OFFSET, AUX_SIZE * 2, MAP_SHARED));
	EXPECT_EQ(-EINVAL, try_map(fd, AUX_OFFSET, AUX_SIZE, MAP_PRIVATE));
	EXPECT_EQ(0, try_map(fd, AUX_OFFSET, AUX_SIZE, MAP_SHARED));
}

TEST_F(aux_mmap, a_second_mapping_shares_the_first_and_outlives_it)
{
	struct ring second = self->ring;

	ASSERT_EQ(0, ring_map_aux(&self->ring, AUX_SIZE, READ_WRITE));
	EXPECT_EQ(-EINVAL, announce_and_map(&second, AUX_OFFSET, AUX_SIZE / 2));
	EXPECT_EQ(-EINVAL, announce_and_map(&second, AUX_OFFSET + PAGES(1), AUX_SIZE));
	ASSERT_EQ(0, ring_map_aux(&second, AUX_SIZE, READ_WRITE));
	ASSERT_EQ(0, ring_enable(&self->ring));
	ASSERT_TRUE(ring_flows(&self->ring));
	ASSERT_EQ(0, ring_unmap_aux(&self->ring));
	EXPECT_TRUE(ring_flows(&second));
	EXPECT_FALSE(self->ring.mismatch || second.mismatch);
}

TEST_F_SIGNAL(aux_mmap, cannot_be_written, SIGBUS)
{
	ASSERT_EQ(0, ring_map_aux(&self->ring, AUX_SIZE, READ_WRITE));
	setrlimit(RLIMIT_CORE, &(struct rlimit){});
	__atomic_store_n(self->ring.aux, 1, __ATOMIC_RELAXED);
}

TEST_F(aux_mmap, cannot_be_split)
{
	ASSERT_EQ(0, ring_map_aux(&self->ring, AUX_SIZE, READ_WRITE));
	EXPECT_EQ(-1, munmap(self->ring.aux + PAGES(1), PAGES(1)));
	EXPECT_EQ(EINVAL, errno);
}

TEST_F(aux_mmap, is_not_copied_by_fork)
{
	int status;

	ASSERT_EQ(0, ring_map_aux(&self->ring, AUX_SIZE, READ_WRITE));
	if (!fork())
		_exit(msync(self->ring.aux, AUX_SIZE, MS_ASYNC) ? errno : 0);
	ASSERT_LT(0, wait(&status));
	EXPECT_EQ(W_EXITCODE(ENOMEM, 0), status);
}

TEST_F(aux_mmap, can_be_tried_again_after_the_driver_refuses)
{
	ASSERT_EQ(0, pmu_fault(&self->pmu, TEST_PMU_FAULT_REFUSE_BUFFER, 1));
	EXPECT_EQ(-ENOMEM, ring_map_aux(&self->ring, AUX_SIZE * 2, READ_WRITE));
	ASSERT_EQ(0, ring_map_aux(&self->ring, AUX_SIZE, READ_WRITE));
	ASSERT_EQ(0, ring_enable(&self->ring));
	EXPECT_TRUE(ring_flows(&self->ring));
	EXPECT_FALSE(self->ring.mismatch);
}

TEST_F(aux_mmap, unmapping_stops_a_running_writer)
{
	__u64 delivered;

	/* In overwrite mode the writer never waits for room, so only the core can stop it. */
	ASSERT_EQ(0, ring_map_aux(&self->ring, AUX_SIZE, PROT_READ));
	ASSERT_EQ(0, ring_enable(&self->ring));
	ASSERT_TRUE(WAIT_UNTIL(ring_head(&self->ring)));
	ASSERT_EQ(0, ring_unmap_aux(&self->ring));
	delivered = pmu_delivered(&self->pmu);
	give_chances();
	EXPECT_EQ(delivered, pmu_delivered(&self->pmu));

	ASSERT_EQ(0, ring_map_aux(&self->ring, AUX_SIZE * 2, PROT_READ));
	EXPECT_TRUE(WAIT_UNTIL(pmu_delivered(&self->pmu) > delivered));
}

TEST_F(aux_mmap, outlives_the_descriptor)
{
	ASSERT_EQ(0, ring_map_aux(&self->ring, AUX_SIZE, READ_WRITE));
	ASSERT_EQ(0, ring_enable(&self->ring));
	ASSERT_EQ(0, close(self->ring.fd));
	EXPECT_TRUE(ring_flows(&self->ring));
	EXPECT_FALSE(self->ring.mismatch);
}

static long read_number(const char *path, const char *prefix)
{
	FILE *file = fopen(path, "re");
	char line[256];

	while (file && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, prefix, strlen(prefix))) {
			fclose(file);
			return atol(line + strlen(prefix));
		}
	}
	abort();
}

static size_t pinned_bytes(void)
{
	return read_number("/proc/self/status", "VmPin:") * 1024;
}

static int limit_locked_bytes(size_t bytes)
{
	struct rlimit limit;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	limit.rlim_cur = bytes;
	return setrlimit(RLIMIT_MEMLOCK, &limit);
}

/* A user has an allowance for each CPU. What exceeds it is pinned, within RLIMIT_MEMLOCK. */
TEST_F(aux_mmap, is_charged_to_the_user_and_then_to_the_process)
{
	size_t per_cpu = read_number("/proc/sys/kernel/perf_event_mlock_kb", "") * 1024;
	size_t allowance = PAGES(per_cpu / PAGES(1)) * sysconf(_SC_NPROCESSORS_ONLN);
	size_t size = PAGES(1), excess;

	if (read_number("/proc/sys/kernel/perf_event_paranoid", "") < 0)
		SKIP(return, "perf_event_paranoid lifts the limit");
	if (allowance < AUX_OFFSET || allowance > 1 << 28)
		SKIP(return, "perf_event_mlock_kb is too far from its default");
	while (size <= allowance)
		size *= 2;
	excess = AUX_OFFSET + size - allowance;
	ASSERT_EQ(0, ring_unmap_data(&self->ring));
	/* No other process has this user's ID, so the whole allowance is free. */
	if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ excess, excess }) ||
	    setuid(0x70000000 + getpid()))
		SKIP(return, "cannot become another user");

	/* A charge that is not given back, or is given back twice, shows in the next round. */
	for (int round = 0; round < 3; round++) {
		ASSERT_EQ(0, ring_map_data(&self->ring));
		EXPECT_EQ(0, pinned_bytes());
		ASSERT_EQ(0, limit_locked_bytes(excess - PAGES(1)));
		EXPECT_EQ(-EPERM, ring_map_aux(&self->ring, size, READ_WRITE));
		ASSERT_EQ(0, limit_locked_bytes(excess));
		ASSERT_EQ(0, ring_map_aux(&self->ring, size, READ_WRITE));
		EXPECT_EQ(excess, pinned_bytes());
		ASSERT_EQ(0, ring_unmap_aux(&self->ring));
		EXPECT_EQ(0, pinned_bytes());
		ASSERT_EQ(0, ring_unmap_data(&self->ring));
	}
}

int main(int argc, char **argv)
{
	return run_with_driver(test_harness_run, argc, argv);
}
