// SPDX-License-Identifier: GPL-2.0
/* etm-chunks INPUT PREFIX: writes the bytes of each AUX record to PREFIX000, PREFIX001... */
#include <err.h>
#include <stdio.h>

#include "base/save.h"
#include "profile/trace.h"
#include "source/etm/plan.h"

int main(int argc, char **argv)
{
	struct trace_options options = {};
	struct pmukit_error error;
	const struct etm_plan *plan;
	struct trace *trace;
	size_t number = 0;
	char path[256];

	if (argc != 3)
		errx(2, "usage: etm-chunks INPUT PREFIX");
	trace = trace_open(argv[1], &options, &error);
	if (!trace)
		errx(1, "%s", error.message);
	if (!trace_offers(trace, OFFERS_RANGES))
		errx(1, "%s has no ETM trace", argv[1]);
	plan = trace->source.state;
	array_for_each(chunk, &plan->buffers) {
		const struct bytes bytes = { (u8 *)chunk->data, chunk->size, 0 };

		snprintf(path, sizeof(path), "%s%03zu", argv[2], number++);
		if (save_bytes(path, &bytes, &error))
			errx(1, "%s", error.message);
	}
	trace_close(trace);
	return 0;
}
