// SPDX-License-Identifier: MIT
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/view.h"
#include "profile/times.h"
#include "report/summary.h"

#define MAX_WIDTH 10000

/* Output to a file or a pipe is cut only if $COLUMNS asks for that. */
static size_t output_width(void)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;
	u64 width;

	if (columns && !text_to_u64(columns, &width) && width)
		return min(width, MAX_WIDTH);
	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? 0 : size.ws_col ?: 80;
}

struct report_options view_defaults(void)
{
	return (struct report_options){ .key_options = KEY_DEFAULTS, .width = output_width() };
}

static u64 power_of_two(const char *option, u64 least, u64 most)
{
	u64 size = cli_number(option, optarg, least, most);

	if (size & (size - 1))
		exit(cli_usage("%s must be a power of two, not %s", option, optarg));
	return size;
}

void view_option(struct report_options *options, struct input_request *input, int option)
{
	static const char *const formats[] = { "text", "csv", "json", NULL };
	struct pmukit_error err;

	switch (option) {
	case 'b':
		if (key_list_parse(&options->keys, optarg, &err))
			exit(cli_usage("--by: %s", err.message));
		break;
	case 'n':
		options->limit = cli_number("--limit", optarg, 0, SIZE_MAX) ?: REPORT_ALL_ROWS;
		break;
	case 'F':
		options->format = cli_choice("--format", optarg, formats);
		break;
	case 'I':
		options->key_options.interval = times_parse_interval(text_trim(optarg));
		break;
	case 'P':
		options->key_options.page_size = power_of_two("--page-size", BIT(8), BIT(40));
		break;
	case 'C':
		options->key_options.line_size = power_of_two("--line-size", BIT(3), BIT(12));
		break;
	default:
		input_option(input, option);
	}
}

void view_finish_keys(struct report_options *options)
{
	if (options->key_options.interval && !key_list_has(&options->keys, &time_key))
		exit(cli_usage("--interval needs --by time"));
	if (!options->keys.nr)
		key_list_add(&options->keys, &symbol_key);
}

void view_warn(const struct trace_list *traces, const struct table *table,
	       const struct report_options *options)
{
	/* Warnings come after the table, where they are seen. */
	fflush(stdout);
	if (options->format != REPORT_TEXT && !table->nr_rows && traces->items[0]->summary.passed)
		cli_warn("%s", table->why_empty);
	if (options->format != REPORT_TEXT && report_stacks_note(traces))
		cli_warn("note: %s", report_stacks_note(traces));
	if (options->format == REPORT_CSV && summary_simulated(traces))
		cli_warn("note: simulated trace: %s", summary_simulated(traces));
}
