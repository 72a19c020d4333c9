// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "base/save.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "export/archive.h"
#include "output/protect.h"

#define MISSING_SHOWN 10

/* Returns how many programs the archive lacks. */
static size_t warn_of_missing(const struct trace *trace)
{
	const struct image *image;
	size_t nr = 0;

	for (size_t i = 0; (image = process_image(trace->input.processes, i)); i++) {
		enum image_status status = image_status(image);

		if ((status == IMAGE_MISSING || status == IMAGE_WRONG) && nr++ < MISSING_SHOWN)
			cli_warn("%s: %s", status == IMAGE_MISSING ? "missing" : "wrong build",
				 image_path(image));
	}
	if (nr)
		cli_warn(
			"the archive lacks %zu program%s; --symfs, --buildid-dir, --kallsyms and --vmlinux say where to look",
			nr, nr == 1 ? "" : "s");
	return nr;
}

static int archive(const struct input_request *input, struct trace *trace, const char *output)
{
	struct pmukit_error err;
	int ret;

	if (trace->input.snapshot)
		return cli_error(
			"%s is a snapshot, which has its code already; a tar file of its directory is an INPUT",
			trace->input.name);
	ret = protect_output(&trace, 1, output, &err);
	if (!ret)
		ret = archive_find_programs(trace, &err);
	input_end_progress();
	if (!ret)
		ret = protect_output(&trace, 1, output, &err);
	if (!ret)
		ret = archive_write(trace, output, &err);
	if (ret < 0)
		return cli_fail(&err);
	cli_warn("wrote the recording and %d more file%s to %s", ret, ret == 1 ? "" : "s",
		 strcmp(output, "-") ? output : "standard output");
	return warn_of_missing(trace) && input->strict ? STATUS_FAILED : STATUS_OK;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		RECORDING_OPTIONS,
		{},
	};
	struct input_request input = {};
	const char *output = NULL, *path;
	struct pmukit_error err;
	struct trace *trace;
	int option, status;

	while ((option = cli_option(argc, argv, "o:" INPUT_SHORTS, options)) != -1) {
		if (option == 'o')
			output = optarg;
		else
			input_option(&input, option);
	}
	if (!output)
		exit(cli_usage("name the archive with -o FILE"));
	if (!strcmp(output, "-") && isatty(STDOUT_FILENO))
		exit(cli_usage("standard output is a terminal; name a file with -o"));
	path = input_operand(&input, argc, argv);
	if (save_check(output, &err))
		exit(cli_fail(&err));
	trace = input_open_trace(&input, path);
	status = trace ? archive(&input, trace, output) : STATUS_FAILED;
	trace_close(trace);
	input_free(&input);
	return status;
}

const struct command archive_command = {
	.name = "archive",
	.summary = "Pack a recording with its programs, to read it anywhere",
	.help = "Usage: pmukit archive [INPUT] -o FILE [OPTION]...\n"
		"\n"
		"Write one tar file with a recording, every program that it reaches, and their\n"
		"debug files. FILE is an INPUT to the other commands on any machine.\n"
		"\n"
		"Options:\n"
		"  -o, --output FILE      with gzip if it ends in .gz or .tgz; - is standard output\n" RECORDING_HELP
		"      --strict           exit with status 1 if a program was not found\n",
	.run = run,
};
