// SPDX-License-Identifier: MIT
#include "input/switches.h"

static bool append(struct cpu_switch_list *list, struct cpu_switch change)
{
	if (!array_reserve(list, 1))
		return false;
	change.sequence = list->nr;
	list->items[list->nr++] = change;
	return true;
}

bool switches_add(struct switches *switches, struct cpu_switch change, bool starts_tracer)
{
	return append(&switches->changes, change) &&
	       (!starts_tracer || append(&switches->starts, change));
}

static int compare_switches(const void *left, const void *right)
{
	const struct cpu_switch *a = left, *b = right;

	if (a->cpu != b->cpu)
		return cmp_int(a->cpu, b->cpu);
	return cmp_int(a->time, b->time) ?: cmp_int(a->sequence, b->sequence);
}

/* A switch comes as two records, out and in. Keep only those that change the thread. */
void switches_sort(struct switches *switches)
{
	struct cpu_switch *list = switches->changes.items;
	size_t kept = 0;

	array_sort(&switches->starts, compare_switches);
	array_sort(&switches->changes, compare_switches);
	for (size_t i = 0; i < switches->changes.nr; i++) {
		if (kept && list[kept - 1].cpu == list[i].cpu && list[kept - 1].tid == list[i].tid)
			list[kept - 1].left = list[i].left;
		else
			list[kept++] = list[i];
	}
	switches->changes.nr = kept;
}

void switches_free(struct switches *switches)
{
	array_free(&switches->changes);
	array_free(&switches->starts);
}

/* The index of the first entry that is later than @time on @cpu, or is of a later CPU. */
static size_t index_after(const struct cpu_switch_list *list, s32 cpu, u64 time)
{
	size_t low = 0, high = list->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct cpu_switch *entry = &list->items[middle];

		if (entry->cpu < cpu || (entry->cpu == cpu && entry->time <= time))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* NULL unless there is such an entry, and it is of @cpu. */
static const struct cpu_switch *entry_at(const struct cpu_switch_list *list, size_t index, s32 cpu)
{
	return index < list->nr && list->items[index].cpu == cpu ? &list->items[index] : NULL;
}

s32 switches_running(const struct switches *switches, s32 cpu, u64 time, struct span *times)
{
	size_t index = index_after(&switches->changes, cpu, time);
	const struct cpu_switch *latest = entry_at(&switches->changes, index - 1, cpu);
	const struct cpu_switch *next = entry_at(&switches->changes, index, cpu);

	*times = (struct span){ latest ? latest->time : 0, next ? next->time - 1 : UINT64_MAX };
	if (latest)
		return max(latest->tid, -1);
	return next && next->previous > 0 ? next->previous : -1;
}

bool switches_know_cpu(const struct switches *switches, s32 cpu)
{
	const struct cpu_switch_list *list = &switches->changes;

	return entry_at(list, index_after(list, cpu, UINT64_MAX) - 1, cpu);
}

static int compare_tids(const void *left, const void *right)
{
	return cmp_int(*(const s32 *)left, *(const s32 *)right);
}

/* Of the threads from index @first on. */
static void drop_repeats(struct tid_list *tids, size_t first)
{
	size_t kept = first;

	qsort(tids->items + first, tids->nr - first, sizeof(*tids->items), compare_tids);
	for (size_t i = first; i < tids->nr; i++) {
		if (tids->items[i] >= 0 &&
		    (kept == first || tids->items[kept - 1] != tids->items[i]))
			tids->items[kept++] = tids->items[i];
	}
	tids->nr = kept;
}

static u64 start_of(const struct switches *switches, const struct traced_period *period)
{
	size_t index = index_after(&switches->starts, period->cpu, period->times.first);
	const struct cpu_switch *start = entry_at(&switches->starts, index, period->cpu);

	if (period->starts_anew && start && start->time <= period->times.last)
		return start->time;
	return period->times.first;
}

/* Gives the thread at the period's start, or -1. Those of the changes in [*@from, *@to) follow. */
static s32 find_changes(const struct switches *switches, const struct traced_period *period,
			size_t *from, size_t *to)
{
	const struct cpu_switch_list *list = &switches->changes;
	u64 start = start_of(switches, period);
	const struct cpu_switch *before;
	struct span unused;

	*from = index_after(list, period->cpu, start);
	*to = max(index_after(list, period->cpu, period->times.last), *from);
	/* A thread that leaves the CPU writes its AUX record after the record of its successor. */
	if (*to > *from && period->writer >= 0 && list->items[*to - 1].previous == period->writer &&
	    list->items[*to - 1].tid != period->writer)
		--*to;
	before = entry_at(list, *from - 1, period->cpu);
	if (before && before->left <= start)
		return -1;
	return switches_running(switches, period->cpu, start, &unused);
}

bool switches_threads(const struct switches *switches, struct traced_period period,
		      struct tid_list *tids)
{
	size_t from, to, known = tids->nr;
	s32 first = find_changes(switches, &period, &from, &to);

	if (!array_reserve(tids, to - from + 2))
		return false;
	tids->items[tids->nr++] = period.writer;
	tids->items[tids->nr++] = first;
	for (; from < to; from++)
		tids->items[tids->nr++] = switches->changes.items[from].tid;
	drop_repeats(tids, known);
	return true;
}

s32 switches_only_thread(const struct switches *switches, struct traced_period period)
{
	size_t from, to;
	s32 tid = find_changes(switches, &period, &from, &to);

	if (from == to)
		return tid >= 0 ? tid : period.writer;
	if (to - from > 1 || (tid >= 0 && tid != switches->changes.items[from].tid))
		return -1;
	return max(switches->changes.items[from].tid, -1);
}
