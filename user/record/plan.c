// SPDX-License-Identifier: MIT
#include "record/plan.h"

#include <stdarg.h>
#include <stdio.h>

#include "record/doctor.h"

void plan_note(const struct plan *plan, const char *format, ...)
{
	char text[1024];
	va_list args;

	if (!plan->options->note)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	plan->options->note(text);
}

static bool names_tasks(const struct record_options *options)
{
	return options->processes.nr || options->threads.nr;
}

bool plan_is_system_wide(const struct plan *plan)
{
	return (plan->options->all_cpus || plan->options->cpus) && !names_tasks(plan->options);
}

bool plan_follows_command(const struct plan *plan)
{
	return !plan_is_system_wide(plan) && !names_tasks(plan->options);
}

bool plan_inherits(const struct plan *plan)
{
	return !plan->options->no_inherit && !plan->per_thread && !plan->options->threads.nr &&
	       !plan_is_system_wide(plan);
}

bool plan_sees_kernel(const struct plan *plan)
{
	array_for_each(event, &plan->events)
		if (!event->attr.perf.exclude_kernel)
			return true;
	return false;
}

bool plan_tracks_data(const struct plan *plan)
{
	/* SPE gives data addresses, which mean little without the mappings that they lie in. */
	array_for_each(event, &plan->events)
		if (event->trace == RECORD_SPE && event->has_aux)
			return true;
	return plan->options->data_mappings;
}

bool plan_takes_samples(const struct plan *plan)
{
	array_for_each(event, &plan->events)
		if (event->source && !event->trace && event->attr.perf.sample_period)
			return true;
	return false;
}

