/* SPDX-License-Identifier: MIT */
/*
 * The one thing that every source yields and every later stage reads. An SPE record, an ETM range
 * and a PERF_RECORD_SAMPLE are each a sample, and so is a range that ran a million times.
 *
 * A consumer says what it needs (enum need), and members that it did not ask for hold garbage. So do
 * those whose flag is clear. Pointers last as long as the trace.
 */
#ifndef SOURCE_SAMPLE_H
#define SOURCE_SAMPLE_H

#include "base/branch.h"
#include "base/map.h"
#include "input/loss.h"
#include "process/process.h"

/* Stages pass samples on in batches of at most this many, which stay in the first-level cache. */
#define SAMPLE_BATCH MAP_BATCH

#define NO_ADDRESS UINT64_MAX
#define NO_EL	   UINT8_MAX

/* What a consumer wants. A pass does no more work than these ask for. */
enum need {
	NEED_LOCATIONS = 1 << 0,
	/* Ranges come one by one with their own times, and with exceptions and gaps among them. */
	NEED_TIMES = 1 << 1,
	/* The members of struct sample from @va on. */
	NEED_DETAILS = 1 << 2,
	/* A sample that has a branch stack is replaced by one sample for each branch. */
	NEED_BRANCHES = 1 << 3,
	/* The mapping and location of each branch target. */
	NEED_TARGETS = 1 << 4,
	NEED_STACKS = 1 << 5,
	/* A caller's frame is the calling instruction, where it would else be the function. */
	NEED_CALL_SITES = 1 << 6,
	/* A worker gets all the samples of one stream in order, and then those of another. */
	NEED_STREAM_ORDER = 1 << 7,
	/* Samples that fail the filter come too, with SAMPLE_EXCLUDED. */
	NEED_EXCLUDED = 1 << 8,
	/* A sample's @time, @when and @order. NEED_TIMES and NEED_TARGETS imply it. */
	NEED_CLOCK = 1 << 9,
	/*
	 * With stacks: ranges in one function, with only jumps between them, may come as one. It has the
	 * start of the first and the end of the last. This holds only if every consumer allows it.
	 */
	ALLOW_JOINED_RANGES = 1 << 16,
};

enum sample_kind {
	SAMPLE_OPERATION, /* one sampled instruction, which the hardware followed: SPE */
	SAMPLE_RANGE, /* instructions that ran one after another */
	SAMPLE_EXCEPTION, /* the address is the preferred return address, or NO_ADDRESS */
	SAMPLE_GAP, /* trace is missing between the samples before and after */
	SAMPLE_EVENT, /* where a counter overflowed: an ordinary sample */
	SAMPLE_BRANCH, /* an entry of an ordinary sample's branch stack */
};

/* What an operation was, and what happened to it. A profile counts each of these. */
enum trait {
	TRAIT_LOAD,
	TRAIT_STORE,
	TRAIT_BRANCH,
	TRAIT_WRITE, /* a store or an atomic */
	TRAIT_LATENCY, /* these three: the sample has that latency */
	TRAIT_ISSUE_LATENCY,
	TRAIT_TRANSLATION_LATENCY,
	TRAIT_CACHED, /* it accessed or missed some level of data cache */
	TRAIT_L1, /* it accessed or missed this level */
	TRAIT_L1_MISS,
	TRAIT_LLC,
	TRAIT_LLC_MISS,
	TRAIT_TLB,
	TRAIT_TLB_MISS,
	TRAIT_PEER, /* its data came from another core's cache */
	TRAIT_OUTCOME, /* a branch that retired, of which the next two are known */
	TRAIT_TAKEN,
	TRAIT_MISPREDICT,
	TRAIT_PREDICATED, /* an SVE or SME operation that a predicate governs */
	TRAIT_PARTIAL,
	TRAIT_EMPTY,
	TRAIT_SPECULATED, /* it was on a wrong path, and never retired */
	NR_TRAITS
};

/* The top byte of a sample's traits is its data source: an index into data_source_names. */
#define DATA_SOURCE_SHIFT 24
#define NR_DATA_SOURCES	  64

enum sample_flag {
	SAMPLE_HAS_OPERATION = 1 << 0, /* it is known to be a load, a store, a branch or none */
	SAMPLE_HAS_VA = 1 << 1,
	SAMPLE_HAS_PA = 1 << 2,
	SAMPLE_HAS_TARGET = 1 << 3,
	SAMPLE_HAS_PREV_TARGET = 1 << 4,
	SAMPLE_HAS_EVENTS = 1 << 5,
	SAMPLE_HAS_SOURCE = 1 << 6,
	SAMPLE_HAS_SUBCLASS = 1 << 7,
	SAMPLE_CONDITIONAL = 1 << 8, /* of the branch that ends a range */
	SAMPLE_AFTER_GAP = 1 << 9, /* the tracer was off, or trace was lost, just before this */
	SAMPLE_AFTER_LOSS = 1 << 10, /* the latter */
	/* The later stages set the rest. */
	SAMPLE_IN_FILE = 1 << 11, /* the location's address is the file's own */
	SAMPLE_CALLED = 1 << 12, /* with stacks: a call or an exception entered its function */
	SAMPLE_CONTINUED = 1 << 13, /* it is the rest of a split range or of a branch stack */
	SAMPLE_EXCLUDED = 1 << 14,
	SAMPLE_HAS_CYCLES = 1 << 15, /* of a range, with NEED_TIMES: the source sets this one */
};

