// SPDX-License-Identifier: GPL-2.0
/* The platform driver: the one probe path, and removal. */
#include <linux/mod_devicetable.h>
#include <linux/platform_device.h>
#include <linux/slab.h>

#include "core.h"

/* Under tpmu_lock */
static unsigned int nr_devices;
static long last_serial;

static int choose_cpus(struct tpmu_device *td)
{
	const char *list = td->description->cpus;

	td->tpmu.cpus = &td->cpus;
	if (!list)
		cpumask_copy(&td->cpus, cpu_present_mask);
	else if (cpulist_parse(list, &td->cpus) || cpumask_empty(&td->cpus) ||
		 !cpumask_subset(&td->cpus, cpu_possible_mask))
		return tpmu_explain(td->why, -EINVAL, "'%.80s' is not a list of CPUs among %*pbl",
				    list, cpumask_pr_args(cpu_possible_mask));
	return 0;
}

/* perf assumes that a software PMU can always run an event, so it would not take turns. */
static int choose_context(struct tpmu_device *td)
{
	if (!td->counters || td->tpmu.pmu.task_ctx_nr != perf_sw_context)
		return 0;
#ifdef TPMU_COMPAT_ONE_HW_CONTEXT
	return tpmu_explain(td->why, -EOPNOTSUPP,
			    "before Linux 6.2, only the uncore model can have a limited number of counters");
#else
	td->tpmu.pmu.task_ctx_nr = perf_hw_context;
	return 0;
#endif
}

static void free_device(void *data)
{
	struct tpmu_device *td = data;

	tpmu_files_free(td);
	kvfree(td->history);
	kvfree(td->rates);
}

static int allocate(struct tpmu_device *td)
{
	INIT_LIST_HEAD(&td->files);
	mutex_init(&td->streams_lock);
	raw_spin_lock_init(&td->faults_lock);
	td->name = devm_kstrdup(td->dev, td->description->name, GFP_KERNEL);
	td->streams = devm_kcalloc(td->dev, nr_cpu_ids, sizeof(*td->streams), GFP_KERNEL);
	td->percpu = devm_alloc_percpu(td->dev, struct tpmu_cpu);
	td->tpmu.priv = devm_kzalloc(td->dev, td->tpmu.model->pmu_size, GFP_KERNEL);
	if (!td->name || !td->streams || !td->percpu || !td->tpmu.priv)
		return -ENOMEM;
	td->history = kvzalloc_objs(*td->history, TPMU_HISTORY);
	if (!td->history)
		return -ENOMEM;
	return devm_add_action_or_reset(td->dev, free_device, td);
}

static int configure(struct tpmu_device *td)
{
	const struct tpmu_description *description = td->description;
	const struct tpmu_model *model;
	int err;

	model = tpmu_find_model(description->model ?: tpmu_generic_model.name, td->why);
	if (!model)
		return td->why->err;
	td->tpmu.model = model;
	td->counters = description->counters;
	td->seed = description->seed;
	td->scramble = description->scramble;
	td->strict = description->strict;
	tpmu_pmu_init(td);

	err = allocate(td);
	if (!err)
		err = tpmu_check_options(td);
	if (!err)
		err = choose_cpus(td);
	if (!err)
		err = tpmu_layout_init(td);
	if (!err)
		err = model->probe(&td->tpmu);
	if (!err)
		err = choose_context(td);
	if (!err)
		err = tpmu_layout_finish(td);
	return err;
}

/* Tools for x86 take it that the PMU named "cpu" has the raw type. Any other gets a free one. */
static int choose_type(const struct tpmu_device *td)
{
	return td->tpmu.model->is_core && !strcmp(td->name, "cpu") ? PERF_TYPE_RAW : -1;
}

static int register_pmu(struct tpmu_device *td)
{
	int err;

	lockdep_assert_held(&tpmu_lock);
	if (tpmu_name_is_taken(td->name))
		return tpmu_explain(td->why, -EEXIST, "the name '%s' is already registered",
				    td->name);
	if (nr_devices == TEST_PMU_MAX_PMUS)
		return tpmu_explain(td->why, -ENOSPC, "there are %d test PMUs already; destroy one",
				    TEST_PMU_MAX_PMUS);
	err = tpmu_sysfs_init(td);
	if (err)
		return err;
	err = tpmu_rates_init(td);
	if (err)
		return err;

	/* No event may open yet, so that a failure below has none to wait for. */
	atomic_set(&td->events, -1);
	err = perf_pmu_register(&td->tpmu.pmu, td->name, choose_type(td));
	if (err)
		return err;
	err = tpmu_files_show(td);
	if (err) {
		tpmu_files_hide(td);
		perf_pmu_unregister(&td->tpmu.pmu);
		return err;
	}
	if (td->tpmu.model->online)
		td->tpmu.model->online(&td->tpmu);
	atomic_set_release(&td->events, 0);
	td->serial = ++last_serial;
	list_add_tail(&td->node, &tpmu_devices);
	nr_devices++;
	return 0;
}

