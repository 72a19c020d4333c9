// SPDX-License-Identifier: GPL-2.0
/* The one probe path, and the list of PMUs that it has made. */
#include <linux/mod_devicetable.h>
#include <linux/platform_device.h>
#include <linux/slab.h>

#include "core.h"

DEFINE_MUTEX(tpmu_lock);
LIST_HEAD(tpmu_devices);
static unsigned int nr_devices;
static long last_serial;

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

const char *tpmu_option(struct tpmu *tpmu, const char *key)
{
	const struct tpmu_description *description = to_tpmu_device(tpmu)->description;
	char name[TEST_PMU_MAX_NAME + 1];

	for (int i = 0; i < description->lists[TPMU_OPTIONS].nr; i++) {
		const char *value = tpmu_item_split(description->lists[TPMU_OPTIONS].items[i],
						    name);

		if (!strcmp(name, key))
			return value;
	}
	return NULL;
}

static int refuse_choice(struct tpmu *tpmu, const char *what, const char *given,
			 const char *const *choices)
{
	char known[160] = "none";
	int used = 0;

	for (; choices && *choices; choices++)
		used += scnprintf(known + used, sizeof(known) - used, "%s%s", used ? ", " : "",
				  *choices);
	return tpmu_refuse(tpmu, -EINVAL, "the %s model has no %s '%.64s'; it has %s",
			   tpmu->model->name, what, given, known);
}

int tpmu_option_choice(struct tpmu *tpmu, const char *key, const char *const *choices)
{
	const char *value = tpmu_option(tpmu, key);

	if (!value)
		return 0;
	for (int i = 0; choices[i]; i++) {
		if (!strcasecmp(value, choices[i]))
			return i;
	}
	return refuse_choice(tpmu, key, value, choices);
}

static int check_options(struct tpmu_device *td)
{
	const char *const *known = td->tpmu.model->options;
	char name[TEST_PMU_MAX_NAME + 1];

	for (int i = 0; i < td->description->lists[TPMU_OPTIONS].nr; i++) {
		tpmu_item_split(td->description->lists[TPMU_OPTIONS].items[i], name);
		if (!known || match_string(known, -1, name) < 0)
			return refuse_choice(&td->tpmu, "option", name, known);
	}
	return 0;
}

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

/* Everything that an event needs, since one may open as soon as the PMU is registered. */
static int configure(struct tpmu_device *td)
{
	const struct tpmu_description *description = td->description;
	const struct tpmu_model *model;
	int err;

	model = tpmu_find_model(description->model ?: tpmu_generic_model.name, td->why);
	if (!model)
		return td->why->err;
	td->tpmu.model = model;
	td->seed = description->seed;
	td->scramble = description->scramble;
	td->strict = description->strict;
	INIT_LIST_HEAD(&td->files);
	mutex_init(&td->streams_lock);
	raw_spin_lock_init(&td->faults_lock);
	tpmu_pmu_init(&td->tpmu.pmu);

	td->name = devm_kstrdup(td->dev, description->name, GFP_KERNEL);
	td->streams = devm_kcalloc(td->dev, nr_cpu_ids, sizeof(*td->streams), GFP_KERNEL);
	td->tpmu.priv = devm_kzalloc(td->dev, model->pmu_size, GFP_KERNEL);
	if (!td->name || !td->streams || !td->tpmu.priv)
		return -ENOMEM;
	err = check_options(td);
	err = err ?: choose_cpus(td);
	err = err ?: tpmu_layout_init(td);
	err = err ?: model->probe(&td->tpmu);
	return err ?: tpmu_layout_finish(td);
}

static int publish_list(struct tpmu_device *td, enum tpmu_list list, const char *directory)
{
	char name[TEST_PMU_MAX_NAME + 1], path[2 * sizeof(name)];
	int err = 0;

	for (int i = 0; i < td->description->lists[list].nr && !err; i++) {
		const char *value = tpmu_item_split(td->description->lists[list].items[i], name);

		if (list == TPMU_CAPS && (!strcmp(name, "simulated") || !strcmp(name, "model")))
			return tpmu_explain(td->why, -EINVAL, "cap '%s' is the module's own", name);
		snprintf(path, sizeof(path), "%s/%s", directory, name);
		err = tpmu_file_set(td, path, value);
	}
	return err;
}

