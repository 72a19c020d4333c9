// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "cli/commands.h"
#include "cli/view.h"
#include "output/terminal.h"
#include "profile/patterns.h"
#include "report/annotation.h"
#include "report/summary.h"

#define TEXT_INSTRUCTIONS 60
#define TEXT_FUNCTIONS	  10

enum {
	COLOUR_AUTO,
	COLOUR_ALWAYS,
	COLOUR_NEVER
};

struct request {
	struct input_request input;
	struct report_options options;
	struct annotation_options annotation;
	/* Only its symbols. They choose whole functions, where a filter would test ranges' starts. */
	struct filter chosen;
	u64 address; /* or NO_ADDRESS */
	size_t nr_functions; /* 0 if it was not given */
	int colour;
};

static void take_option(struct request *request, int option)
{
	static const char *const colours[] = { "auto", "always", "never", NULL };

	switch (option) {
	case OPTION_SYMBOL:
		filter_option(&request->chosen, option);
		break;
	case 'A':
		request->address = cli_number("--address", optarg, 0, NO_ADDRESS - 1);
		break;
	case 'N':
		request->nr_functions = cli_number("--functions", optarg, 0, SIZE_MAX) ?: SIZE_MAX;
		break;
	case 'O':
		request->annotation.objdump = optarg;
		break;
	case 'S':
		request->annotation.source_dir = input_existing_path("--source-dir", true);
		break;
	case 'X':
		request->annotation.with_source = false;
		break;
	case 'c':
		request->colour = cli_choice("--color", optarg, colours);
		break;
	default:
		view_option(&request->options, &request->input, option);
	}
}

static bool wants_colour(int choice)
{
	const char *term = getenv("TERM"), *refused = getenv("NO_COLOR");

	if (choice != COLOUR_AUTO)
		return choice == COLOUR_ALWAYS;
	return isatty(STDOUT_FILENO) && !(refused && *refused) && !(term && !strcmp(term, "dumb"));
}

static size_t nr_wanted(const struct request *request)
{
	if (request->nr_functions)
		return request->nr_functions;
	if (!request->chosen.symbols.nr && request->address == NO_ADDRESS)
		return 1;
	if (request->options.format == REPORT_TEXT && request->options.limit != REPORT_ALL_ROWS)
		return TEXT_FUNCTIONS;
	return SIZE_MAX;
}

static int print_text(const struct request *request, const struct annotation *annotation,
		      struct table *table, struct pmukit_error *err)
{
	const struct annotation_style style = { .width = request->options.width,
						.limit = request->options.limit ?:
										  TEXT_INSTRUCTIONS,
						.colour = wants_colour(request->colour) };
	size_t nr = annotation->functions.nr, nr_hidden = nr - min(nr, nr_wanted(request));
	char number[GROUPED_MAX];
	int ret;

	if (!summary_print_text(&request->input.traces, style.width, stdout))
		return error_nomem(err);
	ret = annotation_print(annotation, table, &style, stdout, err);
	if (!ret && nr_hidden && request->chosen.symbols.nr)
		printf("(%s more functions; --functions 0 shows all)\n",
		       number_grouped(nr_hidden, number));
	return ret;
}

static int print(const struct request *request, struct annotation *annotation,
		 struct pmukit_error *err)
{
	struct table *table = annotation_table(annotation, nr_wanted(request), &request->annotation,
					       err);
	const struct trace_list *traces = &request->input.traces;
	char *notes = annotation->notes.nr ? (char *)annotation->notes.items : NULL;
	int ret;

	if (!table)
		return -err->code;
	if (request->options.format == REPORT_TEXT && table->nr_rows)
		ret = print_text(request, annotation, table, err);
	else
		ret = report_print(traces, table, &request->options, stdout, err);
	view_warn(traces, table, &request->options);
	for (char *line; (line = strsep(&notes, "\n")) && *line;)
		cli_warn("note: %s", line);
	table_free(table);
	return ret;
}

static int no_such_function(const struct request *request, struct pmukit_error *err)
{
	const struct trace_list *traces = &request->input.traces;
	struct bytes lines = {};
	int ret;

	if (request->address != NO_ADDRESS)
		return error_set(err, ENOENT, "no code that ran has the file address 0x%" PRIx64,
				 request->address);
	ret = patterns_suggest(&request->chosen, traces->items, traces->nr, &lines, err);
	if (!ret && lines.nr)
		ret = error_set(err, ENOENT, "%.*s", (int)strcspn((char *)lines.items, "\n"),
				lines.items);
	else if (!ret)
		ret = error_set(err, ENOENT, "the filters pass nothing in %s",
				request->chosen.symbols.items->text);
	array_free(&lines);
	return ret;
}

static int annotate(const struct request *request, struct pmukit_error *err)
{
	struct trace *trace = request->input.traces.items[0];
	struct annotation *annotation = annotation_new(trace, err);
	int ret = 0;

	input_end_progress();
	if (!annotation)
		return -err->code;
	if (request->chosen.symbols.nr)
		annotation_keep_named(annotation, &request->chosen.symbols);
	if (request->address != NO_ADDRESS)
		annotation_keep_address(annotation, request->address);
	if (annotation->total && !annotation->functions.nr)
		ret = no_such_function(request, err);
	else if (!trace_is_empty(trace))
		ret = print(request, annotation, err);
	annotation_free(annotation);
	return ret;
}

static int run(int argc, char **argv)
{
	static const struct option longs[] = {
		{ "address", required_argument, NULL, 'A' },
		{ "functions", required_argument, NULL, 'N' },
		{ "objdump", required_argument, NULL, 'O' },
		{ "source-dir", required_argument, NULL, 'S' },
		{ "no-source", no_argument, NULL, 'X' },
		{ "color", required_argument, NULL, 'c' },
		VIEW_OPTIONS,
		{},
	};
	struct request request = { .options = view_defaults(),
				   .annotation.with_source = true,
				   .address = NO_ADDRESS };
	struct pmukit_error err;
	int option, status = STATUS_FAILED;

	while ((option = cli_option(argc, argv, VIEW_SHORTS, longs)) != -1)
		take_option(&request, option);
	input_operand(&request.input, argc, argv);
	if (input_open_all(&request.input, request.input.paths.items))
		status = input_verdict_of_all(&request.input, annotate(&request, &err), &err);
	input_free(&request.input);
	filter_free(&request.chosen);
	return status;
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "Show a function's source and instructions, with their figures",
	.help = "Usage: pmukit annotate [INPUT] [--symbol NAME] [OPTION]...\n"
		"\n"
		"Print the hottest function, or those that --symbol or --address choose, with\n"
		"each instruction's figures. CSV and JSON have a row for every instruction.\n"
		"The disassembly comes from objdump or llvm-objdump.\n" INPUT_TEXT "\n"
		"Options:\n"
		"      --address ADDRESS  the function at this address in its file, named or not\n"
		"      --functions N      show the N hottest functions, or all for 0\n"
		"  -n, --limit N          fold all but the N hottest instructions, or none for 0 (60)\n"
		"      --format FORMAT    text, csv or json\n"
		"      --source-dir DIR   look for source files here first\n"
		"      --no-source        read no source files\n"
		"      --objdump PROGRAM  disassemble with this objdump or llvm-objdump\n"
		"      --color WHEN       auto, always or never\n" FILTER_HELP INPUT_HELP,
	.run = run,
};
