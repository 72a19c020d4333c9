/* SPDX-License-Identifier: MIT */
/*
 * Holds the packets of a tracer that speculates until they are committed or cancelled, and passes
 * on those that a tracer without speculation would have sent. OpenCSD could do this itself, but
 * it crashes on some orders of packets.
 */
#ifndef ETM_SPECULATION_H
#define ETM_SPECULATION_H

#include "etm/packet.h"

/* Far more elements than any processor has in flight. */
#define SPECULATION_MAX 2048

/* One element, as packets that do not depend on the address history. */
struct element {
	u8 bytes[2 * ETM_PACKET_MAX];
	u8 size;
	u8 kind; /* enum etm_packet_kind of its first packet */
	bool counts; /* in commits and cancels */
};

struct speculation {
	struct etm_parser parser; /* of the trace as it was sent */
	struct element ring[SPECULATION_MAX];
	size_t oldest, end;
	u32 depth; /* the elements that count */
	u32 committed; /* of those, from the oldest on */
	bool informed;
	bool open; /* the newest element awaits its address */
};

void speculation_reset(struct speculation *s, const struct etm_tracer *tracer);
/* @packet has just come from s->parser. False if it makes no sense. */
bool speculation_add(struct speculation *s, const struct etm_packet *packet);
/* The next element that is certain, or NULL. Take them all before adding more. */
const struct element *speculation_next(struct speculation *s);

#endif /* ETM_SPECULATION_H */