u64 plan_midr(const struct plan *plan, int cpu)
{
	u64 midr;

	if (sysfs_read_u64(plan->sysfs, &midr, NULL,
			   "devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu))
		return 0;
	return midr;
}

bool plan_has_clock(const struct plan *plan, const struct pmukit_pmu *pmu)
{
	return pmu_stamps_in_ns(pmu) || !plan->conditions->lacks_clock;
}

int plan_add_info(struct plan *plan, const u64 *words, size_t nr, struct pmukit_error *err)
{
	if (!array_reserve(&plan->info, nr))
		return error_nomem(err);
	memcpy(plan->info.items + plan->info.nr, words, nr * sizeof(*words));
	plan->info.nr += nr;
	return 0;
}

static int choose_cpus(struct plan *plan, struct pmukit_error *err)
{
	const struct cpus *asked = plan->options->cpus;
	int ret = sysfs_read_cpus(plan->sysfs, &plan->online, err, "devices/system/cpu/online");

	if (ret)
		return ret;
	plan->wanted = asked ? *asked : plan->online;
	cpus_for_each(cpu, &plan->wanted)
		if (!cpus_has(&plan->online, cpu))
			return error_set(err, ENODEV, "CPU %d is not online; leave it out of -C",
					 cpu);
	return 0;
}

/* The real drivers are known by name, as perf knows them; any other PMU by what it publishes. */
static enum record_trace trace_of(const struct plan *plan, const struct pmukit_event *event)
{
	static const enum record_trace streams[] = { RECORD_NO_TRACE, RECORD_SPE, RECORD_ETM };
	const struct pmukit_pmu *pmu = event->pmu;

	if (pmu_is_spe(pmu))
		return RECORD_SPE;
	if (pmu_is_etm(pmu))
		return RECORD_ETM;
	if (!pmukit_pmu_cap(pmu, "simulated"))
		return RECORD_NO_TRACE;
	if (pmu_field(pmu, "stream")) {
		u64 stream = event_value(event, "stream");

		return stream < ARRAY_SIZE(streams) ? streams[stream] : RECORD_NO_TRACE;
	}
	if (pmu_field(pmu, "sinkid") && plan_has_tracers(pmu, &plan->online))
		return RECORD_ETM;
	if (pmu_field(pmu, "pa_enable") && pmukit_pmu_cap(pmu, "min_interval"))
		return RECORD_SPE;
	return RECORD_NO_TRACE;
}

static int check_event(const struct plan *plan, const struct plan_event *event,
		       struct pmukit_error *err)
{
	const struct pmukit_event *source = event->source;
	const struct event_options *asked = &source->options;

	if (asked->sample_read || asked->bpf_counter || asked->retire_latency)
		return error_set(err, EOPNOTSUPP, "%s: record does not take the modifiers S, b, R",
				 source->name);
	if (source->attr.perf.write_backward)
		return error_set(err, EOPNOTSUPP,
				 "%s: record has no overwrite term; for trace, use -S",
				 source->name);
	if (source->sink && event->trace != RECORD_ETM)
		return error_set(err, EINVAL, "%s: only ETM trace has a sink; drop @%s",
				 source->name, source->sink);
	/* -F is for the other events, if there are any. */
	if (event->trace && (source->attr.perf.freq ||
			     (plan->options->frequency && !pmukit_events_at(plan->parsed, 1))))
		return error_set(err, EINVAL,
				 "%s: trace has no frequency; give SPE a period with -c or period=",
				 source->name);
	return 0;
}

/* A ring holds one PMU's trace, and a file one kind. */
static int check_company(const struct plan *plan, const struct plan_event *event,
			 struct pmukit_error *err)
{
	for (const struct plan_event *other = plan->events.items; other < event; other++) {
		struct cpus shared;

		if (!event->trace || !other->trace)
			continue;
		if (event->trace != other->trace)
			return error_set(err, EINVAL, "SPE and ETM cannot share a recording");
		shared = other->cpus;
		cpus_and(&shared, &event->cpus);
		if (event->trace == RECORD_ETM || cpus_count(&shared))
			return error_set(err, EINVAL,
					 "%s and %s would share a trace buffer; record one of them",
					 other->source->name, event->source->name);
	}
	return 0;
}

/* As in perf, one name is for every event, and in a list an empty name is for no cgroup. */
static int choose_cgroup(const struct plan *plan, struct plan_event *event, size_t index,
			 struct pmukit_error *err)
{
	const char *name = plan->options->cgroups;
	size_t nr_names = 1;

	if (!name)
		return 0;
	for (const char *at = plan->options->cgroups; (at = strchr(at, ',')); at++)
		if (nr_names++ == index)
			name = at + 1;
	if (nr_names > 1 && nr_names != plan->parsed->list.nr)
		return error_set(err, EINVAL,
				 "-G takes one cgroup, or one for each of the %zu events",
				 plan->parsed->list.nr);
	if (!strcspn(name, ","))
		return 0;
	event->cgroup = strndup(name, strcspn(name, ","));
	return event->cgroup ? 0 : error_nomem(err);
}

static int add_event(struct plan *plan, size_t index, struct pmukit_error *err)
{
	struct pmukit_event *source = pmukit_events_at(plan->parsed, index);
	struct plan_event *event;
	struct cpus cpus = plan->wanted;
	int ret;

	if (cpus_count(&source->pmu->cpus))
		cpus_and(&cpus, &source->pmu->cpus);
	if (source->cpus)
		cpus_and(&cpus, source->cpus);
	/* One name can select several PMUs, of which only some have the CPUs asked for. */
	if (!cpus_count(&cpus)) {
		plan_note(plan, "leaving out %s: %s covers none of the CPUs to record",
			  source->name, source->pmu->name);
		return 0;
	}

	event = array_add(&plan->events);
	if (!event)
		return error_nomem(err);
	event->source = source;
	event->cpus = cpus;
	event->trace = trace_of(plan, source);
	ret = check_event(plan, event, err) ?: check_company(plan, event, err);
	if (ret)
		return ret;
	ret = choose_cgroup(plan, event, index, err);
	if (ret)
		return ret;

	if (event->trace == RECORD_SPE)
		return plan_spe_event(plan, event, err);
	if (event->trace == RECORD_ETM)
		return plan_etm_event(plan, event, err);
	return plan_sampling_event(plan, event, err);
}

static int add_events(struct plan *plan, struct pmukit_error *err)
{
	plan->parsed = pmukit_events_parse(plan->sysfs, plan->options->events, err);
	if (!plan->parsed) {
		doctor_explain_missing(plan->sysfs, plan->options->events, err);
		return -EINVAL;
	}
	for (size_t i = 0; i < plan->parsed->list.nr; i++) {
		int ret = add_event(plan, i, err);

		if (ret)
			return ret;
	}
	if (!plan->events.nr)
		return error_set(
			err, ENODEV,
			"no event covers the CPUs to record; 'pmukit list' shows each PMU's");
	if (!plan->frequency && (plan->options->call_graph || plan->options->branch_filter))
		plan_note(
			plan,
			"ignoring -g, -b and -j, which are for events that are not trace, such as cycles");
	return 0;
}

/* A task can map code on any CPU and run it on a recorded one, so this event is on them all. */
static int add_tracking(struct plan *plan, struct pmukit_error *err)
{
	struct plan_event *event = array_add(&plan->events);

	if (!event)
		return error_nomem(err);
	event->cpus = plan->online;
	event->attr.perf = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = plan_tracks_data(plan),
		.build_id = !plan->conditions->lacks_build_ids,
	};
	return 0;
}

/* What the event string set comes last, so that nothing here can override it. */
static void finish_attr(const struct plan *plan, struct plan_event *event, u64 sample_type)
{
	const struct record_options *options = plan->options;
	struct perf_event_attr *attr = &event->attr.perf;
	bool from_option;

	attr->sample_type |= sample_type;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID |
			    (plan->conditions->lacks_lost_counts ? 0 : PERF_FORMAT_LOST);
	attr->sample_id_all = 1;
	attr->disabled = 1;
	attr->enable_on_exec = plan_follows_command(plan) && !(event->source && options->delay_ms);
	attr->inherit = plan_inherits(plan);
	if (!event->source) {
		attr->context_switch = plan->tracer && sample_type & PERF_SAMPLE_TIME;
		attr->sample_type |= plan->stops_at_switch ? PERF_SAMPLE_READ : 0;
		/* BPF code has no mapping. This bit is older than build IDs in mappings. */
		attr->ksymbol = attr->build_id && plan_sees_kernel(plan);
		return;
	}

	attr->type = event->source->attr.perf.type;
	if (options->period) {
		attr->freq = 0;
		attr->sample_period = options->period;
	}
	from_option = (options->period || (options->frequency && !event->trace)) &&
		      event->source->period_setter != PMUKIT_SET_BY_USER;
	event_restore_bits(event->source, &event->attr, from_option);
}

static void finish_attrs(struct plan *plan)
{
	u64 sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER |
			  PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;

	/* perf stops at the first context packet of per-thread SPE whose records have times. */
	if (plan->tracer && plan->tracer->trace == RECORD_SPE && plan->per_thread &&
	    !plan->options->timestamps)
		sample_type &= ~(u64)PERF_SAMPLE_TIME;
	array_for_each(event, &plan->events)
		finish_attr(plan, event, sample_type);
}

static int resolve_filters(struct plan *plan, struct pmukit_error *err)
{
	const struct pmukit_pmu *pmu = plan->tracer->source->pmu;
	u64 most;
	int ret;

	if (!plan->options->filter)
		return 0;
	if (pmu_read_u64(pmu, &most, NULL, "nr_addr_filters") || !most)
		return error_set(err, EOPNOTSUPP, "%s has no address filters; drop --filter",
				 pmu->name);
	ret = filters_resolve(&plan->filters, plan->options->filter, err);
	if (ret)
		return ret;
	if (plan->filters.nr > most)
		return error_set(err, E2BIG, "%s takes %" PRIu64 " address filters, not %u",
				 pmu->name, most, plan->filters.nr);
	if (plan->filters.names_file && plan_is_system_wide(plan))
		return error_set(err, EOPNOTSUPP,
				 "a filter on a file needs a command, -p or -t, not -a or -C");
	return plan->tracer->trace == RECORD_ETM ? plan_etm_filters(plan, err) : 0;
}

int plan_make(struct plan *plan, const struct record_options *options,
	      const struct conditions *conditions, struct pmukit_sysfs *sysfs,
	      struct pmukit_error *err)
{
	int ret;

	*plan = (struct plan){ .options = options,
			       .conditions = conditions,
			       .sysfs = sysfs,
			       .per_thread = options->per_thread };
	ret = choose_cpus(plan, err) ?: add_events(plan, err) ?: add_tracking(plan, err);
	if (ret)
		return ret;
	array_for_each(event, &plan->events)
		if (event->has_aux && !plan->tracer)
			plan->tracer = event;
	plan_attribution(plan);
	finish_attrs(plan);
	ret = plan_rings(plan, err);
	if (ret || !plan->tracer)
		return ret;
	ret = resolve_filters(plan, err);
	if (ret)
		return ret;
	return plan->tracer->trace == RECORD_SPE ? plan_spe_info(plan, err) :
						   plan_etm_info(plan, err);
}

void plan_free(struct plan *plan)
{
	array_for_each(event, &plan->events)
		free(event->cgroup);
	array_free(&plan->events);
	array_free(&plan->info);
	pmukit_events_free(plan->parsed);
	free(plan->filters.text);
	*plan = (struct plan){};
}
