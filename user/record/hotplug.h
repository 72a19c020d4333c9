/* SPDX-License-Identifier: MIT */
/*
 * Noticing CPUs that a recording misses. One that was offline at the start has no events, and the
 * kernel ends the CPU-wide events of one that goes offline, with no record to say so.
 */
#ifndef RECORD_HOTPLUG_H
#define RECORD_HOTPLUG_H

#include "record/plan.h"

struct hotplug {
	const struct plan *plan;
	struct watched_cpu *cpus; /* by number */
	u64 checked; /* when */
};

int hotplug_init(struct hotplug *hotplug, const struct plan *plan, struct pmukit_error *err);
void hotplug_free(struct hotplug *hotplug);

/* Call now and then. Adds the CPUs that are online but not recorded to @missed. */
void hotplug_check(struct hotplug *hotplug, struct cpus *missed);
/* For how long at most @cpu has been so. */
u64 hotplug_missed_ns(const struct hotplug *hotplug, int cpu);

#endif /* RECORD_HOTPLUG_H */
