/* SPDX-License-Identifier: MIT */
/* Reading a PMU's sysfs directory, or a copy of it, into the description of a test PMU. */
#ifndef SIM_CLONE_H
#define SIM_CLONE_H

#include <pmukit/sim.h>

#include "base/array.h"
#include "base/error.h"

/* Owned NAME=VALUE strings, with a NULL after the last if there are any. */
struct clone_list {
	char **items;
	size_t nr;
	size_t room;
};

struct clone {
	char *name;
	const char *model;
	struct bytes cpus; /* fitted to this machine; empty if the directory names none */
	struct clone_list formats, aliases, caps, options, files;
	u64 mux_interval_ms; /* or 0 */
	int nr_left_out;
	struct pmukit_error left_out; /* why the first file was */
};

/* Release @clone even after a failure. */
int clone_read(struct clone *clone, const char *path, struct pmukit_error *err);
void clone_free(struct clone *clone);

/* Adds NAME=VALUE, in place of any item of that name. False if memory ran out. */
__printf(2, 3) bool clone_list_set(struct clone_list *list, const char *format, ...);
void clone_list_free(struct clone_list *list);

/* The result borrows from @clone. */
struct pmukit_sim_description clone_describe(const struct clone *clone);

#endif /* SIM_CLONE_H */
