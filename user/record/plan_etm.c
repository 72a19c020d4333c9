// SPDX-License-Identifier: MIT
/* Setting up CoreSight: the sink, the defaults, what each tracer can do, and the metadata. */
#include <stdio.h>

#include <wire/etm.h>

#include "perfdata/format.h"
#include "record/plan.h"

#define ETMCCER_TIMESTAMP    BIT(22)
#define ETMCCER_RETURN_STACK BIT(23)

/* The value of ts_source for the counter behind perf's clock. */
#define VIRTUAL_COUNTER 1

/* A CPU's block of metadata, with its ID registers filled in. */
struct tracer {
	u64 magic;
	size_t nr_regs;
	u64 regs[CS_ETE_WORDS];
};

enum ability {
	CAN_CYCLE_COUNT = 1 << 0,
	CAN_TIMESTAMP = 1 << 1,
	CAN_RETURN_STACK = 1 << 2,
	CAN_BRANCH_BROADCAST = 1 << 3,
	CAN_CONTEXT_EL1 = 1 << 4,
	CAN_CONTEXT_EL2 = 1 << 5,
};

/* What a field asks of a tracer, and what the driver then writes to its configuration register. */
static const struct feature {
	const char *field;
	enum ability needs;
	const char *what;
	u64 trcconfigr;
	u64 etmcr;
} features[] = {
	{ "cycacc", CAN_CYCLE_COUNT, "cycle counts", ETM_TRCCONFIGR_CYCLE_COUNT,
	  ETM_ETMCR_CYCLE_COUNT },
	{ "timestamp", CAN_TIMESTAMP, "timestamps", ETM_TRCCONFIGR_TIMESTAMP, ETM_ETMCR_TIMESTAMP },
	{ "retstack", CAN_RETURN_STACK, "a return stack", ETM_TRCCONFIGR_RETURN_STACK,
	  ETM_ETMCR_RETURN_STACK },
	{ "branch_broadcast", CAN_BRANCH_BROADCAST, "branch broadcast",
	  ETM_TRCCONFIGR_BRANCH_BROADCAST, 0 },
	{ "contextid1", CAN_CONTEXT_EL1, "CONTEXTIDR_EL1", ETM_TRCCONFIGR_CONTEXT_ID, 0 },
	{ "contextid2", CAN_CONTEXT_EL2, "CONTEXTIDR_EL2",
	  ETM_TRCCONFIGR_VMID | ETM_TRCCONFIGR_VMIDOPT, 0 },
};

/* "contextid" is a second name for one of the two, and in old drivers the first one's only name. */
static const char *field_of(const struct pmukit_pmu *pmu, const struct feature *feature)
{
	if (feature->needs == CAN_CONTEXT_EL1 && !pmu_field(pmu, feature->field))
		return "contextid";
	return feature->field;
}

static bool has_tracer(const struct pmukit_pmu *pmu, int cpu)
{
	return pmu_has_file(pmu, "cpu%d/trcidr/trcidr0", cpu) ||
	       pmu_has_file(pmu, "cpu%d/mgmt/etmccer", cpu);
}

bool plan_has_tracers(const struct pmukit_pmu *pmu, const struct cpus *cpus)
{
	cpus_for_each(cpu, cpus)
		if (has_tracer(pmu, cpu))
			return true;
	return false;
}

static int read_register(const struct pmukit_pmu *pmu, int cpu, const char *name, u64 *value,
			 struct pmukit_error *err)
{
	return pmu_read_u64(pmu, value, err, "cpu%d/%s", cpu, name);
}

static u64 optional_register(const struct pmukit_pmu *pmu, int cpu, const char *name, u64 absent)
{
	u64 value;

	return read_register(pmu, cpu, name, &value, NULL) ? absent : value;
}

static int read_tracer(const struct pmukit_pmu *pmu, int cpu, struct tracer *tracer,
		       struct pmukit_error *err)
{
	u64 devarch = optional_register(pmu, cpu, "mgmt/trcdevarch", 0);
	u64 *regs = tracer->regs;
	int ret;

