// SPDX-License-Identifier: MIT
/* The options that choose rows. Each exits with STATUS_USAGE if its value is wrong. */
#include <ctype.h>

#include "base/text.h"
#include "cli/input.h"

#define add_or_exit(list, value)                          \
	do {                                              \
		if (!array_reserve(list, 1))              \
			exit(cli_error("out of memory")); \
		(list)->items[(list)->nr++] = (value);    \
	} while (0)

/* The next item of a list with commas, trimmed; NULL at its end. */
static char *next_item(char **list)
{
	char *item = strsep(list, ",");

	return item ? text_trim(item) : NULL;
}

static void add_numbers(struct span_list *list, const char *option, char *text)
{
	for (char *item; (item = next_item(&text));) {
		char *dash = *item ? strchr(item + 1, '-') : NULL;
		struct span span;

		if (dash)
			*dash = '\0';
		span.first = cli_number(option, item, 0, INT32_MAX);
		span.last = dash ? cli_number(option, dash + 1, span.first, INT32_MAX) : span.first;
		add_or_exit(list, span);
	}
}

static u64 parse_event(const char *text)
{
	struct pmukit_error err;
	u64 mask;

	if (source_event_mask(text, &mask, &err))
		exit(cli_usage("--event: %s", err.message));
	return mask;
}

void filter_option(struct filter *filter, int option)
{
	char *list = optarg;

	switch (option) {
	case OPTION_CPU:
		add_numbers(&filter->cpus, "--cpu", list);
		break;
	case OPTION_PID:
		add_numbers(&filter->pids, "--pid", list);
		break;
	case OPTION_TID:
		add_numbers(&filter->tids, "--tid", list);
		break;
	case OPTION_COMM:
		add_or_exit(&filter->comms, (struct pattern){ .text = optarg });
		break;
	case OPTION_DSO:
		add_or_exit(&filter->programs, (struct pattern){ .text = optarg });
		break;
	case OPTION_SYMBOL:
		add_or_exit(&filter->symbols, (struct pattern){ .text = optarg });
		break;
	case OPTION_OP:
		for (char *item; (item = next_item(&list));)
			filter->operations |= BIT(cli_choice("--op", item, operation_names));
		break;
	case OPTION_EVENT:
		for (char *item; (item = next_item(&list));)
			filter->events |= parse_event(item);
		break;
	case OPTION_MIN_LATENCY:
		filter->min_latency = cli_number("--min-latency", optarg, 0, UINT32_MAX);
		break;
	}
}
