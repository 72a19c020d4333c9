// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "cli/commands.h"
#include "cli/html.h"
#include "cli/view.h"
#include "report/diff.h"

struct request {
	struct input_request input;
	struct report_options options;
	struct html_request html;
	double fail_above; /* negative if it was not given */
};

static double parse_points(const char *text)
{
	char *end;
	double points = strtod(text, &end);

	if (end == text || (*end && strcmp(end, "%")) || !(points >= 0 && points <= 100))
		exit(cli_usage("--fail-above takes points of share, from 0 to 100, not '%s'",
			       text));
	return points;
}

static int compare(const struct request *request, struct diff_summary *summary,
		   struct pmukit_error *err)
{
	const struct trace_list *traces = &request->input.traces;
	const struct diff_options options = { request->options.keys, request->options.key_options,
					      report_limit(&request->options) };
	struct table *table = diff_table(traces->items[0], traces->items[1], &options, summary,
					 err);
	int ret;

	input_end_progress();
	if (!table)
		return -err->code;
	if (request->html.path)
		ret = html_write(&request->html, traces, &request->options, true, err);
	else
		ret = diff_print(traces, table, summary, &request->options, stdout, err);
	view_warn(traces, table, &request->options);
	table_free(table);
	return ret;
}

static int diff(struct request *request)
{
	struct diff_summary summary = {};
	struct pmukit_error err;
	int status = input_verdict_of_all(&request->input, compare(request, &summary, &err), &err);

	if (request->fail_above < 0 || summary.largest_rise <= request->fail_above)
		return status;
	return cli_error("the share of %s rose by %.2f points, which is beyond noise and above %g",
			 summary.risen, summary.largest_rise, request->fail_above);
}

static int run(int argc, char **argv)
{
	static const struct option longs[] = {
		{ "fail-above", required_argument, NULL, 'A' },
		HTML_OPTION,
		KEY_OPTIONS,
		VIEW_OPTIONS,
		{},
	};
	struct request request = { .options = view_defaults(), .fail_above = -1 };
	int option, status;
	char **paths;

	while ((option = cli_option(argc, argv, VIEW_SHORTS, longs)) != -1) {
		if (html_option(&request.html, longs, option))
			continue;
		if (option == 'A')
			request.fail_above = parse_points(text_trim(optarg));
		else
			view_option(&request.options, &request.input, option);
	}
	view_finish_keys(&request.options);
	paths = input_operands(&request.input, argc, argv);
	if (!paths[1] || paths[2])
		status = cli_usage("give two recordings: BEFORE and AFTER");
	else
		status = html_check(&request.html, paths);
	if (status == STATUS_OK)
		status = input_open_all(&request.input, paths) ? diff(&request) : STATUS_FAILED;
	html_free(&request.html);
	input_free(&request.input);
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Compare two recordings, and mark what changed beyond noise",
	.help = "Usage: pmukit diff BEFORE AFTER [--by KEY,...] [--fail-above POINTS] [OPTION]...\n"
		"\n"
		"Print how each row's share, latency and miss rates changed. Rows match by name,\n"
		"so the programs may have been rebuilt. The keys are those of pmukit report.\n"
		"\n"
		"Options:\n"
		"      --by KEY,...       compare by these keys (default: symbol)\n"
		"      --fail-above POINTS  exit with status 1 if a share rose by more, beyond noise\n"
		"  -n, --limit N          show N rows, or all for 0 (default: 20; in CSV and JSON all)\n"
		"      --html FILE        write one self-contained page instead\n"
		"      --format FORMAT    text, csv or json\n" KEY_HELP FILTER_HELP INPUT_HELP,
	.run = run,
};
