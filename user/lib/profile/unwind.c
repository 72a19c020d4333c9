// SPDX-License-Identifier: MIT
#include "profile/unwind.h"

/* Deeper calls are only counted. Frames are named only down to MAX_STACK_DEPTH anyway. */
#define MAX_ACTIVATIONS 4096
/* With neither a symbol nor an unwind table, no function is taken to be longer than this. */
#define MAX_FUNCTION_BYTES (64 << 10)
/* An interrupted system call starts again at its own instruction. */
#define SYSCALL_BYTES 4

/* A function as far as it is known. Its cold part counts as the function itself. */
struct function {
	struct image *program;
	u64 start; /* or NO_ADDRESS */
	bool is_entry; /* the location that was asked about is its start, or that of its cold part */
};

static struct function function_at(struct frame_cache *cache, struct location location)
{
	const struct code_span *span = frame_code(cache, location);

	return (struct function){ location.program,
				  span->hot_part ? span->hot_part->start : span->function,
				  location.address == span->function };
}

static bool is_in(struct frame_cache *cache, const struct departure *left, struct function function)
{
	return left->last.program == function.program &&
	       function_at(cache, left->last).start == function.start;
}

static void push(struct call_stack *stack, struct frame_cache *cache, struct location entry)
{
	struct activation *top;

	if (stack->calls.nr == MAX_ACTIVATIONS) {
		stack->excess++;
		return;
	}
	if (!array_reserve(&stack->calls, 1)) {
		cache->out_of_memory = true;
		return;
	}
	top = &stack->calls.items[stack->calls.nr++];
	top->entry = entry;
	top->caller = top->frame = NULL;
	top->saved = NULL;
}

/* Make activation @index the running one. It may change from now on, so its copy is stale. */
static void pop_to(struct call_stack *stack, size_t index)
{
	stack->calls.nr = index + 1;
	stack->calls.items[index].saved = NULL;
	stack->excess = 0;
}

static void forget_all(struct call_stack *stack, struct frame_cache *cache)
{
	stack->calls.nr = 0;
	stack->excess = 0;
	push(stack, cache, (struct location){});
}

static bool return_to(struct call_stack *stack, u64 address)
{
	for (size_t i = stack->calls.nr - 1; i--;) {
		if (stack->calls.items[i].left.next == address) {
			pop_to(stack, i);
			return true;
		}
	}
	return false;
}

/*
 * In code whose bounds are unknown, the function that holds @location is taken to be the one that
 * was entered most closely below it. After a jump, which may well be a tail call, the location must
 * also lie before the point that the function has reached, as the return from setjmp() does.
 */
static ssize_t nearest_entry(const struct call_stack *stack, struct frame_cache *cache, size_t nr,
			     struct location location, bool after_jump)
{
	u64 best_distance = MAX_FUNCTION_BYTES;
	ssize_t best = -1;

	while (nr--) {
		const struct activation *call = &stack->calls.items[nr];
		u64 distance = location.address - call->entry.address;

		if (call->entry.program != location.program || distance >= best_distance ||
		    (after_jump && (!distance || location.address > call->left.last.address)))
			continue;
		if (function_at(cache, call->entry).start == NO_ADDRESS &&
		    is_in(cache, &call->left,
			  (struct function){ location.program, NO_ADDRESS, 0 })) {
			best = nr;
			best_distance = distance;
		}
	}
	return best;
}

/* Go back to the innermost of the first @nr activations that is in the function at @location. */
static bool unwind_to(struct call_stack *stack, struct frame_cache *cache, size_t nr,
		      struct location location, bool after_jump)
{
	struct function function = function_at(cache, location);
	ssize_t found = nr - 1;

	if (function.start == NO_ADDRESS)
		found = location.program ? nearest_entry(stack, cache, nr, location, after_jump) :
					   -1;
	while (found >= 0 && !is_in(cache, &stack->calls.items[found].left, function))
		found--;
	if (found >= 0)
		pop_to(stack, found);
	return found >= 0;
}

bool unwind_may_leap(struct frame_cache *cache, const struct departure *left,
		     struct location location)
{
	struct function function = function_at(cache, location);

	return !function.is_entry &&
	       (function.start == NO_ADDRESS || !is_in(cache, left, function));
}

/* A return that no call explains. */
static void return_elsewhere(struct call_stack *stack, struct frame_cache *cache,
			     struct location location, enum branch_kind branch)
{
	size_t nr = stack->calls.nr;
	bool in_handler = nr > 1 && stack->calls.items[nr - 2].left.interrupted;
	struct function function = function_at(cache, location);

	/* A signal's handler returns to a trampoline, which is still part of the signal. */
	if (in_handler && branch == BRANCH_RETURN) {
		unwind_top(stack)->entry = (struct location){};
		unwind_top(stack)->frame = NULL;
	} else if (function.is_entry && branch == BRANCH_EXCEPTION_RETURN && in_handler) {
		/* The kernel goes back to a signal's handler, in place of the interrupted code. */
		unwind_top(stack)->entry = location;
		unwind_top(stack)->frame = NULL;
	} else if (!unwind_to(stack, cache, nr - 1, location, false)) {
		forget_all(stack, cache);
	}
}

