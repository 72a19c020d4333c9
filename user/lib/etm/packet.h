/* SPDX-License-Identifier: MIT */
/* Reading ETMv4 and ETE packets, and finding where decoding can begin. */
#ifndef ETM_PACKET_H
#define ETM_PACKET_H

#include "etm/range.h"
#include "etm/tracer.h"

#define ETM_HDR_TRANSACTION_START 0x0a
#define ETM_HDR_Q_COUNT		  0xac /* with no address */
#define ETM_HDR_SOURCE_64	  0xb8

enum etm_security {
	ETM_SECURE,
	ETM_NON_SECURE,
	ETM_ROOT,
	ETM_REALM,
};

/* What the trace last said of the processor. */
struct etm_state {
	u64 timestamp; /* in the tracer's ticks; 0 if there was none */
	u32 context_id;
	u32 vmid;
	bool has_context_id;
	bool has_vmid;
	u8 el; /* or ETM_NO_EL */
	u8 security; /* enum etm_security */
};

#define ETM_NO_CYCLES UINT32_MAX

enum etm_packet_kind {
	ETM_PACKET_BAD,
	ETM_PACKET_CUT, /* the bytes end within it */
	ETM_PACKET_ASYNC,
	ETM_PACKET_TRACE_INFO,
	ETM_PACKET_IGNORE,
	ETM_PACKET_OVERFLOW,
	ETM_PACKET_DISCARD, /* or a reset of the processor */
	ETM_PACKET_TRACE_ON,
	ETM_PACKET_TIMESTAMP,
	ETM_PACKET_CONTEXT,
	ETM_PACKET_ADDRESS, /* perhaps with a context */
	ETM_PACKET_ATOMS,
	ETM_PACKET_EXCEPTION, /* an address follows */
	ETM_PACKET_SOURCE_ADDRESS,
	ETM_PACKET_Q,
	ETM_PACKET_Q_OPEN, /* an address follows */
	ETM_PACKET_RESOLUTION, /* of speculation */
	ETM_PACKET_INSTRUMENTATION,
	ETM_PACKET_OTHER, /* nothing that changes the path: cycle counts, events, transactions */
};

/* Addresses, contexts and timestamps are left in the parser. */
struct etm_packet {
	enum etm_packet_kind kind;
	const u8 *bytes;
	unsigned int size;
	u32 atoms; /* as in etm_atoms[], or 0 */
	bool has_context;
	bool at_target; /* the exception's address is also the target of the branch before */
	u16 exception;
	bool is_cycle_count;
	u32 cycles; /* since the count before, or ETM_NO_CYCLES */
	/* The rest is for speculation. */
	bool mispredict;
	u32 commit;
	u32 cancel;
	u32 count; /* a Q packet's instructions, or the depth in trace info */
};

struct etm_parser {
	const struct etm_tracer *tracer;
	u64 history[ETM_ADDRESS_HISTORY]; /* the latest first */
	u8 thumb; /* a bit for each of those */
	bool has_context;
	bool aarch64;
	u32 cycle_threshold; /* cycle count packets hold what exceeds it */
	bool timestamp_restarts; /* the next has no earlier bits to build on */
	struct etm_state state;
};

/* For each header from ETM_HDR_ATOM_6 up: its atoms, the oldest in bit 0, below a closing 1. */
extern const u32 etm_atoms[256 - ETM_HDR_ATOM_6];

void etm_parser_reset(struct etm_parser *parser, const struct etm_tracer *tracer);
/* @size is not 0. After a bad or cut packet, the parser must be reset. */
struct etm_packet etm_parse(struct etm_parser *parser, const u8 *bytes, size_t size);

/* The offset of the first A-sync packet, or @size. Serves all four protocols. */
size_t etm_find_sync(const struct etm_tracer *tracer, const u8 *bytes, size_t size);
/* Whether these are all zeros or ignore packets, which sinks and writers fill space with. */
bool etm_is_filler(const u8 *bytes, size_t size);
/* The first timestamp that is not 0, or 0. */
u64 etm_first_timestamp(const struct etm_tracer *tracer, const u8 *bytes, size_t size);

/* The next from where @parser is, if it comes before the trace is interrupted; or 0. */
u64 etm_next_timestamp(const struct etm_parser *parser, const u8 *bytes, size_t size);

/*
 * The offset of the first A-sync at which a new decoder would miss nothing, or @size. *@address is
 * where execution goes on there, or ETM_NO_ADDRESS if that is no continuation of the trace before.
 */
size_t etm_find_restart(const struct etm_tracer *tracer, const u8 *bytes, size_t size,
			u64 *address);

/* Whether it can come while an exception or a Q packet awaits its address. */
static inline bool etm_may_precede_address(enum etm_packet_kind kind)
{
	return kind == ETM_PACKET_ASYNC || kind == ETM_PACKET_TRACE_INFO ||
	       kind == ETM_PACKET_CONTEXT || kind == ETM_PACKET_ADDRESS;
}

static inline void etm_push_address(struct etm_parser *parser, u64 address, enum etm_isa isa)
{
	parser->history[2] = parser->history[1];
	parser->history[1] = parser->history[0];
	parser->history[0] = address;
	parser->thumb = (parser->thumb << 1 | isa) & GENMASK(ETM_ADDRESS_HISTORY - 1, 0);
}

/* These take the bytes after the header. A short address has 1 + (p[0] >> 7) of them. */
static inline u64 etm_short_address(u64 latest, const u8 *p, enum etm_isa isa)
{
	u64 mask = p[0] & ETM_MORE ? GENMASK(16 - isa, 0) : GENMASK(8 - isa, 0);

	return (latest & ~mask) | (((p[0] & 0x7fu) | p[1] << 7) << (2 - isa) & mask);
}

static inline u32 etm_address_low_half(const u8 *p, enum etm_isa isa)
{
	u32 middle = isa == ETM_IS0 ? (p[1] & 0x7f) << 9 : p[1] << 8;

	return (p[0] & 0x7f) << (2 - isa) | middle | (u32)get_le16(p + 2) << 16;
}

#endif /* ETM_PACKET_H */
