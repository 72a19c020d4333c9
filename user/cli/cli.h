/* SPDX-License-Identifier: MIT */
/* What the subcommands share: exit statuses, options, messages and JSON output. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <getopt.h>
#include <stdio.h>

#include "base/error.h"

struct json_object;

enum {
	STATUS_OK,
	STATUS_FAILED,
	STATUS_USAGE,
};

/*
 * @help is printed by --help, and the manual page is made from it: "Usage:" lines, an empty
 * line, a description, then "Options:" with lines of "  -x, --name ARG  text".
 * @run gets the subcommand's name as argv[0], and returns the exit status.
 */
struct command {
	const char *name;
	const char *summary;
	const char *help;
	int (*run)(int argc, char **argv);
};

/* The subcommand that is running, for messages. */
extern const struct command *cli_command;

/*
 * getopt_long(), so options may follow operands unless @shorts starts with '+'. Exits after
 * -h, --help or an option that is wrong; returns -1 at the end, with the operands from optind.
 */
int cli_option(int argc, char **argv, const char *shorts, const struct option *longs);

/* The value of @option as a number; exits with STATUS_USAGE if it is none or out of range. */
u64 cli_number(const char *option, const char *text, u64 least, u64 most);
/* The index of @text in the NULL-ended @choices, in any letter case; exits likewise. */
int cli_choice(const char *option, const char *text, const char *const *choices);

/* One line on standard error, made safe for a terminal. */
__printf(1, 2) void cli_warn(const char *format, ...);
/* Likewise; these return STATUS_FAILED and STATUS_USAGE. */
__printf(1, 2) int cli_error(const char *format, ...);
__printf(1, 2) int cli_usage(const char *format, ...);
int cli_fail(const struct pmukit_error *err);

/* printf() of untrusted text: all but a last newline is made safe for a terminal. */
__printf(1, 2) void cli_print(const char *format, ...);

/* JSON values: untrusted text, or null for NULL; and a "0x..." string. */
struct json_object *cli_json_text(const char *text);
struct json_object *cli_json_hex(u64 value);
/* Print @document on standard output and release it; returns the exit status. */
int cli_print_json(struct json_object *document);

#endif /* CLI_CLI_H */
