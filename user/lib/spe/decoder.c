// SPDX-License-Identifier: MIT
#include "spe/decoder.h"

#define TOP_BYTE GENMASK(63, 56)
/* The CPU does not prefetch across a page by itself. */
#define PREFETCH_BYTES 4096
#define MATCH_BATCH    32

/* A code address has no top byte. As in perf, non-secure EL1 and EL2 are the kernel's half. */
static inline u64 code_address(u64 payload)
{
	u64 is_kernel = (BIT(4 + 1) | BIT(4 + 2)) >> wire_get(SPE_ADDR_NS | SPE_ADDR_EL, payload) &
			1;

	return (payload & SPE_ADDR_BITS) | (-is_kernel & TOP_BYTE);
}

static inline u64 data_address(u64 payload)
{
	u64 address = payload & SPE_ADDR_BITS;

	return address | (-(u64)(address >> 52 == 0xf) & TOP_BYTE);
}

static inline void fill_details(struct spe_record *record, const u64 *fields)
{
	record->target = code_address(fields[SPE_FIELD_TARGET]);
	record->va = data_address(fields[SPE_FIELD_VA]);
	record->pa = fields[SPE_FIELD_PA] & SPE_ADDR_BITS;
	record->prev_target = code_address(fields[SPE_FIELD_PREV_TARGET]);
}

static inline void fill_brief(struct spe_record *record, const u64 *fields, u16 has, u8 op_class)
{
	record->pc = code_address(fields[SPE_FIELD_PC]);
	record->events = fields[SPE_FIELD_EVENTS];
	record->source = fields[SPE_FIELD_SOURCE];
	record->timestamp = fields[SPE_FIELD_TIMESTAMP];
	record->context = fields[SPE_FIELD_CONTEXT];
	record->total_lat = fields[SPE_FIELD_TOTAL_LAT];
	record->issue_lat = fields[SPE_FIELD_ISSUE_LAT];
	record->xlat_lat = fields[SPE_FIELD_XLAT_LAT];
	record->has = has;
	record->op_class = op_class;
	record->op_payload = fields[SPE_FIELD_OP];
	record->el = wire_get(SPE_ADDR_EL, fields[SPE_FIELD_PC]);
}

static void start_record(struct spe_decoder *decoder)
{
	memset(decoder->fields, 0, sizeof(decoder->fields));
	decoder->size = 0;
	decoder->has = 0;
	decoder->op_class = 0;
}

/* All that is lost from a bad byte to the end of a record counts as one loss. */
static void lose_record(struct spe_decoder *decoder, bool damaged)
{
	struct spe_loss *loss = damaged || decoder->after_damage ? &decoder->counts.damaged :
								   &decoder->counts.unfinished;

	loss->count += !decoder->after_damage;
	loss->bytes += decoder->size;
	decoder->after_damage = damaged;
	start_record(decoder);
}

static bool end_record(struct spe_decoder *decoder, struct spe_record *record)
{
	bool whole = decoder->has & SPE_HAS_PC;

	if (whole) {
		fill_brief(record, decoder->fields, decoder->has, decoder->op_class);
		fill_details(record, decoder->fields);
		decoder->counts.decoded += decoder->size;
	} else if (decoder->has || decoder->after_damage) {
		lose_record(decoder, false);
	} else {
		/* An End that ends nothing. */
		decoder->counts.padding += decoder->size;
	}
	decoder->after_damage = false;
	start_record(decoder);
	return whole;
}

/* True if the packet completed @record. */
static bool take_packet(struct spe_decoder *decoder, const struct spe_packet *packet,
			struct spe_record *record)
{
	if (packet->type == SPE_PACKET_PAD) {
		decoder->counts.padding += packet->size;
		return false;
	}
	if (packet->payload_size) {
		enum spe_field field = spe_field_of(packet);

		if (field == SPE_FIELD_PC && decoder->has & SPE_HAS_PC)
			lose_record(decoder, false);
		if (field == SPE_FIELD_OP)
			decoder->op_class = packet->index;
		decoder->fields[field] = packet->payload;
		decoder->has |= spe_has_of(packet);
	}
	decoder->size += packet->size;
	if (packet->type == SPE_PACKET_BAD)
		lose_record(decoder, true);
	return spe_ends_record(packet) && end_record(decoder, record);
}

/* The next packet, which may have begun in earlier bytes. One that is cut is kept for later. */
static struct spe_packet next_packet(struct spe_decoder *decoder, struct spe_bytes *bytes)
{
	size_t had = decoder->cut_size;
	size_t more = min((size_t)(bytes->end - bytes->at), sizeof(decoder->cut) - had);
	struct spe_bytes joined = { decoder->cut, decoder->cut, decoder->cut + had + more };
	struct spe_packet packet;

	if (!had) {
		packet = spe_parse(bytes);
		if (packet.type != SPE_PACKET_CUT) {
			bytes->at += packet.size;
			return packet;
		}
	}
	memcpy(decoder->cut + had, bytes->at, more);
	packet = spe_parse(&joined);
	decoder->cut_size = packet.type == SPE_PACKET_CUT ? had + more : 0;
	bytes->at += packet.type == SPE_PACKET_CUT ? more : packet.size - had;
	return packet;
}

static bool between_records(const struct spe_decoder *decoder)
{
	return !decoder->size && !decoder->cut_size && !decoder->after_damage;
}

/* Packet by packet, to the end of a record or of @bytes. True if that gave @record. */
static bool decode_slowly(struct spe_decoder *decoder, struct spe_bytes *bytes,
			  struct spe_record *record)
{
	while (bytes->at < bytes->end) {
		struct spe_packet packet = next_packet(decoder, bytes);

		if (packet.type == SPE_PACKET_CUT)
			break;
		if (take_packet(decoder, &packet, record))
			return true;
		if (spe_ends_record(&packet))
			break;
	}
	return false;
}

