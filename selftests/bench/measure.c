// SPDX-License-Identifier: GPL-2.0
/*
 * measure COMMAND...: runs it with no output. Then prints its elapsed time in us, its peak RSS in KB
 * and its CPU time in us.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
	int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	long start = now_us();
	struct rusage usage;
	struct timeval cpu;
	int status;
	pid_t pid;

	if (argc < 2)
		errx(2, "usage: measure COMMAND...");
	pid = fork();
	if (!pid) {
		if (dup2(null, STDOUT_FILENO) >= 0 && dup2(null, STDERR_FILENO) >= 0)
			execvp(argv[1], argv + 1);
		_exit(127);
	}
	if (pid < 0 || wait4(pid, &status, 0, &usage) < 0)
		err(1, "cannot run %s", argv[1]);
	if (status)
		errx(1, "%s %s failed with wait status %#x", argv[1], argv[2] ?: "", status);
	timeradd(&usage.ru_utime, &usage.ru_stime, &cpu);
	printf("%ld %ld %ld\n", now_us() - start, usage.ru_maxrss,
	       cpu.tv_sec * 1000000 + cpu.tv_usec);
	return 0;
}
