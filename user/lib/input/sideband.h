/* SPDX-License-Identifier: MIT */
/* Private to the walk over a recording: the records that say which threads ran, and what they mapped. */
#ifndef INPUT_SIDEBAND_H
#define INPUT_SIDEBAND_H

#include "input/recording.h"

struct walk {
	struct recording *recording;
	struct process_table *processes;
	struct tally *tally;
	struct perfdata_record record;
	u64 number; /* of the record */
	u64 when; /* its time, on the scale of aux_record.when */
	u64 lost_samples;
	/* The latest record of a switch out that names both threads. */
	struct {
		u64 number;
		s32 cpu;
		u32 from, to;
	} switch_out;
};

/* NULL unless @blob starts with text that ends inside it. */
static inline const char *name_in(struct perfdata_blob blob)
{
	return memchr(blob.data, 0, blob.size) ? (const char *)blob.data : NULL;
}

/* These two give 0 or -ENOMEM. The first ignores the walk's record if it is of another kind. */
int sideband_take_record(struct walk *walk);
int sideband_take_features(const struct perfdata *file, struct process_table *processes);

#endif /* INPUT_SIDEBAND_H */
