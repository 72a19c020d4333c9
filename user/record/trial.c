// SPDX-License-Identifier: MIT
#include "record/trial.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>

static noinline void shuffle(u64 rounds)
{
	static volatile u32 table[4096];
	u32 at = 1;

	while (rounds--) {
		at = at * 1664525 + 1013904223 + table[at >> 20];
		if (at & 0x100)
			table[at >> 20] += 1;
	}
}

/* The rounds grow, so that little of the time goes on reading the clock. */
void trial_workload(u64 milliseconds)
{
	clock_t end = clock() + (clock_t)(milliseconds * (CLOCKS_PER_SEC / 1000));

	for (u64 rounds = 256; clock() < end; rounds += rounds / 2)
		shuffle(rounds);
}

static int record_workload(struct record_options options, char *milliseconds,
			   struct record_result *result, struct pmukit_error *err)
{
	options.command = (char *[]){ TRIAL_PROGRAM, "doctor", "--workload", milliseconds, NULL };
	return record_run(&options, result, err);
}

int trial_record(const char *pmu, const struct cpus *cpus, struct record_options options,
		 struct record_result *result, struct pmukit_error *err)
{
	char events[NAME_MAX + sizeof("//u")];
	struct cpus before;
	int ret;

	snprintf(events, sizeof(events), "%s//u", pmu);
	options.events = events;
	/* The workload inherits our CPUs. A set of them is laid out as the kernel's mask is. */
	if (sched_getaffinity(0, sizeof(before), (cpu_set_t *)&before))
		return error_errno(err, "cannot tell which CPUs may be used");
	sched_setaffinity(0, sizeof(*cpus), (const cpu_set_t *)cpus);
	ret = record_workload(options, "20", result, err);
	/* An emulator on a busy host may take no sample in so short a time. */
	if (!ret && !result->totals.trace_bytes && !result->totals.failed_starts)
		ret = record_workload(options, "200", result, err);
	sched_setaffinity(0, sizeof(before), (cpu_set_t *)&before);
	return ret;
}