static void unregister_pmu(void *data)
{
	struct tpmu_device *td = data;

	mutex_lock(&tpmu_lock);
	list_del(&td->node);
	nr_devices--;
	mutex_unlock(&tpmu_lock);

	/* It is off the list, so no request changes it any more. */
	tpmu_events_drain(td);
	if (td->tpmu.model->offline)
		td->tpmu.model->offline(&td->tpmu);
	tpmu_files_hide(td);
	perf_pmu_unregister(&td->tpmu.pmu);
	tpmu_seen_forget(td);
	tpmu_streams_release(td);
}

static int make_pmu(struct device *dev, struct tpmu_description *description,
		    struct tpmu_refusal *why)
{
	struct tpmu_device *td = devm_kzalloc(dev, sizeof(*td), GFP_KERNEL);
	int err;

	if (!td || !description)
		return -ENOMEM;
	td->dev = dev;
	td->description = description;
	td->why = why;
	err = tpmu_description_read(description, dev, why);
	if (err)
		return err;
	err = configure(td);
	if (err)
		return err;
	mutex_lock(&tpmu_lock);
	err = register_pmu(td);
	td->description = NULL;
	td->why = NULL;
	mutex_unlock(&tpmu_lock);
	if (err)
		return err;
	return devm_add_action_or_reset(dev, unregister_pmu, td);
}

static int tpmu_probe(struct platform_device *pdev)
{
	struct tpmu_description *description = kvzalloc_obj(*description);
	struct tpmu_refusal *result = dev_get_platdata(&pdev->dev);
	struct tpmu_refusal why = {};
	int err = make_pmu(&pdev->dev, description, &why);

	kvfree(description);
	if (err && !why.err)
		tpmu_explain(&why, err, "cannot make the PMU: %pe", ERR_PTR(err));
	if (result) {
		/* The requester hears the reason; ENODEV keeps the driver core out of the log. */
		*result = why;
		return err ? -ENODEV : 0;
	}
	if (err)
		dev_err(&pdev->dev, "%s\n", why.text);
	return err;
}

/* Drops tpmu_lock, which removal takes. A device that firmware described is not ours to delete. */
static void unbind_and_unlock(struct tpmu_device *td)
{
	struct device *dev = get_device(td->dev);

	mutex_unlock(&tpmu_lock);
	if (dev_get_platdata(dev))
		platform_device_unregister(to_platform_device(dev));
	else
		device_release_driver(dev);
	put_device(dev);
}

/*
 * With @unplug, the PMU goes even if it has events. Generic netlink runs one request at a time, so
 * two callers never race for one PMU.
 */
int tpmu_destroy(const char *name, bool unplug, struct tpmu_refusal *why)
{
	struct tpmu_device *td;
	int events;

	mutex_lock(&tpmu_lock);
	td = tpmu_find_or_explain(name, why);
	if (!td)
		goto unlock;
	if ((unplug || !atomic_read(&td->events)) && tpmu_has_foreign_events(&td->tpmu.pmu)) {
		tpmu_explain(why, -EBUSY,
			     "a software event joined a group of '%s', and perf would crash without the PMU; close that event first",
			     name);
		goto unlock;
	}
	events = atomic_cmpxchg(&td->events, 0, -1);
	if (events && !unplug) {
		tpmu_explain(why, -EBUSY, "'%s' has %d open events; close and unmap them first",
			     name, events);
		goto unlock;
	}
	WRITE_ONCE(td->unplugged, unplug);
	unbind_and_unlock(td);
	return 0;

unlock:
	mutex_unlock(&tpmu_lock);
	return why->err;
}

#ifdef TPMU_COMPAT_OF
static const struct of_device_id tpmu_of_match[] = { { .compatible = "pmukit,test-pmu" }, {} };
MODULE_DEVICE_TABLE(of, tpmu_of_match);

#endif
static struct platform_driver tpmu_driver = {
	.probe = tpmu_probe,
	.driver = {
		.name = TPMU_DRIVER_NAME,
#ifdef TPMU_COMPAT_OF
		.of_match_table = tpmu_of_match,
#endif
		.probe_type = PROBE_FORCE_SYNCHRONOUS,
		.suppress_bind_attrs = true,
	},
};

int tpmu_driver_register(void)
{
	return platform_driver_register(&tpmu_driver);
}

void tpmu_driver_unregister(void)
{
	mutex_lock(&tpmu_lock);
	while (!list_empty(&tpmu_devices)) {
		unbind_and_unlock(list_last_entry(&tpmu_devices, struct tpmu_device, node));
		mutex_lock(&tpmu_lock);
	}
	mutex_unlock(&tpmu_lock);
	platform_driver_unregister(&tpmu_driver);
}
