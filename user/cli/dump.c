// SPDX-License-Identifier: MIT
#include "cli/commands.h"
#include "cli/input.h"

static int run(int argc, char **argv)
{
	static const struct option options[] = { INPUT_OPTIONS, {} };
	const struct trace_printer printer = { .write = input_write };
	struct input input = { .streams = true };
	struct pmukit_error err;
	struct trace *trace;
	int option, status;

	while ((option = cli_option(argc, argv, INPUT_SHORTS, options)) != -1)
		input_option(&input, option);
	trace = input_open(&input, input_operand(argc, argv));
	if (!trace)
		return STATUS_FAILED;
	status = input_verdict(&input, trace, trace_dump(trace, &printer, &err), &err);
	trace_close(trace);
	return status;
}

const struct command dump_command = {
	.name = "dump",
	.summary = "print the packets of a trace",
	.help = "Usage: pmukit dump INPUT [OPTION]...\n"
		"\n"
		"Print every packet, buffer by buffer. SPE lines are those of 'perf report -D'.\n" INPUT_TEXT
		"\n"
		"Options:\n" INPUT_HELP,
	.run = run,
};
