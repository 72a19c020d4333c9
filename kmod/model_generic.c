// SPDX-License-Identifier: GPL-2.0
/*
 * The generic model: awkward fields in every word, which steer a stream of SPE records. Each
 * record has the interrupted PC and thread; its operation, latency, events and data source are
 * drawn from the seed field.
 */
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <wire/etm.h>
#include <wire/spe.h>

#include "model.h"

#define DEFAULT_PERIOD 4096
#define NS_PER_PERIOD  64
#define MIN_PERIOD     1024
#define MAX_PERIOD     (NSEC_PER_SEC / NS_PER_PERIOD)
#define MAX_PACKETS    7
#define MAX_FILTERS    4

enum field {
	STREAM,
	TS_ENABLE,
	TAG,
	LOAD_FILTER,
	STORE_FILTER,
	BRANCH_FILTER,
	OP_FILTER,
	EVENT_FILTER,
	MIN_LATENCY,
	SEED,
	INV_EVENT_FILTER,
	INV_DATA_SRC_FILTER,
};

enum stream {
	STREAM_SPE = 1,
	STREAM_ETM
};

static const struct {
	const char *name;
	const char *spec;
} fields[] = {
	[STREAM] = { "stream", "config:0,2" },
	[TS_ENABLE] = { "ts_enable", "config:8" },
	[TAG] = { "tag", "config:16-19,40,61-63" },
	[LOAD_FILTER] = { "load_filter", "config1:0" },
	[STORE_FILTER] = { "store_filter", "config1:3" },
	[BRANCH_FILTER] = { "branch_filter", "config1:44" },
	[OP_FILTER] = { "op_filter", "config1:0,3,44" },
	[EVENT_FILTER] = { "event_filter", "config1:8-11,16-19,24-27" },
	[MIN_LATENCY] = { "min_latency", "config2:0-3,8-11,20-23" },
	[SEED] = { "seed", "config2:24-31,48-55" },
	[INV_EVENT_FILTER] = { "inv_event_filter", "config3:1,6-10,44,52-56" },
	[INV_DATA_SRC_FILTER] = { "inv_data_src_filter", "config4:0-3,16-19,32-35,60-63" },
};

/* An alias is published only if the layout has all the fields that it uses. */
static const struct {
	const char *path;
	const char *terms;
	unsigned long fields;
} aliases[] = {
	{ "events/runtime", "stream=0", BIT(STREAM) },
	{ "events/spe", "stream=1", BIT(STREAM) },
	{ "events/etm", "stream=2", BIT(STREAM) },
	{ "events/slow_loads", "stream=1,load_filter=1,min_latency=100",
	  BIT(STREAM) | BIT(LOAD_FILTER) | BIT(MIN_LATENCY) },
};

/* In the order of op_filter's bits. */
enum op {
	OP_LOAD,
	OP_STORE,
	OP_BRANCH,
	OP_OTHER,
	NR_OPS
};

#define L1_MISS (SPE_EV_L1D_ACCESS | SPE_EV_L1D_REFILL)

static const struct level {
	u8 source;
	u16 latency;
	u16 events;
} levels[] = {
	{ SPE_SOURCE_L1, 4, SPE_EV_L1D_ACCESS },
	{ SPE_SOURCE_L2, 20, L1_MISS },
	{ SPE_SOURCE_SYSTEM_CACHE, 60, L1_MISS | SPE_EV_LLC_ACCESS },
	{ SPE_SOURCE_DRAM, 200, L1_MISS | SPE_EV_LLC_ACCESS | SPE_EV_LLC_REFILL },
};

struct sample {
	enum op op;
	u16 latency;
	u16 events;
	u8 source; /* loads only */
};

struct sampler {
	u64 random;
	u64 interval;
	unsigned int nr_ranges;
	struct perf_addr_filter_range ranges[MAX_FILTERS];
};

static struct sample draw_sample(struct sampler *sampler)
{
	u64 dice = tpmu_random(&sampler->random);
	struct sample sample = {
		.op = dice % NR_OPS,
		.latency = 1 + (dice >> 8 & 15),
		.events = SPE_EV_RETIRED,
	};
	/* Each level serves half of the accesses that reach it. */
	const struct level *level = &levels[__ffs64(dice >> 16 | BIT(ARRAY_SIZE(levels) - 1))];
	bool rare = !(dice >> 24 & 7);

