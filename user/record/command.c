// SPDX-License-Identifier: MIT
#include "record/command.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a command may take over Ctrl-C before it gets SIGTERM too. */
#define GRACE_MS 2000

int signals_catch(struct signals *signals, struct pmukit_error *err)
{
	/* The last two are caught so that a write fails in place of killing the recorder. */
	static const int caught[] = { SIGINT, SIGTERM, SIGCHLD, SIGUSR2, SIGPIPE, SIGXFSZ };
	struct sigaction hangup, plain = { .sa_handler = SIG_DFL };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&set, caught[i]);
	/* A blocked signal arrives even if it is ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);

	*signals = (struct signals){ .fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC) };
	if (signals->fd < 0)
		return error_errno(err, "cannot catch signals");
	sigprocmask(SIG_BLOCK, &set, &signals->old_mask);
	/* With SIGCHLD ignored, the kernel would throw the command's status away. */
	sigaction(SIGCHLD, &plain, &signals->old_child_action);
	return 0;
}

void signals_read(struct signals *signals)
{
	struct signalfd_siginfo info;

	while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
		int number = (int)info.ssi_signo;

		if (number == SIGUSR2)
			signals->snapshot = true;
		if (number != SIGINT && number != SIGTERM && number != SIGHUP)
			continue;
		signals->stop = number;
		signals->stop_from_terminal = info.ssi_code == SI_KERNEL;
		signals->nr_stops++;
	}
}

static void restore_signals(const struct signals *signals)
{
	sigaction(SIGCHLD, &signals->old_child_action, NULL);
	sigprocmask(SIG_SETMASK, &signals->old_mask, NULL);
}

void signals_release(struct signals *signals)
{
	signals_read(signals);
	close(signals->fd);
	restore_signals(signals);
}

/* One byte on @socket means go, and its end that the recorder gave up. It answers with an errno. */
static __attribute__((noreturn)) void become_command(char *const *argv, int socket)
{
	char go;

	if (read(socket, &go, sizeof(go)) == sizeof(go)) {
		execvp(argv[0], argv);
		send(socket, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(127);
}

int command_prepare(struct command_process *command, char *const *argv, bool spare_stdout,
		    const struct signals *signals, struct pmukit_error *err)
{
	int ends[2];
	pid_t pid;
	int ret;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno(err, "cannot start %s", argv[0]);
	pid = fork();
	if (!pid) {
		close(ends[0]);
		if (spare_stdout)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		restore_signals(signals);
		become_command(argv, ends[1]);
	}
	ret = pid < 0 ? error_errno(err, "cannot start %s", argv[0]) : 0;
	close(ends[1]);
	if (ret)
		close(ends[0]);
	else
		*command =
			(struct command_process){ .name = argv[0], .pid = pid, .socket = ends[0] };
	return ret;
}

int command_start(struct command_process *command, struct pmukit_error *err)
{
	int code = 0;

	if (send(command->socket, "", 1, MSG_NOSIGNAL) < 0 ||
	    read(command->socket, &code, sizeof(code)) < 0)
		code = errno;
	close(command->socket);
	command->socket = -1;
	return code ? error_raise(err, code, true, "cannot run %s", command->name) : 0;
}

bool command_reap(struct command_process *command)
{
	if (!command->pid || !waitpid(command->pid, &command->wait_status, WNOHANG))
		return false;
	command->pid = 0;
	return true;
}

/* Until the command ends, the user asks again, or @milliseconds pass in silence. */
static void await(struct command_process *command, struct signals *signals, int milliseconds)
{
	struct pollfd arrival = { .fd = signals->fd, .events = POLLIN };
	unsigned int nr_stops = signals->nr_stops;

	while (command->pid && !command_reap(command) && signals->nr_stops == nr_stops &&
	       poll(&arrival, 1, milliseconds))
		signals_read(signals);
}

int command_finish(struct command_process *command, struct signals *signals)
{
	int sent = 0, fatal;

	if (command->pid && command->socket >= 0)
		close(command->socket);
	await(command, signals, signals->stop_from_terminal ? GRACE_MS : 0);
	while (command->pid) {
		sent = sent ? SIGKILL : SIGTERM;
		kill(command->pid, sent);
		kill(command->pid, SIGCONT);
		await(command, signals, -1);
	}
	if (!WIFSIGNALED(command->wait_status))
		return WEXITSTATUS(command->wait_status);
	fatal = WTERMSIG(command->wait_status);
	return fatal == sent || fatal == signals->stop ? 0 : 128 + fatal;
}
