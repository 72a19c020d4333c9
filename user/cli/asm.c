// SPDX-License-Identifier: MIT
#include "asm/asm.h"
#include "cli/commands.h"

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "pipe", no_argument, NULL, 'p' },
		{ "raw", no_argument, NULL, 'r' },
		{},
	};
	bool pipe = false, raw = false;
	const char *output = NULL;
	struct pmukit_error err;
	int option;

	while ((option = cli_option(argc, argv, "o:", options)) != -1) {
		if (option == 'o')
			output = optarg;
		pipe |= option == 'p';
		raw |= option == 'r';
	}
	if (argc - optind != 1)
		return cli_usage("name one text trace");
	if (!output)
		return cli_usage("name the output with -o FILE");
	if (pipe && raw)
		return cli_usage("--pipe is a layout of perf.data, so it cannot go with --raw");
	pipe |= !strcmp(output, "-");
	if (asm_file(argv[optind], output, raw ? ASM_BARE : (pipe ? ASM_PIPE : ASM_FILE), &err))
		return cli_fail(&err);
	return STATUS_OK;
}

const struct command asm_command = {
	.name = "asm",
	.summary = "Turn a trace written as text into a perf.data or bare bytes",
	.help = "Usage: pmukit asm TEXT -o FILE [--pipe | --raw]\n"
		"\n"
		"Assemble an SPE or ETM trace. The programs that TEXT defines are written as ELF\n"
		"files beside FILE. TEXT may be - for standard input. The manual page\n"
		"text-traces.md defines the language. This is a whole trace:\n"
		"\n"
		"  trace spe\n"
		"  program app\n"
		"    function main\n"
		"      ldr\n"
		"  thread 100 app\n"
		"  map app\n"
		"  switch 100\n"
		"  load main va=0x5000 lat=40 events=retired,l1d-access\n"
		"\n"
		"Options:\n"
		"  -o, --output FILE  where to write; - is standard output, in the pipe layout\n"
		"      --pipe         write perf.data in the pipe layout\n"
		"      --raw          write only the trace bytes\n",
	.run = run,
};
