/* SPDX-License-Identifier: MIT */
/* The decoder's state, shared by its packet loop and the two engines that follow the code. */
#ifndef ETM_FLOW_H
#define ETM_FLOW_H

#include <wire/a64.h>

#include "etm/decoder.h"
#include "etm/speculation.h"

#define ETM_RETURN_STACK 16
/* A source address is not checked against the code before it. One this far on is damage. */
#define ETM_MAX_LEAP (16 << 20)

enum etm_phase {
	ETM_SEEKING_SYNC,
	ETM_AWAITING_INFO,
	ETM_FOLLOWING,
};

struct fast_path {
	u32 at; /* the block that runs next, or ETM_NOWHERE */
	u32 scope; /* of that block */
	/* With ETM_NOWHERE, where the path ended. Between steps, also where it is. */
	u64 address;
	u32 atoms_left; /* of the packet in hand, if fast_run() took the others */
	u64 returns[ETM_RETURN_STACK];
	unsigned int top, depth;
	bool must_return; /* unless an address comes first */
};

struct opencsd {
	void *tree;
	struct etm_tracer tracer; /* that the tree was made for */
	u32 index; /* of the next byte, as OpenCSD counts */
	bool in_sync;
	bool failed;
	bool code_is_stale; /* the scope has changed */
	size_t silent_packets;
	int depth; /* of its return stack */
	bool must_return;
	u64 next; /* where A64 code goes on after the latest range, or ETM_NO_ADDRESS */
	/* In ETMv3 and PTM: the latest packet held atoms, and nothing has come of them. */
	bool has_atoms;
	u32 atoms_index;
};

struct etm_decoder {
	struct etm_client client;
	struct etm_stream stream;
	bool out_of_memory;

	size_t at; /* the packet in hand */
	size_t sync_at;
	enum etm_phase phase;
	bool use_opencsd;
	size_t opencsd_from;
	bool is_v4; /* or ETE; OpenCSD reads the other two protocols by itself */
	struct speculation *speculation; /* kept once a tracer has needed it */
	struct etm_tracer tracer; /* the stream's, as it would be without speculation */
	struct etm_parser parser;
	bool has_address; /* one has come since the sync */
	struct etm_packet open; /* an exception or Q packet that awaits its address, if .size */

	struct etm_state state;
	bool state_changed;
	u32 scope;
	struct etm_code code; /* the latest that the scope gave */

	struct etm_usage usage; /* of the bytes from @usage_at on */
	size_t usage_at;
	u64 padding;

	ARRAY(struct etm_event) events;
	u64 nr_ranges; /* only its changes matter */
	u64 ranges_at_time; /* what it was at the latest timestamp */
	u64 ranges_at_jump; /* and at the latest packet after which any address may come */
	bool in_gap;
	/* A taken branch whose target is not yet known: an event's index + 1, or a block. */
	size_t waiting_event;
	u32 waiting_block;
	size_t uncounted_event; /* the first since the latest cycle count */
	u32 spare_cycles; /* of counts that had no range before them */
	bool count_spans_gap; /* the next count includes time that was not traced */

	struct fast_path fast;
	struct opencsd opencsd;
};

/* flow.c: what either engine finds goes through these. */

/* From the packet in hand on, bytes have this use. */
void flow_use(struct etm_decoder *d, enum etm_use use);
/* The same, even if the use stays as it is. */
void flow_account(struct etm_decoder *d, enum etm_use use);
/* Call before anything that needs d->scope. */
void flow_locate(struct etm_decoder *d);
/* The code at @address, with how many bytes follow in *@size; NULL if there is none. */
const u8 *flow_code(struct etm_decoder *d, u64 address, u64 *size);
const void *flow_source(struct etm_decoder *d, u64 address);
/* Execution went on at @address, which may be ETM_NO_ADDRESS. */
void flow_reach(struct etm_decoder *d, u64 address);
/* A range from @start was followed, and the caller counts it. */
void flow_advance(struct etm_decoder *d, u64 start);
void flow_range(struct etm_decoder *d, const struct trace_range *range, u64 target,
		const void *source);
void flow_exception(struct etm_decoder *d, u16 number, u64 return_address);
/* @cycles, which may be ETM_NO_CYCLES, have passed since the count before. */
void flow_cycles(struct etm_decoder *d, u32 cycles);
void flow_restart(struct etm_decoder *d);
void flow_lose(struct etm_decoder *d, enum etm_use use);
void flow_no_code(struct etm_decoder *d, u64 address);
/* The trace contradicts the code at @address. */
void flow_wrong_code(struct etm_decoder *d, u64 address);
/* The atoms in hand gave no range. */
void flow_idle_atoms(struct etm_decoder *d);

/* fast.c */
void fast_reset(struct etm_decoder *d);
void fast_resume(struct etm_decoder *d);
void fast_suspend(struct etm_decoder *d);
/* Where the code leads next, or ETM_NO_ADDRESS if only the trace can say. */
u64 fast_next_address(struct etm_decoder *d);
/* False if the trace contradicts itself. */
bool fast_packet(struct etm_decoder *d, const struct etm_packet *packet);
/* Take the common packets before @limit along linked blocks, and stop at any other. */
void fast_run(struct etm_decoder *d, size_t limit);

/* opencsd.c */
/* Make it ready for an A-sync; false if it cannot decode this tracer's trace. */
bool opencsd_reset(struct etm_decoder *d);
/* These three give false for trace that it rejects. */
bool opencsd_feed(struct etm_decoder *d, const u8 *bytes, size_t size);
bool opencsd_packet(struct etm_decoder *d, const struct etm_packet *packet);
/* Go on from the parser's state, in place of the fast path. */
bool opencsd_take_over(struct etm_decoder *d, const struct etm_packet *packet);
void opencsd_finish(struct etm_decoder *d);
void opencsd_free(struct opencsd *opencsd);

/* Whether enough has come since the sync to follow the code. */
static inline bool flow_has_begun(const struct etm_decoder *d)
{
	return (d->has_address && d->parser.has_context) || !d->is_v4;
}

/*
 * Whether an N atom is impossible for a direct branch. Some tracers give one for an unconditional
 * branch to the next instruction, so that is allowed.
 */
static inline bool flow_must_be_taken(bool conditional, s64 offset)
{
	return !conditional && offset != A64_INSN_SIZE;
}

static inline bool flow_is_waiting(const struct etm_decoder *d)
{
	return d->waiting_event || d->waiting_block;
}

#endif /* ETM_FLOW_H */
