// SPDX-License-Identifier: GPL-2.0
/* The etm model: the sysfs and the rules of CoreSight's cs_etm PMU. */
#include <linux/kstrtox.h>
#include <linux/stringhash.h>

#include <wire/etm.h>

#include "model_etm.h"
#include "quirk.h"

#define ETM_NAME_SIZE 40

/* Trace IDs of the form that every perf knows run out after this many CPUs. */
#define ETM_CPUS_PER_SHARED_SINK 48

#define ETM_FEW_COMPARATOR_PAIRS 4

enum etm_layout {
	ETM_LAYOUT_OF_KERNEL,
	ETM_LAYOUT_OLD,
	ETM_LAYOUT_NEW,
};

/* A PMU has the sinks from its default one on: only ETE can write to a TRBE. */
const struct etm_sink_kind etm_sink_kinds[ETM_NR_SINK_KINDS] = {
	{ "trbe", 1, TEST_PMU_TRACE_ETM_RAW },
	{ "tmc_etr", ETM_CPUS_PER_SHARED_SINK, TEST_PMU_TRACE_ETM_FRAMES, ETM_MAX_SINK_SIZE },
	{ "tmc_etf", ETM_CPUS_PER_SHARED_SINK, TEST_PMU_TRACE_ETM_FRAMES, SZ_32K },
};

static const struct {
	const char *name;
	const char *spec;
} etm_fields[ETM_NR_FIELDS] = {
	[ETM_PRESET] = { "preset", "config:0-3" },
	[ETM_BRANCH_BROADCAST] = { "branch_broadcast", "config:8" },
	[ETM_CYCACC] = { "cycacc", "config:12" },
	[ETM_CONTEXTID1] = { "contextid1", "config:14" },
	[ETM_CONTEXTID2] = { "contextid2", "config:15" },
	[ETM_RETSTACK] = { "retstack", "config:29" },
	[ETM_SINKID] = { "sinkid", "config2:0-31" },
	[ETM_CONFIGID] = { "configid", "config2:32-63" },
	[ETM_CC_THRESHOLD] = { "cc_threshold", "config3:0-11" },
};

u32 etm_sink_id(const struct etm_sink_kind *kind, unsigned int number)
{
	char name[ETM_NAME_SIZE];

	snprintf(name, sizeof(name), "%s%u", kind->prefix, number);
	return hashlen_hash(hashlen_string(NULL, name));
}

unsigned int etm_nr_sinks(const struct etm_sink_kind *kind)
{
	return DIV_ROUND_UP(nr_cpu_ids, kind->nr_cpus);
}

bool etm_reaches_sink(const struct etm_event *ee, int cpu)
{
	return ee->sink < 0 || ee->sink == cpu / ee->sink_kind->nr_cpus;
}

/* An unknown @id selects the default sink, as 0 does. */
static void etm_select_sink(struct etm_event *ee, const struct etm_pmu *etm, u32 id)
{
	const struct etm_sink_kind *end = etm_sink_kinds + ARRAY_SIZE(etm_sink_kinds);

	for (ee->sink_kind = etm->default_sink; id && ee->sink_kind < end; ee->sink_kind++)
		for (ee->sink = 0; ee->sink < etm_nr_sinks(ee->sink_kind); ee->sink++)
			if (etm_sink_id(ee->sink_kind, ee->sink) == id)
				return;
	ee->sink_kind = etm->default_sink;
	ee->sink = -1;
}

/* The comparators do either ranges or start and stop addresses, never both at once. */
static int etm_filters_validate(struct list_head *filters)
{
	unsigned int ranges = 0, addresses = 0;
	struct perf_addr_filter *filter;

	list_for_each_entry(filter, filters, entry) {
		if (!filter->size)
			addresses++;
		else if (filter->action == PERF_ADDR_FILTER_ACTION_FILTER)
			ranges++;
		else
			return -EOPNOTSUPP;
	}
	return (ranges && addresses) || ranges + addresses > ETM_MAX_FILTERS ? -EOPNOTSUPP : 0;
}

static void etm_filters_sync(struct perf_event *event)
{
	const struct perf_addr_filter_range *range = event->addr_filter_ranges;
	struct etm_event *ee = to_tpmu_event(event)->priv;
	struct perf_addr_filter *filter;

	ee->nr_filters = 0;
	list_for_each_entry(filter, &perf_event_addr_filters(event)->list, entry) {
		ee->filters[ee->nr_filters++] = (struct etm_filter){ filter->action, range->start,
								     range->size };
		range++;
	}
}

