/* SPDX-License-Identifier: MIT */
/* The body of a PERF_RECORD_SAMPLE, whose layout its event's attribute defines. */
#ifndef PERFDATA_SAMPLE_H
#define PERFDATA_SAMPLE_H

#include "perfdata/reader.h"

/* What an attribute says of its samples. */
struct perfdata_layout {
	u64 sample_type;
	u64 read_format;
	u64 branch_type;
	u64 period; /* of a sample that has none of its own */
	u32 user_registers;
	u32 interrupt_registers;
};

/* Members that the sample lacks are 0 or empty; but all ones for the time, CPU, pid and tid. */
struct perfdata_sample {
	u64 ip;
	u64 time;
	u64 address;
	u64 period;
	u64 weight;
	u64 data_source;
	u64 physical_address;
	s32 pid, tid, cpu;
	struct perfdata_blob counters; /* for perfdata_next_counter() */
	const u8 *chain; /* a u64 count, then that many words; or NULL */
	struct perfdata_blob branches; /* of struct perf_branch_entry, newest first */
};

struct perfdata_layout perfdata_layout_of(const struct perfdata_event *event);
/* The index of the event that @body belongs to; or -1. */
ssize_t perfdata_sample_event(const struct perfdata *file, struct perfdata_blob body);
/* False if @body is too short for its layout. */
bool perfdata_parse_sample(const struct perfdata_layout *layout, struct perfdata_blob body,
			   struct perfdata_sample *sample);

/* Whether the samples carry the values of counters, with their IDs, as those of "{a,b}:S" do. */
static inline bool perfdata_has_counters(const struct perfdata_layout *layout)
{
	return layout->sample_type & PERF_SAMPLE_READ && layout->read_format & PERF_FORMAT_ID;
}

/* Take the next of a sample's @counters. False after the last. */
bool perfdata_next_counter(const struct perfdata_layout *layout, struct perfdata_blob *counters,
			   u64 *id, u64 *value);

#endif /* PERFDATA_SAMPLE_H */
