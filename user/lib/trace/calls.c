// SPDX-License-Identifier: MIT
#include "trace/calls.h"

int calls_init(struct calls *calls, const struct call_watcher *watcher)
{
	const struct call_key root = { .parent = UINT64_MAX };

	*calls = (struct calls){ .nodes = MAP_OF(struct call_node),
				 .threads = MAP_OF(struct call_thread) };
	if (watcher)
		calls->watcher = *watcher;
	return sites_init(&calls->sites, false) && map_get(&calls->nodes, &root) ? 0 : -ENOMEM;
}

void calls_free(struct calls *calls)
{
	map_for_each(struct call_thread, thread, &calls->threads)
		array_free(&thread->frames);
	map_free(&calls->threads);
	map_free(&calls->nodes);
	sites_free(&calls->sites);
}

const char *call_node_name(const struct call_node *node)
{
	if (node->symbol)
		return symbol_name(node->symbol);
	return node->image ? image_name(node->image) : node->comm ?: "[unknown]";
}

/* The child of @parent that is the same function or thread as @like. */
static u32 child_of(struct calls *calls, u32 parent, struct call_node like)
{
	struct call_node *node;

	like.key.parent = parent;
	node = map_get(&calls->nodes, &like.key);
	if (!node) {
		calls->out_of_memory = true;
		return 0;
	}
	if (!node->depth) {
		node->comm = like.comm;
		node->image = like.image;
		node->symbol = like.symbol;
		node->depth = calls_node(calls, parent)->depth + 1;
	}
	return node - calls_node(calls, 0);
}

static struct call_node function_at(const struct site *site)
{
	struct call_node function = { .symbol = site->symbol };

	function.image = site->key.mapping ? site->key.mapping->image : NULL;
	function.key.identity = site->symbol ? (const void *)site->symbol : function.image;
	return function;
}

static void push(struct calls *calls, struct call_thread *thread, const struct call_node *function,
		 struct call_frame frame)
{
	if (thread->frames.nr == CALLS_MAX_DEPTH) {
		thread->excess++;
		return;
	}
	if (!array_reserve(&thread->frames, 1)) {
		calls->out_of_memory = true;
		return;
	}
	frame.node = child_of(calls, thread->top, *function);
	thread->frames.items[thread->frames.nr++] = frame;
	thread->top = frame.node;
	if (calls->watcher.enter)
		calls->watcher.enter(calls->watcher.arg, thread, calls_node(calls, frame.node));
}

static void enter(struct calls *calls, struct call_thread *thread, const struct call_node *function,
		  struct call_frame frame)
{
	push(calls, thread, function, frame);
	calls_node(calls, thread->top)->calls += !thread->excess;
}

static void pop_to(struct calls *calls, struct call_thread *thread, size_t nr)
{
	thread->excess = 0;
	while (thread->frames.nr > nr) {
		if (calls->watcher.leave)
			calls->watcher.leave(calls->watcher.arg, thread,
					     calls_node(calls, thread->top));
		thread->frames.nr--;
		thread->top = thread->frames.nr ? thread->frames.items[thread->frames.nr - 1].node :
						  thread->root;
	}
}

/* End the frame that returns to @address, and those above it. NULL if there is none. */
static const struct call_frame *return_to(struct calls *calls, struct call_thread *thread,
					  u64 address)
{
	for (size_t i = thread->frames.nr; i--;) {
		if (thread->frames.items[i].return_address == address) {
			pop_to(calls, thread, i);
			return &thread->frames.items[i];
		}
	}
	return NULL;
}

static bool is_in(const struct calls *calls, u32 node, const struct call_node *function)
{
	return calls_node(calls, node)->key.identity == function->key.identity;
}

static bool is_running(const struct calls *calls, const struct call_thread *thread,
		       const struct call_node *function)
{
	return thread->frames.nr && is_in(calls, thread->top, function);
}

/* Go back to the innermost frame of @function, if it has one. */
static bool unwind_to(struct calls *calls, struct call_thread *thread,
		      const struct call_node *function)
{
	for (size_t nr = thread->frames.nr; nr; nr--) {
		if (is_in(calls, thread->frames.items[nr - 1].node, function)) {
			pop_to(calls, thread, nr);
			return true;
		}
	}
	return false;
}