	if (sample.op == OP_LOAD || sample.op == OP_STORE) {
		sample.latency += level->latency;
		sample.events |= level->events | SPE_EV_TLB_ACCESS | (rare ? SPE_EV_TLB_REFILL : 0);
		sample.source = level->source;
	} else if (sample.op == OP_BRANCH) {
		sample.events |= (dice >> 32 & 1 ? SPE_EV_NOT_TAKEN : 0) |
				 (rare ? SPE_EV_MISPRED : 0);
	}
	return sample;
}

static bool passes_filters(const struct sample *sample, const u64 *values)
{
	u64 ops = values[OP_FILTER] | !!values[LOAD_FILTER] << OP_LOAD |
		  !!values[STORE_FILTER] << OP_STORE | !!values[BRANCH_FILTER] << OP_BRANCH;

	return (!ops || ops & BIT(sample->op)) && sample->latency >= values[MIN_LATENCY] &&
	       (sample->events & values[EVENT_FILTER]) == values[EVENT_FILTER] &&
	       !(sample->events & values[INV_EVENT_FILTER]) &&
	       !(sample->op == OP_LOAD && values[INV_DATA_SRC_FILTER] & BIT(sample->source));
}

static void write_record(struct tpmu_event *ev, const struct sample *sample, struct pt_regs *regs)
{
	static const u8 operations[NR_OPS][2] = {
		[OP_LOAD] = { SPE_CLASS_LDST, SPE_LDST_GP },
		[OP_STORE] = { SPE_CLASS_LDST, SPE_LDST_GP | SPE_LDST_STORE },
		[OP_BRANCH] = { SPE_CLASS_BRANCH, SPE_BRANCH_COND },
		[OP_OTHER] = { SPE_CLASS_OTHER, SPE_OTHER_PLAIN },
	};
	struct perf_event *owner = ev->event->parent ?: ev->event;
	u64 pc = spe_code_address(instruction_pointer(regs), !user_mode(regs), true);
	u8 record[MAX_PACKETS * SPE_PACKET_MAX], *p = record;

	p = spe_put_address(p, SPE_ADDR_PC, pc);
	p = spe_put_context(p, SPE_CONTEXT_EL1, task_pid_nr_ns(current, owner->ns));
	p = spe_put_operation(p, operations[sample->op][0], operations[sample->op][1]);
	p = spe_put_events(p, sample->events, sizeof(sample->events));
	p = spe_put_counter(p, SPE_COUNTER_TOTAL, sample->latency);
	if (sample->op == OP_LOAD)
		p = spe_put_source(p, sample->source, sizeof(sample->source));
	p = ev->values[TS_ENABLE] ? spe_put_timestamp(p, owner->clock()) : spe_put_end(p);
	tpmu_aux_put_record(ev, record, p - record);
}

/* Only ranges are modelled, and not addresses that start and stop the trace. */
static int generic_filters_validate(struct list_head *filters)
{
	struct perf_addr_filter *filter;
	unsigned int nr = 0;

	list_for_each_entry(filter, filters, entry) {
		if (filter->action != PERF_ADDR_FILTER_ACTION_FILTER || ++nr > MAX_FILTERS)
			return -EOPNOTSUPP;
	}
	return 0;
}

static void generic_filters_sync(struct perf_event *event)
{
	struct sampler *sampler = to_tpmu_event(event)->priv;
	struct perf_addr_filter *filter;
	unsigned int nr = 0;

	list_for_each_entry(filter, &perf_event_addr_filters(event)->list, entry) {
		sampler->ranges[nr] = event->addr_filter_ranges[nr];
		nr++;
	}
	sampler->nr_ranges = nr;
}

static bool passes_address_filters(const struct sampler *sampler, unsigned long address)
{
	for (unsigned int i = 0; i < sampler->nr_ranges; i++) {
		if (address - sampler->ranges[i].start < sampler->ranges[i].size)
			return true;
	}
	return !sampler->nr_ranges;
}

