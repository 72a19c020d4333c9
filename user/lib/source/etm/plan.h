/* SPDX-License-Identifier: MIT */
/*
 * How an input's CoreSight trace is cut up. A buffer is the bytes of one AUX record, or of one file
 * of a snapshot, and may hold the trace of several trace units in frames. A chunk is a part of one
 * unit's share of a buffer, and decodes alone.
 */
#ifndef SOURCE_ETM_PLAN_H
#define SOURCE_ETM_PLAN_H

#include "etm/decoder.h"
#include "etm/deframe.h"
#include "source/source.h"

#define ETM_NO_UNIT UINT32_MAX
/* Claims made for this sink hold in all. A real sink's number has 32 bits. */
#define ETM_ANY_SINK UINT64_MAX

struct etm_unit {
	struct etm_tracer tracer;
	const char *kind; /* what it is, if it traces no instructions */
	s32 cpu; /* -1 if unknown */
	u8 trace_id;
	bool id_is_guess; /* the metadata flags it as unused */
	bool ran; /* some record shows that its CPU was traced */
	bool uses_perf_clock; /* its timestamps convert to the times of the records */
	u64 sink;
};

/* In one sink's frames, a trace ID stands for one unit. */
struct etm_claim {
	struct etm_claim_key {
		u64 sink;
		u64 trace_id;
	} key;
	u32 unit;
	bool is_shared; /* by units that cannot be told apart */
};

struct etm_buffer {
	const u8 *data;
	u64 size;
	bool framed;
	u64 sink; /* if it is framed */
	u32 unit; /* if it is not; or ETM_NO_UNIT */
	s32 ring_cpu; /* as in struct aux_buffer */
	s32 ring_tid;
	/* The rest is as in struct aux_record. */
	s32 cpu;
	s32 tid;
	u64 time;
	u64 when;
};

struct etm_chunk {
	u64 at; /* in the buffer: the first byte, or the first frame to unpack */
	u64 size; /* once unpacked */
	u64 offset; /* in the unit's share of the buffer; not 0 if this continues another chunk */
	u64 next_address; /* see struct etm_stream */
	u32 buffer;
	u32 unit;
	u32 period; /* in a perf.data: an index into the plan's periods */
	u32 skip; /* unpacked bytes that belong to the chunk before */
	u8 trace_id;
	u8 first_id; /* in force at the first frame */
};

/* The time in which a unit made its share of a buffer, and the threads that were on its CPU. */
struct etm_period {
	struct span times;
	size_t first; /* in the plan's tids */
	size_t nr;
};

struct etm_cpu {
	s32 key;
	u32 unit;
};

struct etm_plan {
	struct input *input;
	ARRAY(struct etm_unit) units;
	struct map cpus; /* of struct etm_cpu */
	struct map claims; /* of struct etm_claim */
	u64 usual_sink; /* of a CPU that names none */
	bool overwrites; /* the ring was read only now and then, so most of it is not in the file */
	ARRAY(struct etm_buffer) buffers; /* in the input's order */
	ARRAY(struct etm_chunk) chunks; /* likewise */
	ARRAY(u32) sequence; /* for each chunk number of the source, an index into @chunks */
	ARRAY(struct etm_period) periods;
	struct tid_list tids;
	bool ids_work; /* some context ID is not 0 */
	char id_names[CS_NR_IDS][sizeof("0x7f")];
};

/* Sets @source->state to a plan, even if it fails. */
int etm_plan_open(struct source *source, struct pmukit_error *err);
/* Replace the buffers and chunks with those of a live ring's new portion. */
int etm_plan_advance(struct source *source);
void etm_plan_close(struct source *source);

/* Add a buffer of which only the bytes are known. NULL if memory ran out. */
struct etm_buffer *etm_plan_add_bytes(struct etm_plan *plan, const u8 *data, u64 size, bool framed);
/* Who has @trace_id in the frames of @sink, or NULL. */
struct etm_claim *etm_plan_claim_of(const struct etm_plan *plan, u64 sink, u8 trace_id);
/* The one unit behind @trace_id in the frames of @buffer, or ETM_NO_UNIT. */
u32 etm_plan_unit(const struct etm_plan *plan, const struct etm_buffer *buffer, u8 trace_id);
/* The unit that holds the claim afterwards, which may be an earlier one; else ETM_NO_UNIT. */
u32 etm_plan_claim(struct etm_plan *plan, u64 sink, u8 trace_id, u32 unit);
/* NULL if the metadata has no such CPU. */
struct etm_unit *etm_plan_cpu(const struct etm_plan *plan, s32 cpu);

/* The steps of opening a perf.data, in order. */
int etm_read_metadata(struct etm_plan *plan, const struct recording *recording,
		      struct pmukit_error *err);
int etm_read_trace_ids(struct etm_plan *plan, const struct recording *recording,
		       struct pmukit_error *err);
int etm_find_buffers(struct etm_plan *plan);
/* Or, for a snapshot, this one. */
int etm_read_snapshot(struct etm_plan *plan, struct pmukit_error *err);
/* For any input, once it has its buffers: accounts for the bytes that are in no chunk. */
int etm_cut_chunks(struct source *source);

/* Unpacks @chunk into @scratch if need be. False if memory ran out. */
bool etm_chunk_stream(const struct etm_plan *plan, const struct etm_chunk *chunk,
		      struct bytes *scratch, struct etm_stream *stream);

bool etm_aux_is_raw(const struct aux_record *aux);

#endif /* SOURCE_ETM_PLAN_H */
