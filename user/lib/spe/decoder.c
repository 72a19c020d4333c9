// SPDX-License-Identifier: MIT
#include "spe/decoder.h"
#include "spe/fast.h"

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
		spe_fill_brief(record, decoder->fields, decoder->has, decoder->op_class);
		spe_fill_details(record, decoder->fields);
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

size_t spe_decode(struct spe_decoder *decoder, struct spe_layouts *layouts, struct spe_bytes *bytes,
		  struct spe_output output)
{
	size_t nr = 0;

	for (;;) {
		if (between_records(decoder))
			nr += spe_decode_known(&decoder->counts, layouts, bytes,
					       (struct spe_output){ output.records + nr,
								    output.room - nr,
								    output.brief });
		if (nr == output.room || bytes->at == bytes->end)
			return nr;
		nr += decode_and_learn(decoder, layouts, bytes, output.records + nr);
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
