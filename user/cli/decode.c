// SPDX-License-Identifier: MIT
#include "cli/commands.h"
#include "cli/input.h"
#include "report/columns.h"

enum {
	OPTION_FORMAT = 0x100,
	OPTION_FIELDS,
};

static int decode(struct input *input, struct trace *trace, enum row_format format,
		  const char *fields)
{
	struct pmukit_error err;
	struct columns columns;
	int ret;

	if (columns_choose(&columns, trace_summary(trace)->kind, format, fields, &err))
		return cli_usage("%s", err.message);
	ret = columns_print(&columns, trace, input_write, &err);
	return input_verdict(input, trace, ret, &err);
}

static int run(int argc, char **argv)
{
	static const char *const formats[] = { "text", "csv", "jsonl", NULL };
	static const struct option options[] = {
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "fields", required_argument, NULL, OPTION_FIELDS },
		INPUT_OPTIONS,
		FILTER_OPTIONS,
		{},
	};
	struct input input = { .streams = true };
	enum row_format format = ROWS_TEXT;
	const char *fields = NULL;
	struct trace *trace;
	int option, status;

	while ((option = cli_option(argc, argv, INPUT_SHORTS, options)) != -1) {
		if (option == OPTION_FORMAT)
			format = cli_choice("--format", optarg, formats);
		else if (option == OPTION_FIELDS)
			fields = optarg;
		else
			input_option(&input, option);
	}
	trace = input_open(&input, input_operand(argc, argv));
	status = trace ? decode(&input, trace, format, fields) : STATUS_FAILED;
	trace_close(trace);
	input_free(&input);
	return status;
}

const struct command decode_command = {
	.name = "decode",
	.summary = "print a row for each SPE record or ETM range, in time order",
	.help = "Usage: pmukit decode INPUT [--format FORMAT] [--fields LIST] [OPTION]...\n"
		"\n"
		"Print a row for each SPE record or ETM range, in time order across CPUs.\n" INPUT_TEXT
		"\n"
		"SPE rows have the fields time, cpu, pid, tid, comm, pc, el, dso, symbol, op,\n"
		"subclass, events, event_names, total_lat, issue_lat, xlat_lat, va, pa, target,\n"
		"prev_target, source and source_name. ETM rows have time, cpu, pid, tid, comm,\n"
		"trace_id, kind, start, end, instructions, taken, branch, el, dso, symbol,\n"
		"conditional and exception.\n"
		"\n"
		"Options:\n"
		"      --format FORMAT    text (the default), csv or jsonl\n"
		"      --fields LIST      these fields (default: the main ones in text, else all)\n" INPUT_HELP
			FILTER_HELP,
	.run = run,
};