static void resynchronise(struct calls *calls, struct call_thread *thread,
			  const struct call_node *function)
{
	if (unwind_to(calls, thread, function))
		return;
	pop_to(calls, thread, 0);
	push(calls, thread, function, (struct call_frame){ .return_address = TRACE_NO_ADDRESS });
}

static void replace_top(struct calls *calls, struct call_thread *thread,
			const struct call_node *function, bool at_entry)
{
	struct call_frame frame = thread->frames.items[thread->frames.nr - 1];

	pop_to(calls, thread, thread->frames.nr - 1);
	push(calls, thread, function, frame);
	calls_node(calls, thread->top)->calls += at_entry;
}

/* The range before ended in no call or return, and this one is in another function. */
static void follow_jump(struct calls *calls, struct call_thread *thread, const struct site *site,
			u64 address)
{
	struct call_node function = function_at(site);
	bool at_entry = site_is_entry(site, address);

	if (thread->excess || is_running(calls, thread, &function))
		return;
	if (!thread->frames.nr)
		resynchronise(calls, thread, &function);
	/* Into the middle of a caller: longjmp(), a C++ throw, or back from untraced code. */
	else if (at_entry || !unwind_to(calls, thread, &function))
		replace_top(calls, thread, &function, at_entry);
}

/* Back from a handler: what the exception interrupted goes on. */
static void resume(struct call_thread *thread, const struct call_frame *frame)
{
	thread->pending = frame->is_handler ? frame->pending : BRANCH_NONE;
	thread->end = frame->pending_return;
}

static bool is_return(u8 branch)
{
	return branch == BRANCH_RETURN || branch == BRANCH_EXCEPTION_RETURN;
}

/*
 * Where the kernel is not traced, every exception is followed by a gap. Trace that goes on at the
 * very start of a function is then a signal's handler; after real loss it would be anywhere.
 */
static bool starts_handler(const struct calls *calls, const struct call_thread *thread,
			   const struct site *site, u64 address)
{
	struct call_node function = function_at(site);

	if (!(thread->breaks & BIT(ROW_EXCEPTION)) || !thread->frames.nr)
		return false;
	return site_is_entry(site, address) ||
	       (!(thread->breaks & BIT(ROW_GAP)) && !is_running(calls, thread, &function));
}

/* True if this settles the stack; otherwise @thread->pending has yet to be followed. */
static bool follow_break(struct calls *calls, struct call_thread *thread, const struct site *site,
			 u64 address)
{
	struct call_frame handler = { .return_address = thread->resume, .is_handler = true };
	struct call_node function = function_at(site);
	const struct call_frame *frame;

	if (address == thread->resume)
		return false;
	frame = return_to(calls, thread, address);
	if (frame) {
		resume(thread, frame);
		return false;
	}
	if (starts_handler(calls, thread, site, address)) {
		handler.pending = thread->pending;
		handler.pending_return = thread->end;
		enter(calls, thread, &function, handler);
		return true;
	}
	/* A buffer ended between a call and its first instruction. */
	if (branch_is_call(thread->pending) && site_is_entry(site, address))
		return false;
	resynchronise(calls, thread, &function);
	return true;
}

static void follow_return(struct calls *calls, struct call_thread *thread,
			  const struct call_node *function, u64 address)
{
	const struct call_frame *frame = thread->excess ? NULL : return_to(calls, thread, address);
	bool plain = thread->pending == BRANCH_RETURN;
	size_t nr = thread->frames.nr;

	thread->pending = BRANCH_NONE;
	if (frame) {
		resume(thread, frame);
	} else if (thread->excess) {
		thread->excess--;
	} else if (plain && nr && thread->frames.items[nr - 1].is_handler) {
		/* A signal's handler returns to a trampoline, which is still part of the signal. */
		replace_top(calls, thread, function, false);
	} else {
		pop_to(calls, thread, nr - !!nr);
		resynchronise(calls, thread, function);
	}
}

/* A new name is a new root. The stack is kept across a rename, but not across an exec. */
static void rename_thread(struct calls *calls, struct call_thread *thread, const char *comm,
			  const struct call_node *function)
{
	size_t nr = is_running(calls, thread, function) ? thread->frames.nr : 0;

	pop_to(calls, thread, 0);
	thread->place.comm = comm;
	thread->root = child_of(calls, 0, (struct call_node){ .key.identity = comm, .comm = comm });
	thread->top = thread->root;
	for (size_t i = 0; i < nr; i++) {
		struct call_frame frame = thread->frames.items[i];

		push(calls, thread, calls_node(calls, frame.node), frame);
	}
}

