/* SPDX-License-Identifier: MIT */
/* What the parts of "pmukit sim" share. */
#ifndef CLI_SIM_H
#define CLI_SIM_H

#include <pmukit/sim.h>

#include "base/array.h"
#include "cli/cli.h"

/* Strings from argv, with a NULL after the last. */
struct sim_words {
	const char **items;
	size_t nr;
	size_t room;
};

struct sim_args {
	char **operands; /* after the action */
	int nr_operands;
	bool json;
	bool all;
	bool clear;
	u64 count;
	u64 amount;
	struct pmukit_sim_description description;
	struct sim_words formats, aliases, caps, options, rates, files;
	struct pmukit_sim_replay replay;
	const char *buffer;
	ARRAY(struct pmukit_sim_value) registers;
	struct pmukit_sim_fault fault;
};

/* Each returns an exit status. */
int sim_list(struct pmukit_sim *sim, const struct sim_args *args);
int sim_seen(struct pmukit_sim *sim, const struct sim_args *args);
int sim_watch(struct pmukit_sim *sim, const struct sim_args *args);
int sim_load(struct pmukit_sim *sim, const struct sim_args *args);

#endif /* CLI_SIM_H */
