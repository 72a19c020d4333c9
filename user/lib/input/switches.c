// SPDX-License-Identifier: MIT
#include "base/radix.h"
#include "input/switches.h"

struct switch_list {
	struct cpu_switch *items;
	size_t nr, room;
};

/* Both lists are sorted by time. */
struct cpu_switches {
	s64 key; /* the CPU */
	struct switch_list changes;
	struct switch_list
		starts; /* of the tracer: the kernel notes each time that it is enabled */
};

static bool append(struct switch_list *list, struct cpu_switch change)
{
	if (!array_reserve(list, 1))
		return false;
	list->items[list->nr++] = change;
	return true;
}

bool switches_add(struct switches *switches, s32 cpu, struct cpu_switch change, bool starts_tracer)
{
	struct cpu_switches *lists;

	if (!switches->cpus.nr)
		switches->cpus = MAP_OF(struct cpu_switches);
	lists = map_get(&switches->cpus, &(s64){ cpu });
	return lists && append(&lists->changes, change) &&
	       (!starts_tracer || append(&lists->starts, change));
}

/* A switch comes as two records, out and in. Keep only those that change the thread. */
bool switches_sort(struct switches *switches)
{
	map_for_each(struct cpu_switches, lists, &switches->cpus) {
		struct cpu_switch *list = lists->changes.items;
		size_t kept = 0;

		if (!array_radix_sort(&lists->starts) || !array_radix_sort(&lists->changes))
			return false;
		for (size_t i = 0; i < lists->changes.nr; i++) {
			if (kept && list[kept - 1].tid == list[i].tid)
				list[kept - 1].left = list[i].left;
			else
				list[kept++] = list[i];
		}
		lists->changes.nr = kept;
	}
	return true;
}

void switches_free(struct switches *switches)
{
	map_for_each(struct cpu_switches, lists, &switches->cpus) {
		array_free(&lists->changes);
		array_free(&lists->starts);
	}
	map_free(&switches->cpus);
}

static const struct cpu_switches *switches_of(const struct switches *switches, s32 cpu)
{
	static const struct cpu_switches none;

	return map_find(&switches->cpus, &(s64){ cpu }) ?: &none;
}

/* The index of the first entry that is later than @time. */
static size_t index_after(const struct switch_list *list, u64 time)
{
	size_t low = 0, high = list->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (list->items[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const struct cpu_switch *entry_at(const struct switch_list *list, size_t index)
{
	return index < list->nr ? &list->items[index] : NULL;
}

s32 switches_running(const struct switches *switches, s32 cpu, u64 time, struct span *times)
{
	const struct switch_list *list = &switches_of(switches, cpu)->changes;
	size_t index = index_after(list, time);
	const struct cpu_switch *latest = entry_at(list, index - 1), *next = entry_at(list, index);

	*times = (struct span){ latest ? latest->time : 0, next ? next->time - 1 : UINT64_MAX };
	if (latest)
		return max(latest->tid, -1);
	return next && next->previous > 0 ? next->previous : -1;
}

bool switches_know_cpu(const struct switches *switches, s32 cpu)
{
	return switches_of(switches, cpu)->changes.nr;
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
	const struct switch_list *list = &switches_of(switches, period->cpu)->starts;
	const struct cpu_switch *start = entry_at(list, index_after(list, period->times.first));

	if (period->starts_anew && start && start->time <= period->times.last)
		return start->time;
	return period->times.first;
}

/* Gives the thread at the period's start, or -1. Those of the changes in [*@from, *@to) follow. */
static s32 find_changes(const struct switches *switches, const struct traced_period *period,
			size_t *from, size_t *to)
{
	const struct switch_list *list = &switches_of(switches, period->cpu)->changes;
	u64 start = start_of(switches, period);
	const struct cpu_switch *before;
	struct span unused;

	*from = index_after(list, start);
	*to = max(index_after(list, period->times.last), *from);
	/* A thread that leaves the CPU writes its AUX record after the record of its successor. */
	if (*to > *from && period->writer >= 0 && list->items[*to - 1].previous == period->writer &&
	    list->items[*to - 1].tid != period->writer)
		--*to;
	before = entry_at(list, *from - 1);
	if (before && before->left <= start)
		return -1;
	return switches_running(switches, period->cpu, start, &unused);
}

bool switches_threads(const struct switches *switches, struct traced_period period,
		      struct tid_list *tids)
{
	const struct cpu_switch *changes = switches_of(switches, period.cpu)->changes.items;
	size_t from, to, known = tids->nr;
	s32 first = find_changes(switches, &period, &from, &to);

	if (!array_reserve(tids, to - from + 2))
		return false;
	tids->items[tids->nr++] = period.writer;
	tids->items[tids->nr++] = first;
	for (; from < to; from++)
		tids->items[tids->nr++] = changes[from].tid;
	drop_repeats(tids, known);
	return true;
}

s32 switches_only_thread(const struct switches *switches, struct traced_period period)
{
	const struct cpu_switch *changes = switches_of(switches, period.cpu)->changes.items;
	size_t from, to;
	s32 tid = find_changes(switches, &period, &from, &to);

	if (from == to)
		return tid >= 0 ? tid : period.writer;
	if (to - from > 1 || (tid >= 0 && tid != changes[from].tid))
		return -1;
	return max(changes[from].tid, -1);
}
