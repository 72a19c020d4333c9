// SPDX-License-Identifier: GPL-2.0
/*
 * A sibling that is enabled in a running group counts nothing until the next context switch, if
 * it and its leader are of two software PMUs. Enabling reschedules only the sibling's own PMU
 * context, while the group is in its leader's. This needs no driver.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ROUNDS 20

/* The rounds in which the sibling missed a page fault. */
static int misses_under(__u64 leader_config)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_SOFTWARE };
	int leader, sibling, misses = 0;

	attr.config = leader_config;
	leader = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	attr.disabled = 1;
	sibling = syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);
	for (int i = 0; i < ROUNDS; i++) {
		volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		__u64 count;

		ioctl(sibling, PERF_EVENT_IOC_RESET, 0);
		ioctl(sibling, PERF_EVENT_IOC_ENABLE, 0);
		*page = 1;
		ioctl(sibling, PERF_EVENT_IOC_DISABLE, 0);
		if (read(sibling, &count, sizeof(count)) != sizeof(count))
			err(2, "cannot count page faults");
		misses += !count;
	}
	close(sibling);
	close(leader);
	return misses;
}

int main(void)
{
	int same = misses_under(PERF_COUNT_SW_DUMMY),
	    other = misses_under(PERF_COUNT_SW_TASK_CLOCK);

	printf("of %d faults, missed %d under a dummy leader and %d under task-clock\n", ROUNDS,
	       same, other);
	if (other > same)
		puts("an enabled sibling did not count");
	return 0;
}
