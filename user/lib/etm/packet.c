// SPDX-License-Identifier: MIT
#include "etm/packet.h"

/* More than any packet, so that no field needs a check of its own. */
#define LOOKAHEAD  48
#define VARINT_MAX 5

#define HDR_INSTRUMENTATION	0x09
#define HDR_TRANSACTION_COMMIT	0x0b
#define HDR_CANCEL_SEVERAL	0x38
#define HDR_TIMESTAMP_MARKER	0x88
#define HDR_Q			0xa0
#define HDR_SOURCE_MATCH	0xb0
#define HDR_SOURCE_SHORT	0xb4
#define HDR_SOURCE_32		0xb6
#define INSTRUMENTATION_PAYLOAD 9
#define INFO_SECTIONS		5
#define CONTEXT_NSE		0x08 /* root or realm */
#define EXC_TRANSACTION_FAILURE 0x18

#define V3_ASYNC_SIZE 6
/* Bounds the search for a restart's address, past timestamps and the like. */
#define RESTART_PACKETS 16

#define ATOMS(count, bits) (1u << (count) | (bits))
#define RUN(n, last)	   ATOMS((n) + 4, ((1u << ((n) + 3)) - 1) | (last) << ((n) + 3))
#define RUNS_3(n, last)	   RUN(n, last), RUN((n) + 1, last), RUN((n) + 2, last)
#define RUNS(last)                                                                            \
	RUNS_3(0, last), RUNS_3(3, last), RUNS_3(6, last), RUNS_3(9, last), RUNS_3(12, last), \
		RUNS_3(15, last), RUNS_3(18, last)

/* clang-format off */
const u32 etm_atoms[] = {
	RUNS(1u),
	ATOMS(5, 0x00), ATOMS(5, 0x0a), ATOMS(5, 0x15),
	ATOMS(2, 0), ATOMS(2, 1), ATOMS(2, 2), ATOMS(2, 3),
	ATOMS(4, 0xe), ATOMS(4, 0x0), ATOMS(4, 0xa), ATOMS(4, 0x5),
	RUNS(0u),
	ATOMS(5, 0x1e),
	ATOMS(1, 0), ATOMS(1, 1),
	ATOMS(3, 0), ATOMS(3, 1), ATOMS(3, 2), ATOMS(3, 3),
	ATOMS(3, 4), ATOMS(3, 5), ATOMS(3, 6), ATOMS(3, 7),
};
/* clang-format on */

static const u8 async[ETM_ASYNC_SIZE] = { [ETM_ASYNC_SIZE - 1] = ETM_ASYNC_LAST };

struct reader {
	struct etm_parser *parser;
	const u8 *p;
	bool bad;
	struct etm_packet packet;
};

void etm_parser_reset(struct etm_parser *parser, const struct etm_tracer *tracer)
{
	*parser = (struct etm_parser){ .tracer = tracer, .state.el = ETM_NO_EL };
}

static u32 read_varint(struct reader *r)
{
	u32 value = 0;

	for (int i = 0; i < VARINT_MAX; i++) {
		value |= (*r->p & 0x7fu) << (7 * i);
		if (!(*r->p++ & ETM_MORE))
			return value;
	}
	r->bad = true;
	return 0;
}

static u32 read_le(struct reader *r, unsigned int size)
{
	u32 value = get_le32(r->p) & (BIT(8 * size) - 1);

	r->p += size;
	return value;
}

static enum etm_packet_kind read_extension(struct reader *r)
{
	if (!memcmp(r->p - 1, async, sizeof(async))) {
		r->p += sizeof(async) - 1;
		return ETM_PACKET_ASYNC;
	}
	switch (*r->p++) {
	case ETM_EXT_DISCARD:
		return ETM_PACKET_DISCARD;
	case ETM_EXT_OVERFLOW:
		return ETM_PACKET_OVERFLOW;
	default:
		return ETM_PACKET_BAD;
	}
}

static enum etm_packet_kind read_trace_info(struct reader *r)
{
	struct etm_parser *parser = r->parser;
	u32 sections = read_varint(r);

