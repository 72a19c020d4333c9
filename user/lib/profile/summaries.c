// SPDX-License-Identifier: MIT
#include <errno.h>

#include "base/radix.h"
#include "profile/summaries.h"

/* Ranges between which the stack ends up as it was: they act on it as one range would. */
struct step {
	struct arrival arrival;
	struct departure left;
	bool is_exception; /* one that opens a run; it has only an address and flags */
	bool is_callee; /* the step before it called it, as expected */
};

/* Stacks share the activations that they have in common. */
struct saved_activation {
	struct departure left;
	struct location entry;
	const struct saved_activation *below;
	struct saved_activation *older; /* a list of all, for freeing */
};

/* Samples of one thread that follow one another in a chunk. */
struct run {
	u64 order;
	s64 thread;
	size_t first_step;
	/* The thread's stack before the run. */
	const struct saved_activation *top;
	size_t depth;
	u64 excess;
	const char *comm;
};

struct summary {
	ARRAY(struct run) runs;
	ARRAY(struct step) steps;
	u64 last_order;
	u32 stream;
} __attribute__((aligned(64)));

struct summaries {
	struct summary *chunks;
	size_t nr;
	struct saved_activation *saved;
};

struct summaries *summaries_new(size_t nr_chunks)
{
	struct summaries *summaries = calloc(1, sizeof(*summaries));

	if (summaries)
		summaries->chunks = zalloc_aligned((nr_chunks + 1) * sizeof(struct summary));
	if (!summaries || !summaries->chunks) {
		free(summaries);
		return NULL;
	}
	summaries->nr = nr_chunks;
	return summaries;
}

void summaries_free(struct summaries *summaries)
{
	if (!summaries)
		return;
	for (size_t i = 0; i < summaries->nr; i++) {
		array_free(&summaries->chunks[i].runs);
		array_free(&summaries->chunks[i].steps);
	}
	while (summaries->saved) {
		struct saved_activation *saved = summaries->saved;

		summaries->saved = saved->older;
		free(saved);
	}
	free(summaries->chunks);
	free(summaries);
}

/* The step that @range goes on with, which may be the one before @step; NULL if it needs its own. */
static inline struct step *step_continued(struct frame_cache *cache, struct step *step,
					  const struct sample *range, bool *is_callee)
{
	const struct departure *left = &step->left;

	if (unlikely(step->is_exception || step->arrival.comm != range->context.comm ||
		     !unwind_is_expected(left, range->address, range->flags)))
		return NULL;
	if (likely(left->branch <= BRANCH_JUMP))
		return step;
	if (branch_is_return(left->branch))
		return step->is_callee && step[-1].left.end == range->address ? step - 1 : NULL;
	if (left->branch == BRANCH_INDIRECT_JUMP)
		return unwind_may_leap(cache, left, range->location) ? NULL : step;
	*is_callee = range->address != left->end;
	return NULL;
}

int summaries_add(struct summaries *summaries, struct frame_cache *cache, size_t chunk,
		  const struct sample *samples, size_t nr)
{
	struct summary *summary = &summaries->chunks[chunk];
	struct step *step, *into;
	s64 thread;

	if (!array_reserve(&summary->steps, nr) || !array_reserve(&summary->runs, nr))
		return -ENOMEM;
	thread = summary->runs.nr ? summary->runs.items[summary->runs.nr - 1].thread : 0;
	step = summary->steps.items + summary->steps.nr - 1;
	for (const struct sample *sample = samples; sample < samples + nr; sample++) {
		bool is_callee = false;

		if (unlikely(sample->kind == SAMPLE_GAP))
			continue;
		into = NULL;
		if (unlikely(unwind_thread(sample) != thread)) {
			thread = unwind_thread(sample);
			summary->runs.items[summary->runs.nr++] =
				(struct run){ .order = sample->order,
					      .thread = thread,
					      .first_step = step + 1 - summary->steps.items };
		} else if (likely(sample->kind == SAMPLE_RANGE)) {
			into = step_continued(cache, step, sample, &is_callee);
		} else if (!step->is_exception) {
			unwind_interrupt(&step->left, sample->address, sample->flags);
			continue;
		}
		if (!into) {
			into = step + 1;
			into->arrival = unwind_arrival(sample);
			into->is_exception = sample->kind == SAMPLE_EXCEPTION;
			into->is_callee = is_callee;
		}
		step = into;
		unwind_depart(&step->left, sample);
	}
	summary->steps.nr = step + 1 - summary->steps.items;
	summary->last_order = samples[nr - 1].order;
	summary->stream = samples->stream;
	return cache->out_of_memory ? -ENOMEM : 0;
}

