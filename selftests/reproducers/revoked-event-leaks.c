// SPDX-License-Identifier: GPL-2.0
/*
 * Leaks a struct fasync_struct for each event that has O_ASYNC and whose PMU is unregistered. Closing
 * the file calls perf_fasync() to free it, and that refuses a revoked event.
 *
 * The argument is the type of test_pmu. The kernel needs kmemleak, whose report is printed.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KMEMLEAK "/sys/kernel/debug/kmemleak"

static void run(const char *command)
{
	if (system(command)) /* NOLINT(cert-env33-c) */
		errx(2, "'%s' failed", command);
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1 };
	int fds[500];

	if (argc != 2)
		errx(2, "usage: %s PMU-TYPE", argv[0]);
	attr.type = atoi(argv[1]);
	/* Stale pointers in the slab allocator hide some dozens of objects from kmemleak. */
	for (size_t i = 0; i < sizeof(fds) / sizeof(*fds); i++) {
		fds[i] = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
		if (fds[i] < 0 || fcntl(fds[i], F_SETFL, O_ASYNC))
			err(2, "cannot open an event");
	}
	run("pmukit sim fault test_pmu unplug");
	for (size_t i = 0; i < sizeof(fds) / sizeof(*fds); i++)
		close(fds[i]);
	/* An object is reported once it is five seconds old and two scans have found it unchanged. */
	sleep(6);
	run("echo scan >" KMEMLEAK " && echo scan >" KMEMLEAK " && head -n 60 " KMEMLEAK);
	return 0;
}
