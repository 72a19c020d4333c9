/* SPDX-License-Identifier: MIT */
/* A decoder at work on a piece: tells it who was running and what code they had, and keeps count. */
#ifndef TRACE_ETM_READER_H
#define TRACE_ETM_READER_H

#include "etm/decoder.h"
#include "trace/etm_plan.h"

/* One thread at one exception level on one CPU, for as long as its name and its mappings last. */
struct etm_scope {
	struct trace_place place; /* with no mapping */
	s32 space; /* the pid to find mappings by */
	bool is_guest; /* whose code a host's recording does not have */
	bool wanted; /* by the time filter */
	u8 el;
	u8 trace_id;
	u64 when;
	struct span times; /* in which every answer given so far holds */
};

/* What the readers of one worker share. */
struct etm_cache {
	struct etm_blocks blocks;
	ARRAY(struct etm_scope) scopes;
	struct map latest; /* the scope that each thread had last */
};

struct etm_reader {
	struct trace_worker *worker;
	struct etm_cache *cache;
	struct etm_decoder *decoder;
	struct bytes scratch;
	const struct etm_piece *piece;
	const struct etm_chunk *chunk;
	const struct etm_source *source;
};

/* For each enum etm_use that is a loss. */
extern const enum loss_reason etm_loss_reasons[];

void etm_cache_init(struct etm_cache *cache);
bool etm_cache_full(const struct etm_cache *cache);
/* Leaves it empty. */
void etm_cache_free(struct etm_cache *cache);

/* @reader must stay where it is. These two give 0 or -ENOMEM. */
int etm_reader_init(struct etm_reader *reader, struct trace_worker *worker, struct etm_cache *cache,
		    bool counting);
int etm_reader_start(struct etm_reader *reader, const struct etm_piece *piece);
/* As etm_decoder_step(). */
int etm_reader_step(struct etm_reader *reader, size_t bytes, struct etm_step *step);
void etm_reader_free(struct etm_reader *reader);

/* Nanoseconds where the recording allows, else the tracer's own ticks; or TRACE_NO_TIME. */
static inline u64 etm_reader_time(const struct etm_reader *reader, u64 timestamp)
{
	if (!timestamp)
		return TRACE_NO_TIME;
	return reader->source->uses_perf_clock ?
		       recording_time(&reader->worker->trace->recording, timestamp) :
		       timestamp;
}

#endif /* TRACE_ETM_READER_H */