/* A summary lasts for a whole pass, so give back the room that it no longer needs. */
static void *shrink(void *items, size_t nr, size_t size)
{
	return nr ? reallocarray(items, nr, size) ?: items : items;
}

void summaries_end_chunk(struct summaries *summaries, size_t chunk)
{
	struct summary *summary = &summaries->chunks[chunk];

	summary->runs.items = shrink(summary->runs.items, summary->runs.nr, sizeof(struct run));
	summary->steps.items = shrink(summary->steps.items, summary->steps.nr, sizeof(struct step));
}

/* Copy the activations that have changed since the stack was last saved. */
static bool save(struct summaries *summaries, struct call_stack *stack, struct run *run)
{
	struct activation *calls = stack->calls.items;
	size_t first = stack->calls.nr;

	while (first && !calls[first - 1].saved)
		first--;
	for (size_t i = first; i < stack->calls.nr; i++) {
		struct saved_activation *saved = malloc(sizeof(*saved));

		if (!saved)
			return false;
		*saved = (struct saved_activation){ calls[i].left, calls[i].entry,
						    i ? calls[i - 1].saved : NULL,
						    summaries->saved };
		calls[i].saved = summaries->saved = saved;
	}
	run->depth = stack->calls.nr;
	run->excess = stack->excess;
	run->comm = stack->comm;
	if (run->depth) {
		run->top = unwind_top(stack)->saved;
		unwind_top(stack)->saved = NULL;
	}
	return true;
}

static void replay(struct call_stack *stack, struct frame_cache *cache,
		   const struct summary *summary, const struct run *run)
{
	bool is_last = run + 1 == summary->runs.items + summary->runs.nr;
	size_t end = is_last ? summary->steps.nr : run[1].first_step;

	for (size_t i = run->first_step; i < end && !cache->out_of_memory; i++) {
		const struct step *step = &summary->steps.items[i];

		if (!step->is_exception)
			unwind_arrive(stack, cache, &step->arrival);
		if (!stack->calls.nr)
			continue;
		if (step->is_exception)
			unwind_interrupt(&unwind_top(stack)->left, step->arrival.address,
					 step->arrival.flags);
		else
			unwind_top(stack)->left = step->left;
	}
}

struct timed_run {
	u64 order;
	struct summary *summary;
	struct run *run;
};

struct run_list {
	struct timed_run *items;
	size_t nr;
	size_t room;
};

/* In the order in which a cursor would reach them. Within a stream, the order never falls. */
static bool list_runs(struct summaries *summaries, struct run_list *list)
{
	u32 stream = 0;
	u64 order = 0;

	for (size_t i = 0; i < summaries->nr; i++) {
		struct summary *summary = &summaries->chunks[i];

		if (!summary->runs.nr)
			continue;
		if (summary->stream != stream)
			order = 0;
		stream = summary->stream;
		if (!array_reserve(list, summary->runs.nr))
			return false;
		array_for_each(run, &summary->runs)
			list->items[list->nr++] = (struct timed_run){ max(order, run->order),
								      summary, run };
		order = max(order, summary->last_order);
	}
	return array_radix_sort(list);
}

struct thread_stack {
	s64 key;
	struct call_stack stack;
};

int summaries_join(struct summaries *summaries, struct frame_cache *cache)
{
	struct map threads = MAP_OF(struct thread_stack);
	struct run_list list = {};
	bool ok = list_runs(summaries, &list);

	for (size_t i = 0; ok && i < list.nr; i++) {
		struct run *run = list.items[i].run;
		struct thread_stack *thread = map_get(&threads, &run->thread);

		ok = thread && save(summaries, &thread->stack, run);
		if (ok)
			replay(&thread->stack, cache, list.items[i].summary, run);
	}
	map_for_each(struct thread_stack, thread, &threads)
		array_free(&thread->stack.calls);
	map_free(&threads);
	array_free(&list);
	for (size_t i = 0; i < summaries->nr; i++)
		array_free(&summaries->chunks[i].steps);
	return ok && !cache->out_of_memory ? 0 : -ENOMEM;
}

bool summaries_restore(const struct summaries *summaries, size_t chunk, size_t number,
		       struct call_stack *stack)
{
	const struct summary *summary = &summaries->chunks[chunk];
	/* There is no such run only if the input was changed between the passes. */
	struct run run = number < summary->runs.nr ? summary->runs.items[number] : (struct run){};

	stack->calls.nr = 0;
	if (!array_reserve(&stack->calls, run.depth))
		return false;
	stack->calls.nr = run.depth;
	stack->excess = run.excess;
	stack->comm = run.comm;
	for (const struct saved_activation *saved = run.top; saved; saved = saved->below)
		stack->calls.items[--run.depth] = (struct activation){ .left = saved->left,
								       .entry = saved->entry };
	return true;
}