static int etm_declare_fields(struct tpmu *tpmu, bool old)
{
	int thread_id = is_kernel_in_hyp_mode() ? ETM_CONTEXTID2 : ETM_CONTEXTID1;
	int err = tpmu_declare_field(tpmu, ETM_CONTEXTID, "contextid", etm_fields[thread_id].spec);

	for (int id = 0; !err && id < ETM_NR_FIELDS; id++)
		if (etm_fields[id].name)
			err = tpmu_declare_field(tpmu, id, etm_fields[id].name,
						 etm_fields[id].spec);
	/* The new driver still honours the bit that older tools set without asking. */
	if (!err && !old)
		err = tpmu_declare_field(tpmu, ETM_OLD_TIMESTAMP, NULL, "config:28");
	if (err)
		return err;
	return tpmu_declare_field(tpmu, ETM_TIMESTAMP, "timestamp",
				  old ? "config:28" : "config:4-7");
}

static int etm_read_quirks(struct tpmu *tpmu)
{
	const char *pairs = tpmu_option(tpmu, "comparators");
	struct etm_pmu *etm = tpmu->priv;
	int err;

	err = tpmu_option_quirk(tpmu, "watermark", "1", "0", &etm->no_watermark);
	if (err)
		return err;
	err = tpmu_option_quirk(tpmu, "ts_source", "1", "-1", &etm->other_clock);
	if (err)
		return err;
	err = tpmu_option_quirk(tpmu, "context", "1", "0", &etm->no_context);
	if (err)
		return err;
	etm->nr_comparator_pairs = tpmu_option_awkward(tpmu) ? ETM_FEW_COMPARATOR_PAIRS :
							       ETM_MAX_FILTERS;
	if (pairs && (kstrtouint(pairs, 0, &etm->nr_comparator_pairs) ||
		      etm->nr_comparator_pairs > ETM_MAX_FILTERS))
		return tpmu_refuse(tpmu, -EINVAL,
				   "option comparators must be a number from 0 to %d, not '%.64s'",
				   ETM_MAX_FILTERS, pairs);
	return 0;
}

static int etm_probe(struct tpmu *tpmu)
{
	static const char *const tracers[] = { "etm4", "ete", NULL };
	static const char *const layouts[] = { "kernel", "old", "new", NULL };
	struct etm_pmu *etm = tpmu->priv;
	int ete, layout, err;

	err = etm_read_quirks(tpmu);
	if (err)
		return err;
	ete = tpmu_option_choice(tpmu, "tracer", tracers);
	if (ete < 0)
		return ete;
	layout = tpmu_option_choice(tpmu, "layout", layouts);
	if (layout < 0)
		return layout;
#ifdef TPMU_COMPAT
	if (layout == ETM_LAYOUT_OF_KERNEL && !TPMU_ETM_TIMESTAMP_LEVELS)
		layout = ETM_LAYOUT_OLD;
#endif

	etm->default_sink = &etm_sink_kinds[ete ? 0 : 1];
	tpmu->tracer = (struct tpmu_tracer){
		.trcidr0 = ETM_DEFAULT_TRCIDR0,
		.trcidr1 = ete ? ETE_DEFAULT_TRCIDR1 : ETM_DEFAULT_TRCIDR1,
		.trcidr2 = ETM_DEFAULT_TRCIDR2,
		.trcauthstatus = ETM_DEFAULT_TRCAUTHSTATUS,
		.trcdevarch = ete ? ETE_DEFAULT_TRCDEVARCH : ETM_DEFAULT_TRCDEVARCH,
		.ts_source = etm->other_clock ? -1 : 1, /* unknown, or the virtual counter */
	};
	tpmu->pmu.capabilities = PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE |
				 PERF_PMU_CAP_AUX_PAUSE;
	tpmu->pmu.nr_addr_filters = ETM_MAX_FILTERS;
	tpmu->pmu.addr_filters_validate = etm_filters_validate;
	tpmu->pmu.addr_filters_sync = etm_filters_sync;
	return etm_declare_fields(tpmu, layout == ETM_LAYOUT_OLD);
}

