// SPDX-License-Identifier: MIT
#include "cli/commands.h"
#include "cli/input.h"
#include "report/listing.h"

enum {
	OPTION_FORMAT = 0x100,
	OPTION_FIELDS,
};

enum format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSONL,
};

static int decode(struct input_request *input, struct trace *trace, enum format format,
		  const char *fields)
{
	static const struct writer *const writers[] = { &text_writer, &csv_writer, &jsonl_writer };
	const struct text_sink output = { .write = input_write };
	struct pmukit_error err;
	struct table *table;
	int ret;

	if (trace_is_empty(trace))
		return input_verdict(input, trace, trace_count(trace, NULL, 0, &err), &err);
	table = listing_table(trace, fields, format == FORMAT_TEXT ? LISTING_MAIN : LISTING_ALL,
			      &err);
	if (!table)
		return err.code == ENOMEM ? cli_fail(&err) : cli_usage("%s", err.message);
	ret = table_write(table, writers[format], NULL, &output, &err);
	table_free(table);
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
	struct input_request input = { .streams = true };
	enum format format = FORMAT_TEXT;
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
	trace = input_open_trace(&input, input_operand(&input, argc, argv));
	status = trace ? decode(&input, trace, format, fields) : STATUS_FAILED;
	trace_close(trace);
	input_free(&input);
	return status;
}

const struct command decode_command = {
	.name = "decode",
	.summary = "Print a row for each SPE record, ETM range or sample, in time order",
	.help = "Usage: pmukit decode [INPUT] [--format FORMAT] [--fields LIST] [OPTION]...\n"
		"\n"
		"Print a row for each SPE record, ETM range or sample, in time order across CPUs.\n" INPUT_TEXT
		"\n"
		"SPE rows have the fields time, cpu, pid, tid, comm, pc, el, dso, symbol, op,\n"
		"subclass, events, event_names, total_lat, issue_lat, xlat_lat, va, pa, target,\n"
		"prev_target, source and source_name. ETM rows have time, cpu, pid, tid, comm,\n"
		"trace_id, kind, start, end, instructions, taken, branch, el, dso, symbol,\n"
		"conditional and exception. Samples have time, cpu, pid, tid, comm, pc, el, dso,\n"
		"symbol, period, op, total_lat, va, pa and source_name. On request, any row has\n"
		"host, recording, build_id, file_address, file and line.\n"
		"\n"
		"Options:\n"
		"      --format FORMAT    text (the default), csv or jsonl\n"
		"      --fields LIST      these fields (default: the main ones in text, else all)\n" INPUT_HELP
			FILTER_HELP,
	.run = run,
};
