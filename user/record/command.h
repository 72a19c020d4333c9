/* SPDX-License-Identifier: MIT */
/* The command of a recording, and the signals that steer the recorder. */
#ifndef RECORD_COMMAND_H
#define RECORD_COMMAND_H

#include <signal.h>

#include "base/error.h"

struct signals {
	int fd;
	sigset_t old_mask;
	struct sigaction old_child_action;
	int stop; /* the signal that asked for the end, or 0 */
	bool stop_from_terminal; /* so the command got it too */
	unsigned int nr_stops;
	bool snapshot;
};

/* Block the signals, and have them arrive through a descriptor instead. */
int signals_catch(struct signals *signals, struct pmukit_error *err);
/* Take note of those that have arrived. */
void signals_read(struct signals *signals);
void signals_release(struct signals *signals);

struct command_process {
	const char *name;
	pid_t pid; /* 0 if there is none, or none any more */
	int socket;
	int wait_status;
};

/* Make the process, which waits before its exec. Its output can go to standard error. */
int command_prepare(struct command_process *command, char *const *argv, bool spare_stdout,
		    const struct signals *signals, struct pmukit_error *err);
/* Let it go on; returns once the exec is done or has failed. */
int command_start(struct command_process *command, struct pmukit_error *err);
/* Whether it has just ended. */
bool command_reap(struct command_process *command);
/* End it if need be, and wait for it. Its status as a shell gives it; 0 if it was stopped. */
int command_finish(struct command_process *command, struct signals *signals);

#endif /* RECORD_COMMAND_H */
