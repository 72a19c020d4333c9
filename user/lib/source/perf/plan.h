/* SPDX-License-Identifier: MIT */
/*
 * Where one event's samples are. A chunk is a run of records in which their times never fall. A
 * recorder writes each ring in turn, so a file has many runs, and streams are made of those that
 * do not overlap in time.
 */
#ifndef SOURCE_PERF_PLAN_H
#define SOURCE_PERF_PLAN_H

#include "perfdata/sample.h"
#include "source/source.h"

struct perf_chunk {
	size_t offset; /* in the plan's bytes */
	size_t size;
	struct span times; /* of its first and last sample, on the scale of "when" */
	size_t first_period; /* in the plan's periods */
	size_t stream;
	bool unpacked; /* its records were compressed, and are in the temporary file */
};

/* The user's part of a call chain, which the kernel wrote after the sample. */
struct deferred_chain {
	u64 key; /* the cookie that the sample's chain ends with */
	size_t offset; /* of its count */
	bool unpacked;
};

struct perf_plan {
	const struct perfdata *file;
	size_t event;
	ARRAY(struct perfdata_layout) layouts; /* by event */
	struct mapped_file unpacked;
	ARRAY(struct perf_chunk) chunks;
	/* For each sample with counters, in the file's order, how far the event's own has risen. */
	ARRAY(u64) periods;
	struct map deferred;
};

/* Sets @source->state to a plan, even if it fails. */
int perf_plan_open(struct source *source, size_t event, struct pmukit_error *err);
void perf_plan_close(struct source *source);

static inline const u8 *perf_plan_bytes(const struct perf_plan *plan, bool unpacked, size_t offset)
{
	return (unpacked ? plan->unpacked.data : plan->file->bytes.data) + offset;
}

/* The layout of a sample that may count for the plan's event; else NULL. */
const struct perfdata_layout *perf_plan_layout(const struct perf_plan *plan,
					       struct perfdata_blob body);

#endif /* SOURCE_PERF_PLAN_H */
