// SPDX-License-Identifier: MIT
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/save.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "output/protect.h"
#include "report/report.h"
#include "report/summary.h"

#define MAX_WIDTH 10000

struct request {
	struct input_request input;
	struct report_options options;
	const char *html;
	bool has_format;
};

static void add_keys(struct key_list *keys, const char *names)
{
	struct pmukit_error err;

	if (key_list_parse(keys, names, &err))
		exit(cli_usage("--by: %s", err.message));
}

static u64 power_of_two(const char *option, u64 least, u64 most)
{
	u64 size = cli_number(option, optarg, least, most);

	if (size & (size - 1))
		exit(cli_usage("%s must be a power of two, not %s", option, optarg));
	return size;
}

static void set_view(struct report_options *options, enum report_view view)
{
	if (options->view != VIEW_RANKING && options->view != view)
		exit(cli_usage("give only one of --call-tree and --last"));
	options->view = view;
}

static void take_option(struct request *request, int option)
{
	static const char *const formats[] = { "text", "csv", "json", NULL };
	struct report_options *options = &request->options;

	switch (option) {
	case 'b':
		add_keys(&options->keys, optarg);
		break;
	case 's':
		options->sort = text_trim(optarg);
		break;
	case 'n':
		options->limit = cli_number("--limit", optarg, 0, SIZE_MAX) ?: REPORT_ALL_ROWS;
		break;
	case 'T':
		set_view(options, VIEW_CALL_TREE);
		break;
	case 'L':
		set_view(options, VIEW_LAST_BRANCHES);
		options->nr_branches = cli_number("--last", optarg, 1, REPORT_MAX_BRANCHES);
		break;
	case 'F':
		options->format = cli_choice("--format", optarg, formats);
		request->has_format = true;
		break;
	case 'H':
		request->html = optarg;
		break;
	case 'P':
		options->key_options.page_size = power_of_two("--page-size", BIT(8), BIT(40));
		break;
	case 'C':
		options->key_options.line_size = power_of_two("--line-size", BIT(3), BIT(12));
		break;
	default:
		input_option(&request->input, option);
	}
}

static int check_request(const struct request *request, char **paths)
{
	const struct report_options *options = &request->options;

	if (options->view != VIEW_RANKING && (options->keys.nr || options->sort))
		return cli_usage("--by and --sort do not go with --call-tree or --last");
	if (options->sort && report_is_sharing(options))
		return cli_usage(
			"shared cache lines have one order; to sort, add a key: --by cacheline,symbol");
	for (; request->html && *paths; paths++) {
		if (same_file(request->html, *paths))
			return cli_usage("--html would overwrite the recording %s", *paths);
	}
	return STATUS_OK;
}

/* Output to a file or a pipe is cut only if $COLUMNS asks for that. */
static size_t terminal_width(void)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;
	u64 width;

	if (columns && !text_to_u64(columns, &width) && width)
		return min(width, MAX_WIDTH);
	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? 0 : size.ws_col ?: 80;
}

static int write_page(const struct request *request, struct pmukit_error *err)
{
	struct bytes html = {};
	const struct trace_list *traces = &request->input.traces;
	int ret = protect_output(traces->items, traces->nr, request->html, err);

	if (!ret)
		ret = save_check(request->html, err);
	if (!ret)
		ret = report_page(traces, &request->options, &html, err);
	if (!ret)
		ret = protect_output(traces->items, traces->nr, request->html, err);
	if (!ret)
		ret = save_bytes(request->html, &html, err);
	array_free(&html);
	return ret;
}

static int print_table(const struct trace_list *traces, const struct report_options *options,
		       struct pmukit_error *err)
{
	struct table *table = report_table(traces, options, report_limit(options), err);
	int ret;

	input_end_progress();
	if (!table)
		return -err->code;
	ret = report_print(traces, table, options, stdout, err);
	/* Warnings come after the table, where they are seen. */
	fflush(stdout);
	if (options->format != REPORT_TEXT && !table->nr_rows && traces->items[0]->summary.passed)
		cli_warn("%s", table->why_empty);
	if (options->format == REPORT_CSV && summary_simulated(traces))
		cli_warn("note: simulated trace: %s", summary_simulated(traces));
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
	if (!ret && request->html)
		ret = write_page(request, err);
	if (!ret && (!request->html || request->has_format))
		ret = print_table(traces, &request->options, err);
	return ret;
}

static int run(int argc, char **argv)
{
	static const struct option longs[] = {
		{ "by", required_argument, NULL, 'b' },
		{ "sort", required_argument, NULL, 's' },
		{ "limit", required_argument, NULL, 'n' },
		{ "call-tree", no_argument, NULL, 'T' },
		{ "last", required_argument, NULL, 'L' },
		{ "format", required_argument, NULL, 'F' },
		{ "html", required_argument, NULL, 'H' },
		{ "page-size", required_argument, NULL, 'P' },
		{ "line-size", required_argument, NULL, 'C' },
		INPUT_OPTIONS,
		FILTER_OPTIONS,
		{},
	};
	struct request request = { .options.key_options = KEY_DEFAULTS };
	struct pmukit_error err;
	char **paths;
	int option, status;

	while ((option = cli_option(argc, argv, "n:" INPUT_SHORTS, longs)) != -1)
		take_option(&request, option);
	paths = input_operands(&request.input, argc, argv);
	request.options.width = terminal_width();
	status = check_request(&request, paths);
	if (!request.options.keys.nr)
		key_list_add(&request.options.keys, &symbol_key);
	if (status == STATUS_OK && !input_open_all(&request.input, paths))
		status = STATUS_FAILED;
	if (status == STATUS_OK)
		status = input_verdict_of_all(&request.input, report(&request, &err), &err);
	input_free(&request.input);
	return status;
}

const struct command report_command = {
	.name = "report",
	.summary = "rank a recording's hot code, slow loads, shared cache lines and calls",
	.help = "Usage: pmukit report [INPUT]... [--by KEY,...] [OPTION]...\n"
		"\n"
		"Print a summary of the recordings and a table, by symbol unless told otherwise.\n"
		"The keys are symbol, program, build, line, instruction, branch, target, thread,\n"
		"process, cpu and recording; and for memory accesses also operation, source, page\n"
		"and cacheline. On its own, cacheline shows the lines that several threads touch\n"
		"and at least one writes.\n" INPUT_TEXT "\n"
		"Options:\n"
		"      --by KEY,...       count by these keys\n"
		"      --sort COLUMN      largest first by this CSV column, such as sum_lat\n"
		"  -n, --limit N          show N rows, or all for 0 (default: 20; in CSV and JSON all)\n"
		"      --call-tree        the call tree, with inclusive counts\n"
		"      --last N           ETM: the last N branches before the trace ends\n"
		"      --format FORMAT    text, csv or json\n"
		"      --html FILE        write one self-contained page instead\n"
		"      --page-size BYTES  for --by page (default: 4096)\n"
		"      --line-size BYTES  for --by cacheline (default: 64)\n" FILTER_HELP
			INPUT_HELP,
	.run = run,
};
