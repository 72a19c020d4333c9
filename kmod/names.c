// SPDX-License-Identifier: GPL-2.0
/*
 * The test PMUs by name, and whether a name is free. perf_pmu_register() does not check that: it
 * lets sysfs warn about the duplicate. Neither perf's bus nor the directory of its devices is
 * exported, but both are permanent, so a PMU that exists for a moment at load shows where they are.
 */
#include <linux/device.h>

#include "core.h"

/* Guards the list, and keeps its PMUs alive. */
DEFINE_MUTEX(tpmu_lock);
LIST_HEAD(tpmu_devices);

static typeof(((struct device *)NULL)->bus) pmu_bus;
static struct kobject *pmu_directory;

struct tpmu_device *tpmu_find(const char *name)
{
	struct tpmu_device *td;

	lockdep_assert_held(&tpmu_lock);
	list_for_each_entry(td, &tpmu_devices, node) {
		if (!strcmp(td->name, name))
			return td;
	}
	return NULL;
}

struct tpmu_device *tpmu_find_or_explain(const char *name, struct tpmu_refusal *why)
{
	struct tpmu_device *td = tpmu_find(name);

	if (!td)
		tpmu_explain(why, -ENODEV, "there is no test PMU '%s'", name);
	return td;
}

static int refuse_event(struct perf_event *event)
{
	return -ENOENT;
}

int __init tpmu_names_init(void)
{
	static struct pmu dummy = {
		.task_ctx_nr = perf_sw_context,
		.event_init = refuse_event,
	};
	int err = perf_pmu_register(&dummy, ".test_pmu", -1);

	if (err)
		return err;
	pmu_bus = dummy.dev->bus;
	pmu_directory = dummy.dev->kobj.parent;
	perf_pmu_unregister(&dummy);
	return 0;
}

bool tpmu_name_is_taken(const char *name)
{
	struct device *dev = bus_find_device_by_name(pmu_bus, NULL, name);
	struct kernfs_node *entry = sysfs_get_dirent(pmu_directory->sd, name);

	put_device(dev);
	sysfs_put(entry);
	return dev || entry;
}
