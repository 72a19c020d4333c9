// SPDX-License-Identifier: MIT
/* The options that choose rows. Each exits with STATUS_USAGE if its value is wrong. */
#include <ctype.h>

#include "base/text.h"
#include "cli/input.h"

#define NS_PER_SEC 1000000000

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

/* Nanoseconds, as our rows have them; or with a point, seconds, as perf's have. */
static bool parse_time(const char *text, u64 *ns)
{
	u64 scale = NS_PER_SEC;
	char *end;

	if (!strchr(text, '.'))
		return !text_to_u64(text, ns);
	if (!isdigit((u8)*text))
		return false;
	if (__builtin_mul_overflow(strtoull(text, &end, 10), scale, ns) || *end != '.')
		return false;
	for (end++; isdigit((u8)*end); end++) {
		scale /= 10;
		if (__builtin_add_overflow(*ns, (*end - '0') * scale, ns))
			return false;
	}
	return !*end;
}

static void set_times(struct filter *filter, char *text)
{
	const char *from = next_item(&text);
	const char *to = next_item(&text);

	filter->has_times = true;
	filter->times = (struct span){ 0, UINT64_MAX };
	if (!to || text)
		exit(cli_usage("--time takes FROM,TO; either may be left out, but not the comma"));
	if ((*from && !parse_time(from, &filter->times.first)) ||
	    (*to && !parse_time(to, &filter->times.last)))
		exit(cli_usage("--time takes nanoseconds, or seconds with a point, not '%s,%s'",
			       from, to));
	if (filter->times.first > filter->times.last)
		exit(cli_usage("--time %s,%s ends before it starts", from, to));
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
	case OPTION_TIME:
		set_times(filter, list);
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