static u64 generic_tick(struct tpmu_event *ev, struct pt_regs *regs)
{
	struct sampler *sampler = ev->priv;

	if (regs && !tpmu_is_excluded(&ev->event->attr, regs) &&
	    passes_address_filters(sampler, instruction_pointer(regs))) {
		struct sample sample = draw_sample(sampler);

		if (passes_filters(&sample, ev->values))
			write_record(ev, &sample, regs);
	}
	return sampler->interval;
}

static void generic_start(struct tpmu_event *ev)
{
	struct sampler *sampler = ev->priv;

	perf_event_addr_filters_sync(ev->event);
	if (ev->trace == TEST_PMU_TRACE_SPE)
		tpmu_tick_after(ev, sampler->interval);
}

/* Every value of every field is accepted, so that a tool can be tried with any. */
static int generic_event_init(struct tpmu_event *ev)
{
	const struct perf_event_attr *attr = &ev->event->attr;
	u64 period = attr->freq || !attr->sample_period ? DEFAULT_PERIOD : attr->sample_period;
	struct sampler *sampler = ev->priv;

	sampler->random = ev->values[SEED];
	sampler->interval = clamp_t(u64, period, MIN_PERIOD, MAX_PERIOD) * NS_PER_PERIOD;
	if (ev->values[STREAM] == STREAM_SPE)
		ev->trace = TEST_PMU_TRACE_SPE;
	else if (ev->values[STREAM] == STREAM_ETM)
		ev->trace = TEST_PMU_TRACE_ETM_FRAMES;
	return 0;
}

static int generic_probe(struct tpmu *tpmu)
{
	static const char *const off_or_on[] = { "0", "1", NULL };
	int filters = tpmu_option_choice(tpmu, "addr_filters", off_or_on);
	int err = 0;

	if (filters < 0)
		return filters;
	if (filters) {
		tpmu->pmu.nr_addr_filters = MAX_FILTERS;
		tpmu->pmu.addr_filters_validate = generic_filters_validate;
		tpmu->pmu.addr_filters_sync = generic_filters_sync;
	}
	for (int id = 0; id < ARRAY_SIZE(fields) && !err; id++)
		err = tpmu_declare_field(tpmu, id, fields[id].name, fields[id].spec);
	if (err || !tpmu_has_field(tpmu, STREAM))
		return err;
	tpmu->pmu.capabilities = PERF_PMU_CAP_ITRACE;
	tpmu->tracer = (struct tpmu_tracer){
		.trcidr0 = ETM_DEFAULT_TRCIDR0,
		.trcidr1 = ETM_DEFAULT_TRCIDR1,
		.trcidr2 = ETM_DEFAULT_TRCIDR2,
		.trcauthstatus = ETM_DEFAULT_TRCAUTHSTATUS,
		.trcdevarch = ETM_DEFAULT_TRCDEVARCH,
		.ts_source = -1,
	};
	return 0;
}

static int generic_publish(struct tpmu *tpmu)
{
	unsigned long present = 0;
	int err = 0;

	for (int id = 0; id < ARRAY_SIZE(fields); id++)
		present |= tpmu_has_field(tpmu, id) ? BIT(id) : 0;
	for (int i = 0; i < ARRAY_SIZE(aliases) && !err; i++) {
		if (!(aliases[i].fields & ~present))
			err = tpmu_add_file(tpmu, aliases[i].path, "%s", aliases[i].terms);
	}
	if (err || !(present & BIT(STREAM)))
		return err;
	err = tpmu_add_file(tpmu, "caps/min_interval", "%d", DEFAULT_PERIOD);
	if (err)
		return err;
	return tpmu_add_file(tpmu, "caps/timestamps", "ns");
}

const struct tpmu_model tpmu_generic_model = {
	.name = "generic",
	.pmu_name = "test_pmu",
	.options = (const char *const[]){ "addr_filters", NULL },
	.traces = BIT(TEST_PMU_TRACE_SPE) | BIT(TEST_PMU_TRACE_ETM_FRAMES) |
		  BIT(TEST_PMU_TRACE_ETM_RAW),
	.samples = true,
	.event_size = sizeof(struct sampler),
	.probe = generic_probe,
	.publish = generic_publish,
	.event_init = generic_event_init,
	.start = generic_start,
	.tick = generic_tick,
};