	for (int i = 0; i < INFO_SECTIONS; i++) {
		u32 value = sections & BIT(i) ? read_varint(r) : 0;

		if (BIT(i) == ETM_INFO_HAS_SPEC)
			r->packet.count = value;
		if (BIT(i) == ETM_INFO_HAS_THRESHOLD)
			parser->cycle_threshold = value;
	}
	r->bad |= r->packet.count > parser->tracer->trcidr8;
	memset(parser->history, 0, sizeof(parser->history));
	parser->thumb = 0;
	parser->timestamp_restarts = true;
	return ETM_PACKET_TRACE_INFO;
}

static enum etm_packet_kind read_timestamp(struct reader *r, bool has_cycles)
{
	struct etm_parser *parser = r->parser;
	u64 ticks = parser->timestamp_restarts ? 0 : parser->state.timestamp;

	for (int i = 0; i < ETM_TIMESTAMP_MAX; i++) {
		u64 mask = i == ETM_TIMESTAMP_MAX - 1 ? 0xff : 0x7f;

		ticks = (ticks & ~(mask << (7 * i))) | (*r->p & mask) << (7 * i);
		if (!(*r->p++ & ETM_MORE))
			break;
	}
	if (has_cycles)
		read_varint(r);
	parser->state.timestamp = ticks;
	parser->timestamp_restarts = false;
	return ETM_PACKET_TIMESTAMP;
}

static enum etm_packet_kind read_exception(struct reader *r)
{
	u8 first = *r->p++;
	u16 type = first >> 1 & ETM_EXC_MAX;
	bool has_no_address = r->parser->tracer->protocol == ETM_PROTOCOL_ETE &&
			      (type == ETM_EXC_RESET || type == EXC_TRANSACTION_FAILURE);

	if (first & ETM_MORE)
		type |= (*r->p & ETM_EXC_MAX) << 5;
	if (first & ETM_MORE || has_no_address)
		r->p++;
	r->packet.exception = type;
	r->packet.at_target = (first & 0x41) == 0x40;
	if (!has_no_address)
		return ETM_PACKET_EXCEPTION;
	r->bad = type > ETM_EXC_MAX;
	etm_push_address(r->parser, 0, ETM_IS0);
	return type == ETM_EXC_RESET ? ETM_PACKET_DISCARD : ETM_PACKET_OTHER;
}

/* Call it once the commit field has been read, whose byte holds the count in format 2. */
static u32 read_cycle_count(struct reader *r, u8 header)
{
	u32 threshold = r->parser->cycle_threshold;

	if (header >= ETM_HDR_CYCLES_3)
		return threshold + (header & 3);
	if (header < ETM_HDR_CYCLES_1)
		return threshold + (r->p[-1] & 0xf);
	return header == ETM_HDR_CYCLES_1 ? threshold + read_varint(r) : ETM_NO_CYCLES;
}

/* A cycle count may commit elements too. */
static enum etm_packet_kind read_cycles(struct reader *r, u8 header)
{
	const u32 no_commit = ETM_TRCIDR0_COMMOPT | ETM_TRCIDR0_CYCLE_COUNT;
	const struct etm_tracer *tracer = r->parser->tracer;
	bool commits = (tracer->trcidr0 & no_commit) != no_commit;
	u32 commit;

	if (header >= ETM_HDR_CYCLES_3)
		commit = (header >> 2 & 3) + 1;
	else if (header < ETM_HDR_CYCLES_1)
		commit = (*r->p++ >> 4) + (header & 1 ? tracer->trcidr8 - 15 : 1);
	else
		commit = commits ? read_varint(r) : 0;
	r->packet.is_cycle_count = true;
	r->packet.cycles = read_cycle_count(r, header);
	r->packet.commit = commits ? commit : 0;
	return ETM_PACKET_OTHER;
}

static enum etm_packet_kind read_resolution(struct reader *r, u8 header)
{
	static const u32 atoms[] = { 0, ATOMS(1, 1), ATOMS(2, 3), ATOMS(1, 0) };
	struct etm_packet *packet = &r->packet;

