// SPDX-License-Identifier: GPL-2.0
/* Which files a PMU has: the module's own, the model's, and those of its description. */
#include <linux/ctype.h>

#include "core.h"

static bool is_reserved(struct tpmu_device *td, const char *path)
{
	static const char *const names[] = {
		"type",
		"perf_event_mux_interval_ms",
		"nr_addr_filters",
		"uevent",
		"subsystem",
		"power",
		"cpumask",
		"cpus",
		"format",
		"events",
		"caps",
	};
	size_t length = strcspn(path, "/");

	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strncmp(path, names[i], length) && !names[i][length])
			return true;
	}
	/* A load may add and remove cpuN/. */
	return td->tpmu.tracer.trcidr0 && str_has_prefix(path, "cpu") && isdigit(path[3]);
}

static int add_list(struct tpmu_device *td, enum tpmu_list list, const char *directory)
{
	char name[TEST_PMU_MAX_NAME + 1], path[2 * sizeof(name)];

	for (int i = 0; i < td->description->lists[list].nr; i++) {
		const char *value = tpmu_item_split(td->description->lists[list].items[i], name);
		int err;

		if (list == TPMU_CAPS && (!strcmp(name, "simulated") || !strcmp(name, "model")))
			return tpmu_explain(td->why, -EINVAL, "cap '%s' is the module's own", name);
		if (list == TPMU_FILES && is_reserved(td, name))
			return tpmu_explain(td->why, -EINVAL,
					    "file '%s' is made by perf, or by another part of the description",
					    name);
		snprintf(path, sizeof(path), "%s%s", directory, name);
		err = tpmu_file_set(td, path, value);
		if (err == -EISDIR || err == -ENOTDIR)
			return tpmu_explain(td->why, -EINVAL,
					    "file '%s' takes one name for a file and a directory",
					    name);
		if (err)
			return err;
	}
	return 0;
}

static int add_own_files(struct tpmu_device *td)
{
	const struct tpmu_model *model = td->tpmu.model;
	int err;

	err = tpmu_file_set(td, "caps/simulated", "1");
	if (err)
		return err;
	err = tpmu_file_set(td, "caps/model", model->name);
	if (err)
		return err;
	if (model->is_core)
		return tpmu_file_set_cpus(td, "cpus");
	if (model->has_cpumask || td->description->cpus)
		return tpmu_file_set_cpus(td, "cpumask");
	return 0;
}

/* The description's files come after the model's, and so replace them. */
int tpmu_sysfs_init(struct tpmu_device *td)
{
	const struct tpmu_model *model = td->tpmu.model;
	int err = tpmu_layout_publish(td);

	if (!err)
		err = add_own_files(td);
	if (!err && model->publish)
		err = model->publish(&td->tpmu);
	if (!err)
		err = add_list(td, TPMU_ALIASES, "events/");
	if (!err)
		err = add_list(td, TPMU_CAPS, "caps/");
	if (!err)
		err = add_list(td, TPMU_FILES, "");
	if (!err)
		err = tpmu_tracers_publish(td);
	if (!err)
		err = tpmu_files_make_groups(td);
	return err;
}
