/* SPDX-License-Identifier: MIT */
/* SPE bytes in, one packet out. */
#ifndef SPE_PACKET_H
#define SPE_PACKET_H

#include <wire/spe.h>

/* An alignment packet is the longest. */
#define SPE_LONGEST_PACKET 16

enum spe_packet_type {
	SPE_PACKET_BAD, /* no header; the size is 1 */
	SPE_PACKET_CUT, /* the bytes end inside it; the size is 1 */
	SPE_PACKET_PAD,
	SPE_PACKET_END,
	SPE_PACKET_TIMESTAMP,
	SPE_PACKET_EVENTS,
	SPE_PACKET_SOURCE,
	SPE_PACKET_CONTEXT,
	SPE_PACKET_OPERATION,
	SPE_PACKET_ADDRESS,
	SPE_PACKET_COUNTER,
	SPE_PACKET_EXTENDED, /* only in spe_header_types */
};

struct spe_packet {
	u64 payload;
	u8 type; /* enum spe_packet_type */
	u8 index; /* or the class of an operation */
	u8 size;
	u8 payload_size;
};

/* Trace bytes. Alignment packets are measured from @start. */
struct spe_bytes {
	const u8 *start;
	const u8 *at;
	const u8 *end;
};

extern const u8 spe_header_types[256];

struct spe_packet spe_parse_extended(const struct spe_bytes *bytes);

/* Complete @packet, whose last header byte is at @header. */
static inline struct spe_packet spe_parse_payload(struct spe_packet packet, const u8 *header,
						  const u8 *end)
{
	unsigned int size = spe_payload_size(*header);
	size_t left = end - header - 1;

	if (likely(left >= 8)) {
		packet.payload = get_le64(header + 1) & (UINT64_MAX >> (64 - 8 * size));
	} else if (left >= size) {
		for (unsigned int i = 0; i < size; i++)
			packet.payload |= (u64)header[1 + i] << 8 * i;
	} else {
		return (struct spe_packet){ .type = SPE_PACKET_CUT, .size = 1 };
	}
	packet.payload_size = size;
	packet.size += size;
	packet.index += *header & (packet.type >= SPE_PACKET_ADDRESS ? 7 : 3);
	return packet;
}

/* The packet at @bytes->at, which must be before the end. */
static inline struct spe_packet spe_parse(const struct spe_bytes *bytes)
{
	struct spe_packet packet = { .type = spe_header_types[*bytes->at], .size = 1 };

	if (packet.type <= SPE_PACKET_END)
		return packet;
	if (unlikely(packet.type == SPE_PACKET_EXTENDED))
		return spe_parse_extended(bytes);
	return spe_parse_payload(packet, bytes->at, bytes->end);
}

static inline bool spe_ends_record(const struct spe_packet *packet)
{
	return packet->type == SPE_PACKET_END || packet->type == SPE_PACKET_TIMESTAMP;
}

/*
 * A place between @bytes.at and @limit where a record ends, whatever came before; or NULL.
 * Decoding that starts there gives what decoding from the very start would.
 */
const u8 *spe_find_boundary(struct spe_bytes bytes, const u8 *limit);

#endif /* SPE_PACKET_H */
