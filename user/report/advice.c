// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "report/advice.h"

static const struct advice {
	const char *phrase;
	const char *option; /* follows the phrase in parentheses */
	const char *instead; /* or this replaces it */
} table[] = {
	{ "a larger AUX buffer", .option = "-m ,SIZE" },
	{ "with an AUX buffer", .option = "-m ,SIZE" },
	{ "a larger data ring", .option = "-m PAGES" },
	{ "a longer period", .option = "-c" },
	{ "an address filter", .option = "--filter" },
	{ "a ring for each thread", .option = "--per-thread" },
	{ "a copy of its kcore", .option = "record --kcore" },
	{ "the CPU in every sample", .option = "perf record --sample-cpu" },
	{ "the tracer's own registers", .option = "with --raw: --regs" },
	{ "a memory dump of that code", .option = "with --raw: --code" },
	{ "that stands for the root", .instead = "given with --symfs" },
	{ "for bare trace bytes, say which kind they are",
	  .instead = "for bare SPE bytes, add --raw spe, and for a dump of an ETR, --raw etm" },
	{ "read it as a recording", .instead = "leave out --raw" },
	{ "a buffer's name is for", .instead = "--buffer is for" },
};

static const struct advice *advice_at(const char *message)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		if (!strncmp(message, table[i].phrase, strlen(table[i].phrase)))
			return &table[i];
	}
	return NULL;
}

char *advice_text(const char *message, char text[ADVICE_MAX])
{
	size_t at = 0;

	while (*message && at < ADVICE_MAX - 1) {
		const struct advice *advice = advice_at(message);

		if (!advice) {
			text[at++] = *message++;
			continue;
		}
		message += strlen(advice->phrase);
		if (advice->instead)
			at += snprintf(text + at, ADVICE_MAX - at, "%s", advice->instead);
		else
			at += snprintf(text + at, ADVICE_MAX - at, "%s (%s)", advice->phrase,
				       advice->option);
	}
	text[min(at, ADVICE_MAX - 1)] = 0;
	return text;
}
