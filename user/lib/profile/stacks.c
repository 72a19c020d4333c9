// SPDX-License-Identifier: MIT
#include "profile/flow.h"
#include "profile/stacks.h"

struct thread_stack {
	s64 key;
	struct call_stack stack;
};

struct stacks *stacks_new(struct frame_table *table)
{
	struct stacks *stacks = calloc(1, sizeof(*stacks));

	if (!stacks)
		return NULL;
	stacks->threads = MAP_OF(struct thread_stack);
	if (frame_cache_init(&stacks->frames, table))
		return stacks;
	stacks_free(stacks);
	return NULL;
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	map_for_each(struct thread_stack, thread, &stacks->threads)
		array_free(&thread->stack.calls);
	map_free(&stacks->threads);
	frame_cache_free(&stacks->frames);
	free(stacks);
}

void stacks_start_chunk(struct stacks *stacks, size_t chunk)
{
	stacks->chunk = chunk;
	stacks->next_run = 0;
	stacks->stack = NULL;
}

/* With summaries every run starts afresh, so one stack serves all threads. */
static noinline bool switch_thread(struct stacks *stacks, s64 key)
{
	struct thread_stack *thread = map_get(&stacks->threads,
					      stacks->summaries ? &(s64){ 0 } : &key);

	stacks->thread = key;
	stacks->stack = thread ? &thread->stack : NULL;
	if (!thread || !stacks->summaries)
		return thread;
	return summaries_restore(stacks->summaries, stacks->chunk, stacks->next_run++,
				 stacks->stack);
}

/* Code with no symbol is known by where it was called, or else by where its function starts. */
static const struct frame *frame_at(struct frame_cache *cache, const struct frame *caller,
				    struct location location, struct location called, u64 call_site,
				    struct code_span_key *holds)
{
	const struct code_span *span = frame_code(cache, location);
	u64 entry = 0;

	if (!span->symbol) {
		entry = span->function == NO_ADDRESS ? 0 : span->function;
		if (called.program && called.program == location.program &&
		    !frame_code(cache, called)->symbol)
			entry = called.address;
		span = frame_code(cache, location);
	}
	if (holds)
		*holds = span->key;
	return frame_of_code(cache, caller, span, entry, call_site);
}

/* The frame that the callees of @call go under. */
static const struct frame *frame_as_caller(struct stacks *stacks, const struct activation *call)
{
	struct location site = call->left.last;

	if (call->frame && code_holds(&call->span, site) && !stacks->call_sites)
		return call->frame;
	return frame_at(&stacks->frames, call->caller, site, call->entry,
			stacks->call_sites ? site.address : 0, NULL);
}

static void name_callers(struct stacks *stacks, struct call_stack *stack)
{
	struct activation *calls = stack->calls.items;
	size_t first = stack->calls.nr - 1;

	while (first && !calls[first - 1].caller)
		first--;
	if (!first)
		calls[first++].caller = frame_of_thread(&stacks->frames, stack->comm);
	for (; first < stack->calls.nr; first++)
		calls[first].caller = frame_as_caller(stacks, &calls[first - 1]);
}

static bool starts_symbol(struct frame_cache *cache, struct location location, struct location from)
{
	const struct symbol *symbol = frame_code(cache, location)->symbol;

	return symbol && symbol->start == location.address &&
	       frame_code(cache, from)->symbol != symbol;
}

/* The range is outside the span of code that the running function's frame was made for. */
static void name_top(struct stacks *stacks, struct sample *range, enum route route,
		     struct location from)
{
	struct activation *top = unwind_top(stacks->stack);

	if (!top->caller)
		name_callers(stacks, stacks->stack);
	top->frame = frame_at(&stacks->frames, top->caller, range->location, top->entry, 0,
			      &top->span);
	if (route == ROUTE_PLAIN && starts_symbol(&stacks->frames, range->location, from))
		range->flags |= SAMPLE_CALLED;
}

static int flush_remainders(struct stacks *stacks)
{
	size_t nr = stacks->nr_held;

	stacks->nr_held = 0;
	return nr ? stacks->remainders.add(stacks->remainders.arg, stacks->held, nr) : 0;
}

