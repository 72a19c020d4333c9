// SPDX-License-Identifier: MIT
/* The handler may interrupt stdio or malloc() on any thread, so it uses neither. */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/bus_error.h"
#include "cli/cli.h"
#include "input/archive.h"

#define LINE_SIZE (PATH_MAX + 128)

static bool read_line(int fd, char line[LINE_SIZE])
{
	static char block[4096];
	static ssize_t at, size;

	for (size_t length = 0;; at++) {
		if (at == size) {
			size = read(fd, block, sizeof(block));
			at = 0;
		}
		if (size <= 0)
			return false;
		line[length] = '\0';
		if (block[at] == '\n')
			return ++at;
		if (length + 1 < LINE_SIZE)
			line[length++] = block[at];
	}
}

/* The path of the file that is mapped at @address, within @line; or NULL. */
static char *mapped_path(uintptr_t address, char line[LINE_SIZE])
{
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);

	while (fd >= 0 && read_line(fd, line)) {
		char *dash;

		if (address >= strtoull(line, &dash, 16) && address < strtoull(dash + 1, NULL, 16))
			return strchr(line, '/');
	}
	return NULL;
}

static void on_bus_error(int number, siginfo_t *info, void *context __maybe_unused)
{
	static char line[LINE_SIZE], message[2 * LINE_SIZE];
	static bool is_handled;
	char *path, *end;

	/* Several workers may meet the same cut. The first one ends the process. */
	while (__atomic_test_and_set(&is_handled, __ATOMIC_ACQUIRE))
		pause();
	if (info->si_code != BUS_ADRERR) {
		signal(number, SIG_DFL);
		raise(number);
		return;
	}
	path = mapped_path((uintptr_t)info->si_addr, line);
	for (char *c = path; c && *c; c++) {
		if (*c < ' ' || *c > '~')
			*c = '?';
	}
	end = stpcpy(stpcpy(message, "pmukit: "), path ?: "an input");
	end = stpcpy(end, " was cut short, or its disk failed, while it was being read; "
			  "run this again once nothing writes to it\n");
	archive_remove_all();
	TEMP_FAILURE_RETRY(write(STDERR_FILENO, message, end - message));
	_exit(STATUS_FAILED);
}

void explain_bus_errors(void)
{
	const struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, NULL);
}
