/* SPDX-License-Identifier: MIT */
/* What became of every trace byte, and what never reached the file. */
#ifndef INPUT_LOSS_H
#define INPUT_LOSS_H

#include "base/array.h"
#include "base/map.h"

#define NO_TIME UINT64_MAX

enum loss_reason {
	/* Trace that is not in the file. These are events, and have no bytes in the sum. */
	LOSS_TRUNCATED, /* AUX flag */
	LOSS_COLLISION, /* AUX flag */
	LOSS_PARTIAL, /* AUX flag */
	LOSS_RECORDS, /* PERF_RECORD_LOST; count is the records lost */
	LOSS_NO_AUX_DATA, /* an AUX record whose bytes no AUXTRACE record holds */
	LOSS_OVERFLOW, /* the tracer or the sink says so, in the trace */
	LOSS_CUT_FILE, /* the recording ends early, or its records are damaged */
	LOSS_NOT_STARTED, /* the driver could not enable the tracer */
	LOSS_UNTRACED, /* these two count nanoseconds of CPU time */
	LOSS_UNTRACED_CPU,

	/* Bytes that are in the file, and undecodable. */
	LOSS_NO_SYNC,
	LOSS_DAMAGED,
	LOSS_UNFINISHED, /* a record, packet or frame whose end is missing */
	LOSS_NO_AUX_RECORD, /* ETM bytes that no AUX record covers */
	LOSS_NO_METADATA,
	LOSS_UNKNOWN_ID, /* subject: the trace ID */
	LOSS_SHARED_ID, /* subject: the trace ID, which several CPUs have */
	LOSS_UNSUPPORTED, /* subject: what it is, such as "Intel PT" or "STM" */

	/* Packets that were read, but not followed through the code; bytes may be 0. */
	LOSS_MISSING_PROGRAM, /* subject: its path */
	LOSS_WRONG_PROGRAM, /* subject: its path */
	LOSS_UNMAPPED, /* an address in no known mapping */
	LOSS_NO_PROCESS, /* several processes ran, and have different code at the address */

	/* Trace that was decoded, and so has no bytes in the sum, but that is not fully understood. */
	LOSS_WRONG_CODE, /* subject: the program's path; counts contradictions */
	LOSS_NO_THREAD, /* counts records, or instructions */

	NR_LOSS_REASONS
};

struct loss_text {
	const char *name; /* for programs, such as "no_sync" */
	const char *what;
	const char *cure; /* like every message of the library, it names no option of the command */
	const char *snapshot_cure; /* where the cure for a perf.data does not apply; else NULL */
};

extern const struct loss_text loss_texts[NR_LOSS_REASONS];

static inline const char *loss_cure(enum loss_reason reason, bool in_snapshot)
{
	const struct loss_text *text = &loss_texts[reason];

	return in_snapshot && text->snapshot_cure ? text->snapshot_cure : text->cure;
}

/* Losses with equal keys merge, so their number follows the chunks and not the damage. */
struct loss {
	struct loss_key {
		u64 chunk; /* any number that is the same in every run */
		const char *subject; /* NULL, or text that lives as long as the trace */
		s32 cpu; /* -1 if unknown */
		u32 reason;
	} key;
	u64 count;
	u64 bytes; /* part of the undecodable bytes */
	u64 time; /* of the first, or NO_TIME */
};

void loss_merge(struct loss *sum, const struct loss *loss);
/* By reason, then subject; for qsort(). */
int loss_compare_causes(const void *left, const void *right);

/* Each worker fills its own; decoded, padding and undecodable bytes add up to the trace's. */
struct tally {
	u64 decoded;
	u64 padding;
	u64 undecodable; /* only tally_lose() adds to this */
	u64 records; /* SPE records, or ordinary samples */
	u64 ranges;
	u64 instructions;
	u64 fast_bytes; /* ETM bytes that the fast path took, and that OpenCSD took */
	u64 opencsd_bytes;
	u64 unknown_packets; /* SPE records with an index or a class that has no name */
	u64 events_seen; /* every SPE event bit that was set */
	bool replaced_code; /* ETM trace with no times ran where an exec put one program over another */
	struct map losses; /* of struct loss */
	bool out_of_memory;
};

void tally_init(struct tally *tally);
void tally_free(struct tally *tally);

/* Cannot fail: a lack of memory is remembered, and fails the pass. */
void tally_lose(struct tally *tally, const struct loss *loss);
/* The file is not whole. @why lasts as long as the trace. */
void tally_lose_file(struct tally *tally, const char *why);
void tally_add(struct tally *sum, const struct tally *part);

#endif /* INPUT_LOSS_H */