static int etm_publish_sinks(struct tpmu *tpmu, const struct etm_sink_kind *kind)
{
	char path[ETM_NAME_SIZE];
	int err = 0;

	for (unsigned int i = 0; !err && i < etm_nr_sinks(kind); i++) {
		snprintf(path, sizeof(path), "sinks/%s%u", kind->prefix, i);
		err = tpmu_add_file(tpmu, path, "0x%016x", etm_sink_id(kind, i));
	}
	return err;
}

/* What no decoder reads. Of these ID registers, only TRCIDR3 and TRCIDR4 have anything to say. */
static int etm_publish_cpu(struct tpmu *tpmu, int cpu)
{
	static const u8 numbers[] = { 3, 4, 5, 9, 10, 11, 12, 13 };
	const struct etm_pmu *etm = tpmu->priv;
	const u32 values[ARRAY_SIZE(numbers)] = { ETM_MIN_CC_THRESHOLD, etm->nr_comparator_pairs };
	char path[ETM_NAME_SIZE];
	int err;

	snprintf(path, sizeof(path), "cpu%d/cpu", cpu);
	err = tpmu_add_file(tpmu, path, "%d", cpu);
	for (int i = 0; !err && i < ARRAY_SIZE(numbers); i++) {
		snprintf(path, sizeof(path), "cpu%d/trcidr/trcidr%d", cpu, numbers[i]);
		err = tpmu_add_file(tpmu, path, "0x%x", values[i]);
	}
	if (err)
		return err;
	snprintf(path, sizeof(path), "cpu%d/nr_addr_cmp", cpu);
	return tpmu_add_file(tpmu, path, "0x%x", etm->nr_comparator_pairs);
}

static int etm_publish(struct tpmu *tpmu)
{
	const struct etm_pmu *etm = tpmu->priv;
	const struct etm_sink_kind *kind = etm->default_sink;
	int cpu, err = 0;

	/* A tool knows a real TMC by its name, but ours has an interrupt by default. */
	if (etm->no_watermark)
		err = tpmu_add_file(tpmu, "caps/watermark", "0");
	for (; !err && kind < etm_sink_kinds + ARRAY_SIZE(etm_sink_kinds); kind++)
		err = etm_publish_sinks(tpmu, kind);
	for_each_cpu(cpu, tpmu->cpus)
		err = err ?: etm_publish_cpu(tpmu, cpu);
	return err;
}

static int etm_event_init(struct tpmu_event *ev)
{
	struct perf_event *parent = ev->event->parent;
	struct etm_event *ee = ev->priv;

	ee->owner = parent ? ((struct etm_event *)to_tpmu_event(parent)->priv)->owner :
			     current->pid;
	etm_select_sink(ee, ev->tpmu->priv, ev->values[ETM_SINKID]);
	ev->trace = ee->sink_kind->trace;
	return etm_live_open(ev);
}

/* No system configuration is loaded, so every configid is unknown. */
static bool etm_accepts_ring(struct tpmu_event *ev, int nr_pages, bool overwrite)
{
	int cpu = ev->event->cpu;

	if (ev->values[ETM_CONFIGID] || (cpu >= 0 && !etm_reaches_sink(ev->priv, cpu)))
		return false;
	return ev->trace != TEST_PMU_TRACE_ETM_RAW || nr_pages >= 2;
}

const struct tpmu_model tpmu_etm_model = {
	.name = "etm",
	.pmu_name = "cs_etm",
	.options = (const char *const[]){ "tracer", "layout", "watermark", "ts_source", "context",
					  "comparators", "awkward", NULL },
	.traces = BIT(TEST_PMU_TRACE_ETM_FRAMES) | BIT(TEST_PMU_TRACE_ETM_RAW),
	.keeps_fields = true,
	.pmu_size = sizeof(struct etm_pmu),
	.event_size = sizeof(struct etm_event),
	.probe = etm_probe,
	.publish = etm_publish,
	.event_init = etm_event_init,
	.accepts_ring = etm_accepts_ring,
#ifdef CONFIG_TEST_PMU_LIVE
	.init = etm_live_init,
	.exit = etm_live_exit,
	.event_destroy = etm_live_close,
	.start = etm_live_start,
	.stop = etm_live_stop,
#endif
};