	if (!pmu_has_file(pmu, "cpu%d/trcidr/trcidr0", cpu)) {
		*tracer = (struct tracer){ .magic = CS_MAGIC_ETM3, .nr_regs = CS_ETM3_WORDS };
		return read_register(pmu, cpu, "mgmt/etmccer", &regs[CS_ETM3_ETMCCER], err) ?:
			       read_register(pmu, cpu, "mgmt/etmidr", &regs[CS_ETM3_ETMIDR], err);
	}
	if (wire_get(ETM_TRCDEVARCH_ARCHID, devarch) == ETM_ARCHID_ETE) {
		*tracer = (struct tracer){ .magic = CS_MAGIC_ETE, .nr_regs = CS_ETE_WORDS };
		regs[CS_ETE_TRCDEVARCH] = devarch;
	} else {
		*tracer = (struct tracer){ .magic = CS_MAGIC_ETM4, .nr_regs = CS_ETM4_WORDS };
	}
	/* The driver's own word for an unknown source is -1. */
	regs[tracer->nr_regs - 1] = optional_register(pmu, cpu, "ts_source", UINT64_MAX);
	regs[CS_ETM4_TRCAUTHSTATUS] = optional_register(pmu, cpu, "mgmt/trcauthstatus", 0);
	regs[CS_ETM4_TRCIDR8] = optional_register(pmu, cpu, "trcidr/trcidr8", 0);
	ret = read_register(pmu, cpu, "trcidr/trcidr0", &regs[CS_ETM4_TRCIDR0], err);
	ret = ret ?: read_register(pmu, cpu, "trcidr/trcidr1", &regs[CS_ETM4_TRCIDR1], err);
	return ret ?: read_register(pmu, cpu, "trcidr/trcidr2", &regs[CS_ETM4_TRCIDR2], err);
}

static unsigned int abilities(const struct tracer *tracer)
{
	u64 ccer = tracer->regs[CS_ETM3_ETMCCER];
	u64 idr0 = tracer->regs[CS_ETM4_TRCIDR0];
	u64 idr2 = tracer->regs[CS_ETM4_TRCIDR2];
	bool wide_vmid = idr2 & ETM_TRCIDR2_VMIDOPT && wire_get(ETM_TRCIDR2_VMIDSIZE, idr2) >= 4;

	if (tracer->magic == CS_MAGIC_ETM3)
		return CAN_CYCLE_COUNT | (ccer & ETMCCER_TIMESTAMP ? CAN_TIMESTAMP : 0) |
		       (ccer & ETMCCER_RETURN_STACK ? CAN_RETURN_STACK : 0);
	return (idr0 & ETM_TRCIDR0_CYCLE_COUNT ? CAN_CYCLE_COUNT : 0) |
	       (idr0 & ETM_TRCIDR0_TSSIZE ? CAN_TIMESTAMP : 0) |
	       (idr0 & ETM_TRCIDR0_RETURN_STACK ? CAN_RETURN_STACK : 0) |
	       (idr0 & ETM_TRCIDR0_BRANCH_BROADCAST ? CAN_BRANCH_BROADCAST : 0) |
	       (wire_get(ETM_TRCIDR2_CIDSIZE, idr2) == 4 ? CAN_CONTEXT_EL1 : 0) |
	       (wide_vmid ? CAN_CONTEXT_EL2 : 0);
}

/* The name to turn @field off by: "contextid" if that is the same bit. */
static const char *usual_name(const struct pmukit_pmu *pmu, const char *field)
{
	const struct pmu_field *usual = pmu_field(pmu, "contextid");
	const struct format *format = &pmu_field(pmu, field)->format;

	if (usual && usual->format.word == format->word && usual->format.mask == format->mask)
		return usual->name;
	return field;
}

/* The driver would drop the option, or the whole trace, in silence. Only a default may give way. */
static int check_tracer(const struct plan *plan, struct pmukit_event *event, int cpu,
			struct pmukit_error *err)
{
	struct tracer tracer;
	int ret = read_tracer(event->pmu, cpu, &tracer, err);

	if (ret)
		return ret;
	for (const struct feature *feature = features; feature < features + ARRAY_SIZE(features);
	     feature++) {
		const char *field = field_of(event->pmu, feature);

		if (abilities(&tracer) & feature->needs || !event_value(event, field))
			continue;
		if (pmukit_event_set_if_unset(event, field, 0, NULL) != 1)
			return error_set(
				err, EOPNOTSUPP,
				"%s: the tracer of CPU %d does not support %s (%s); set %s=0, or choose other CPUs with -C",
				event->pmu->name, cpu, field, feature->what,
				usual_name(event->pmu, field));
		plan_note(plan, "leaving %s off: the tracer of CPU %d does not support %s",
			  usual_name(event->pmu, field), cpu, feature->what);
	}
	return 0;
}

/* A CPU with no tracer is an error only if the user named it. */
static int keep_traced_cpus(const struct plan *plan, struct plan_event *event,
			    struct pmukit_error *err)
{
	const struct pmukit_pmu *pmu = event->source->pmu;
	bool named = plan->options->cpus || event->source->cpus;
	bool any = plan_has_tracers(pmu, &event->cpus);
	struct cpus traced = {}, untraced = {};
	struct bytes list = {};

