// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "conform/tool.h"
#include "event/sysfs.h"

/* A private mount leaves the PMU that has the name, real or not, as it is for everyone else. */
static int put_on(const struct disguise *disguise, struct pmukit_error *err)
{
	char real[PATH_MAX], seen_as[PATH_MAX];

	snprintf(real, sizeof(real), "/sys/" SYSFS_PMUS "/%s", disguise->real);
	snprintf(seen_as, sizeof(seen_as), "/sys/" SYSFS_PMUS "/%s", disguise->seen_as);
	if (!strcmp(real, seen_as))
		return 0;
	if (unshare(CLONE_NEWNS) || mount(NULL, "/sys", NULL, MS_REC | MS_SLAVE, NULL) ||
	    mount(real, seen_as, NULL, MS_BIND, NULL))
		return error_errno(err, "cannot show the tool a test PMU in place of %s",
				   disguise->seen_as);
	return 0;
}

/* Returns only after a failure. */
static int become_tool(int output, char *const *argv, const struct disguise *disguises, size_t nr,
		       struct pmukit_error *err)
{
	int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
	sigset_t none;

	for (size_t i = 0; i < nr; i++) {
		int ret = put_on(&disguises[i], err);

		if (ret)
			return ret;
	}
	sigemptyset(&none);
	if (input >= 0 && !setpgid(0, 0) && !sigprocmask(SIG_SETMASK, &none, NULL) &&
	    dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
	    dup2(output, STDERR_FILENO) >= 0)
		execvp(argv[0], argv);
	return error_errno(err, "cannot run %s", argv[0]);
}

static int spawn(struct tool *tool, char *const *argv, const struct disguise *disguises, size_t nr,
		 struct pmukit_error *err)
{
	struct pmukit_error failure;
	int report[2], ret = 0;

	if (pipe2(report, O_CLOEXEC))
		return error_errno(err, "cannot make a pipe");
	tool->pid = fork();
	if (!tool->pid) {
		become_tool(tool->output, argv, disguises, nr, &failure);
		_exit(write(report[1], &failure, sizeof(failure)) < 0 ? 126 : 127);
	}
	if (tool->pid < 0)
		ret = error_errno(err, "cannot start %s", argv[0]);
	close(report[1]);
	/* The exec closes the pipe unwritten. */
	if (!ret && read(report[0], &failure, sizeof(failure)) == sizeof(failure)) {
		waitpid(tool->pid, NULL, 0);
		ret = error_set(err, failure.code, "%s", failure.message);
	}
	close(report[0]);
	return ret;
}

int tool_start(struct tool *tool, char *const *argv, const struct disguise *disguises, size_t nr,
	       struct pmukit_error *err)
{
	int ret;

	tool->output = memfd_create("output", MFD_CLOEXEC);
	if (tool->output < 0)
		return error_errno(err, "cannot keep the output of %s", argv[0]);
	ret = spawn(tool, argv, disguises, nr, err);
	if (ret)
		close(tool->output);
	return ret;
}

bool tool_has_ended(const struct tool *tool)
{
	siginfo_t info = {};

	/* Left unreaped, it keeps its group's number from being given to a stranger. */
	return waitid(P_PID, tool->pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

int tool_finish(struct tool *tool, char *tail, size_t size)
{
	int status = 0;
	ssize_t got;
	off_t end;

	kill(-tool->pid, SIGKILL);
	waitpid(tool->pid, &status, 0);
	end = lseek(tool->output, 0, SEEK_END);
	got = pread(tool->output, tail, size - 1, max(end - (off_t)size + 1, 0));
	tail[max(got, 0)] = '\0';
	close(tool->output);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
