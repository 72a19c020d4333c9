/* SPDX-License-Identifier: MIT */
/* What decoding yields: rows, each with its thread and mapping, and counted ETM ranges. */
#ifndef TRACE_ROW_H
#define TRACE_ROW_H

#include "etm/range.h"
#include "process/process.h"
#include "spe/record.h"
#include "trace/loss.h"

#define TRACE_NO_EL	 ETM_NO_EL
#define TRACE_NO_ADDRESS ETM_NO_ADDRESS

enum row_kind {
	ROW_SPE,
	ROW_RANGE, /* instructions that ran one after another */
	ROW_EXCEPTION, /* start is the preferred return address, or TRACE_NO_ADDRESS */
	ROW_GAP, /* trace is missing between the rows before and after */
};

/* Who ran the code, and where. Numbers are -1 and pointers NULL where the trace does not say. */
struct trace_place {
	const struct mapping *mapping; /* of the PC, or of the range's start */
	const char *comm; /* lives as long as the trace */
	s32 cpu;
	s32 pid;
	s32 tid;
};

struct trace_row {
	u64 time; /* ns, or TRACE_NO_TIME */
	u64 order; /* what rows are merged by: the time, else the best guess at it, else 0 */
	struct trace_place place;
	u32 kind; /* enum row_kind */
	u32 stream; /* rows of one stream follow each other in program order */
	union {
		struct spe_record spe;
		struct trace_range range;
	};
};

struct trace_row_list {
	struct trace_row *items;
	size_t nr;
	size_t room;
};

/* A range that ran @count times. One range may come in several edges, which add up. */
struct trace_edge {
	struct trace_place place;
	struct trace_range range;
	u64 target; /* where a taken branch went; TRACE_NO_ADDRESS if not taken or not known */
	u64 count;
};

static inline u64 row_address(const struct trace_row *row)
{
	return row->kind == ROW_SPE ? row->spe.pc : row->range.start;
}

#endif /* TRACE_ROW_H */
