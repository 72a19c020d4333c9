// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a PMU name is free. perf_pmu_register() does not check: it lets sysfs warn about the
 * duplicate. Neither perf's bus nor the directory of its devices is exported, but both are
 * permanent, so a PMU that exists for a moment at load shows where they are.
 */
#include <linux/device.h>

#include "core.h"

static typeof(((struct device *)NULL)->bus) pmu_bus;
static struct kobject *pmu_directory;

static int refuse_event(struct perf_event *event)
{
	return -ENOENT;
}

int __init tpmu_names_init(void)
{
	static struct pmu scout = {
		.task_ctx_nr = perf_sw_context,
		.event_init = refuse_event,
	};
	int err = perf_pmu_register(&scout, ".test_pmu", -1);

	if (err)
		return err;
	pmu_bus = scout.dev->bus;
	pmu_directory = scout.dev->kobj.parent;
	perf_pmu_unregister(&scout);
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
