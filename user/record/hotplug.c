// SPDX-License-Identifier: MIT
#include "record/hotplug.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

struct watched_cpu {
	ino_t generation;
	u64 missed_ns;
};

/*
 * A CPU can go and come back between two checks. Its topology directory is then a new one, with
 * another inode. Asking the events instead would interrupt every CPU at each check.
 */
static ino_t generation_of(const struct plan *plan, int cpu)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/devices/system/cpu/cpu%d/topology", plan->sysfs->root,
		 cpu);
	return stat(path, &status) ? 0 : status.st_ino;
}

int hotplug_init(struct hotplug *hotplug, const struct plan *plan, struct pmukit_error *err)
{
	*hotplug = (struct hotplug){ .plan = plan, .checked = record_now() };
	hotplug->cpus = calloc(CPUS_MAX, sizeof(*hotplug->cpus));
	if (!hotplug->cpus)
		return error_nomem(err);
	cpus_for_each(cpu, &plan->online)
		hotplug->cpus[cpu].generation = generation_of(plan, cpu);
	return 0;
}

void hotplug_free(struct hotplug *hotplug)
{
	free(hotplug->cpus);
}

static bool is_missed(const struct hotplug *hotplug, int cpu)
{
	const struct plan *plan = hotplug->plan;
	ino_t generation;

	if (!cpus_has(&plan->wanted, cpu))
		return !plan->options->cpus && !plan->per_thread;
	/* A task's events outlast the CPU's absence. */
	if (!plan_is_system_wide(plan))
		return false;
	generation = generation_of(plan, cpu);
	return generation && generation != hotplug->cpus[cpu].generation;
}

void hotplug_check(struct hotplug *hotplug, struct cpus *missed)
{
	u64 now = record_now();
	struct cpus online = {};

	sysfs_read_cpus(hotplug->plan->sysfs, &online, NULL, SYSFS_ONLINE_CPUS);
	cpus_for_each(cpu, &online) {
		if (!is_missed(hotplug, cpu))
			continue;
		hotplug->cpus[cpu].missed_ns += now - hotplug->checked;
		cpus_add(missed, cpu);
	}
	hotplug->checked = now;
}

u64 hotplug_missed_ns(const struct hotplug *hotplug, int cpu)
{
	return hotplug->cpus[cpu].missed_ns;
}
