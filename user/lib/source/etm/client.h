/* SPDX-License-Identifier: MIT */
/* A decoder at work on a chunk. This tells it who was running and what code they had. */
#ifndef SOURCE_ETM_CLIENT_H
#define SOURCE_ETM_CLIENT_H

#include "etm/decoder.h"
#include "source/code.h"
#include "source/etm/plan.h"

/* One thread at one exception level on one CPU, for as long as its name and its mappings last. */
struct etm_scope {
	struct context context; /* with no mapping */
	u64 time; /* these two are the latest at which the scope was entered */
	u64 when;
	struct span times; /* in which every answer given so far holds */
	bool is_guest; /* whose code a host's recording does not have */
	u8 el;
	u8 trace_id;
};

/* What the decoders of one worker share. Events refer to scopes, and blocks to both. */
struct etm_cache {
	struct etm_blocks blocks;
	ARRAY(struct etm_scope) scopes;
	struct map latest; /* the scope that each thread had last */
	struct map owners; /* for etm_owner() */
	struct code_cache functions; /* with stacks; each span is a region of the decoder's */
	bool has_doubts; /* so samples need etm_run_attribute() */
	struct bytes scratch; /* for dumps */
};

struct etm_run {
	struct source_worker *worker;
	const struct etm_plan *plan;
	struct etm_cache *cache;
	struct etm_decoder *decoder;
	const struct etm_chunk *chunk;
	const struct etm_buffer *buffer;
	const struct etm_unit *unit;
	bool code_in_doubt; /* in this chunk, some address had different code in several processes */
	s32 asked_tid; /* of etm_thread_changed() in this chunk, with the answer */
	bool thread_changed;
	struct bytes unpacked;
	u8 live_code[256];
};

/* The worker's cache, made at first use. NULL if memory ran out. */
struct etm_cache *etm_cache_of(struct source_worker *worker);
/* Forget the blocks and the scopes. */
void etm_cache_clear(struct etm_cache *cache);
void etm_cache_free(struct source_worker *worker);

/* @run must stay where it is. These two give 0 or -ENOMEM. Free @run even after a failure. */
int etm_run_init(struct etm_run *run, struct source_worker *worker, bool counting);
int etm_run_start(struct etm_run *run, const struct etm_chunk *chunk);
/* As etm_decoder_step(). */
int etm_run_step(struct etm_run *run, size_t bytes, struct etm_step *step);
/* Settle what the scopes of @samples left in doubt, and count those with no thread as loss. */
void etm_run_attribute(struct etm_run *run, struct sample *samples, size_t nr);
void etm_run_free(struct etm_run *run);

/* A timestamp as the time of a sample, and as its "when". */
u64 etm_run_time(const struct etm_run *run, u64 timestamp);
u64 etm_run_when(const struct etm_run *run, u64 timestamp);

#endif /* SOURCE_ETM_CLIENT_H */
