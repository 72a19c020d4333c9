// SPDX-License-Identifier: GPL-2.0
/*
 * Makes lockdep report a circular dependency. perf_event_open() takes exec_update_lock and then
 * the context's mutex. Setting a filter holds that mutex while it looks up the path, and following
 * /proc/self/exe takes exec_update_lock.
 *
 * The argument is the type of any PMU that has address filters.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1 };
	int fd;

	if (argc != 2)
		errx(2, "usage: %s PMU-TYPE", argv[0]);
	attr.type = atoi(argv[1]);
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "filter 0/0x1000@/proc/self/exe"))
		err(2, "cannot set a filter");
	return 0;
}
