// SPDX-License-Identifier: GPL-2.0
/* The spe model: the sysfs and the rules of the arm_spe_pmu driver. */
#include <linux/kstrtox.h>

#include <wire/spe.h>

#include "model_spe.h"
#include "quirk.h"

#define SPE_MIN_INTERVAL 1024
#define SPE_PERIOD_UNIT	 256
#define SPE_PERIOD_MASK	 GENMASK_ULL(31, 8)

static const struct {
	const char *name;
	const char *spec;
	enum spe_version since;
} spe_fields[SPE_NR_FIELDS] = {
	[SPE_TS_ENABLE] = { "ts_enable", "config:0" },
	[SPE_PA_ENABLE] = { "pa_enable", "config:1" },
	[SPE_PCT_ENABLE] = { "pct_enable", "config:2" },
	[SPE_JITTER] = { "jitter", "config:16" },
	[SPE_BRANCH_FILTER] = { "branch_filter", "config:32" },
	[SPE_LOAD_FILTER] = { "load_filter", "config:33" },
	[SPE_STORE_FILTER] = { "store_filter", "config:34" },
	[SPE_DISCARD] = { "discard", "config:35", SPE_V1_2 },
	[SPE_BRANCH_FILTER_MASK] = { "branch_filter_mask", "config:36", SPE_V1_5 },
	[SPE_LOAD_FILTER_MASK] = { "load_filter_mask", "config:37", SPE_V1_5 },
	[SPE_STORE_FILTER_MASK] = { "store_filter_mask", "config:38", SPE_V1_5 },
	[SPE_SIMD_FILTER] = { "simd_filter", "config:39", SPE_V1_5 },
	[SPE_SIMD_FILTER_MASK] = { "simd_filter_mask", "config:40", SPE_V1_5 },
	[SPE_FLOAT_FILTER] = { "float_filter", "config:41", SPE_V1_5 },
	[SPE_FLOAT_FILTER_MASK] = { "float_filter_mask", "config:42", SPE_V1_5 },
	[SPE_EVENT_FILTER] = { "event_filter", "config1:0-63" },
	[SPE_MIN_LATENCY] = { "min_latency", "config2:0-11" },
	[SPE_INV_EVENT_FILTER] = { "inv_event_filter", "config3:0-63", SPE_V1_2 },
	[SPE_INV_DATA_SRC_FILTER] = { "inv_data_src_filter", "config4:0-63", SPE_V1_4 },
};

static u64 spe_filterable_events(enum spe_version version)
{
	u64 events = SPE_EV_RETIRED | SPE_EV_L1D_REFILL | SPE_EV_TLB_REFILL | SPE_EV_MISPRED |
		     GENMASK_ULL(15, 12) | GENMASK_ULL(31, 24) | GENMASK_ULL(63, 48);

	if (version >= SPE_V1_1)
		events |= SPE_EV_ALIGNMENT | SPE_EV_PARTIAL_PRED | SPE_EV_EMPTY_PRED;
	if (version >= SPE_V1_2)
		events |= SPE_EV_NOT_TAKEN;
	if (version >= SPE_V1_4)
		events |= SPE_EV_L1D_ACCESS | SPE_EV_TLB_ACCESS | SPE_EV_LLC_ACCESS |
			  SPE_EV_LLC_REFILL | SPE_EV_REMOTE_ACCESS | SPE_EV_L2D_ACCESS |
			  SPE_EV_L2D_MISS | SPE_EV_HITM | SPE_EV_LFB | SPE_EV_SNOOPED;
	return events;
}

static int spe_read_options(struct tpmu *tpmu)
{
	static const char *const versions[] = { "1.5", "1.4", "1.3", "1.2", "1.1", "1.0", NULL };
	static const char *const misses[] = { "random", "history", NULL };
	const char *seed = tpmu_option(tpmu, "seed");
	int age = tpmu_option_choice(tpmu, "version", versions);
	struct spe_pmu *spe = tpmu->priv;
	int err;

	if (age < 0)
		return age;
	spe->version = SPE_V1_5 - age;
	if (seed && kstrtou64(seed, 0, &spe->seed))
		return tpmu_refuse(tpmu, -EINVAL, "option seed must be a number, not '%s'", seed);
	err = tpmu_option_choice(tpmu, "misses", misses);
	if (err < 0)
		return err;
	spe->history = err;
	err = tpmu_option_quirk(tpmu, "page_limit", "0", "1", &spe->page_limit);
	if (err)
		return err;
	err = tpmu_option_quirk(tpmu, "unretired", "0", "1", &spe->unretired);
	if (err)
		return err;
	return tpmu_option_quirk(tpmu, "context", "1", "0", &spe->no_context);
}

