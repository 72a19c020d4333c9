// SPDX-License-Identifier: MIT
#include "etm/deframe.h"

/* Bit 0 of each even byte, in half a frame. */
#define ID_BITS UINT64_C(0x0001000100010001)

static bool names_id(const u8 *frame)
{
	return (get_le64(frame) | get_le64(frame + 8)) & ID_BITS;
}

/* Moves bit k of four flags to bit 16k. */
static u64 spread(unsigned int flags)
{
	return (flags * UINT64_C(0x0000200040008001)) & ID_BITS;
}

/* Writes a whole frame's size, of which the last byte is scratch. */
static void unpack_plain(const u8 *frame, u8 *out)
{
	u8 flags = frame[CS_FRAME_FLAGS];

	put_le64(out, get_le64(frame) | spread(flags & 0xf));
	put_le64(out + 8, get_le64(frame + 8) | spread(flags >> 4));
}

void cs_frame_unpack(const u8 *bytes, u8 *id, struct cs_frame *frame)
{
	unsigned int flags = bytes[CS_FRAME_FLAGS], size = 0;
	u8 current = *id;

	for (int i = 0; i < CS_FRAME_FLAGS; i += 2, flags >>= 1) {
		u8 odd_id = current;

		if (bytes[i] & 1) {
			current = bytes[i] >> 1;
			if (!(flags & 1))
				odd_id = current;
		} else {
			frame->data[size] = bytes[i] | (flags & 1);
			frame->ids[size++] = current;
		}
		if (i + 1 < CS_FRAME_FLAGS) {
			frame->data[size] = bytes[i + 1];
			frame->ids[size++] = odd_id;
		}
	}
	frame->size = size;
	*id = current;
}

bool cs_frame_is_barrier(const u8 *bytes)
{
	const u64 two_syncs = (u64)CS_FRAME_SYNC << 32 | CS_FRAME_SYNC;

	return get_le64(bytes) == two_syncs && get_le64(bytes + 8) == two_syncs;
}

size_t cs_frames_plain(const u8 *frames, size_t size)
{
	size_t at = 0;

	while (at < size && !names_id(frames + at))
		at += CS_FRAME_SIZE;
	return at;
}

size_t cs_frames_extract(const u8 *frames, size_t size, u8 id, u8 wanted, u8 *out, size_t enough)
{
	size_t copied = 0;

	for (const u8 *p = frames; p < frames + size && copied < enough; p += CS_FRAME_SIZE) {
		struct cs_frame frame;

		if (!names_id(p)) {
			if (id == wanted) {
				unpack_plain(p, out + copied);
				copied += CS_FRAME_FLAGS;
			}
		} else if (id == wanted || memchr(p, wanted << 1 | 1, CS_FRAME_FLAGS)) {
			/* Frames that only pass between other IDs leave @id stale, but unwanted. */
			cs_frame_unpack(p, &id, &frame);
			for (unsigned int i = 0; i < frame.size; i++) {
				out[copied] = frame.data[i];
				copied += frame.ids[i] == wanted;
			}
		}
	}
	return copied;
}
