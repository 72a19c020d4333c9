/* SPDX-License-Identifier: MIT */
/* How an input's SPE bytes divide into streams and chunks. No trace is decoded here. */
#ifndef SOURCE_SPE_PLAN_H
#define SOURCE_SPE_PLAN_H

#include "source/source.h"
#include "spe/packet.h"

/* The part of a buffer that one AUX record covers, or that none does. */
struct spe_span {
	struct spe_bytes bytes; /* .start is the buffer's */
	u64 time; /* of the AUX record, which follows the trace; or NO_TIME */
	/* These three are for records with no timestamp. */
	u64 order;
	u64 when;
	s32 guessed_tid;
	s32 buffer_tid;
	s32 cpu;
	bool partial; /* its last record is not whole */
	bool follows_on; /* surely, from the bytes before it */
	bool goes_on; /* in bytes that have yet to arrive */
};

struct spe_position {
	size_t span;
	const u8 *at;
};

/*
 * A chunk really starts at the first record boundary after @from, and runs on to where the next
 * one starts. If it holds no boundary, it is left to the chunk before it.
 */
struct spe_chunk {
	struct spe_position from;
	size_t last_span; /* of its stream */
	bool is_first; /* in its stream */
	bool is_last;
	/* Any worker may fill these in: the context before the chunk, and the last one in it. */
	u64 entry_context, last_context;
};

struct spe_dump_job {
	const struct aux_buffer *buffer;
	u64 offset;
};

#define SPE_DUMP_BYTES (32 << 10)

struct spe_plan {
	ARRAY(struct spe_span) spans; /* ring by ring */
	ARRAY(struct spe_chunk) chunks;
	ARRAY(struct spe_dump_job) dump_jobs;
	bool has_foreign_ids; /* the context packets do not hold the IDs that the records use */
	struct map midrs;
	u64 common_midr; /* 0 if the CPUs differ */
};

/* Sets @source->state to a plan, and adds padding and absent trace to the input's tally. */
int spe_plan_open(struct source *source, struct pmukit_error *err);
/* Its last step: set @plan->has_foreign_ids and @source->in_ticks. 0 or -ENOMEM. */
int spe_survey(struct source *source, struct spe_plan *plan);
int spe_plan_advance(struct source *source);
void spe_plan_close(struct source *source);
/* 0 if it is not known. @cpu may be -1. */
u64 spe_plan_midr(const struct spe_plan *plan, s32 cpu);

#endif /* SOURCE_SPE_PLAN_H */
