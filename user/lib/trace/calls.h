/* SPDX-License-Identifier: MIT */
/*
 * Each thread's call stack, rebuilt from ETM rows, and the tree of all the stacks that were seen.
 *
 * The trace shows no stack, only calls and returns, so the callers of the function in which it
 * begins are not known: on a return to one, the stack starts again from that function. A tail
 * call replaces its caller. After a gap the stack is kept only if the trace goes on in a function
 * that is on it. The handler of an exception or a signal counts as called by the code that it interrupted.
 */
#ifndef TRACE_CALLS_H
#define TRACE_CALLS_H

#include "process/sites.h"
#include "trace/trace.h"

/* Deeper calls count as part of the function at this depth. */
#define CALLS_MAX_DEPTH 1024

/* Node 0 is the root. Its children are thread names, and theirs are functions. */
struct call_node {
	struct call_key {
		const void *identity;
		u64 entry; /* where a call entered code that has no symbol; else 0 */
		u64 parent; /* a node's index, which is always below its children's */
	} key;
	const char *comm; /* of a thread's node; NULL if unknown */
	struct image *image; /* NULL in no mapping */
	const struct symbol *symbol; /* NULL if unknown */
	u64 self; /* instructions run with exactly this stack */
	u64 total; /* and with those of all its descendants; set by calls_finish() */
	u64 calls; /* times that a call, a tail call or an exception was seen to enter it */
	u32 depth; /* 0 for the root, 1 for a thread */
};

struct call_frame {
	u32 node;
	u64 return_address; /* or TRACE_NO_ADDRESS */
	bool is_handler;
	u8 pending; /* of a handler: the branch that the exception came after */
	u64 pending_return;
};

/* Threads are told apart by tid, or by their stream where that is not known. */
struct call_thread {
	s64 key;
	struct trace_place place; /* of its last range */
	u64 time; /* the last that its rows gave, or TRACE_NO_TIME */
	u64 instructions; /* run so far */

	/* private */
	ARRAY(struct call_frame) frames;
	u32 root;
	u32 top;
	u64 excess; /* calls past CALLS_MAX_DEPTH that have not returned */
	struct span function; /* where the top frame's function was last seen */
	u64 end; /* of the last range */
	u64 resume; /* where an exception should return to */
	u8 pending; /* enum branch_kind of that range, if it was taken */
	u8 breaks; /* a bit each for ROW_EXCEPTION and ROW_GAP, if one came since */
};

/*
 * Told of each frame as it begins and ends; they nest within a thread. @thread's time is that of
 * the range that caused the change, and its instructions do not yet include that range.
 */
struct call_watcher {
	void (*enter)(void *arg, const struct call_thread *thread, const struct call_node *node);
	void (*leave)(void *arg, const struct call_thread *thread, const struct call_node *node);
	void *arg;
};

struct calls {
	struct map nodes; /* of struct call_node */
	struct map threads; /* of struct call_thread */
	struct sites sites;
	struct call_watcher watcher;
	struct call_thread *current;
	bool out_of_memory;
};

/* These give 0 or -ENOMEM. Free @calls even if this fails. @watcher may be NULL. */
int calls_init(struct calls *calls, const struct call_watcher *watcher);
int calls_add(struct calls *calls, const struct trace_row *rows, size_t nr);
/* Ends every frame, and adds up the totals. Call it once. */
void calls_finish(struct calls *calls);
void calls_free(struct calls *calls);

static inline struct call_node *calls_node(const struct calls *calls, size_t index)
{
	return (struct call_node *)calls->nodes.entries + index;
}

/* The thread's name, the function's, or failing that the program's; else "[unknown]". */
const char *call_node_name(const struct call_node *node);

#endif /* TRACE_CALLS_H */
