// SPDX-License-Identifier: MIT
#include "base/save.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "export/export.h"

static bool has_written;

static void tell_of_file(const char *about, const char *path)
{
	cli_warn("wrote %s for %s", path, about);
	has_written = true;
}

static void tell_of_omission(const char *about, const char *why)
{
	cli_warn("left out %s: %s", about, why);
}

static const char *format_named(const char *text)
{
	const char *names[16] = {};

	for (size_t i = 0; i + 1 < ARRAY_SIZE(names); i++)
		names[i] = export_format_name(i);
	return names[cli_choice("--to", text, names)];
}

static void read_options(int argc, char **argv, struct input_request *input,
			 struct export_options *export)
{
	static const struct option options[] = {
		{ "to", required_argument, NULL, 't' },
		{ "binary", required_argument, NULL, 'b' },
		{ "output", required_argument, NULL, 'o' },
		{ "first-segment", no_argument, NULL, 'f' },
		INPUT_OPTIONS,
		FILTER_OPTIONS,
		{},
	};
	bool is_parquet;
	int option;

	while ((option = cli_option(argc, argv, "o:" INPUT_SHORTS, options)) != -1) {
		if (option == 't')
			export->format = format_named(optarg);
		else if (option == 'b')
			export->binary = optarg;
		else if (option == 'o')
			export->output = optarg;
		else if (option == 'f')
			export->first_segment = true;
		else
			input_option(input, option);
	}
	input->options.source.stacks = export->format && !strcmp(export->format, "folded");
	is_parquet = export->format && !strcmp(export->format, "parquet");
	/* Parquet has columns for lines. Coverage, which needs them, says so itself. */
	input->options.debug_data_is_optional = !is_parquet;
	/* Rows are written as they come, so one program's must be chosen by a filter. */
	if (export->binary && is_parquet) {
		optarg = (char *)export->binary;
		input_option(input, OPTION_DSO);
	}
}

static int check_usage(const struct export_options *export, char **paths)
{
	if (!export->format)
		return cli_usage(
			"choose a format with --to: bolt, autofdo, llvm-profgen, lcov, folded, perfetto, pprof or parquet");
	if (export->first_segment && strcmp(export->format, "autofdo"))
		return cli_usage("--first-segment is only for --to autofdo");
	if (!*export->output)
		return cli_usage("the path after -o is empty");
	for (; strcmp(export->output, "-") && *paths; paths++) {
		if (same_file(*paths, export->output))
			return cli_error("the output would overwrite the recording %s", *paths);
	}
	return STATUS_OK;
}

static int add_input(struct exporter *exporter, struct input_request *input, const char *path)
{
	struct trace *trace = input_open_trace(input, path);
	struct pmukit_error err;
	int status;

	if (!trace)
		return STATUS_FAILED;
	status = input_verdict(input, trace, exporter_add(exporter, trace, &err), &err);
	exporter_release(exporter, trace);
	return status;
}

static int export_all(const struct export_options *export, struct input_request *input,
		      char **paths)
{
	struct pmukit_error err;
	struct exporter *exporter = exporter_new(export, &err);
	int status = exporter ? STATUS_OK : cli_fail(&err);

	for (char **path = paths; *path && !status; path++) {
		status = add_input(exporter, input, *path);
		if (status && paths[1])
			cli_error("nothing %swas exported, because of %s",
				  has_written ? "more " : "", *path);
	}
	if (!status && exporter_save(exporter, &err))
		status = cli_fail(&err);
	exporter_free(exporter);
	return status;
}

static int run(int argc, char **argv)
{
	struct export_options export = {
		.output = "-",
		.wrote = tell_of_file,
		.skipped = tell_of_omission,
	};
	struct input_request input = {};
	char **paths;
	int status;

	read_options(argc, argv, &input, &export);
	paths = input_operands(&input, argc, argv);
	status = check_usage(&export, paths);
	if (!status)
		status = export_all(&export, &input, paths);
	input_free(&input);
	return status;
}

const struct command export_command = {
	.name = "export",
	.summary = "Write profiles for compilers, coverage, viewers and databases",
	.help = "Usage: pmukit export [INPUT...] --to FORMAT [--binary NAME] [-o PATH]\n"
		"\n"
		"Merge recordings into a profile for another tool. FORMAT is one of:\n"
		"\n"
		"  bolt, autofdo, llvm-profgen  from ETM, SPE branches or branch stacks\n"
		"  lcov, perfetto               from ETM\n"
		"  folded                       from ETM or call chains\n"
		"  pprof, parquet               from any recording\n"
		"\n"
		"With --binary, that program's profile goes to PATH. Without it PATH is a folder,\n"
		"with a file for each program, or in Parquet for each INPUT. A PATH that ends in\n"
		".info, .json, .folded, .pb.gz or .parquet is one such file for them all. Without\n"
		"-o it goes to standard output.\n"
		"\n"
		"Options:\n"
		"      --to FORMAT        what to write\n"
		"      --binary NAME      the program, by path or base name\n"
		"  -o, --output PATH      the file, or the folder\n"
		"      --first-segment    autofdo: count from the first segment, as 0.19 does\n" INPUT_HELP
			FILTER_HELP,
	.run = run,
};
