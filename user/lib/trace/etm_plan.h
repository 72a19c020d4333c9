/* SPDX-License-Identifier: MIT */
/*
 * How an input's CoreSight trace is cut up. A chunk is the bytes of one AUX record, or of one
 * snapshot buffer. A piece is as much of one source's share of a chunk as a decoder takes at once.
 */
#ifndef TRACE_ETM_PLAN_H
#define TRACE_ETM_PLAN_H

#include "etm/decoder.h"
#include "etm/deframe.h"
#include "trace/backend.h"

#define ETM_NO_SOURCE UINT32_MAX
/* Claims made for this sink hold in all. A real sink's number has 32 bits. */
#define ETM_ANY_SINK UINT64_MAX

struct etm_source {
	struct etm_tracer tracer;
	const char *kind; /* what it is, if it traces no instructions */
	s32 cpu; /* -1 if unknown */
	u8 trace_id;
	bool id_is_guess; /* the metadata flags it as unused */
	bool uses_perf_clock; /* its timestamps convert to the times of the records */
	u64 sink;
};

/* In one sink's frames, a trace ID stands for one source. */
struct etm_claim {
	struct etm_claim_key {
		u64 sink;
		u64 trace_id;
	} key;
	u32 source;
};

struct etm_chunk {
	const u8 *data;
	u64 size;
	bool framed;
	u64 sink; /* if it is framed */
	u32 source; /* if it is not; or ETM_NO_SOURCE */
	s32 ring_cpu; /* as in struct aux_buffer */
	s32 ring_tid;
	/* The rest is as in struct aux_record. */
	s32 cpu;
	s32 tid;
	u64 time;
	u64 when;
};

struct etm_piece {
	u64 at; /* in the chunk: the first byte, or the first frame to unpack */
	u64 size; /* once unpacked */
	u64 offset; /* in the source's share of the chunk; not 0 if this continues another piece */
	u64 next_address; /* see struct etm_stream */
	u32 chunk;
	u32 source;
	u32 skip; /* unpacked bytes that belong to the piece before */
	u8 trace_id;
	u8 first_id; /* in force at the first frame */
};

struct etm_cpu {
	s32 key;
	u32 source;
};

struct etm_plan {
	ARRAY(struct etm_source) sources;
	struct map cpus; /* of struct etm_cpu */
	struct map claims; /* of struct etm_claim */
	u64 usual_sink; /* of a CPU that names none */
	bool overwrites; /* the ring was read only now and then, so most of it is not in the file */
	ARRAY(struct etm_chunk) chunks; /* in the input's order */
	ARRAY(struct etm_piece) pieces; /* likewise */
	ARRAY(u32) sequence; /* the pieces of each stream in turn */
	ARRAY(u32) stream_starts; /* in the sequence, and then its end */
	struct snapshot *snapshot; /* NULL for a perf.data */
	char id_names[CS_NR_IDS][sizeof("0x7f")];
};

/* Makes @trace an ETM trace with an empty plan, which it owns. NULL if memory ran out. */
struct etm_plan *etm_plan_new(struct trace *trace);
/* Of an ETM trace. */
const struct etm_plan *etm_plan_of(const struct trace *trace);

/* The source behind @trace_id in the frames of @chunk, or ETM_NO_SOURCE. */
u32 etm_plan_source(const struct etm_plan *plan, const struct etm_chunk *chunk, u8 trace_id);
/* The source that holds the claim afterwards, which may be an earlier one; else ETM_NO_SOURCE. */
u32 etm_plan_claim(struct etm_plan *plan, u64 sink, u8 trace_id, u32 source);
/* NULL if the metadata has no such CPU. */
struct etm_source *etm_plan_cpu(const struct etm_plan *plan, s32 cpu);

/* The steps of opening a perf.data, in order. */
int etm_read_metadata(struct etm_plan *plan, const struct recording *recording,
		      struct pmukit_error *err);
int etm_read_trace_ids(struct etm_plan *plan, const struct recording *recording,
		       struct pmukit_error *err);
int etm_find_chunks(struct etm_plan *plan, const struct recording *recording, struct tally *tally);
/* For any input, once it has its chunks: accounts for the bytes that are in no piece. */
int etm_cut_pieces(struct trace *trace, struct etm_plan *plan, struct pmukit_error *err);

/* Unpacks @piece into @scratch if need be. False if memory ran out. */
bool etm_piece_stream(const struct etm_plan *plan, const struct etm_piece *piece,
		      struct bytes *scratch, struct etm_stream *stream);

bool etm_aux_is_raw(const struct aux_record *aux);

extern const struct trace_protocol etm_protocol;

#endif /* TRACE_ETM_PLAN_H */
