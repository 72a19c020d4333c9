// SPDX-License-Identifier: GPL-2.0
/*
 * Gives "refcount_t: addition on 0" in perf_mmap_aux(). An event whose output is redirected has a
 * buffer but no mapping, and the AUX area is then mapped through it.
 *
 * The argument is the type of any PMU that has an AUX area.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1 };
	struct perf_event_mmap_page *control;
	size_t page = getpagesize();
	int owner, redirected;

	if (argc != 2)
		errx(2, "usage: %s PMU-TYPE", argv[0]);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	owner = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	attr.type = atoi(argv[1]);
	attr.config = 0;
	redirected = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	control = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, owner, 0);
	if (control == MAP_FAILED || ioctl(redirected, PERF_EVENT_IOC_SET_OUTPUT, owner))
		err(2, "cannot redirect an event");

	control->aux_offset = 2 * page;
	control->aux_size = page;
	if (mmap(NULL, page, PROT_READ, MAP_SHARED, redirected, 2 * page) == MAP_FAILED)
		warn("the kernel refuses the mapping");
	return 0;
}