/*
 * Code, as it is in every process and on every machine. The address is what objdump and addr2line
 * use. If the program's file is absent it is the offset in that file, and with no mapping at all it
 * is the run-time address.
 */
struct location {
	struct image *program; /* from image_program(); NULL in no mapping */
	u64 address;
};

/* Who ran the code. Numbers are -1 and pointers NULL where the recording does not say. */
struct context {
	const struct mapping *mapping; /* of the sample's address */
	const char *comm;
	s32 cpu;
	s32 pid;
	s32 tid;
	s32 space; /* the pid to look other addresses up in; a snapshot has these but no pids */
};

/* A function on a call stack. Equal stacks are equal pointers. */
struct frame {
	const struct frame *caller; /* NULL in the outermost frame, which stands for the thread */
	struct image *program; /* NULL for the thread, and in no mapping */
	const struct symbol *symbol; /* or NULL; of an inlined function, the one that it is in */
	const struct symbol *inlined; /* the function, if it was inlined; else NULL */
	const char *comm; /* of the thread's frame, if it is known */
	u64 entry; /* where code with no symbol was entered, in its file; or 0 */
	u64 call_site; /* with NEED_CALL_SITES, a caller's instruction, as a location; else 0 */
	u64 depth; /* 0 for the thread */
};

struct sample {
	struct context context;
	u64 address; /* at run time: the instruction, or the start of a range */
	u64 time; /* ns, or ticks if the recording cannot convert them; or NO_TIME */
	u64 when; /* what to give the process table as its time */
	u64 count; /* how often it happened */
	u32 traits; /* a bit for each enum trait, and the data source */
	u32 latency; /* in cycles; or an ordinary sample's weight; or the cycles of a range */
	u32 instructions; /* 1, except in a range; 0 in an exception or a gap */
	u16 flags;
	u8 kind; /* enum sample_kind */
	u8 el; /* the exception level, or NO_EL */
	struct location location;
	u64 order; /* what samples are merged by: the time, else the best guess at it, else 0 */
	u64 events; /* the source's own event bits; 0 if it has none */

	union {
		struct { /* of a range, an exception or a gap */
			u64 end; /* exclusive */
			u16 exception; /* its number in the trace */
			u8 branch; /* enum branch_kind of the last instruction */
			u8 last_size; /* that instruction's bytes */
			u8 trace_id; /* 0 if it has none */
		};
		struct { /* of the other kinds */
			u64 period; /* of an ordinary sample: the events that it stands for */
			u16 issue_latency;
			u16 translation_latency;
			u16 subclass; /* the source's own code for the operation */
		};
	};
	u64 target; /* of a branch, at run time; in a range it needs no NEED_DETAILS */
	const struct frame *stack; /* the innermost frame */
	u32 stream; /* the samples of one stream are in program order */
	u32 joined; /* the further ranges that a joined one stands for; else 0 */

	u64 va;
	u64 pa;
	/* Where the run of instructions that ends here began; NO_ADDRESS if that is not known. */
	u64 prev_target;
	u64 source; /* the source's own code for where the data came from */
	const void *record; /* private to the source */
	const struct mapping *target_mapping;
	struct location target_location;
};

/* "l1", "dram" and so on, then "source_N" and "other". Entry 0, and those at the end, are NULL. */
extern const char *const data_source_names[NR_DATA_SOURCES];
/* "other", "load", "store" and "branch", then NULL. */
extern const char *const operation_names[];

enum operation {
	OPERATION_OTHER,
	OPERATION_LOAD,
	OPERATION_STORE,
	OPERATION_BRANCH,
	OPERATION_UNKNOWN,
};

static inline bool sample_is(const struct sample *sample, enum trait trait)
{
	return sample->traits >> trait & 1;
}

static inline enum operation sample_operation(const struct sample *sample)
{
	/* The first three traits exclude each other. Their order follows no pattern, so no branch. */
	u32 kinds = sample->traits & 7;

	return kinds - kinds / 4 + OPERATION_UNKNOWN * !(sample->flags & SAMPLE_HAS_OPERATION);
}

/* False for an exception or a gap, which only mark a place in the stream. */
static inline bool sample_ran(const struct sample *sample)
{
	return sample->kind != SAMPLE_EXCEPTION && sample->kind != SAMPLE_GAP;
}

/* Instructions for a range, and samples for the other kinds. */
static inline u64 sample_weight(const struct sample *sample)
{
	return sample->count * sample->instructions;
}

/* How far past the sample's address its last instruction is, which may be a branch. */
static inline u64 sample_last_offset(const struct sample *sample)
{
	return sample->kind == SAMPLE_RANGE ? sample->end - sample->last_size - sample->address : 0;
}

/* An order that is the same in every run. */
int location_compare(struct location a, struct location b);
/* The traits' bits for the data source @name, which is one of data_source_names. */
u32 data_source_traits(const char *name);
/* Likewise for one that is known only by its number. */
u32 unnamed_data_source_traits(u64 number);
/* NULL if it has no data source, or one that is known only by its number. */
const char *sample_source_name(const struct sample *sample);
/* The function's name, or the thread's; NULL if it has none. */
const char *frame_name(const struct frame *frame);

#endif /* SOURCE_SAMPLE_H */
