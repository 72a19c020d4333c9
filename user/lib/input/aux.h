/* SPDX-License-Identifier: MIT */
/*
 * Matches AUX records with their bytes. The kernel announces trace in AUX records, by its offset in
 * a ring, and the recorder copies it to AUXTRACE buffers that say the same of theirs. Either may be
 * missing, and the buffers of an overwritten ring may overlap.
 */
#ifndef INPUT_AUX_H
#define INPUT_AUX_H

#include "input/recording.h"

/* A buffer's size is rounded up to this, with zeros. */
#define AUX_BUFFER_ALIGNMENT 8

enum aux_span_kind {
	AUX_ANNOUNCED, /* by the span's record */
	AUX_UNANNOUNCED,
	AUX_REPEATED, /* unannounced, and in a neighbouring snapshot too */
	AUX_ROUNDING, /* the zeros at a buffer's end, which were never in the ring */
};

/* Part of a buffer. It is empty for a record that announces no bytes, and has only flags. */
struct aux_span {
	const struct aux_buffer *buffer;
	const struct aux_record *record; /* NULL unless it is announced */
	u64 start; /* these two are offsets in the buffer */
	u64 end;
	u64 skipped; /* the bytes of the record that come before the span */
	enum aux_span_kind kind;
};

struct aux_span_list {
	struct aux_span *items;
	size_t nr;
	size_t room;
};

enum aux_overwrites {
	AUX_ALL_KEPT, /* the recorder kept up with the ring */
	AUX_SNAPSHOTS, /* it read the ring only now and then, so most trace is not in the file */
	AUX_SNAPSHOTS_UNPLACED, /* likewise, and offsets cannot be trusted to find it */
};

/*
 * Cut every buffer into spans, in the file's order, and add to @tally the records whose bytes are
 * absent. False if memory ran out. The caller frees @spans.
 */
bool aux_match(const struct recording *recording, enum aux_overwrites overwrites,
	       struct aux_span_list *spans, struct tally *tally);

/* Equal for the buffers of one ring. Rings that follow a thread are negative. */
static inline s64 aux_ring(s32 cpu, s32 tid)
{
	return cpu >= 0 ? cpu : -1 - (s64)(u32)tid;
}

#endif /* INPUT_AUX_H */
