/* SPDX-License-Identifier: MIT */
/* What the files that look for findings share. */
#ifndef REPORT_FINDER_H
#define REPORT_FINDER_H

#include "output/shorten.h"
#include "profile/profile.h"
#include "report/findings.h"
#include "report/grid.h"

/* Fewer samples than this show nothing. */
#define LEAST_EVIDENCE 10
/* A slow load has at least this much of the latency of all loads. */
#define SLOW_SHARE_PERCENT 2

#define SCREEN_BITS 12

/* What all the samples that were read add up to. */
struct totals {
	u64 count;
	u64 latency, load_latency, access_latency, translation;
	u64 tlb_accesses, tlb_misses, mispredicts;
};

/* Sums over the instructions, and over the cache lines, that have one hash. */
struct screen_bucket {
	u64 load_latency;
	u64 faults; /* mispredictions, and predicates that are not full */
	u64 line_moves; /* loads from another core, and writes that missed */
};

struct finder {
	struct trace *trace;
	const struct findings_options *options;
	struct grid *grid;
	struct totals totals;
	struct screen_bucket screen[1 << SCREEN_BITS];
	struct shortener names;
	struct bytes text; /* the sentence in hand */
};

static inline bool reaches(u64 part, u64 whole, unsigned int percent)
{
	return 100 * part >= percent * whole;
}

/* Append to the sentence in hand. */
__printf(2, 3) void finder_say(struct finder *finder, const char *format, ...);
/* Such as "1,200 records". */
void finder_say_count(struct finder *finder, u64 count);
/* Such as "in parse at parse.c:14", from the cells of a finding. */
void finder_say_place(struct finder *finder, const u64 *cells);
/* A function's name, short enough for a sentence. */
const char *finder_shorten(struct finder *finder, const char *name);
/* A cell with the sentence in hand, which starts again empty. */
u64 finder_take(struct finder *finder);

/* Make a pass that sets the totals and the screen. The rest say whether a finding is still possible. */
int screen_samples(struct finder *finder, struct pmukit_error *err);
bool screen_passes_lines(const struct finder *finder);
bool screen_passes_code(const struct finder *finder);
/* A profile's accept(), for an argument that is the finder. */
bool screen_passes_sample(const void *finder, const struct sample *sample);

bool has_tlb_pressure(const struct totals *totals);

/* Add the line that threads fight over most, if there is one. */
int find_sharing(struct finder *finder, struct pmukit_error *err);
/* Add the findings that are each about one instruction. */
int find_instructions(struct finder *finder, struct pmukit_error *err);

#endif /* REPORT_FINDER_H */
