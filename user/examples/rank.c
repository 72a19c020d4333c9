// SPDX-License-Identifier: MIT
/*
 * Rank the functions of a recording, be it SPE, ETM or ordinary samples:
 *
 *	cc rank.c $(pkg-config --cflags --libs pmukit) -o rank && ./rank perf.data
 */
#include <stdio.h>

#include <pmukit/profile.h>

#define SHOWN 10

int main(int argc, char **argv)
{
	const struct pmukit_trace_options options = { .size = sizeof(options),
						      .flags = PMUKIT_TRACE_SAMPLES };
	struct pmukit_profile *profile = NULL;
	struct pmukit_trace *trace;
	struct pmukit_error err;

	trace = pmukit_trace_open(argc > 1 ? argv[1] : "perf.data", &options, &err);
	if (trace)
		profile = pmukit_profile_new(trace, "symbol", NULL, &err);
	if (!profile) {
		fprintf(stderr, "rank: %s\n", err.message);
		pmukit_trace_close(trace);
		return 1;
	}

	for (size_t row = 0; row < pmukit_profile_rows(profile) && row < SHOWN; row++) {
		const char *symbol = pmukit_profile_text(profile, row, "symbol");

		printf("%6.2f%% %10.0f  %s\n", pmukit_profile_number(profile, row, "share_pct"),
		       pmukit_profile_number(profile, row, "count"), symbol ? symbol : "?");
	}
	if (pmukit_trace_loss(trace, 0))
		fprintf(stderr, "rank: trace was lost: %s\n", pmukit_trace_loss(trace, 0)->reason);

	pmukit_profile_free(profile);
	pmukit_trace_close(trace);
	return 0;
}
