// SPDX-License-Identifier: MIT
/* Threads and mappings at a given time. Nothing here writes to the table. */
#include "process/table.h"

static const struct span everything = { 0, UINT64_MAX };

const struct state *history_at(const struct history *history, u64 time, struct span *times)
{
	size_t low = 0, high = history ? history->states.nr : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		u64 from = history->states.items[middle].time;

		if (from <= time) {
			times->first = max(times->first, from);
			low = middle + 1;
		} else {
			times->last = min(times->last, from - 1);
			high = middle;
		}
	}
	return low ? &history->states.items[low - 1] : NULL;
}

const struct thread *process_find_thread(const struct process_table *table, s32 tid, u64 time,
					 struct span *times)
{
	const struct history *history = map_find(&table->threads, &tid);
	const struct state *state;

	*times = everything;
	if (!history || !history->states.nr)
		return NULL;
	state = history_at(history, time, times);
	return (state ?: history->states.items)->thread;
}

static void find_in(const struct process_table *table, s32 pid, u64 time, u64 address,
		    struct mapping_answer *answer)
{
	const struct state *state = history_at(map_find(&table->spaces, &pid), time,
					       &answer->times);

	if (state)
		answer->mapping = layout_find(&table->layouts, state->layout, address,
					      &answer->addresses);
}

struct mapping_answer process_find_mapping(const struct process_table *table, s32 pid, u64 time,
					   u64 address)
{
	struct mapping_answer answer = { .times = everything, .addresses = everything };

	find_in(table, pid, time, address, &answer);
	if (!answer.mapping)
		find_in(table, PROCESS_KERNEL, time, address, &answer);
	if (!answer.mapping && !table->maps_kernel)
		answer.mapping = layout_find(&table->layouts, table->assumed_kernel, address,
					     &answer.addresses);
	return answer;
}

/*
 * Nothing is ever unmapped within one life of a space, so a bisection finds the first mapping of
 * @address. Each hole that it meets narrows the answer's addresses, as it must.
 */
static const struct state *find_later(const struct process_table *table, const struct state *from,
				      const struct state *end, u64 address,
				      struct mapping_answer *answer)
{
	u32 life = from->life;

	while (from < end) {
		const struct state *middle = from + (end - from) / 2;
		const struct mapping *mapping = NULL;

		if (middle->life == life)
			mapping = layout_find(&table->layouts, middle->layout, address,
					      &answer->addresses);
		if (mapping)
			answer->mapping = mapping;
		if (mapping || middle->life != life)
			end = middle;
		else
			from = middle + 1;
	}
	return from;
}

struct mapping_answer process_find_mapping_from(const struct process_table *table, s32 pid,
						u64 time, u64 address)
{
	struct mapping_answer answer = process_find_mapping(table, pid, time, address);
	const struct history *history = map_find(&table->spaces, &pid);
	const struct state *state, *end;

	if (answer.mapping || !history || !history->states.nr)
		return answer;
	end = history->states.items + history->states.nr;
	state = history_at(history, time, &answer.times) ?: history->states.items;
	state = find_later(table, state, end, address, &answer);
	/* The time may also be from just before an exec. */
	if (!answer.mapping && state < end)
		find_later(table, state, end, address, &answer);
	return answer;
}

struct image *process_image(const struct process_table *table, size_t index)
{
	return index < table->catalog.images.nr ? table->catalog.images.items[index] : NULL;
}