static int publish(struct tpmu_device *td)
{
	struct tpmu *tpmu = &td->tpmu;
	int err = tpmu_layout_publish(td);

	err = err ?: tpmu_file_set(td, "caps/simulated", "1");
	err = err ?: tpmu_file_set(td, "caps/model", tpmu->model->name);
	if (!err && (td->description->cpus || tpmu->model->has_cpumask))
		err = tpmu_add_file(tpmu, "cpumask", "%*pbl", cpumask_pr_args(&td->cpus));
	if (!err && tpmu->model->publish)
		err = tpmu->model->publish(tpmu);
	err = err ?: publish_list(td, TPMU_ALIASES, "events");
	err = err ?: publish_list(td, TPMU_CAPS, "caps");
	return err ?: tpmu_tracers_publish(td);
}

/* For a PMU that is off the list, so that nothing else changes it. */
static void retire(struct tpmu_device *td)
{
	tpmu_events_drain(td);
	tpmu_files_remove(td);
	perf_pmu_unregister(&td->tpmu.pmu);
	tpmu_seen_forget(td);
	tpmu_streams_release(td);
}

static int enlist(struct tpmu_device *td)
{
	int err;

	if (tpmu_name_is_taken(td->name))
		return tpmu_explain(td->why, -EEXIST, "the name '%s' is already registered",
				    td->name);
	if (nr_devices == TEST_PMU_MAX_PMUS)
		return tpmu_explain(td->why, -ENOSPC, "there are %d test PMUs already; destroy one",
				    TEST_PMU_MAX_PMUS);
	/* No event may open yet, so that a failure below has none to wait for. */
	atomic_set(&td->events, -1);
	err = perf_pmu_register(&td->tpmu.pmu, td->name, -1);
	if (err)
		return err;
	err = publish(td);
	if (err) {
		retire(td);
		return err;
	}
	atomic_set(&td->events, 0);
	td->serial = ++last_serial;
	list_add_tail(&td->node, &tpmu_devices);
	nr_devices++;
	return 0;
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
	dev_set_drvdata(dev, td);
	err = tpmu_description_read(description, dev, why) ?: configure(td);
	if (err)
		return err;
	mutex_lock(&tpmu_lock);
	err = enlist(td);
	td->description = NULL;
	td->why = NULL;
	mutex_unlock(&tpmu_lock);
	return err;
}

static int tpmu_probe(struct platform_device *pdev)
{
	struct tpmu_description *description = kvzalloc(sizeof(*description), GFP_KERNEL);
	struct tpmu_refusal *verdict = dev_get_platdata(&pdev->dev);
	struct tpmu_refusal why = {};
	int err = make_pmu(&pdev->dev, description, &why);

	kvfree(description);
	if (err && !why.err)
		tpmu_explain(&why, err, "cannot make the PMU: %pe", ERR_PTR(err));
	if (verdict) {
		/* The requester hears the reason; ENODEV keeps the driver core out of the log. */
		*verdict = why;
		return err ? -ENODEV : 0;
	}
	if (err)
		dev_err(&pdev->dev, "%s\n", why.text);
	return err;
}

static void tpmu_remove(struct platform_device *pdev)
{
	struct tpmu_device *td = platform_get_drvdata(pdev);

	mutex_lock(&tpmu_lock);
	list_del(&td->node);
	nr_devices--;
	mutex_unlock(&tpmu_lock);
	retire(td);
}
TPMU_PLATFORM_REMOVE(tpmu_remove)

/* Drops tpmu_lock, which removal takes. A device-tree node is not ours to delete. */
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

struct tpmu_device *tpmu_find_or_explain(const char *name, struct tpmu_refusal *why)
{
	struct tpmu_device *td = tpmu_find(name);

	if (!td)
		tpmu_explain(why, -ENODEV, "there is no test PMU '%s'", name);
	return td;
}

/* Generic netlink runs one request at a time, so two callers never race for one PMU. */
int tpmu_destroy(const char *name, struct tpmu_refusal *why)
{
	struct tpmu_device *td;
	int events;

	mutex_lock(&tpmu_lock);
	td = tpmu_find_or_explain(name, why);
	if (td) {
		events = atomic_cmpxchg(&td->events, 0, -1);
		if (!events) {
			unbind_and_unlock(td);
			return 0;
		}
		tpmu_explain(why, -EBUSY, "'%s' has %d open events; close and unmap them first",
			     name, events);
	}
	mutex_unlock(&tpmu_lock);
	return why->err;
}

static const struct of_device_id tpmu_of_match[] = { { .compatible = "pmukit,test-pmu" }, {} };
MODULE_DEVICE_TABLE(of, tpmu_of_match);

static struct platform_driver tpmu_driver = {
	.probe = tpmu_probe,
	.remove = tpmu_remove_callback,
	.driver = {
		.name = TPMU_DRIVER_NAME,
		.of_match_table = tpmu_of_match,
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