	cpus_for_each(cpu, &event->cpus) {
		if (has_tracer(pmu, cpu))
			cpus_add(&traced, cpu);
		else if (named || !any)
			return error_set(
				err, ENODEV,
				"%s: CPU %d has no tracer; load the coresight-etm4x driver, or see 'pmukit doctor'",
				pmu->name, cpu);
		else
			cpus_add(&untraced, cpu);
	}
	if (cpus_count(&untraced) && cpus_print(&untraced, &list))
		plan_note(plan, "%s has no tracer on CPU %s, so what runs there is not traced",
			  pmu->name, (char *)list.items);
	array_free(&list);
	event->cpus = traced;
	return 0;
}

static int no_such_sink(const struct pmukit_event *event, struct pmukit_error *err)
{
	struct bytes list = {};
	struct names sinks = {};

	if (!pmu_list(event->pmu, &sinks, NULL, "sinks"))
		array_for_each(name, &sinks)
			bytes_printf(&list, " @%s", *name);
	error_set(err, ENOENT, "%s has no sink named '%s'; %s%s", event->pmu->name, event->sink,
		  list.nr ? "it has" : "it has none: see 'pmukit doctor'",
		  list.nr ? (char *)list.items : "");
	names_free(&sinks);
	array_free(&list);
	return -ENOENT;
}

static int choose_sink(struct pmukit_event *event, struct pmukit_error *err)
{
	u64 id;
	int ret;

	if (!event->sink)
		return 0;
	ret = pmu_read_u64(event->pmu, &id, err, "sinks/%s", event->sink);
	if (ret)
		return ret == -ENOENT ? no_such_sink(event, err) : ret;
	if (!pmu_field(event->pmu, "sinkid"))
		return error_set(err, ENOENT, "%s has no sinkid field to choose @%s with",
				 event->pmu->name, event->sink);
	ret = pmukit_event_set_if_unset(event, "sinkid", id, err);
	return ret < 0 ? ret : 0;
}

/* Whether @event names a TRBE by its ID; or it names no sink, and the default for @cpu is one. */
static bool uses_trbe(const struct pmukit_event *event, int cpu)
{
	u64 wanted = event_value(event, "sinkid"), id;
	bool found = pmu_has_file(event->pmu, "sinks/trbe%d", cpu);
	struct names sinks = {};

	if (wanted && !pmu_list(event->pmu, &sinks, NULL, "sinks"))
		array_for_each(name, &sinks)
			if (!pmu_read_u64(event->pmu, &id, NULL, "sinks/%s", *name) && id == wanted)
				found = !strncmp(*name, "trbe", strlen("trbe"));
	names_free(&sinks);
	return found;
}

/* Of the real sinks only TRBE has an interrupt. A test PMU's all do, unless it says otherwise. */
static void classify_sinks(const struct plan *plan, struct plan_event *event)
{
	const struct pmukit_pmu *pmu = event->source->pmu;
	bool interrupts = pmukit_pmu_cap(pmu, "simulated") &&
			  strcmp(pmukit_pmu_cap(pmu, "watermark") ?: "", "0") != 0;
	bool drains = !interrupts && !plan->options->snapshot && !plan->options->no_drain;

	cpus_for_each(cpu, &event->cpus) {
		if (uses_trbe(event->source, cpu))
			event->uses_whole_pages = true;
		else
			event->needs_drain = drains;
		/* A sink that is named is the same for every CPU. */
		if (event_value(event->source, "sinkid"))
			break;
	}
}

static bool stamps_with_our_counter(const struct plan_event *event)
{
	cpus_for_each(cpu, &event->cpus)
		if (optional_register(event->source->pmu, cpu, "ts_source", 0) != VIRTUAL_COUNTER)
			return false;
	return true;
}

/* "contextid" names CONTEXTIDR_EL1 unless the kernel is at EL2, and the driver then needs that. */
static int check_exception_level(const struct pmukit_event *event, struct pmukit_error *err)
{
	const struct pmukit_pmu *pmu = event->pmu;

	if (!event_value(event, "contextid2") || !pmu_field(pmu, "contextid1") ||
	    strcmp(usual_name(pmu, "contextid1"), "contextid") != 0)
		return 0;
	return error_set(
		err, EOPNOTSUPP,
		"%s: contextid2 needs a kernel that runs at EL2, and this one does not; use contextid",
		pmu->name);
}

static int offer(struct pmukit_event *event, const char *field, bool wanted,
		 struct pmukit_error *err)
{
	int ret = wanted ? pmukit_event_set_if_unset(event, field, 1, err) : 0;

	return ret < 0 ? ret : 0;
}

