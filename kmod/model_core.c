// SPDX-License-Identifier: GPL-2.0
/* The core model: a CPU's PMU, which also serves the generic hardware, cache and raw events. */
#include <linux/cpu.h>

#include "core.h"

#ifdef TPMU_COMPAT_ONE_HW_CONTEXT
static int core_filter_match(struct perf_event *event)
{
	return cpumask_test_cpu(smp_processor_id(), to_tpmu_event(event)->tpmu->cpus);
}
#else
/* A task's events do not run while it is on another kind of core. */
static bool core_filter(struct pmu *pmu, int cpu)
{
	return !cpumask_test_cpu(cpu, container_of(pmu, struct tpmu, pmu)->cpus);
}
#endif

/* perf asks the newest PMU first, so this one would take the generic events from a real one. */
static int check_no_real_pmu(struct tpmu *tpmu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
	};
	int cpu;

	for_each_online_cpu(cpu) {
		struct perf_event *event;

		event = perf_event_create_kernel_counter(&attr, cpu, NULL, tpmu_probe_overflow,
							 NULL);
		if (PTR_ERR_OR_ZERO(event) == -ENOENT)
			continue;
		if (PTR_ERR_OR_ZERO(event) == -ENOMEM)
			return -ENOMEM;
		if (!IS_ERR(event))
			perf_event_release_kernel(event);
		return tpmu_refuse(tpmu, -EBUSY,
				   "CPU %d has a real PMU, whose generic events this one would take; use a guest with none (in QEMU, -cpu MODEL,pmu=off)",
				   cpu);
	}
	return 0;
}

static int core_probe(struct tpmu *tpmu)
{
	int err = check_no_real_pmu(tpmu);

	if (err)
		return err;
	tpmu->pmu.capabilities = PERF_PMU_CAP_EXTENDED_HW_TYPE;
#ifdef TPMU_COMPAT_ONE_HW_CONTEXT
	tpmu->pmu.filter_match = core_filter_match;
#else
	tpmu->pmu.task_ctx_nr = perf_hw_context;
	tpmu->pmu.filter = core_filter;
#endif
	return tpmu_declare_field(tpmu, 0, "event", "config:0-15");
}

/* With its own layout, the PMU has Arm's alias for each generic event. */
static int core_publish(struct tpmu *tpmu)
{
	const struct tpmu_hw_event *event;
	char path[TEST_PMU_MAX_NAME];

	if (tpmu_formats_given(tpmu))
		return 0;
	for (int i = 0; (event = tpmu_hw_event_at(i)); i++) {
		int err;

		snprintf(path, sizeof(path), "events/%s", event->aliases[0]);
		err = tpmu_add_file(tpmu, path, "event=0x%04x", event->number);
		if (err)
			return err;
	}
	return 0;
}

const struct tpmu_model tpmu_core_model = {
	.name = "core",
	.pmu_name = "test_core",
	.is_core = true,
	.samples = true,
	.probe = core_probe,
	.publish = core_publish,
};
