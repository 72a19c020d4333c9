// SPDX-License-Identifier: GPL-2.0
/*
 * single-step FILE COMMAND...: writes to FILE the address of each instruction that COMMAND runs,
 * as a debugger sees them, from its first SIGWINCH on. With "--hog" for FILE, runs COMMAND while a task holds every hardware
 * breakpoint.
 */
#include <elf.h>
#include <err.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __aarch64__
#define PC(regs) ((regs).pc)
#else
#define PC(regs) ((regs).rip)
#endif

static void hog_breakpoints(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(attr),
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = 0x1000,
		.bp_len = sizeof(int),
		.exclude_kernel = 1,
	};

	while (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0)
		continue;
}

static int step_to_end(pid_t child, FILE *out)
{
	struct user_regs_struct regs;
	struct iovec vector = { &regs, sizeof(regs) };
	int request = PTRACE_CONT, status;

	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		if (WSTOPSIG(status) == SIGWINCH)
			request = PTRACE_SINGLESTEP;
		else if (WSTOPSIG(status) != SIGTRAP)
			errx(1, "the command got signal %d", WSTOPSIG(status));
		if (ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &vector) ||
		    ptrace(request, child, NULL, NULL))
			err(1, "ptrace");
		if (request == PTRACE_SINGLESTEP)
			fprintf(out, "%llx\n", PC(regs));
	}
	return status || fclose(out);
}

int main(int argc, char **argv)
{
	FILE *out;
	pid_t child;

	if (argc < 3)
		errx(2, "usage: single-step FILE|--hog COMMAND...");
	if (!strcmp(argv[1], "--hog")) {
		hog_breakpoints();
	} else {
		out = fopen(argv[1], "we");
		child = out ? fork() : -1;
		if (child < 0)
			err(1, "%s", argv[1]);
		if (child)
			return step_to_end(child, out);
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
	}
	execvp(argv[2], argv + 2);
	err(1, "%s", argv[2]);
}