static u64 lost_bytes(const struct spe_decoder *decoder)
{
	return decoder->counts.damaged.bytes + decoder->counts.unfinished.bytes;
}

static bool decode_and_learn(struct spe_decoder *decoder, struct spe_layouts *layouts,
			     struct spe_bytes *bytes, struct spe_record *record)
{
	/* Near the end no layout was tried, so this one may be known already. */
	bool missed = between_records(decoder) && bytes->end - bytes->at >= SPE_LAYOUT_REACH;
	u64 lost = lost_bytes(decoder);
	const u8 *first = bytes->at;

	if (!decode_slowly(decoder, bytes, record))
		return false;
	if (missed && lost == lost_bytes(decoder))
		spe_layouts_learn(layouts, (struct spe_bytes){ bytes->start, first, bytes->at });
	return true;
}

static inline struct spe_record *output_at(const struct spe_output *output, size_t index)
{
	return (struct spe_record *)((char *)output->first + index * output->stride);
}

struct match {
	const struct spe_layout *layout;
	const u8 *bytes;
};

/* Passes over at most @room records of known layouts, and gives their number. */
static noinline size_t match_records(struct spe_counts *counts, const struct spe_layouts *layouts,
				     struct spe_bytes *bytes, struct match *matches, size_t room)
{
	const u8 *p = bytes->at, *end = bytes->end;
	size_t nr = 0, size = 0;
	u64 padding = 0;

	while (nr < room && end - p >= SPE_LAYOUT_REACH) {
		const struct spe_layout *layout;

		if (*p == SPE_HDR_PAD) {
			u64 word = get_le64(p);
			size_t zeros = word ? __builtin_ctzll(word) / 8 : 8;

			padding += zeros;
			p += zeros;
			continue;
		}
		layout = spe_layouts_match(layouts, p);
		if (!layout)
			break;
		matches[nr++] = (struct match){ layout, p };
		padding += layout->padding;
		/*
		 * Hardware pads its records to one size. As a branch, which the asm keeps it, this
		 * lets the CPU start on the next record before it has matched this one.
		 */
		if (unlikely(layout->size != size)) {
			size = layout->size;
			asm volatile("" : "+r"(size));
		}
		p += size;
	}
	counts->decoded += p - bytes->at - padding;
	counts->padding += padding;
	bytes->at = p;
	return nr;
}

/* Once it is inlined, the compiler drops the loads that its caller has no use for. */
static inline void load_fields(const struct match *match, u64 *fields)
{
	const struct spe_layout *layout = match->layout;

#pragma GCC unroll 16
	for (int i = 0; i < SPE_FIELD_UNKNOWN; i++)
		fields[i] = get_le64(match->bytes + layout->field_at[i]) & layout->field_mask[i];
}

static noinline void read_matches(const struct match *matches, size_t nr, struct spe_output output)
{
	u64 fields[NR_SPE_FIELDS];

	for (size_t i = 0; i < nr; i++) {
		const struct spe_layout *layout = matches[i].layout;

		__builtin_prefetch(matches[i].bytes + PREFETCH_BYTES);
		load_fields(&matches[i], fields);
		fill_brief(output_at(&output, i), fields, layout->has, layout->op_class);
	}
	for (size_t i = 0; !output.brief && i < nr; i++) {
		load_fields(&matches[i], fields);
		fill_details(output_at(&output, i), fields);
	}
}

/*
 * Records of known layouts, from the @nr-th of @output on. Returns the new number. A match is a
 * chain of loads, and in a short loop of their own many such chains overlap.
 */
static noinline size_t decode_quickly(struct spe_counts *counts, const struct spe_layouts *layouts,
				      struct spe_bytes *bytes, struct spe_output output, size_t nr)
{
	struct match matches[MATCH_BATCH];
	struct spe_output rest = output;
	size_t found;

	do {
		found = match_records(counts, layouts, bytes, matches,
				      min(output.room - nr, MATCH_BATCH));
		rest.first = output_at(&output, nr);
		read_matches(matches, found, rest);
		nr += found;
	} while (found == MATCH_BATCH);
	return nr;
}

size_t spe_decode(struct spe_decoder *decoder, struct spe_layouts *layouts, struct spe_bytes *bytes,
		  struct spe_output output)
{
	size_t nr = 0;

	for (;;) {
		if (between_records(decoder))
			nr = decode_quickly(&decoder->counts, layouts, bytes, output, nr);
		if (nr == output.room || bytes->at == bytes->end)
			return nr;
		nr += decode_and_learn(decoder, layouts, bytes, output_at(&output, nr));
	}
}

void spe_decoder_break(struct spe_decoder *decoder)
{
	decoder->size += decoder->cut_size;
	decoder->cut_size = 0;
	if (decoder->size)
		lose_record(decoder, false);
	decoder->after_damage = false;
}

/* Whether @decoder, a copy, would come to a record in @bytes and lose nothing on the way. */
static bool goes_on_cleanly(struct spe_decoder decoder, struct spe_bytes bytes)
{
	u64 lost = lost_bytes(&decoder);
	struct spe_record record;

	return decode_slowly(&decoder, &bytes, &record) && lost == lost_bytes(&decoder);
}

void spe_decoder_resume(struct spe_decoder *decoder, const struct spe_bytes *bytes)
{
	if (!decoder->cut_size || !goes_on_cleanly((struct spe_decoder){}, *bytes))
		return;
	/* Any bytes at all would complete a timestamp, and its record with it. */
	if (decoder->cut[0] == SPE_HDR_TIMESTAMP || !goes_on_cleanly(*decoder, *bytes))
		spe_decoder_break(decoder);
}