int plan_etm_event(struct plan *plan, struct plan_event *event, struct pmukit_error *err)
{
	/* A ring for each CPU mixes threads: context IDs tell them apart, and times order them. */
	bool per_cpu = !plan->options->per_thread;
	bool ids_work = !plan_why_no_context_ids(plan, RECORD_ETM);
	struct pmukit_event *source = event->source;
	int ret;

	event->has_aux = true;
	event->attr.perf.sample_period = 1;
	ret = keep_traced_cpus(plan, event, err) ?: choose_sink(source, err);
	ret = ret ?: offer(source, "timestamp", per_cpu || plan->options->timestamps, err);
	ret = ret ?: offer(source, "contextid", per_cpu && ids_work, err);
	cpus_for_each(cpu, &event->cpus)
		ret = ret ?: check_tracer(plan, source, cpu, err);
	if (ret)
		return ret;
	classify_sinks(plan, event);
	event->has_times = event_value(source, "timestamp") && stamps_with_our_counter(event) &&
			   plan_has_clock(plan, source->pmu);
	event->has_thread_ids = ids_work && (event_value(source, "contextid") ||
					     event_value(source, "contextid1") ||
					     event_value(source, "contextid2"));
	return check_exception_level(source, err);
}

/* The driver takes any eight filters, and fails in silence at each start if they do not fit. */
int plan_etm_filters(const struct plan *plan, struct pmukit_error *err)
{
	const struct pmukit_pmu *pmu = plan->tracer->source->pmu;
	unsigned int needed = plan->filters.nr + plan->filters.nr_ranges;

	cpus_for_each(cpu, &plan->tracer->cpus) {
		u64 pairs = optional_register(pmu, cpu, "nr_addr_cmp", needed);

		if (needed > 2 * pairs)
			return error_set(
				err, E2BIG,
				"%s: the tracer of CPU %d has %" PRIu64
				" address comparators, and the filters need %u (two for a range); give fewer, or one range that spans several functions",
				pmu->name, cpu, 2 * pairs, needed);
	}
	return 0;
}

/* The driver does not publish the register that it programs, so work it out as the driver does. */
static u64 configuration(const struct pmukit_event *event, const struct tracer *tracer)
{
	u64 value = 0;

	for (const struct feature *feature = features; feature < features + ARRAY_SIZE(features);
	     feature++)
		if (event_value(event, field_of(event->pmu, feature)))
			value |= tracer->magic == CS_MAGIC_ETM3 ? feature->etmcr :
								  feature->trcconfigr;
	return value;
}

static int add_block(struct plan *plan, int cpu, struct pmukit_error *err)
{
	const struct pmukit_event *event = plan->tracer->source;
	struct tracer tracer;
	int ret = read_tracer(event->pmu, cpu, &tracer, err);
	u64 head[] = { [CS_CPU_MAGIC] = tracer.magic,
		       [CS_CPU_NUMBER] = cpu,
		       [CS_CPU_COUNT] = tracer.nr_regs };

	if (ret)
		return ret;
	/* Every kind of block starts with these two. */
	tracer.regs[CS_ETM4_TRCCONFIGR] = optional_register(event->pmu, cpu, "replay/config",
							    configuration(event, &tracer));
	tracer.regs[CS_ETM4_TRCTRACEIDR] = optional_register(event->pmu, cpu, "replay/trace_id",
							     CS_LEGACY_TRACE_ID(cpu));
	ret = plan_add_info(plan, head, ARRAY_SIZE(head), err);
	return ret ?: plan_add_info(plan, tracer.regs, tracer.nr_regs, err);
}

/* A test PMU that replays trace shows the tracers that made it, which need not be CPUs here. */
static int find_replayed(const struct pmukit_pmu *pmu, struct cpus *tracers,
			 struct pmukit_error *err)
{
	struct names entries = {};
	int ret = pmu_list(pmu, &entries, err, ".");

	array_for_each(name, &entries) {
		if (!strncmp(*name, "cpu", 3) && pmu_has_file(pmu, "%s/replay/trace_id", *name))
			ret = ret ?: cpus_parse(tracers, *name + 3, err);
	}
	names_free(&entries);
	return ret;
}

int plan_etm_info(struct plan *plan, struct pmukit_error *err)
{
	struct cpus replayed = {};
	int ret = find_replayed(plan->tracer->source->pmu, &replayed, err);
	const struct cpus *cpus = cpus_count(&replayed) ? &replayed : &plan->tracer->cpus;
	u64 header[] = {
		[CS_INFO_VERSION] = 2,
		[CS_INFO_TYPE_CPUS] = (u64)plan->tracer->attr.perf.type << 32 | cpus_count(cpus),
		[CS_INFO_SNAPSHOT] = plan->options->snapshot,
	};

	ret = ret ?: plan_add_info(plan, header, ARRAY_SIZE(header), err);
	cpus_for_each(cpu, cpus)
		ret = ret ?: add_block(plan, cpu, err);
	return ret;
}
