// SPDX-License-Identifier: MIT
#include "cli/commands.h"
#include "cli/input.h"

static int run(int argc, char **argv)
{
	static const struct option options[] = { INPUT_OPTIONS, {} };
	const struct text_sink output = { .write = input_write };
	struct input_request input = { .only_trace = true, .streams = true };
	struct pmukit_error err;
	struct trace *trace;
	int option, status;

	while ((option = cli_option(argc, argv, INPUT_SHORTS, options)) != -1)
		input_option(&input, option);
	trace = input_open_trace(&input, input_operand(&input, argc, argv));
	status = STATUS_FAILED;
	if (trace)
		status = input_verdict(&input, trace, trace_dump(trace, &output, &err), &err);
	trace_close(trace);
	input_free(&input);
	return status;
}

const struct command dump_command = {
	.name = "dump",
	.summary = "Print the packets of a trace",
	.help = "Usage: pmukit dump [INPUT] [OPTION]...\n"
		"\n"
		"Print every packet, buffer by buffer. SPE lines are those of 'perf report -D'.\n" INPUT_TEXT
		"\n"
		"Options:\n" INPUT_HELP,
	.run = run,
};
