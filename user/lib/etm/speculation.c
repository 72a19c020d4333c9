// SPDX-License-Identifier: MIT
#include "etm/speculation.h"

#define TRCIDR0_COMMTRANS BIT(30) /* clear if the start of a transaction counts */

void speculation_reset(struct speculation *s, const struct etm_tracer *tracer)
{
	etm_parser_reset(&s->parser, tracer);
	s->oldest = 0;
	s->end = 0;
	s->depth = 0;
	s->committed = 0;
	s->informed = false;
	s->open = false;
}

static struct element *element_at(struct speculation *s, size_t position)
{
	return &s->ring[position % SPECULATION_MAX];
}

static bool push(struct speculation *s, enum etm_packet_kind kind, bool counts)
{
	if (s->end - s->oldest == SPECULATION_MAX)
		return false;
	*element_at(s, s->end++) = (struct element){ .kind = kind, .counts = counts };
	s->depth += counts;
	return true;
}

/* To the newest element. */
static bool append(struct speculation *s, const u8 *bytes, size_t size)
{
	struct element *element = element_at(s, s->end - 1);

	if (size > sizeof(element->bytes) - element->size)
		return false;
	memcpy(element->bytes + element->size, bytes, size);
	element->size += size;
	return true;
}

/* A cancelled address stays in the history, which the next decoder must therefore do without. */
static bool append_address(struct speculation *s, const struct etm_packet *packet, u8 header)
{
	enum etm_isa isa = s->parser.thumb & 1;
	u8 bytes[ETM_PACKET_MAX];
	u8 *end = etm_put_address_long(bytes, s->parser.history[0], sizeof(u64), isa);
	size_t context_at = 1 +
			    (*packet->bytes < ETM_HDR_ADDR_CONTEXT_64 ? sizeof(u32) : sizeof(u64));

	bytes[0] = (packet->has_context ? ETM_HDR_ADDR_CONTEXT_64 : header) + isa;
	return append(s, bytes, end - bytes) &&
	       (!packet->has_context ||
		append(s, packet->bytes + context_at, packet->size - context_at));
}

static bool push_atoms(struct speculation *s, u32 atoms)
{
	for (; atoms > 1; atoms >>= 1) {
		u8 header = ETM_HDR_ATOM_1 + (atoms & 1);

		if (!push(s, ETM_PACKET_ATOMS, true) || !append(s, &header, 1))
			return false;
	}
	return true;
}

/* The first says how many elements were in flight before the trace began. */
static bool push_trace_info(struct speculation *s, const struct etm_packet *packet)
{
	u32 unseen = s->informed ? 0 : packet->count;
	u8 bytes[ETM_PACKET_MAX];
	bool ok;

	s->informed = true;
	ok = (s->open || push(s, packet->kind, false)) &&
	     append(s, bytes, etm_put_trace_info(bytes, 0) - bytes);
	for (; ok && unseen; unseen--)
		ok = push(s, ETM_PACKET_ATOMS, true);
	return ok;
}

static bool push_packet(struct speculation *s, const struct etm_packet *packet)
{
	u8 bytes[ETM_PACKET_MAX] = { ETM_HDR_Q_COUNT };

	switch (packet->kind) {
	case ETM_PACKET_TRACE_INFO:
		return push_trace_info(s, packet);
	case ETM_PACKET_ADDRESS:
		if (!s->open && !push(s, packet->kind, false))
			return false;
		s->open = false;
		return append_address(s, packet, ETM_HDR_ADDR_64);
	case ETM_PACKET_SOURCE_ADDRESS:
		return push(s, packet->kind, true) && append_address(s, packet, ETM_HDR_SOURCE_64);
	case ETM_PACKET_Q:
		return push(s, packet->kind, true) &&
		       append(s, bytes, etm_put_varint(bytes + 1, packet->count) - bytes) &&
		       append_address(s, packet, ETM_HDR_ADDR_64);
	case ETM_PACKET_EXCEPTION:
	case ETM_PACKET_Q_OPEN:
		s->open = true;
		return push(s, packet->kind, true) && append(s, packet->bytes, packet->size);
	case ETM_PACKET_ASYNC:
	case ETM_PACKET_TRACE_ON:
	case ETM_PACKET_CONTEXT:
		return (s->open || push(s, packet->kind, false)) &&
		       append(s, packet->bytes, packet->size);
	default:
		if (*packet->bytes == ETM_HDR_TRANSACTION_START &&
		    !(s->parser.tracer->trcidr0 & TRCIDR0_COMMTRANS))
			return push(s, packet->kind, true);
		return push_atoms(s, packet->atoms);
	}
}

static bool cancel(struct speculation *s, u32 count)
{
	if (count > s->depth - s->committed)
		return false;
	s->depth -= count;
	while (count)
		count -= element_at(s, --s->end)->counts;
	return true;
}

/* The newest atom went the other way, so an address that came of it is void. */
static bool mispredict(struct speculation *s)
{
	for (size_t at = s->end; at > s->oldest; at--) {
		struct element *element = element_at(s, at - 1);

		if (element->kind == ETM_PACKET_ATOMS) {
			element->bytes[0] ^= ETM_HDR_ATOM_1 ^ (ETM_HDR_ATOM_1 + 1);
			return true;
		}
		if (element->kind != ETM_PACKET_ADDRESS)
			continue;
		/* Its context, if it has one, stays. */
		element->kind = ETM_PACKET_CONTEXT;
		element->size -= sizeof(u64);
		memmove(element->bytes, element->bytes + sizeof(u64), element->size);
		element->bytes[0] = element->size > 1 ? ETM_HDR_CONTEXT : ETM_HDR_CONTEXT_SAME;
	}
	return false;
}

bool speculation_add(struct speculation *s, const struct etm_packet *packet)
{
	u32 limit = s->parser.tracer->trcidr8;

	if ((s->open && !etm_may_precede_address(packet->kind)) || !push_packet(s, packet))
		return false;
	if (s->open)
		return true;
	/* Whatever lies deeper than the tracer can speculate is certain. */
	s->committed = max(packet->commit, s->depth - min(s->depth, limit));
	return s->committed <= s->depth && cancel(s, packet->cancel) &&
	       (!packet->mispredict || mispredict(s));
}

const struct element *speculation_next(struct speculation *s)
{
	const struct element *element = element_at(s, s->oldest);

	if (s->oldest == s->end || (element->counts && !s->committed))
		return NULL;
	s->oldest++;
	s->committed -= element->counts;
	s->depth -= element->counts;
	return element;
}
