/* SPDX-License-Identifier: MIT */
/* All that a perf.data says about its trace, gathered in one walk over its records. */
#ifndef INPUT_RECORDING_H
#define INPUT_RECORDING_H

#include "perfdata/reader.h"
#include "process/process.h"
#include "input/loss.h"
#include "input/switches.h"

/* An AUXTRACE record. */
struct aux_buffer {
	const u8 *data;
	u64 size; /* with its padding; less than the record said, if the file is cut */
	u64 offset; /* in the ring */
	s32 cpu; /* -1 for a ring that follows a thread */
	s32 tid; /* -1 for any */
	u32 ring;
};

/* An AUX record. Its trailer gives the CPU, thread and time: -1 or NO_TIME if it has none. */
struct aux_record {
	u64 offset; /* of the start; in overwrite mode, as recorded: of the end */
	u64 size;
	u64 flags;
	u64 time;
	u64 when; /* what to look threads and mappings up at: see recording.timed */
	s32 cpu, pid, tid;
};

struct aux_hw_id {
	u64 value;
	s32 cpu;
};

/* TIME_CONV, with its scale in 64.64 fixed point, so that a conversion needs no shift. */
struct counter_clock {
	u64 zero;
	u64 whole, fraction;
	u64 base, mask; /* of a counter that has fewer than 64 bits */
};

struct recording {
	struct perfdata file; /* events, PMUs and features */
	u32 aux_kind; /* enum perfdata_auxtrace_kind; 0 with no AUXTRACE_INFO */
	ARRAY(u64) aux_info; /* its words */
	/* These three are in the file's order. */
	ARRAY(struct aux_buffer) buffers;
	ARRAY(struct aux_record) aux_records;
	ARRAY(struct aux_hw_id) hw_ids;
	struct mapped_file unpacked; /* the buffers' bytes, if the file has them compressed */
	struct switches switches;
	u64 first_exec; /* on the scale of aux_record.when; 0 if there was none */
	bool in_pid_namespace; /* so context IDs in the trace are the host's, and match no record */
	/* If the records have no times, their numbers in the file stand in for those. */
	bool timed;
	bool has_time_conv;
	struct counter_clock clock;
	u64 record_counts[PERFDATA_COMPRESSED2 + 1]; /* by type */
};

/*
 * Adds threads and mappings to @processes. Adds to @tally the loss that the records announce: AUX
 * flags, lost records and a cut file. LOSS_NO_AUX_DATA is for aux_match() to find.
 */
int recording_read(struct recording *recording, const struct mapped_file *file, const char *name,
		   struct process_table *processes, struct tally *tally, struct pmukit_error *err);
void recording_free(struct recording *recording);

/* Bare bytes name none, so there it is no loss that a sample's thread is unknown. */
static inline bool recording_names_threads(const struct recording *recording)
{
	return recording->record_counts[PERF_RECORD_COMM];
}

static inline u64 clock_time(const struct counter_clock *clock, u64 counter)
{
	counter = clock->base + ((counter - clock->base) & clock->mask);
	return clock->zero + counter * clock->whole +
	       (u64)((__uint128_t)counter * clock->fraction >> 64);
}

/* A number of ticks after @counter that surely take no more than @ns, and do not wrap. */
static inline u64 clock_ticks_within(const struct counter_clock *clock, u64 counter, u64 ns)
{
	/* In a damaged file, the sum may wrap. */
	if (clock->whole >= ns)
		return 0;
	return min(ns / (clock->whole + 1), ~(counter - clock->base) & clock->mask);
}

/* A counter value in perf's nanoseconds; unchanged if the file has no TIME_CONV. */
static inline u64 recording_time(const struct recording *recording, u64 counter)
{
	return clock_time(&recording->clock, counter);
}

#endif /* INPUT_RECORDING_H */
