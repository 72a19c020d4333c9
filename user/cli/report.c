// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "cli/commands.h"
#include "cli/html.h"
#include "cli/view.h"

struct request {
	struct input_request input;
	struct report_options options;
	struct html_request html;
	bool has_format;
	bool with_findings; /* no view was asked for */
};

static void set_view(struct report_options *options, enum report_view view)
{
	/* --invert may be given with --call-tree. */
	if (view == VIEW_CALL_TREE && options->view == VIEW_CALLERS)
		return;
	if (options->view != VIEW_RANKING && options->view != view &&
	    !(options->view == VIEW_CALL_TREE && view == VIEW_CALLERS))
		exit(cli_usage(
			"give only one of --call-tree, --callers, --findings, --layout and --last"));
	options->view = view;
}

static void take_option(struct request *request, int option)
{
	struct report_options *options = &request->options;

	switch (option) {
	case 's':
		options->sort = text_trim(optarg);
		break;
	case 'U':
		options->function = optarg;
		fallthrough;
	case 'V':
		set_view(options, VIEW_CALLERS);
		break;
	case 'D':
		set_view(options, VIEW_FINDINGS);
		break;
	case 'T':
		set_view(options, VIEW_CALL_TREE);
		break;
	case 'L':
		set_view(options, VIEW_LAST_BRANCHES);
		options->nr_branches = cli_number("--last", optarg, 1, REPORT_MAX_BRANCHES);
		break;
	case 'Y':
		set_view(options, VIEW_LAYOUT);
		options->type = text_trim(optarg);
		break;
	default:
		request->has_format |= option == 'F';
		view_option(options, &request->input, option);
	}
}

static int check_request(const struct request *request, char **paths)
{
	const struct report_options *options = &request->options;

	if (options->view != VIEW_RANKING && (options->keys.nr || options->sort))
		return cli_usage(
			"--by and --sort do not go with --call-tree, --callers, --findings, --layout or --last");
	if (options->sort && report_is_sharing(options))
		return cli_usage(
			"shared cache lines have one order; to sort, add a key: --by cacheline,symbol");
	return html_check(&request->html, paths);
}

static int print_table(const struct request *request, struct pmukit_error *err)
{
	const struct trace_list *traces = &request->input.traces;
	const struct report_options *options = &request->options;
	struct table *table = report_table(traces, options, report_limit(options), err);
	int ret;

	input_end_progress();
	if (!table)
		return -err->code;
	ret = report_print(traces, table, options, stdout, err);
	/* A finding does without a line or a type, so their absence is worth no note. */
	view_warn(traces, table, options);
	if (!ret && request->with_findings && table->nr_rows) {
		/* Their passes are brief, and a line of progress would land among the rows. */
		traces->items[0]->options.progress = NULL;
		ret = report_print_findings(traces, options, stdout, err);
	}
	table_free(table);
	return ret;
}

static int report(const struct request *request, struct pmukit_error *err)
{
	const struct trace_list *traces = &request->input.traces;
	int ret = report_check(traces, &request->options, err);

	/* There is no table, but a pass finds what was lost. */
	if (!ret && trace_is_empty(traces->items[0])) {
		for (size_t i = 0; !ret && i < traces->nr; i++)
			ret = trace_count(traces->items[i], NULL, 0, err);
		return ret;
	}
	if (!ret && request->html.path)
		ret = html_write(&request->html, traces, &request->options, false, err);
	if (!ret && (!request->html.path || request->has_format))
		ret = print_table(request, err);
	return ret;
}

static int run(int argc, char **argv)
{
	static const struct option longs[] = {
		{ "sort", required_argument, NULL, 's' },
		{ "call-tree", no_argument, NULL, 'T' },
		{ "invert", no_argument, NULL, 'V' },
		{ "callers", required_argument, NULL, 'U' },
		{ "findings", no_argument, NULL, 'D' },
		{ "layout", required_argument, NULL, 'Y' },
		{ "last", required_argument, NULL, 'L' },
		HTML_OPTION,
		HTML_SOURCE_OPTIONS,
		KEY_OPTIONS,
		VIEW_OPTIONS,
		{},
	};
	struct request request = { .options = view_defaults() };
	struct report_options *options = &request.options;
	struct pmukit_error err;
	char **paths;
	int option, status;

	while ((option = cli_option(argc, argv, VIEW_SHORTS, longs)) != -1) {
		if (!html_option(&request.html, longs, option))
			take_option(&request, option);
	}
	paths = input_operands(&request.input, argc, argv);
	options->arguments = input_arguments(&request.input);
	request.input.options.source.stacks = options->view == VIEW_CALL_TREE ||
					      options->view == VIEW_CALLERS;
	request.with_findings = options->view == VIEW_RANKING && !options->keys.nr &&
				options->format == REPORT_TEXT && !paths[1];
	request.input.options.debug_data_is_optional = !request.html.path &&
						       (request.with_findings ||
							request.input.options.source.stacks);
	status = check_request(&request, paths);
	view_finish_keys(options);
	if (status == STATUS_OK && !input_open_all(&request.input, paths))
		status = STATUS_FAILED;
	if (status == STATUS_OK)
		status = input_verdict_of_all(&request.input, report(&request, &err), &err);
	html_free(&request.html);
	input_free(&request.input);
	return status;
}

const struct command report_command = {
	.name = "report",
	.summary = "Rank a recording's hot code, slow loads, shared cache lines and calls",
	.help = "Usage: pmukit report [INPUT]... [--by KEY,...] [OPTION]...\n"
		"\n"
		"Print a summary of the recordings and a table, by symbol unless told otherwise.\n"
		"The usual report ends with findings: what is most worth fixing, and why.\n"
		"The keys are symbol, inline, program, build, line, instruction, block, branch,\n"
		"target, thread, process, cpu, time and recording; and for memory accesses also\n"
		"operation, source, data, object, type, page and cacheline. On its own, cacheline\n"
		"shows the lines that several threads touch and at least one writes.\n" INPUT_TEXT
		"\n"
		"Options:\n"
		"      --by KEY,...       count by these keys\n"
		"      --sort COLUMN      largest first by this CSV column, such as sum_lat\n"
		"  -n, --limit N          show N rows, or all for 0 (default: 20; in CSV and JSON all)\n"
		"      --call-tree        the call tree, with inclusive counts\n"
		"      --invert           that tree upward, from each function to its callers\n"
		"      --callers FUNCTION who calls it, with what ran in and under it for each\n"
		"      --findings         only what is most worth fixing, from all the samples\n"
		"      --layout TYPE      a struct's members and holes, with the accesses to each\n"
		"      --last N           ETM: the last N branches before the trace ends\n"
		"      --format FORMAT    text, csv or json\n"
		"      --html FILE        write one self-contained page instead\n"
		"      --with-source      put source lines in that page\n"
		"      --source-dir DIR   likewise, and look for them in DIR first\n"
		"      --objdump PROGRAM  the page's disassembler\n" KEY_HELP FILTER_HELP
			INPUT_HELP,
	.run = run,
};