static noinline int split_range(struct stacks *stacks, struct sample *range)
{
	const struct activation *top = unwind_top(stacks->stack);
	struct sample part, rest;
	bool more = sample_split(range, top->span.addresses.last, &rest);

	for (struct location from = range->location; more; from = part.location) {
		part = rest;
		name_top(stacks, &part, ROUTE_PLAIN, from);
		part.stack = top->frame;
		more = sample_split(&part, top->span.addresses.last, &rest);
		stacks->held[stacks->nr_held++] = part;
		if (stacks->nr_held == SAMPLE_BATCH) {
			int ret = flush_remainders(stacks);

			if (ret)
				return ret;
		}
	}
	return 0;
}

static inline int take_range(struct stacks *stacks, struct sample *range)
{
	struct call_stack *stack = stacks->stack;
	struct activation *top = stack->calls.nr ? unwind_top(stack) : NULL;
	enum route route = ROUTE_PLAIN;

	/* Most ranges follow on from the last, with no call or return between them. */
	if (!top || top->left.next != range->address || top->left.branch > BRANCH_JUMP ||
	    stack->comm != range->context.comm) {
		struct arrival arrival = unwind_arrival(range);

		route = unwind_arrive(stack, &stacks->frames, &arrival);
		if (unlikely(!stack->calls.nr))
			return -ENOMEM;
		top = unwind_top(stack);
		range->flags |= route == ROUTE_CALL ? SAMPLE_CALLED : 0;
	}
	if (!top->frame || !code_holds(&top->span, range->location))
		name_top(stacks, range, route, top->left.last);
	range->stack = top->frame;
	unwind_depart(&top->left, range);
	if (unlikely(top->left.last.address > top->span.addresses.last) && stacks->remainders.add)
		return split_range(stacks, range);
	return 0;
}

/* An exception or a gap has no stack of its own, and gets that of its thread. */
static void take_mark(struct stacks *stacks, struct sample *sample)
{
	struct call_stack *stack = stacks->stack;

	if (sample->kind == SAMPLE_EXCEPTION && stack->calls.nr)
		unwind_interrupt(&unwind_top(stack)->left, sample->address, sample->flags);
	sample->stack = frame_of_thread(&stacks->frames, sample->context.comm);
}

int stacks_of_ranges(struct stacks *stacks, struct sample *samples, size_t nr)
{
	for (struct sample *sample = samples; sample < samples + nr; sample++) {
		int ret = 0;

		if (unlikely(!stacks->stack || unwind_thread(sample) != stacks->thread) &&
		    sample->kind != SAMPLE_GAP && !switch_thread(stacks, unwind_thread(sample)))
			return -ENOMEM;
		if (likely(sample->kind == SAMPLE_RANGE))
			ret = take_range(stacks, sample);
		else
			take_mark(stacks, sample);
		if (unlikely(ret))
			return ret;
	}
	return stacks->frames.out_of_memory ? -ENOMEM : flush_remainders(stacks);
}

int stacks_of_chains(struct stacks *stacks, struct flow *flow, struct sample *samples, size_t nr)
{
	const struct source *source = flow->source;
	struct frame_cache *cache = &stacks->frames;
	const struct location unseen = {};
	u64 callers[MAX_STACK_DEPTH];

	for (struct sample *sample = samples; sample < samples + nr; sample++) {
		const struct frame *frame = frame_of_thread(cache, sample->context.comm);
		size_t depth = 0;

		if (source->type->callers)
			depth = source->type->callers(source, sample, callers, MAX_STACK_DEPTH - 1);
		while (depth--) {
			struct location site = flow_location_of(flow, sample, callers[depth], NULL);

			frame = frame_at(cache, frame, site, unseen,
					 stacks->call_sites ? site.address : 0, NULL);
		}
		sample->stack = frame_at(cache, frame, sample->location, unseen, 0, NULL);
	}
	return cache->out_of_memory ? -ENOMEM : 0;
}
