// SPDX-License-Identifier: MIT
#include <json-c/json.h>
#include <stdarg.h>
#include <strings.h>

#include "base/text.h"
#include "cli/cli.h"

const struct command *cli_command;

static __printf(2, 0) void print_safely(FILE *out, const char *format, va_list args)
{
	bool ends_line = *format && format[strlen(format) - 1] == '\n';
	struct bytes safe = {};
	char *text;
	int length = vasprintf(&text, format, args);

	if (length < 0)
		return;
	text[length - ends_line] = '\0';
	if (text_escape(&safe, text, TEXT_TERMINAL))
		fprintf(out, "%s%s", (char *)safe.items, ends_line ? "\n" : "");
	array_free(&safe);
	free(text);
}

static __printf(1, 0) void print_message(const char *format, va_list args)
{
	fflush(stdout);
	fputs("pmukit: ", stderr);
	print_safely(stderr, format, args);
	fputc('\n', stderr);
}

void cli_print(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_safely(stdout, format, args);
	va_end(args);
}

void cli_warn(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_message(format, args);
	va_end(args);
}

int cli_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_message(format, args);
	va_end(args);
	return STATUS_FAILED;
}

int cli_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_message(format, args);
	va_end(args);
	if (cli_command)
		fprintf(stderr, "Try 'pmukit %s --help'.\n", cli_command->name);
	else
		fputs("Try 'pmukit --help'.\n", stderr);
	return STATUS_USAGE;
}

int cli_fail(const struct pmukit_error *err)
{
	return cli_error("%s", err->message);
}

int cli_option(int argc, char **argv, const char *shorts, const struct option *longs)
{
	bool in_order = shorts[0] == '+';
	char spec[128];
	const char *word;
	int option;

	/* The colon tells a missing value from an unknown option, and silences getopt. */
	snprintf(spec, sizeof(spec), "%s:%s", in_order ? "+" : "", shorts + in_order);
	option = getopt_long(argc, argv, spec, longs, NULL);
	if (option != '?' && option != ':')
		return option;
	word = argv[optind - 1];
	if (option == ':')
		exit(cli_usage("option %s needs a value", word));
	if (optopt == 'h' || (!optopt && !strcmp(word, "--help"))) {
		fputs(cli_command->help, stdout);
		exit(STATUS_OK);
	}
	if (!optopt)
		exit(cli_usage("unknown or ambiguous option %s", word));
	if (!strncmp(word, "--", 2) && strchr(word, '='))
		exit(cli_usage("option %.*s takes no value", (int)strcspn(word, "="), word));
	exit(cli_usage("unknown option -%c", optopt));
}

u64 cli_number(const char *option, const char *text, u64 least, u64 most)
{
	u64 value;

	if (text_to_u64(text, &value) || value < least || value > most)
		exit(cli_usage("%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			       option, least, most, text));
	return value;
}

int cli_choice(const char *option, const char *text, const char *const *choices)
{
	struct bytes known = {};

	for (int i = 0; choices[i]; i++) {
		if (!strcasecmp(text, choices[i]))
			return i;
	}
	for (int i = 0; choices[i]; i++)
		bytes_printf(&known, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
	cli_usage("%s takes %s, not '%s'", option, known.nr ? (char *)known.items : "", text);
	array_free(&known);
	exit(STATUS_USAGE);
}

struct json_object *cli_json_text(const char *text)
{
	struct json_object *value = NULL;
	struct bytes valid = {};

	if (text && text_escape(&valid, text, TEXT_UTF8))
		value = json_object_new_string((char *)valid.items);
	array_free(&valid);
	return value;
}

struct json_object *cli_json_hex(u64 value)
{
	char text[sizeof("0x") + 16];

	snprintf(text, sizeof(text), "0x%" PRIx64, value);
	return json_object_new_string(text);
}

int cli_print_json(struct json_object *document)
{
	int flags = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
		    JSON_C_TO_STRING_NOSLASHESCAPE;
	const char *text = document ? json_object_to_json_string_ext(document, flags) : NULL;
	int status = STATUS_OK;

	if (text)
		puts(text);
	else
		status = cli_error("out of memory");
	json_object_put(document);
	return status;
}
