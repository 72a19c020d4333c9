// SPDX-License-Identifier: GPL-2.0
/* Children that inherit a trace event, and write to their parent's buffers. */
#include <pthread.h>

#include "fixture.h"

FIXTURE(inherit)
{
	struct pmu pmu;
	struct perf_event_attr attr;
	struct ring ring;
	int cpu;
};

FIXTURE_SETUP(inherit)
{
	struct perf_event_attr not_inherited = software_attr(PERF_COUNT_SW_DUMMY);

	/*
	 * If a child inherits every event, the core may swap its context with the parent's, and the
	 * child would then run the parent's own event instead of a copy.
	 */
	ASSERT_LE(0, event_open(&not_inherited, 0, -1, -1));
	/* Children are traced on the first CPU, while their parent waits on the second. */
	if (pin_to_cpu(1) < 0)
		SKIP(return, "needs two CPUs");
	ASSERT_EQ(0, set_up_pmu(&self->pmu, "generic", &self->attr));
	self->attr.inherit = 1;
	self->cpu = pin_to_cpu(0);
	ASSERT_LE(0, self->cpu);
}

FIXTURE_TEARDOWN_PARENT(inherit)
{
	EXPECT_EQ(0, pmu_destroy(&self->pmu));
}

/* Drains the buffers, and says whether any of the new trace was written while @tid ran. */
static bool traced(struct ring *ring, pid_t tid)
{
	struct aux_record record;
	bool found = false;

	while (ring_next_aux(ring, &record))
		found |= record.tid == (__u32)tid;
	ring_drain(ring);
	return found;
}

/* A task that is not traced cannot say so; but its records would show within these rounds. */
static bool never_traced(struct ring *ring, pid_t tid)
{
	for (int round = 0; round < 30; round++) {
		if (traced(ring, tid))
			return false;
		usleep(1000);
	}
	return true;
}

TEST_F(inherit, a_buffer_that_several_cpus_would_write_is_refused)
{
	EXPECT_EQ(-EINVAL, ring_open(&self->ring, &self->attr, 0, -1));
}

TEST_F(inherit, a_child_writes_to_the_buffer_of_its_parent)
{
	pid_t child;

	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, 0, self->cpu));
	ASSERT_EQ(0, ring_enable(&self->ring));
	child = start_child();
	pin_to_cpu(1);
	EXPECT_TRUE(WAIT_UNTIL(traced(&self->ring, child)));
	stop_child(child);
	pin_to_cpu(0);
	EXPECT_TRUE(WAIT_UNTIL(traced(&self->ring, gettid())));
	EXPECT_FALSE(self->ring.mismatch);
}

TEST_F(inherit, enabling_and_disabling_reach_a_child)
{
	pid_t child;

	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, 0, self->cpu));
	child = start_child();
	pin_to_cpu(1);
	EXPECT_TRUE(ring_stands_still(&self->ring));
	ASSERT_EQ(0, ring_enable(&self->ring));
	EXPECT_TRUE(WAIT_UNTIL(traced(&self->ring, child)));
	ASSERT_EQ(0, ring_disable(&self->ring));
	EXPECT_TRUE(ring_stands_still(&self->ring));
}

TEST_F(inherit, unmapping_stops_a_child)
{
	__u64 delivered;
	pid_t child;

	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, 0, self->cpu));
	ASSERT_EQ(0, ring_enable(&self->ring));
	child = start_child();
	pin_to_cpu(1);
	ASSERT_TRUE(WAIT_UNTIL(traced(&self->ring, child)));
	ring_drain(&self->ring);
	ASSERT_EQ(0, ring_unmap_aux(&self->ring));
	delivered = pmu_delivered(&self->pmu);
	give_chances();
	EXPECT_EQ(delivered, pmu_delivered(&self->pmu));
}

static void *run_thread(void *tid)
{
	__atomic_store_n((pid_t *)tid, gettid(), __ATOMIC_RELEASE);
	for (;;)
		usleep(1000);
	return NULL;
}

TEST_F(inherit, inherit_thread_leaves_out_processes)
{
	static pid_t tid;
	pthread_t thread;
	pid_t child;

	self->attr.inherit_thread = 1;
	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, 0, self->cpu));
	ASSERT_EQ(0, ring_enable(&self->ring));
	child = start_child();
	pin_to_cpu(1);
	EXPECT_TRUE(never_traced(&self->ring, child));
	pin_to_cpu(0);
	ASSERT_EQ(0, pthread_create(&thread, NULL, run_thread, &tid));
	pin_to_cpu(1);
	ASSERT_TRUE(WAIT_UNTIL(__atomic_load_n(&tid, __ATOMIC_ACQUIRE)));
	EXPECT_TRUE(WAIT_UNTIL(traced(&self->ring, tid)));
}

TEST_F(inherit, enable_on_exec_traces_only_the_child_that_execs)
{
	struct aux_record record;
	pid_t child;

	self->attr.enable_on_exec = 1;
	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, 0, self->cpu));
	start_child();
	child = fork();
	if (!child)
		_exit(execlp("sleep", "sleep", "0.01", NULL));
	ASSERT_EQ(child, waitpid(child, NULL, 0));
	ASSERT_LT(0, ring_head(&self->ring));
	while (ring_next_aux(&self->ring, &record))
		ASSERT_EQ(child, record.tid);
	EXPECT_TRUE(ring_stands_still(&self->ring));
}

int main(int argc, char **argv)
{
	return run_with_driver(test_harness_run, argc, argv);
}
