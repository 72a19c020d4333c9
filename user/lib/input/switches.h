/* SPDX-License-Identifier: MIT */
/* Which thread was on each CPU when, by the switch and ITRACE_START records. */
#ifndef INPUT_SWITCHES_H
#define INPUT_SWITCHES_H

#include "base/array.h"
#include "base/map.h"
#include "symbols/image.h"

/* From @time on, @tid ran on a CPU. */
struct cpu_switch {
	u64 time;
	/* When the thread's own record says that it left, which names no successor; or all ones. */
	u64 left;
	s32 tid;
	s32 previous; /* the thread before it, or -1 */
};

/* Zeroed, it is empty. */
struct switches {
	struct map cpus;
};

/* Add them in any order, and then sort. False if memory ran out. */
bool switches_add(struct switches *switches, s32 cpu, struct cpu_switch change, bool starts_tracer);
bool switches_sort(struct switches *switches);
void switches_free(struct switches *switches);

/* The thread on @cpu at @time, or -1; @times says how long that holds. */
s32 switches_running(const struct switches *switches, s32 cpu, u64 time, struct span *times);
/* Whether any record shows a thread on @cpu. */
bool switches_know_cpu(const struct switches *switches, s32 cpu);

/* What is known of some trace that has no times of its own. */
struct traced_period {
	s32 cpu;
	s32 writer; /* the thread that wrote its AUX record, if that was on @cpu; else -1 */
	struct span times; /* from the AUX record before it up to its own */
	/* The tracer cannot have run between the start of @times and its first ITRACE_START there. */
	bool starts_anew;
};

struct tid_list {
	s32 *items;
	size_t nr;
	size_t room;
};

/* Append the threads that may have made the trace, sorted and distinct. False on lack of memory. */
bool switches_threads(const struct switches *switches, struct traced_period period,
		      struct tid_list *tids);

/* That thread if there is just one, else -1. */
s32 switches_only_thread(const struct switches *switches, struct traced_period period);

#endif /* INPUT_SWITCHES_H */
