// SPDX-License-Identifier: MIT
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/save.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "report/report.h"
#include "report/summary.h"

#define MAX_WIDTH 10000

struct request {
	struct input input;
	struct report_options options;
	const char *html;
	bool has_format;
};

static void add_keys(struct keys *keys, char *list)
{
	for (char *name; (name = strsep(&list, ","));) {
		enum key key = key_named(name);
		struct keys all = {};

		if (key != NR_KEYS) {
			keys_add(keys, key);
			continue;
		}
		for (key = 0; key < NR_KEYS; key++)
			keys_add(&all, key);
		exit(cli_usage("--by has no key '%s'; it has %s", name, all.names));
	}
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
		options->page_size = power_of_two("--page-size", BIT(8), BIT(40));
		break;
	case 'C':
		options->line_size = power_of_two("--line-size", BIT(3), BIT(12));
		break;
	default:
		input_option(&request->input, option);
	}
}

static int check_request(const struct request *request)
{
	const struct report_options *options = &request->options;

	if (options->view != VIEW_RANKING && (options->keys.key_bits || options->sort))
		return cli_usage("--by and --sort do not go with --call-tree or --last");
	if (options->sort && options->keys.key_bits == BIT(KEY_CACHE_LINE))
		return cli_usage(
			"shared cache lines have one order; to sort, add a key: --by cacheline,symbol");
	if (request->html && same_file(request->html, options->input))
		return cli_usage("--html would overwrite the recording %s", options->input);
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

static int write_page(struct trace *trace, const struct request *request, struct pmukit_error *err)
{
	struct bytes html = {};
	int ret = report_page(trace, &request->options, &html, err);

	ret = ret ?: save_bytes(request->html, &html, err);
	array_free(&html);
	return ret;
}

static int print_table(struct trace *trace, const struct report_options *options,
		       struct pmukit_error *err)
{
	struct table *table = report_table(trace, options, report_limit(options), err);
	const struct trace_summary *summary = trace_summary(trace);
	int ret;

	input_end_progress();
	if (!table)
		return -err->code;
	ret = report_print(trace, table, options, stdout, err);
	/* Warnings come after the table, where they are seen. */
	fflush(stdout);
	if (options->format != REPORT_TEXT && !table->nr_rows && summary->rows_passed)
		cli_warn("%s", table->why_empty);
	if (options->format == REPORT_CSV && summary->simulated)
		cli_warn("note: simulated trace: %s", summary_simulated(trace));
	table_free(table);
	return ret;
}

static int report(struct trace *trace, const struct request *request)
{
	struct pmukit_error err;
	int ret = report_check(trace, &request->options, &err);

	if (!ret && trace_summary(trace)->kind == TRACE_NONE)
		ret = trace_count(trace, &(struct trace_sink){}, &err);
	else if (!ret && request->html)
		ret = write_page(trace, request, &err);
	if (!ret && trace_summary(trace)->kind != TRACE_NONE &&
	    (!request->html || request->has_format))
		ret = print_table(trace, &request->options, &err);
	return input_verdict(&request->input, trace, ret, &err);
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
	struct request request = { .options = { .page_size = 4096, .line_size = 64 } };
	struct trace *trace = NULL;
	int option, status;

	while ((option = cli_option(argc, argv, "n:" INPUT_SHORTS, longs)) != -1)
		take_option(&request, option);
	request.options.input = input_operand(argc, argv);
	request.options.width = terminal_width();
	status = check_request(&request);
	if (!request.options.keys.key_bits)
		keys_add(&request.options.keys, KEY_SYMBOL);
	if (status == STATUS_OK) {
		trace = input_open(&request.input, request.options.input);
		status = trace ? report(trace, &request) : STATUS_FAILED;
	}
	if (trace)
		trace_close(trace);
	input_free(&request.input);
	return status;
}

const struct command report_command = {
	.name = "report",
	.summary = "rank a recording's hot code, slow loads, shared cache lines and calls",
	.help = "Usage: pmukit report INPUT [--by KEY,...] [OPTION]...\n"
		"\n"
		"Print a summary of a recording and a table, by symbol unless told otherwise.\n"
		"The keys are symbol, program, line, instruction, branch, target, thread, process\n"
		"and cpu; and for SPE also operation, source, page and cacheline. On its own,\n"
		"cacheline shows the lines that several threads touch and at least one writes.\n"
		"\n"
		"Options:\n"
		"      --by KEY,...       count by these keys\n"
		"      --sort COLUMN      largest first by this CSV column, such as sum_lat\n"
		"  -n, --limit N          show N rows, or all for 0 (default: 20; in CSV and JSON all)\n"
		"      --call-tree        ETM: the call tree, with inclusive counts\n"
		"      --last N           ETM: the last N branches before the trace ends\n"
		"      --format FORMAT    text, csv or json\n"
		"      --html FILE        write one self-contained page instead\n"
		"      --page-size BYTES  for --by page (default: 4096)\n"
		"      --line-size BYTES  for --by cacheline (default: 64)\n" FILTER_HELP
			INPUT_HELP,
	.run = run,
};
