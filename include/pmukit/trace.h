/* SPDX-License-Identifier: MIT */
/*
 * Decoding Arm SPE, CoreSight ETM and ordinary samples into rows, from a recording or a live ring.
 *
 * One thread at a time may use a trace; separate traces share nothing. Damaged trace is no error:
 * it is skipped, and counted in the totals. <pmukit/error.h> says how calls fail; any of them can
 * fail with ENOMEM.
 *
 * Structures that the library returns may gain members at their end. Those that the caller fills
 * start with their size, and a member that the caller's header lacks counts as 0.
 */
#ifndef PMUKIT_TRACE_H
#define PMUKIT_TRACE_H

#include <stddef.h>
#include <stdint.h>

#include <pmukit/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In a number below: the trace does not say. All ones, if it is unsigned. */
#define PMUKIT_UNKNOWN (-1)

struct pmukit_trace;

enum pmukit_row_kind {
	PMUKIT_ROW_SPE, /* a sampled operation */
	PMUKIT_ROW_RANGE, /* ETM: instructions that ran one after another */
	PMUKIT_ROW_EXCEPTION, /* ETM: the address is the preferred return address */
	PMUKIT_ROW_GAP, /* ETM: trace is missing here */
	PMUKIT_ROW_SAMPLE, /* an ordinary sample: only with PMUKIT_TRACE_SAMPLES */
};

enum pmukit_operation {
	PMUKIT_OP_OTHER,
	PMUKIT_OP_LOAD,
	PMUKIT_OP_STORE,
	PMUKIT_OP_BRANCH,
};

/* The last instruction of a range. */
enum pmukit_branch {
	PMUKIT_BRANCH_NONE,
	PMUKIT_BRANCH_JUMP,
	PMUKIT_BRANCH_CALL,
	PMUKIT_BRANCH_INDIRECT_JUMP,
	PMUKIT_BRANCH_INDIRECT_CALL,
	PMUKIT_BRANCH_RETURN,
	PMUKIT_BRANCH_EXCEPTION_RETURN,
};

/* Members of the other protocol are PMUKIT_UNKNOWN, but for @events. */
struct pmukit_row {
	int32_t kind; /* enum pmukit_row_kind */
	int32_t cpu, pid, tid; /* live trace has only the tid, which is its context ID */
	uint64_t time; /* ns; the counter's ticks in live trace and bare bytes */
	uint64_t address; /* the PC, or the start of a range */
	const char *comm; /* or NULL; lasts until the trace is closed */
	const char *program; /* its path as recorded, likewise */
	int32_t el;

	/* ETM */
	int32_t trace_id;
	uint64_t end; /* exclusive */
	int64_t instructions;
	int32_t branch; /* enum pmukit_branch */
	int32_t conditional, taken; /* 0 or 1 */
	int32_t exception; /* its number in the trace */

	/* SPE */
	int32_t operation; /* enum pmukit_operation */
	int32_t subclass; /* the operation packet's payload */
	uint64_t events; /* the events packet's bits; 0 if there was none */
	uint64_t va, pa, target, prev_target;
	uint64_t source;
	int32_t total_latency, issue_latency, translation_latency;

	/* An ordinary sample has this, and may have @operation, @va, @pa and @total_latency. */
	uint64_t period;
};

struct pmukit_trace_options {
	size_t size; /* sizeof(struct pmukit_trace_options) */
	uint64_t flags;
	const char *symfs; /* look for programs under this directory; or NULL */
	const char *buffer; /* decode only this buffer of a snapshot; or NULL */
};

#define PMUKIT_TRACE_RAW_SPE 1 /* the input is bare SPE bytes */
#define PMUKIT_TRACE_OPENCSD 2 /* leave all ETM trace to OpenCSD */
/* If there is no Arm trace, the rows are the ordinary samples of the first event that has any. */
#define PMUKIT_TRACE_SAMPLES 4
#define PMUKIT_TRACE_STACKS  8 /* follow calls, for pmukit_trace_location() */

/**
 * pmukit_trace_open() - open a perf.data file or directory, or an OpenCSD snapshot directory
 * @path: "-" reads standard input to its end
 * @options: may be NULL; not needed after the call
 *
 * The file must not shrink while it is open. A recording with nothing to decode opens, and has no rows.
 * EINVAL: it is no recording, or its metadata is unusable. E2BIG: @options sets a member or flag
 * that this version lacks. Otherwise it fails as open() and mmap() do.
 * Release the result with pmukit_trace_close(), which accepts NULL.
 */