static int spe_probe(struct tpmu *tpmu)
{
	struct spe_pmu *spe = tpmu->priv;
	int err = spe_read_options(tpmu);

	tpmu->pmu.capabilities = PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE;
	/* A field that the CPU lacks is hidden, but its bits are still read, to refuse them. */
	for (int id = 0; !err && id < SPE_NR_FIELDS; id++) {
		const char *name = spe->version >= spe_fields[id].since ? spe_fields[id].name :
									  NULL;

		err = tpmu_declare_field(tpmu, id, name, spe_fields[id].spec);
	}
	return err;
}

static int spe_publish(struct tpmu *tpmu)
{
	struct spe_pmu *spe = tpmu->priv;
	u64 events = spe_filterable_events(spe->version);
	int err;

	err = tpmu_add_file(tpmu, "caps/arch_inst", "1");
	err = err ?: tpmu_add_file(tpmu, "caps/ernd", "0");
	err = err ?: tpmu_add_file(tpmu, "caps/count_size", "12");
	err = err ?: tpmu_add_file(tpmu, "caps/min_interval", "%d", SPE_MIN_INTERVAL);
	return err ?: tpmu_add_file(tpmu, "caps/event_filter", "0x%llx", events);
}

static int spe_check_event(struct tpmu_event *ev, enum spe_version version)
{
	u64 events = ev->values[SPE_EVENT_FILTER] | ev->values[SPE_INV_EVENT_FILTER];
	int err = 0;

	if (events & ~spe_filterable_events(version))
		return tpmu_reject(ev, -EOPNOTSUPP,
				   "it filters on an event outside caps/event_filter");
	if (ev->event->attr.exclude_idle)
		return tpmu_reject(ev, -EOPNOTSUPP, "SPE cannot exclude idle time");
	if (ev->event->attr.freq)
		return tpmu_reject(ev, -EINVAL, "SPE takes a period, not a frequency");
	for (int id = 0; id < SPE_NR_FIELDS; id++)
		if (ev->values[id] && version < spe_fields[id].since)
			return tpmu_reject(ev, -EOPNOTSUPP,
					   "it sets a field that this version of SPE lacks");
	/* A child inherits what its parent was allowed, whoever it has become. */
	if ((ev->values[SPE_PA_ENABLE] || ev->values[SPE_PCT_ENABLE]) && !ev->event->parent)
		err = perf_allow_kernel();
	if (err)
		return tpmu_reject(ev, err,
				   "pa_enable and pct_enable need the right to profile the kernel");
	return 0;
}

static int spe_event_init(struct tpmu_event *ev)
{
	const struct spe_pmu *spe = ev->tpmu->priv;
	struct perf_event *event = ev->event;
	struct spe_event *se = ev->priv;
	int err = spe_check_event(ev, spe->version);

	if (err)
		return err;
	if (event->parent) {
		*se = *(struct spe_event *)to_tpmu_event(event->parent)->priv;
	} else {
		se->version = spe->version;
		se->period = clamp_t(u64, event->attr.sample_period, SPE_PERIOD_UNIT, U32_MAX) &
			     SPE_PERIOD_MASK;
		se->with_context = !spe->no_context && !perf_allow_kernel();
	}
	/* Siblings that drew the same numbers would add up to a biased profile. */
	se->random = spe->seed + ((u64)event->cpu << 48) +
		     (event->parent ? (u64)event->hw.target->pid << 24 : 0);
	if (ev->values[SPE_DISCARD])
		return 0;
	ev->trace = TEST_PMU_TRACE_SPE;
	return spe_live_open(ev);
}

static bool spe_accepts_ring(struct tpmu_event *ev, int nr_pages, bool overwrite)
{
	return nr_pages >= 2 && !(overwrite && nr_pages % 2);
}

const struct tpmu_model tpmu_spe_model = {
	.name = "spe",
	.pmu_name = "arm_spe_0",
	.options = (const char *const[]){ "version", "seed", "misses", "page_limit", "unretired",
					  "context", "awkward", NULL },
	.traces = BIT(TEST_PMU_TRACE_SPE),
	.keeps_fields = true,
	.has_cpumask = true,
	.pmu_size = sizeof(struct spe_pmu),
	.event_size = sizeof(struct spe_event),
	.probe = spe_probe,
	.publish = spe_publish,
	.event_init = spe_event_init,
	.accepts_ring = spe_accepts_ring,
#ifdef CONFIG_TEST_PMU_LIVE
	.init = spe_live_init,
	.exit = spe_live_exit,
	.event_destroy = spe_live_close,
	.start = spe_live_start,
	.stop = spe_live_stop,
	.tick = spe_live_tick,
#endif
};