/* Follow the branch that the running function took. */
static enum route follow(struct call_stack *stack, struct frame_cache *cache,
			 const struct arrival *arrival)
{
	enum route route = ROUTE_PLAIN;
	struct departure *left = &unwind_top(stack)->left;

	/* A handler may return to a function that was interrupted just after a branch of its own. */
	while (branch_is_return(left->branch)) {
		route = ROUTE_OTHER;
		if (unlikely(stack->excess)) {
			stack->excess--;
			return route;
		}
		if (unlikely(!return_to(stack, arrival->address))) {
			return_elsewhere(stack, cache, arrival->location, left->branch);
			return route;
		}
		left = &unwind_top(stack)->left;
	}
	if (branch_is_call(left->branch)) {
		/* A call of the next instruction only reads the PC, unless a function starts there. */
		if (unlikely(arrival->address == left->end) &&
		    !function_at(cache, arrival->location).is_entry)
			return ROUTE_OTHER;
		left->branch = BRANCH_NONE;
		left->next = left->end;
		left->interrupted = false;
		push(stack, cache, arrival->location);
		return ROUTE_CALL;
	}
	if (left->branch == BRANCH_INDIRECT_JUMP &&
	    unwind_may_leap(cache, left, arrival->location) &&
	    unwind_to(stack, cache, stack->calls.nr, arrival->location, true))
		return ROUTE_OTHER;
	return route;
}

/*
 * Where the kernel is not traced, every exception is followed by a gap. Trace that then goes on at
 * the start of a function is a signal's handler. In code with no bounds it is taken to be one,
 * unless trace was lost.
 */
static bool starts_handler(struct frame_cache *cache, const struct departure *left,
			   const struct arrival *arrival)
{
	struct function function = function_at(cache, arrival->location);

	if (!left->interrupted)
		return false;
	if (function.is_entry)
		return true;
	if (function.start == NO_ADDRESS)
		return !(arrival->flags & SAMPLE_AFTER_LOSS);
	return !(arrival->flags & SAMPLE_AFTER_GAP) && !is_in(cache, left, function);
}

/* The thread goes on somewhere else than it should. */
static noinline enum route recover(struct call_stack *stack, struct frame_cache *cache,
				   const struct arrival *arrival)
{
	struct departure *left = &unwind_top(stack)->left;
	bool is_calling = branch_is_call(left->branch);

	if ((left->interrupted && !left->branch &&
	     arrival->address + SYSCALL_BYTES == left->next) ||
	    (is_calling && arrival->address == left->end))
		return ROUTE_OTHER;
	/* From a signal's trampoline, or from code that was not traced. */
	if (return_to(stack, arrival->address))
		return follow(stack, cache, arrival) == ROUTE_CALL ? ROUTE_CALL : ROUTE_OTHER;
	if (starts_handler(cache, left, arrival)) {
		push(stack, cache, arrival->location);
		return ROUTE_CALL;
	}
	/* The call went through code that was not traced, or its target was in a lost packet. */
	if (is_calling && function_at(cache, arrival->location).is_entry)
		return follow(stack, cache, arrival);
	if (!unwind_to(stack, cache, stack->calls.nr, arrival->location, false))
		forget_all(stack, cache);
	return ROUTE_OTHER;
}

/* The stack is kept when a thread takes a new name, but not when it runs a new program. */
static noinline bool survives_renaming(struct call_stack *stack, const struct arrival *arrival)
{
	stack->comm = arrival->comm;
	array_for_each(call, &stack->calls)
		call->caller = call->frame = NULL;
	return unwind_is_expected(&unwind_top(stack)->left, arrival->address, arrival->flags) ||
	       !(arrival->flags & SAMPLE_AFTER_GAP) || !unwind_top(stack)->left.interrupted;
}

enum route unwind_arrive(struct call_stack *stack, struct frame_cache *cache,
			 const struct arrival *arrival)
{
	if (unlikely(!stack->calls.nr ||
		     (stack->comm != arrival->comm && !survives_renaming(stack, arrival)))) {
		stack->comm = arrival->comm;
		forget_all(stack, cache);
		return ROUTE_OTHER;
	}
	if (likely(unwind_is_expected(&unwind_top(stack)->left, arrival->address, arrival->flags)))
		return follow(stack, cache, arrival);
	return recover(stack, cache, arrival);
}

/* Of several exceptions in a row, the first says where the function should go on. */
void unwind_interrupt(struct departure *left, u64 address, u16 flags)
{
	if (left->interrupted ||
	    (address != NO_ADDRESS && !unwind_is_expected(left, address, flags)))
		return;
	left->interrupted = true;
	if (address != NO_ADDRESS)
		left->next = address;
}
