// SPDX-License-Identifier: MIT
/* Setting up SPE: the defaults, and a block of metadata for each CPU. */
#include "base/text.h"
#include "perfdata/format.h"
#include "record/plan.h"

/* The largest minimum interval that the architecture allows, so it suits any CPU. */
#define SAFE_PERIOD 4096

static u64 cap_value(const struct pmukit_pmu *pmu, const char *name)
{
	const char *text = pmukit_pmu_cap(pmu, name);
	u64 value;

	return text && !text_to_u64(text, &value) ? value : 0;
}

int plan_spe_event(struct plan *plan, struct plan_event *event, struct pmukit_error *err)
{
	struct pmukit_event *source = event->source;
	struct perf_event_attr *attr = &event->attr.perf;

	/* A ring for each CPU mixes threads, and only times can tell them apart. */
	if (!plan->options->per_thread) {
		int ret = pmukit_event_set_if_unset(source, "ts_enable", 1, err);

		if (ret < 0)
			return ret;
	}
	attr->sample_period = cap_value(source->pmu, "min_interval") ?: SAFE_PERIOD;
	attr->sample_type = PERF_SAMPLE_DATA_SRC;
	if (event_value(source, "pa_enable"))
		attr->sample_type |= PERF_SAMPLE_PHYS_ADDR;
	event->has_aux = !event_value(source, "discard");
	event->uses_whole_pages = true;
	event->has_times = event_value(source, "ts_enable") && plan_has_clock(plan, source->pmu);
	/* The driver gives context packets to whoever may profile the kernel. */
	event->has_thread_ids = plan->conditions->may_profile_kernel &&
				!plan_why_no_context_ids(plan, RECORD_SPE);
	return 0;
}

static const struct pmukit_pmu *pmu_of_cpu(const struct plan *plan, int cpu)
{
	array_for_each(event, &plan->events)
		if (event->trace && cpus_has(&event->cpus, cpu))
			return event->source->pmu;
	return NULL;
}

int plan_spe_info(struct plan *plan, struct pmukit_error *err)
{
	u64 header[] = {
		[SPE_INFO_VERSION] = 2,
		[SPE_INFO_HEADER_WORDS] = SPE_INFO_WORDS,
		[SPE_INFO_PMU_TYPE] = plan->tracer->attr.perf.type,
		[SPE_INFO_CPUS] = cpus_count(&plan->wanted),
	};
	int ret = plan_add_info(plan, header, ARRAY_SIZE(header), err);

	cpus_for_each(cpu, &plan->wanted) {
		const struct pmukit_pmu *pmu = pmu_of_cpu(plan, cpu);
		u64 block[] = {
			[SPE_CPU_MAGIC] = SPE_INFO_MAGIC,
			[SPE_CPU_NUMBER] = cpu,
			[SPE_CPU_COUNT] = SPE_CPU_WORDS - SPE_CPU_MIDR,
			[SPE_CPU_MIDR] = plan_midr(plan, cpu),
			[SPE_CPU_PMU_TYPE] = pmu ? pmu->type : UINT64_MAX,
			[SPE_CPU_MIN_INTERVAL] = pmu ? cap_value(pmu, "min_interval") : 0,
			[SPE_CPU_EVENT_FILTER] = pmu ? cap_value(pmu, "event_filter") : 0,
		};

		ret = ret ?: plan_add_info(plan, block, ARRAY_SIZE(block), err);
	}
	return ret;
}
