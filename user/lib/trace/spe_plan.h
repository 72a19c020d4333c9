/* SPDX-License-Identifier: MIT */
/* How a recording's SPE bytes divide into streams, pieces and chunks. No trace is decoded here. */
#ifndef TRACE_SPE_PLAN_H
#define TRACE_SPE_PLAN_H

#include "spe/packet.h"
#include "trace/backend.h"

/* The part of a buffer that one AUX record covers, or that none does. */
struct spe_piece {
	struct spe_bytes bytes; /* .start is the buffer's */
	u64 time; /* of the AUX record, which follows the trace; or TRACE_NO_TIME */
	/* For records with no timestamp: */
	u64 order;
	u64 when; /* to look threads and mappings up at */
	s32 guessed_tid;
	s32 buffer_tid;
	s32 cpu;
	bool partial; /* its last record is not whole */
};

/* One ring's pieces. */
struct spe_stream {
	size_t first, end;
};

struct spe_position {
	size_t piece;
	const u8 *at;
};

/*
 * A chunk really starts at the first record boundary after @from, and runs on to where the next
 * one starts. If it holds no boundary, it is left to the chunk before it.
 */
struct spe_chunk {
	struct spe_position from;
	size_t stream;
	/* Memos, which any worker may fill: the context before the chunk, and the last one met. */
	u64 entry_context, last_context;
};

struct spe_dump_chunk {
	const struct aux_buffer *buffer;
	u64 offset;
};

#define SPE_DUMP_BYTES (32 << 10)

struct spe_plan {
	ARRAY(struct spe_piece) pieces;
	ARRAY(struct spe_stream) streams;
	ARRAY(struct spe_chunk) chunks; /* stream by stream */
	ARRAY(struct spe_chunk *) jobs; /* the same, in the file's order */
	ARRAY(struct spe_dump_chunk) dump_chunks;
	struct map midrs;
	u64 common_midr; /* 0 if the CPUs differ */
};

/* False if memory ran out. Adds padding, repeats and trace that is absent to trace->opened. */
bool spe_plan_make(struct spe_plan *plan, struct trace *trace);
void spe_plan_free(struct spe_plan *plan);

u64 spe_plan_midr(const struct spe_plan *plan, s32 cpu);

#endif /* TRACE_SPE_PLAN_H */
