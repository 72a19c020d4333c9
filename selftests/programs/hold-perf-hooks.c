// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps one event open, in the background, for as long as the guest runs. The kernel patches perf's
 * hooks into the scheduler when the first event opens, and out after the last closes. On a busy
 * host QEMU seems able to miss such a patch, and the perf core then warns about its contexts.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.size = sizeof(attr),
	};

	if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0 || daemon(0, 0))
		err(1, "cannot hold an event");
	return pause();
}