	packet->mispredict = header > ETM_HDR_CANCEL;
	if (header == ETM_HDR_COMMIT) {
		packet->commit = read_varint(r);
	} else if (header < ETM_HDR_MISPREDICT) {
		packet->cancel = read_varint(r);
	} else if (header < HDR_CANCEL_SEVERAL) {
		packet->atoms = atoms[header & 3];
		packet->cancel = header >> 2 & 1;
	} else {
		packet->atoms = atoms[header & 1];
		packet->cancel = (header >> 1 & 3) + 2;
	}
	return r->parser->tracer->trcidr8 ? ETM_PACKET_RESOLUTION : ETM_PACKET_BAD;
}

static unsigned int vmid_size(const struct etm_tracer *tracer)
{
	unsigned int size = wire_get(ETM_TRCIDR2_VMIDSIZE, tracer->trcidr2);

	return size == 1 || ((size == 2 || size == 4) && etm_version(tracer) > 0x40) ? size : 0;
}

static void read_context(struct reader *r)
{
	struct etm_parser *parser = r->parser;
	struct etm_state *state = &parser->state;
	u8 info = *r->p++;

	r->packet.has_context = true;
	parser->has_context = true;
	parser->aarch64 = info & ETM_CONTEXT_AARCH64;
	state->el = info & ETM_CONTEXT_EL;
	state->security = (info & CONTEXT_NSE ? ETM_ROOT : ETM_SECURE) +
			  !!(info & ETM_CONTEXT_NON_SECURE);
	if (info & ETM_CONTEXT_HAS_VMID && vmid_size(parser->tracer)) {
		state->vmid = read_le(r, vmid_size(parser->tracer));
		state->has_vmid = true;
	}
	if (info & ETM_CONTEXT_HAS_ID &&
	    wire_get(ETM_TRCIDR2_CIDSIZE, parser->tracer->trcidr2) == sizeof(u32)) {
		state->context_id = read_le(r, sizeof(u32));
		state->has_context_id = true;
	}
}

static void read_match(struct reader *r, unsigned int age)
{
	etm_push_address(r->parser, r->parser->history[age], r->parser->thumb >> age & 1);
}

static void read_short(struct reader *r, enum etm_isa isa)
{
	etm_push_address(r->parser, etm_short_address(r->parser->history[0], r->p, isa), isa);
	r->p += 1 + (*r->p >> 7);
}

static void read_long(struct reader *r, unsigned int size, enum etm_isa isa)
{
	u64 high = r->parser->aarch64 ? r->parser->history[0] >> 32 : 0;

	if (size == sizeof(u64))
		high = get_le32(r->p + sizeof(u32));
	etm_push_address(r->parser, high << 32 | etm_address_low_half(r->p, isa), isa);
	r->p += size;
}

/* False if @header is none of these forms, each of which is given by its first header. */
static bool read_address(struct reader *r, u8 header, u8 match, u8 short_, u8 long_32, u8 long_64)
{
	if (header >= match && header < match + ETM_ADDRESS_HISTORY)
		read_match(r, header - match);
	else if (header == short_ || header == short_ + 1)
		read_short(r, header - short_);
	else if (header == long_32 || header == long_32 + 1)
		read_long(r, sizeof(u32), header - long_32);
	else if (header == long_64 || header == long_64 + 1)
		read_long(r, sizeof(u64), header - long_64);
	else
		return false;
	return true;
}

static enum etm_packet_kind read_q(struct reader *r, unsigned int form)
{
	if (!etm_has_q_elements(r->parser->tracer))
		return ETM_PACKET_BAD;
	if (form == 0xf)
		return ETM_PACKET_Q_OPEN;
	/* No form has a 64-bit address. */
	if (form != 0xc && !read_address(r, form, 0x0, 0x5, 0xa, 0xa))
		return ETM_PACKET_BAD;
	r->packet.count = read_varint(r);
	return form == 0xc ? ETM_PACKET_Q_OPEN : ETM_PACKET_Q;
}

static enum etm_packet_kind read_context_and_address(struct reader *r, u8 header)
{
	bool is_64 = header >= ETM_HDR_ADDR_CONTEXT_64;

