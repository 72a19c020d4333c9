// SPDX-License-Identifier: MIT
/* pmukit sim load: from bare bytes or a recording to one load for each CPU. */
#include <fcntl.h>
#include <unistd.h>

#include <uapi/test_pmu.h>
#include <wire/frame.h>

#include "base/file.h"
#include "cli/sim.h"

int sim_load(struct pmukit_sim *sim, const struct sim_args *args)
{
	struct pmukit_sim_replay replay = args->replay;
	struct pmukit_sim_tracer tracer = { -1, args->registers.items, args->registers.nr };
	struct mapped_file file = {};
	struct pmukit_error err;
	int status;

	if (args->clear)
		return pmukit_sim_load(sim, args->operands[0], NULL, &err) ? cli_fail(&err) : 0;
	if (!replay.trace)
		return cli_usage("say with --raw what the bytes are");
	if (file_map(&file, AT_FDCWD, args->operands[1], &err))
		return cli_fail(&err);
	replay.data = file.data;
	replay.data_size = file.size;
	replay.tracers = &tracer;
	replay.nr_tracers = !!args->registers.nr;
	status = pmukit_sim_load(sim, args->operands[0], &replay, &err) ? cli_fail(&err) : 0;
	file_unmap(&file);
	return status;
}
