/* SPDX-License-Identifier: MIT */
/* The tool under test, as a process group with no input and with its output kept. */
#ifndef CONFORM_TOOL_H
#define CONFORM_TOOL_H

#include <sys/types.h>

#include "base/error.h"

/* For the tool alone, the PMU named @real appears in place of the one named @seen_as. */
struct disguise {
	const char *real;
	const char *seen_as;
};

struct tool {
	pid_t pid;
	int output;
};

int tool_start(struct tool *tool, char *const *argv, const struct disguise *disguises, size_t nr,
	       struct pmukit_error *err);
bool tool_has_ended(const struct tool *tool);

/*
 * End what is left of its process group, and return its status as a shell gives it.
 * The last @size - 1 bytes of its output go to @tail.
 */
int tool_finish(struct tool *tool, char *tail, size_t size);

#endif /* CONFORM_TOOL_H */
