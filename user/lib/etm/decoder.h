/* SPDX-License-Identifier: MIT */
/*
 * One tracer's bytes in, ranges out, a step at a time. A64 trace from ETMv4 and ETE takes the fast
 * path, and all else goes to OpenCSD; both give the same events and the same account of the bytes.
 *
 * The decoder knows no threads or programs. It asks its client for a scope: a number that stands
 * for who is running, and within which the code at an address never changes.
 */
#ifndef ETM_DECODER_H
#define ETM_DECODER_H

#include "etm/blocks.h"
#include "etm/packet.h"

#define ETM_NO_SCOPE (UINT32_MAX >> 1)

struct etm_decoder;

enum etm_event_kind {
	ETM_EVENT_RANGE,
	ETM_EVENT_EXCEPTION, /* start is the preferred return address, or ETM_NO_ADDRESS */
	ETM_EVENT_RESTART, /* tracing was off, as the user asked */
	ETM_EVENT_LOSS, /* start is the address with no code, or ETM_NO_ADDRESS */
};

struct etm_event {
	struct trace_range range; /* the client fills in .el and .trace_id */
	u64 target; /* as in struct etm_tally */
	u64 timestamp;
	const void *source; /* of the code at the start */
	u32 scope; /* ETM_NO_SCOPE in a restart, or in a loss with no address */
	enum etm_event_kind kind;
	u32 cycles; /* a range's part of the cycle count that follows it, or ETM_NO_CYCLES */
	u32 joined; /* the further ranges that it stands for: see struct etm_stream */
};

enum etm_use {
	ETM_USE_DECODED,
	ETM_USE_PADDING,
	ETM_USE_NO_SYNC,
	ETM_USE_DAMAGED,
	ETM_USE_UNFINISHED,
	ETM_USE_NO_CODE, /* up to the next packet that could be followed */
	ETM_USE_WRONG_CODE, /* the code cannot have made this trace; has no bytes */
	ETM_USE_UNSUPPORTED, /* OpenCSD refuses the tracer's configuration */
	ETM_USE_OVERFLOW, /* has no bytes */
};

/* What became of some bytes. Those of a stream add up to its size. */
struct etm_usage {
	enum etm_use use;
	u64 bytes;
	u64 timestamp;
	const void *source; /* that lacks the code, or has the wrong code */
};

struct etm_code {
	u64 start;
	u64 size;
	const u8 *bytes;
	const void *source; /* the client's name for what is mapped there, or NULL */
};

struct etm_client {
	/* Asked in each step, and when @state has changed. ETM_NO_SCOPE if memory ran out. */
	u32 (*locate)(void *arg, const struct etm_state *state);
	/* A run of code that holds @address in the latest scope; or false, with only the source. */
	bool (*read)(void *arg, u32 scope, u64 address, struct etm_code *code);
	void (*account)(void *arg, const struct etm_usage *usage);
	void *arg;
	/* Decoders on one thread may share these. Drain or free them only between steps. */
	struct etm_blocks *blocks;
	/* Count ranges on the blocks where possible, in place of giving events for them. */
	bool counting;
	bool opencsd; /* never take the fast path */
	/* Optional. A number for a run of code that holds all of @block; or 0 if none does. */
	u32 (*region)(void *arg, const struct etm_block *block);
};

struct etm_stream {
	const struct etm_tracer *tracer;
	const u8 *bytes;
	size_t size;
	u64 next_address; /* from etm_find_restart() if the stream ends at one, or ETM_NO_ADDRESS */
	/*
	 * Ranges that stay in one region, with only direct jumps between them, may be one event. It
	 * has the start of the first, the end and the branch of the last, and all their instructions.
	 */
	bool joins;
};

struct etm_step {
	const struct etm_event *events; /* valid until the next step */
	size_t nr_events;
	size_t bytes;
	size_t opencsd_bytes; /* of those */
};

/* NULL if memory ran out. */
struct etm_decoder *etm_decoder_new(const struct etm_client *client);
void etm_decoder_free(struct etm_decoder *decoder);

/* Forget all that came before. What @stream points to must last until its end. */
void etm_decoder_start(struct etm_decoder *decoder, const struct etm_stream *stream);
/* Decode about @bytes more: 1 if some remain, 0 at the end, or -ENOMEM. */
int etm_decoder_step(struct etm_decoder *decoder, size_t bytes, struct etm_step *step);

/* OpenCSD's text for each packet of @stream. Stops at the first error from @print. */
int etm_dump(const struct etm_stream *stream,
	     int (*print)(void *arg, size_t offset, const char *text), void *arg);

/* Such as "1.5.5". */
const char *etm_opencsd_version(void);

#endif /* ETM_DECODER_H */
