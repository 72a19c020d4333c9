/* SPDX-License-Identifier: MIT */
/* Taking CoreSight frames apart. Sizes count whole frames' bytes; <wire/frame.h> has the format. */
#ifndef ETM_DEFRAME_H
#define ETM_DEFRAME_H

#include <wire/frame.h>

#define CS_NR_IDS  128
#define CS_ID_NONE CS_NR_IDS /* no frame has named one yet */

/* A frame's data bytes, each with its trace ID. */
struct cs_frame {
	u8 data[CS_FRAME_FLAGS];
	u8 ids[CS_FRAME_FLAGS];
	unsigned int size;
};

/* *@id is the ID in force, before and after. */
void cs_frame_unpack(const u8 *bytes, u8 *id, struct cs_frame *frame);

bool cs_frame_is_barrier(const u8 *bytes);

/* How many of the first @size bytes are frames that name no ID, and so hold 15 bytes of data. */
size_t cs_frames_plain(const u8 *frames, size_t size);

/*
 * Copy the data of @wanted from @frames, which start with @id in force, until @out holds at least
 * @enough bytes. It needs room for CS_FRAME_SIZE more. Gives the number of bytes copied.
 */
size_t cs_frames_extract(const u8 *frames, size_t size, u8 id, u8 wanted, u8 *out, size_t enough);

#endif /* ETM_DEFRAME_H */
