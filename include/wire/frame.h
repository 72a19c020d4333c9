/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * CoreSight frames, which interleave the bytes of several tracers. An even byte with bit 0 set
 * names a trace ID. Any other even byte is data, whose own bit 0 is kept in the frame's last byte.
 */
#ifndef WIRE_FRAME_H
#define WIRE_FRAME_H

#include <wire/types.h>

#define CS_FRAME_SIZE  16
#define CS_FRAME_FLAGS 15 /* the byte whose bit k belongs to byte 2k */
#define CS_FRAME_SYNC  0x7fffffff /* four in one frame are a barrier */

#define CS_ID_PADDING	  0x00
#define CS_ID_MIN	  0x01
#define CS_ID_MAX	  0x6f
#define CS_ID_LEGACY(cpu) (0x10 + 2 * ((cpu) % 48))

/* The most that cs_frame_put() of @size bytes and then cs_frame_flush() write together. */
#define CS_FRAMED_MAX(size) (((size) / CS_FRAME_FLAGS + 3) * CS_FRAME_SIZE)

/* A frame being filled. All zeros is the state to start in. */
struct cs_framer {
	u8 frame[CS_FRAME_SIZE];
	u8 used;
	u8 id_byte; /* the last one written, or 0 */
};

static inline u8 *cs_frame_advance(struct cs_framer *f, u8 *out)
{
	if (++f->used < CS_FRAME_FLAGS)
		return out;
	memcpy(out, f->frame, CS_FRAME_SIZE);
	f->frame[CS_FRAME_FLAGS] = 0;
	f->used = 0;
	return out + CS_FRAME_SIZE;
}

static inline u8 *cs_frame_data(struct cs_framer *f, u8 *out, u8 byte)
{
	if (f->used % 2 == 0) {
		f->frame[CS_FRAME_FLAGS] |= (byte & 1) << (f->used / 2);
		byte &= ~1;
	}
	f->frame[f->used] = byte;
	return cs_frame_advance(f, out);
}

static inline u8 *cs_frame_select(struct cs_framer *f, u8 *out, u8 id)
{
	unsigned int pair = f->used / 2, even = 2 * pair;
	u8 id_byte = id << 1 | 1;

	if (f->id_byte == id_byte)
		return out;
	/* An ID needs an even place: it goes before the last data byte, flagged as delayed. */
	if (f->used % 2) {
		f->frame[f->used] = f->frame[even] | ((f->frame[CS_FRAME_FLAGS] >> pair) & 1);
		f->frame[CS_FRAME_FLAGS] |= 1 << pair;
	}
	f->frame[even] = id_byte;
	f->id_byte = id_byte;
	return cs_frame_advance(f, out);
}

/* Adds bytes of the tracer @id, writes each frame that fills at @out, and returns their end. */
static inline u8 *cs_frame_put(struct cs_framer *f, u8 *out, u8 id, const u8 *data, size_t size)
{
	if (size)
		out = cs_frame_select(f, out, id);
	for (size_t i = 0; i < size; i++)
		out = cs_frame_data(f, out, data[i]);
	return out;
}

/* Pads and writes the unfinished frame, if any. The next frame will start with an ID. */
static inline u8 *cs_frame_flush(struct cs_framer *f, u8 *out)
{
	if (f->used)
		out = cs_frame_select(f, out, CS_ID_PADDING);
	while (f->used)
		out = cs_frame_data(f, out, 0);
	f->id_byte = 0;
	return out;
}

/* A whole frame of padding. */
static inline u8 *cs_put_padding_frame(u8 *out)
{
	memset(out, 0, CS_FRAME_SIZE);
	out[0] = CS_ID_PADDING << 1 | 1;
	return out + CS_FRAME_SIZE;
}

/* A barrier, which tells decoders that trace was lost and that they must find sync again. */
static inline u8 *cs_put_barrier(u8 *out)
{
	for (int i = 0; i < CS_FRAME_SIZE / 4; i++)
		out = wire_put_le(out, CS_FRAME_SYNC, 4);
	return out;
}

#endif /* WIRE_FRAME_H */
