// SPDX-License-Identifier: GPL-2.0
/*
 * The uncore model: a PMU that belongs to no CPU, such as a memory controller's. Each CPU in its
 * cpumask reads one copy of it, as one CPU does for each package on a real machine.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>

#include "model.h"

struct uncore_pmu {
	struct hlist_node node;
	struct tpmu *tpmu;
};

static enum cpuhp_state uncore_cpuhp_state;

/* For the model's own layout. Traffic and occupancy are counted in cache lines of 64 bytes. */
static const struct {
	const char *path;
	const char *text;
} uncore_files[] = {
	{ "identifier", "test_uncore" },
	{ "events/clockticks", "event=0x00" },
	{ "events/read_bytes", "event=0x01" },
	{ "events/read_bytes.scale", "6.103515625e-5" },
	{ "events/read_bytes.unit", "MiB" },
	{ "events/write_bytes", "event=0x02" },
	{ "events/write_bytes.scale", "6.103515625e-5" },
	{ "events/write_bytes.unit", "MiB" },
	{ "events/occupancy", "event=0x03" },
	{ "events/occupancy.scale", "64" },
	{ "events/occupancy.unit", "Bytes" },
	{ "events/occupancy.snapshot", "1" },
	{ "events/energy", "event=0x04" },
	{ "events/energy.scale", "1e-9" },
	{ "events/energy.unit", "Joules" },
	{ "events/energy.per-pkg", "1" },
};

/* Gives @cpu's place in the mask to another, if possible to one that has none. Returns it. */
static unsigned int replace_cpu(struct tpmu *tpmu, unsigned int cpu)
{
	unsigned int target = cpumask_any_but(cpu_online_mask, cpu), other;

	for_each_online_cpu(other) {
		if (!cpumask_test_cpu(other, tpmu->cpus)) {
			target = other;
			break;
		}
	}
	if (target < nr_cpu_ids) {
		cpumask_set_cpu(target, tpmu->cpus);
		cpumask_clear_cpu(cpu, tpmu->cpus);
	}
	return target;
}

static int uncore_cpu_offline(unsigned int cpu, struct hlist_node *node)
{
	struct tpmu *tpmu = hlist_entry(node, struct uncore_pmu, node)->tpmu;
	unsigned int target;

	if (!cpumask_test_cpu(cpu, tpmu->cpus))
		return 0;
	target = replace_cpu(tpmu, cpu);
	if (target < nr_cpu_ids)
		perf_pmu_migrate_context(&tpmu->pmu, cpu, target);
	return 0;
}

static void uncore_online(struct tpmu *tpmu)
{
	struct uncore_pmu *uncore = tpmu->priv;
	unsigned int cpu;

	uncore->tpmu = tpmu;
	/* With no callback to run, this cannot fail. */
	cpuhp_state_add_instance_nocalls(uncore_cpuhp_state, &uncore->node);
	cpus_read_lock();
	for_each_cpu(cpu, tpmu->cpus) {
		if (!cpu_online(cpu))
			replace_cpu(tpmu, cpu);
	}
	cpus_read_unlock();
}

static void uncore_offline(struct tpmu *tpmu)
{
	struct uncore_pmu *uncore = tpmu->priv;

	cpuhp_state_remove_instance_nocalls(uncore_cpuhp_state, &uncore->node);
}

/* The nearest CPU in the mask at or below @cpu, or else the first. */
static unsigned int reader_of(const struct tpmu *tpmu, unsigned int cpu)
{
	unsigned int reader = cpumask_first(tpmu->cpus), other;

	for_each_cpu(other, tpmu->cpus) {
		if (other <= cpu)
			reader = other;
	}
	return reader;
}

/* perf would refuse most of these by itself, but later, and without a reason. */
static int uncore_event_init(struct tpmu_event *ev)
{
	struct perf_event *event = ev->event;
	unsigned int cpu;

	if (event->cpu < 0 || event->attach_state & PERF_ATTACH_TASK)
		return tpmu_reject(ev, -EINVAL, "an uncore PMU cannot count for one task");
	if (is_sampling_event(event))
		return tpmu_reject(ev, -EINVAL, "an uncore PMU cannot sample");
	if (event_has_any_exclude_flag(event))
		return tpmu_reject(ev, -EINVAL, "an uncore PMU cannot exclude a mode");
	cpu = reader_of(ev->tpmu, event->cpu);
	if (cpu >= nr_cpu_ids)
		return tpmu_reject(ev, -ENODEV, "the PMU is moving to another CPU");
	event->cpu = cpu;
	return 0;
}

static int uncore_probe(struct tpmu *tpmu)
{
	int err;

	if (!tpmu_cpus_given(tpmu))
		cpumask_copy(tpmu->cpus, cpumask_of(cpumask_first(cpu_online_mask)));
	tpmu->pmu.task_ctx_nr = perf_invalid_context;
	tpmu->pmu.capabilities = PERF_PMU_CAP_NO_EXCLUDE | PERF_PMU_CAP_NO_INTERRUPT;
	err = tpmu_declare_field(tpmu, 0, "event", "config:0-7");
	if (err)
		return err;
	return tpmu_declare_field(tpmu, 1, "umask", "config:8-15");
}

static int uncore_publish(struct tpmu *tpmu)
{
	if (tpmu_formats_given(tpmu))
		return 0;
	for (int i = 0; i < ARRAY_SIZE(uncore_files); i++) {
		int err = tpmu_add_file(tpmu, uncore_files[i].path, "%s", uncore_files[i].text);

		if (err)
			return err;
	}
	return 0;
}

static int uncore_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "perf/test_pmu:online", NULL,
					    uncore_cpu_offline);

	if (state < 0)
		return state;
	uncore_cpuhp_state = state;
	return 0;
}

static void uncore_exit(void)
{
	cpuhp_remove_multi_state(uncore_cpuhp_state);
}

const struct tpmu_model tpmu_uncore_model = {
	.name = "uncore",
	.pmu_name = "test_uncore",
	.has_cpumask = true,
	.is_uncore = true,
	.pmu_size = sizeof(struct uncore_pmu),
	.init = uncore_init,
	.exit = uncore_exit,
	.probe = uncore_probe,
	.publish = uncore_publish,
	.online = uncore_online,
	.offline = uncore_offline,
	.event_init = uncore_event_init,
};
