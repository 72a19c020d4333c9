// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "cli/commands.h"

static const struct command *const commands[] = {
	&list_command,	 &parse_command,   &doctor_command, &record_command,   &info_command,
	&dump_command,	 &decode_command,  &report_command, &annotate_command, &diff_command,
	&export_command, &archive_command, &asm_command,    &sim_command,      &conform_command,
};

static void print_overview(FILE *out)
{
	fputs("Usage: pmukit COMMAND [OPTION]... [OPERAND]...\n\n"
	      "Set PMU fields by name, and record and decode Arm SPE and CoreSight ETM trace.\n\n"
	      "Commands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-8s  %s\n", commands[i]->name, commands[i]->summary);
	fputs("\n'pmukit COMMAND --help' describes one; 'pmukit --version' names the release.\n",
	      out);
}

static int dispatch(int argc, char **argv)
{
	bool help = !strcmp(argv[0], "help") || !strcmp(argv[0], "--help") ||
		    !strcmp(argv[0], "-h");

	if (!strcmp(argv[0], "--version")) {
		puts("pmukit " PMUKIT_VERSION);
		return STATUS_OK;
	}
	if (help && argc == 1) {
		print_overview(stdout);
		return STATUS_OK;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[help], commands[i]->name))
			cli_command = commands[i];
	}
	if (!cli_command)
		return cli_usage("unknown command '%s'", argv[help]);
	if (!help)
		return cli_command->run(argc, argv);
	fputs(cli_command->help, stdout);
	return STATUS_OK;
}

int main(int argc, char **argv)
{
	int status;

	if (argc < 2) {
		print_overview(stderr);
		return STATUS_USAGE;
	}
	status = dispatch(argc - 1, argv + 1);
	if (fflush(stdout))
		return cli_error("cannot write the output: %s", strerror(errno));
	if (ferror(stdout) && status == STATUS_OK)
		return cli_error("cannot write the output");
	return status;
}