struct pmukit_trace *pmukit_trace_open(const char *path, const struct pmukit_trace_options *options,
				       struct pmukit_error *err);
void pmukit_trace_close(struct pmukit_trace *trace);

/* One ETMv4 or ETE trace unit, and the memory that it ran. */
struct pmukit_etm_source {
	size_t size; /* sizeof(struct pmukit_etm_source) */
	/*
	 * Copy up to @size bytes of code at @address to @buffer, and return how many; 0 if there is
	 * none. @tid is the traced context ID, or PMUKIT_UNKNOWN. Called from pmukit_trace_next().
	 */
	size_t (*read_memory)(void *arg, int32_t tid, uint64_t address, void *buffer, size_t size);
	void *arg;
	uint32_t trcconfigr, trcidr0, trcidr1, trcidr2, trcidr8, trcdevarch;
	uint32_t trace_id; /* its ID in the CoreSight frames; 0 if the bytes are not in frames */
	uint32_t flags; /* PMUKIT_TRACE_OPENCSD, or 0 */
};

/**
 * pmukit_trace_open_live() - decode the bytes of one AUX ring, as pmukit_trace_feed() gives them
 * @etm: NULL for SPE; not needed after the call
 *
 * EINVAL: @etm has no callback, or a trace ID that cannot be. E2BIG: as for pmukit_trace_open().
 */
struct pmukit_trace *pmukit_trace_open_live(const struct pmukit_etm_source *etm,
					    struct pmukit_error *err);

/**
 * pmukit_trace_feed() - add a copy of @size bytes, which may be cut anywhere, to a live trace
 * @last: non-zero if later bytes do not follow on from these
 *
 * Set @last at the end of the trace, and of each ETM AUX record or partial SPE one. An SPE record
 * is ready as soon as it is whole; ETM rows are ready after @last. EINVAL: @trace is not live.
 */
int pmukit_trace_feed(struct pmukit_trace *trace, const void *bytes, size_t size, int last,
		      struct pmukit_error *err);

/**
 * pmukit_trace_next() - get the next row, in time order across CPUs
 * @row: set to a row that lasts until the next call
 *
 * Returns 1; or 0 at the end of a recording, and when a live trace needs more bytes.
 */
int pmukit_trace_next(struct pmukit_trace *trace, const struct pmukit_row **row,
		      struct pmukit_error *err);

/* The function that holds the latest row's address, demangled; or NULL. Lasts as @comm does. */
const char *pmukit_trace_symbol(const struct pmukit_trace *trace);

/* Code, as it is in every process and on every machine. What is not known is NULL. */
struct pmukit_location {
	const char *program; /* a path at which its build was recorded */
	const char *build_id; /* in lower-case hex */
	const char *symbol; /* demangled */
	uint64_t address; /* as objdump and addr2line have it; or PMUKIT_UNKNOWN */
};

/**
 * pmukit_trace_location() - where the latest row is, and who called it
 * @depth: 0 for the row itself, 1 for the instruction that called its function, and so on
 *
 * The result lasts until the next call on @trace. It is NULL for a gap, and past the outermost caller
 * that the recording shows. Only ETM trace and call chains show any, with PMUKIT_TRACE_STACKS.
 */
const struct pmukit_location *pmukit_trace_location(struct pmukit_trace *trace, size_t depth);

struct pmukit_loss {
	const char *reason; /* as in "pmukit info --json", such as "truncated" or "no_sync" */
	const char *subject; /* such as the path of a missing program; or NULL */
	const char *cure;
	uint64_t count;
	uint64_t bytes; /* part of the undecodable bytes; 0 for trace that never reached us */
	uint64_t time;
	int32_t cpu;
};

/* The three kinds of bytes add up to all that was decoded so far. */
struct pmukit_totals {
	uint64_t decoded_bytes, padding_bytes, undecodable_bytes;
	uint64_t records; /* SPE records, or ordinary samples */
	uint64_t ranges, instructions; /* ETM */
	int32_t simulated; /* non-zero if a test PMU made the recording */
};

/*
 * These are up to date whenever pmukit_trace_next() has returned 0, and last until the next call
 * on @trace. @index counts from 0; past the last loss, the result is NULL.
 */
const struct pmukit_totals *pmukit_trace_totals(struct pmukit_trace *trace);
const struct pmukit_loss *pmukit_trace_loss(struct pmukit_trace *trace, size_t index);

#ifdef __cplusplus
}
#endif

#endif /* PMUKIT_TRACE_H */