static void follow(struct calls *calls, struct call_thread *thread, const struct trace_row *row,
		   const struct site *site)
{
	struct call_node function = function_at(site);
	u64 address = row->range.start;

	if (!thread->root || thread->place.comm != row->place.comm)
		rename_thread(calls, thread, row->place.comm, &function);
	if (thread->breaks && follow_break(calls, thread, site, address))
		return;
	/* A handler may return to a return that it interrupted. */
	while (is_return(thread->pending))
		follow_return(calls, thread, &function, address);
	/* A call that goes on at its own return address went to code that was not traced. */
	if (!branch_is_call(thread->pending) || !thread->frames.nr ||
	    (address == thread->end && is_running(calls, thread, &function))) {
		follow_jump(calls, thread, site, address);
		return;
	}
	function.key.entry = site->symbol ? 0 : address - site->bias;
	enter(calls, thread, &function, (struct call_frame){ .return_address = thread->end });
}

static noinline void change_function(struct calls *calls, struct call_thread *thread,
				     const struct trace_row *row)
{
	const struct site *site = sites_find(&calls->sites, row->place.mapping, row->range.start);

	if (!site) {
		calls->out_of_memory = true;
		return;
	}
	follow(calls, thread, row, site);
	thread->function = site->key.addresses;
	thread->place = row->place;
	thread->breaks = 0;
}

static void add_range(struct calls *calls, struct call_thread *thread, const struct trace_row *row)
{
	const struct trace_range *range = &row->range;

	if (thread->breaks || branch_is_call(thread->pending) || is_return(thread->pending) ||
	    thread->place.mapping != row->place.mapping || thread->place.comm != row->place.comm ||
	    !span_holds(&thread->function, range->start))
		change_function(calls, thread, row);
	calls_node(calls, thread->top)->self += range->instructions;
	thread->instructions += range->instructions;
	thread->pending = range->taken ? range->branch : BRANCH_NONE;
	thread->end = range->end;
}

/* Of several breaks in a row, the first says where the thread should resume. */
static void add_break(struct call_thread *thread, const struct trace_row *row)
{
	if (!thread->breaks && row->kind == ROW_EXCEPTION && row->range.start != TRACE_NO_ADDRESS)
		thread->resume = row->range.start;
	else if (!thread->breaks)
		thread->resume = thread->pending ? TRACE_NO_ADDRESS : thread->end;
	thread->breaks |= BIT(row->kind);
}

static struct call_thread *thread_of(struct calls *calls, const struct trace_row *row)
{
	/* Each CPU has an idle thread, and all of them have tid 0. */
	s64 key = row->place.tid > 0 ? row->place.tid : -1 - (s64)row->stream;
	size_t known = calls->threads.nr;

	if (likely(calls->current && calls->current->key == key))
		return calls->current;
	calls->current = map_get(&calls->threads, &key);
	if (calls->threads.nr > known) {
		calls->current->place = row->place;
		calls->current->time = TRACE_NO_TIME;
		calls->current->resume = TRACE_NO_ADDRESS;
		calls->current->breaks = BIT(ROW_GAP);
	}
	return calls->current;
}

int calls_add(struct calls *calls, const struct trace_row *rows, size_t nr)
{
	for (const struct trace_row *row = rows; row < rows + nr; row++) {
		struct call_thread *thread = thread_of(calls, row);

		if (!thread)
			return -ENOMEM;
		if (row->time != TRACE_NO_TIME)
			thread->time = row->time;
		if (likely(row->kind == ROW_RANGE))
			add_range(calls, thread, row);
		else if (row->kind != ROW_SPE)
			add_break(thread, row);
	}
	return calls->out_of_memory ? -ENOMEM : 0;
}

void calls_finish(struct calls *calls)
{
	map_for_each(struct call_thread, thread, &calls->threads)
		pop_to(calls, thread, 0);
	for (size_t i = calls->nodes.nr; i--;) {
		struct call_node *node = calls_node(calls, i);

		node->total += node->self;
		if (i)
			calls_node(calls, node->key.parent)->total += node->total;
	}
}
