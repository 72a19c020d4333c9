/* SPDX-License-Identifier: MIT */
/*
 * Follows one thread's calls and returns through its ranges. A stack is the return addresses that
 * the trace itself has shown: a call adds one, and a return to one ends every frame above it. So a
 * tail call, a PLT stub and a cold part need no rule, and stripped code is like any other.
 *
 * Only where control arrives at none of those addresses, as after longjmp(), a C++ throw or lost
 * trace, do the bounds of functions decide: the stack goes back to the innermost frame of the
 * function that control arrived in.
 */
#ifndef PROFILE_UNWIND_H
#define PROFILE_UNWIND_H

#include "profile/frames.h"

/* Where a function left off. */
struct departure {
	struct location last; /* its latest instruction */
	u64 end; /* the run-time address after that */
	u64 next; /* where it should go on; or NO_ADDRESS */
	u8 branch; /* enum branch_kind, if it took one that has yet to be followed */
	bool interrupted; /* by an exception */
};

/* The start of a range. */
struct arrival {
	struct location location;
	u64 address;
	const char *comm;
	u16 flags; /* of its sample */
};

/* One call of a function that has not returned. */
struct activation {
	struct departure left;
	struct location entry; /* where it was called; no program if that was not seen */

	/* These are worked out on demand, and are NULL until then. */
	const struct frame *caller;
	const struct frame *frame; /* for the code in @span */
	struct code_span_key span;
	const struct saved_activation *saved;
};

struct call_stack {
	ARRAY(struct activation) calls; /* the last is running */
	u64 excess; /* calls past the limit that have not returned */
	const char *comm;
};

/* How a range was reached. */
enum route {
	ROUTE_PLAIN, /* within a function, or by a jump or by falling into the next */
	ROUTE_CALL, /* or an exception */
	ROUTE_OTHER, /* a return, or no route that the trace shows */
};

/* Bring @stack up to date for a range that starts. A lack of memory is noted in @cache. */
enum route unwind_arrive(struct call_stack *stack, struct frame_cache *cache,
			 const struct arrival *arrival);
/* Whether a jump from @left to @location might end frames, as that of longjmp() does. */
bool unwind_may_leap(struct frame_cache *cache, const struct departure *left,
		     struct location location);
/* Note an exception, with its return address and its sample's flags. */
void unwind_interrupt(struct departure *left, u64 address, u16 flags);

/* Whether @sample is where @left said that the thread would go on. */
static inline bool unwind_is_expected(const struct departure *left, u64 address, u16 flags)
{
	return likely(left->next == address) ||
	       (left->next == NO_ADDRESS && !left->interrupted && !(flags & SAMPLE_AFTER_GAP));
}

static inline void unwind_depart(struct departure *left, const struct sample *range)
{
	bool taken = sample_is(range, TRAIT_TAKEN);

	left->last = range->location;
	left->last.address += range->end - range->last_size - range->address;
	left->end = range->end;
	left->next = taken ? range->target : range->end;
	left->branch = taken ? range->branch : BRANCH_NONE;
	left->interrupted = false;
}

static inline struct arrival unwind_arrival(const struct sample *range)
{
	return (struct arrival){ range->location, range->address, range->context.comm,
				 range->flags };
}

/* Threads are told apart by tid, or else by stream. Each CPU has an idle thread with tid 0. */
static inline s64 unwind_thread(const struct sample *sample)
{
	return sample->context.tid > 0 ? sample->context.tid : -1 - (s64)sample->stream;
}

static inline struct activation *unwind_top(const struct call_stack *stack)
{
	return &stack->calls.items[stack->calls.nr - 1];
}

#endif /* PROFILE_UNWIND_H */
