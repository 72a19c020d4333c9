/* SPDX-License-Identifier: MIT */
/* What is behind the handle of <pmukit/trace.h>. */
#ifndef PROFILE_PUBLIC_H
#define PROFILE_PUBLIC_H

#include <pmukit/trace.h>

#include "profile/trace.h"

struct pmukit_trace {
	struct trace *trace;
	struct trace_cursor *cursor;
	char *symfs, *buffer;
	bool has_stacks;

	struct sample samples[SAMPLE_BATCH];
	size_t at, nr;

	/* What the caller was last given. */
	struct pmukit_row row;
	struct pmukit_location location;
	char build_id[2 * BUILD_ID_MAX + 1];
	struct pmukit_totals totals;
	struct pmukit_loss loss;
};

#endif /* PROFILE_PUBLIC_H */
