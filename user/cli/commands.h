/* SPDX-License-Identifier: MIT */
/* The subcommands; each is defined in the file of its name. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/cli.h"

extern const struct command list_command;
extern const struct command parse_command;
extern const struct command doctor_command;
extern const struct command record_command;
extern const struct command info_command;
extern const struct command dump_command;
extern const struct command decode_command;
extern const struct command report_command;
extern const struct command annotate_command;
extern const struct command diff_command;
extern const struct command export_command;
extern const struct command archive_command;
extern const struct command asm_command;
extern const struct command sim_command;
extern const struct command conform_command;

#endif /* CLI_COMMANDS_H */