	read_long(r, is_64 ? sizeof(u64) : sizeof(u32),
		  header - (is_64 ? ETM_HDR_ADDR_CONTEXT_64 : ETM_HDR_ADDR_CONTEXT_32));
	read_context(r);
	return ETM_PACKET_ADDRESS;
}

static enum etm_packet_kind read_ete_only(struct reader *r, u8 header)
{
	if (header == ETM_HDR_TRANSACTION_START || header == HDR_TRANSACTION_COMMIT)
		return ETM_PACKET_OTHER;
	if (header == HDR_INSTRUMENTATION && etm_version(r->parser->tracer) >= 0x53) {
		r->p += INSTRUMENTATION_PAYLOAD;
		return ETM_PACKET_INSTRUMENTATION;
	}
	if (read_address(r, header, HDR_SOURCE_MATCH, HDR_SOURCE_SHORT, HDR_SOURCE_32,
			 ETM_HDR_SOURCE_64))
		return ETM_PACKET_SOURCE_ADDRESS;
	return ETM_PACKET_BAD;
}

static enum etm_packet_kind read_packet(struct reader *r)
{
	const struct etm_tracer *tracer = r->parser->tracer;
	u8 header = *r->p++;

	switch (header) {
	case ETM_HDR_ATOM_6 ... 0xff:
		r->packet.atoms = etm_atoms[header - ETM_HDR_ATOM_6];
		return ETM_PACKET_ATOMS;
	case ETM_HDR_EXTENSION:
		return read_extension(r);
	case ETM_HDR_TRACE_INFO:
		return read_trace_info(r);
	case ETM_HDR_TIMESTAMP:
	case ETM_HDR_TIMESTAMP_CYCLES:
		return read_timestamp(r, header == ETM_HDR_TIMESTAMP_CYCLES);
	case ETM_HDR_TRACE_ON:
		return ETM_PACKET_TRACE_ON;
	case ETM_HDR_EXCEPTION:
		return read_exception(r);
	case ETM_HDR_EXCEPTION_RETURN:
		return tracer->protocol == ETM_PROTOCOL_ETE ? ETM_PACKET_BAD : ETM_PACKET_OTHER;
	case ETM_HDR_CYCLES_2 ... ETM_HDR_CYCLES_3 + 0xf:
		return read_cycles(r, header);
	case ETM_HDR_EVENT + 1 ... ETM_HDR_EVENT + 0xf:
		return ETM_PACKET_OTHER;
	case ETM_HDR_COMMIT ... ETM_HDR_MISPREDICT + 0xf:
		return read_resolution(r, header);
	case ETM_HDR_IGNORE:
		return ETM_PACKET_IGNORE;
	case ETM_HDR_CONTEXT:
		read_context(r);
		fallthrough;
	case ETM_HDR_CONTEXT_SAME:
		return ETM_PACKET_CONTEXT;
	case ETM_HDR_ADDR_CONTEXT_32 ... ETM_HDR_ADDR_CONTEXT_32 + 1:
	case ETM_HDR_ADDR_CONTEXT_64 ... ETM_HDR_ADDR_CONTEXT_64 + 1:
		return read_context_and_address(r, header);
	case HDR_TIMESTAMP_MARKER:
		return etm_version(tracer) >= 0x46 ? ETM_PACKET_OTHER : ETM_PACKET_BAD;
	case HDR_Q ... HDR_Q + 0xf:
		return read_q(r, header - HDR_Q);
	default:
		if (read_address(r, header, ETM_HDR_ADDR_MATCH, ETM_HDR_ADDR_SHORT, ETM_HDR_ADDR_32,
				 ETM_HDR_ADDR_64))
			return ETM_PACKET_ADDRESS;
		return tracer->protocol == ETM_PROTOCOL_ETE ? read_ete_only(r, header) :
							      ETM_PACKET_BAD;
	}
}

struct etm_packet etm_parse(struct etm_parser *parser, const u8 *bytes, size_t size)
{
	struct reader r = { .parser = parser, .packet.bytes = bytes };
	u64 timestamp = parser->state.timestamp;
	u8 padded[LOOKAHEAD];

	if (size < sizeof(padded)) {
		memset(padded, 0, sizeof(padded));
		bytes = memcpy(padded, bytes, size);
	}
	r.p = bytes;
	r.packet.kind = read_packet(&r);
	r.packet.size = r.p - bytes;
	if (r.packet.size > size || r.bad) {
		r.packet.kind = r.bad ? ETM_PACKET_BAD : ETM_PACKET_CUT;
		parser->state.timestamp = timestamp;
	}
	return r.packet;
}

size_t etm_find_sync(const struct etm_tracer *tracer, const u8 *bytes, size_t size)
{
	size_t length = etm_has_v4_packets(tracer) ? ETM_ASYNC_SIZE : V3_ASYNC_SIZE;
	const u8 *found = memmem(bytes, size, async + sizeof(async) - length, length);

	return found ? (size_t)(found - bytes) : size;
}

bool etm_is_filler(const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (bytes[i] && bytes[i] != ETM_HDR_IGNORE)
			return false;
	return true;
}

u64 etm_first_timestamp(const struct etm_tracer *tracer, const u8 *bytes, size_t size)
{
	struct etm_parser parser = { .tracer = tracer };
	size_t at = etm_find_sync(tracer, bytes, size);

	while (at < size && !parser.state.timestamp) {
		struct etm_packet packet = etm_parse(&parser, bytes + at, size - at);

		if (packet.kind == ETM_PACKET_BAD || packet.kind == ETM_PACKET_CUT)
			at += 1 + etm_find_sync(tracer, bytes + at + 1, size - at - 1);
		else
			at += packet.size;
	}
	return parser.state.timestamp;
}

u64 etm_next_timestamp(const struct etm_parser *parser, const u8 *bytes, size_t size)
{
	struct etm_parser ahead = *parser;
	struct etm_packet packet;

	for (size_t at = 0; at < size; at += packet.size) {
		packet = etm_parse(&ahead, bytes + at, size - at);
		switch (packet.kind) {
		case ETM_PACKET_TIMESTAMP:
			return ahead.state.timestamp;
		case ETM_PACKET_BAD:
		case ETM_PACKET_CUT:
		case ETM_PACKET_OVERFLOW:
		case ETM_PACKET_DISCARD:
		case ETM_PACKET_TRACE_ON:
			return 0;
		default:
			break;
		}
	}
	return 0;
}

static bool knows_all_ids(const struct etm_parser *parser)
{
	u32 config = parser->tracer->config;

	return parser->has_context &&
	       (parser->state.has_context_id || !(config & ETM_TRCCONFIGR_CONTEXT_ID)) &&
	       (parser->state.has_vmid || !(config & ETM_TRCCONFIGR_VMID));
}

/* A tracer may send a few atoms between its A-sync and the address; then this is no restart. */
static bool is_restart(const struct etm_tracer *tracer, const u8 *bytes, size_t size, u64 *address)
{
	struct etm_parser parser = { .tracer = tracer };
	bool has_address = false, continues = true;
	size_t at = ETM_ASYNC_SIZE;

	for (int i = 0; i < RESTART_PACKETS && at < size; i++) {
		struct etm_packet packet = etm_parse(&parser, bytes + at, size - at);

		if ((packet.kind == ETM_PACKET_TRACE_INFO) != (i == 0))
			return false;
		switch (packet.kind) {
		case ETM_PACKET_ADDRESS:
			has_address = true;
			break;
		case ETM_PACKET_TRACE_ON:
			continues = false;
			break;
		case ETM_PACKET_TRACE_INFO:
		case ETM_PACKET_TIMESTAMP:
		case ETM_PACKET_CONTEXT:
		case ETM_PACKET_OTHER:
			break;
		default:
			return false;
		}
		if (has_address && knows_all_ids(&parser)) {
			*address = continues ? parser.history[0] : ETM_NO_ADDRESS;
			return true;
		}
		at += packet.size;
	}
	return false;
}

size_t etm_find_restart(const struct etm_tracer *tracer, const u8 *bytes, size_t size, u64 *address)
{
	size_t at = etm_find_sync(tracer, bytes, size);

	while (at < size && !is_restart(tracer, bytes + at, size - at, address))
		at += 1 + etm_find_sync(tracer, bytes + at + 1, size - at - 1);
	return at;
}
