// SPDX-License-Identifier: MIT
#include "record/describe.h"

#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

static int describe_event(const struct session *session, const struct plan_event *event,
			  struct writer *writer, struct pmukit_error *err)
{
	union event_attr attr = event->attr;
	ARRAY(u64) ids = {};

	if (!array_reserve(&ids, session->counters.nr))
		return error_nomem(err);
	array_for_each(counter, &session->counters)
		if (counter->event == event)
			ids.items[ids.nr++] = counter->id;
	attr.perf.size = sizeof(attr);
	writer_add_event(writer, &attr, event->source ? event->source->name : "dummy:u", ids.items,
			 ids.nr);
	array_free(&ids);
	return 0;
}

static bool is_first_of_pmu(const struct plan *plan, const struct plan_event *event)
{
	const struct plan_event *first = plan->events.items;

	while (first->source->pmu != event->source->pmu)
		first++;
	return first == event;
}

static void describe_pmu(const struct pmukit_pmu *pmu, struct writer *writer)
{
	writer_add_pmu(writer, pmu->name, pmu->type);
	array_for_each(cap, &pmu->caps)
		writer_add_cap(writer, cap->name, cap->value);
	array_for_each(field, &pmu->fields)
		writer_add_format(writer, field->name, field->text);
}

/* The vDSO has no file, and every process of our kind maps the same one. Its sections end it. */
static void describe_kernel(const char *release, struct writer *writer)
{
	const ElfW(Ehdr) *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);
	size_t size = vdso ? vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize : 0;

	writer_set_kernel(writer, release, vdso, size);
}

static void describe_machine(const struct plan *plan, struct writer *writer)
{
	u64 midr = plan_midr(plan, cpus_next(&plan->events.items[0].cpus, -1));
	u32 available = sysconf(_SC_NPROCESSORS_CONF);
	char cpuid[sizeof("0x") + 16];
	struct utsname names;

	uname(&names);
	writer_set_string(writer, FEATURE_HOSTNAME, names.nodename);
	describe_kernel(names.release, writer);
	writer_set_string(writer, FEATURE_VERSION, "pmukit " PMUKIT_VERSION);
	writer_set_string(writer, FEATURE_ARCH, names.machine);
	cpus_for_each(cpu, &plan->online)
		available = max(available, (u32)cpu + 1);
	writer_set_cpus(writer, available, cpus_count(&plan->online));
	if (midr) {
		snprintf(cpuid, sizeof(cpuid), "0x%016" PRIx64, midr);
		writer_set_string(writer, FEATURE_CPUID, cpuid);
	}
	if (plan->options->cmdline)
		writer_set_cmdline(writer, plan->options->cmdline);
}

/* perf divides by the multiplier, so there has to be a conversion even if it changes nothing. */
static void describe_clock(const struct session *session, struct writer *writer)
{
	const struct pmukit_event *event = session->plan->tracer->source;
	const char *unit = pmukit_pmu_cap(event->pmu, "timestamps");
	bool in_ns = unit && !strcmp(unit, "ns");
	struct perfdata_time_conv conv;

	if (in_ns || !ring_time_conv(&session->rings.items[0], &conv))
		conv = (struct perfdata_time_conv){ .mult = 1, .cap_user_time_zero = in_ns };
	if (!conv.cap_user_time_zero &&
	    (event_value(event, "ts_enable") || event_value(event, "timestamp")))
		plan_note(
			session->plan,
			"the kernel does not relate trace timestamps to its clock, so threads may be mixed up; --per-thread needs no timestamps");
	writer_time_conv(writer, &conv);
}

int describe_session(const struct session *session, struct writer *writer, struct pmukit_error *err)
{
	const struct plan *plan = session->plan;

	array_for_each(event, &plan->events) {
		int ret = describe_event(session, event, writer, err);

		if (ret)
			return ret;
		if (event->source && is_first_of_pmu(plan, event))
			describe_pmu(event->source->pmu, writer);
	}
	describe_machine(plan, writer);
	if (!plan->tracer)
		return 0;
	describe_clock(session, writer);
	writer_auxtrace_info(writer,
			     plan->tracer->trace == RECORD_SPE ? AUXTRACE_SPE : AUXTRACE_CORESIGHT,
			     plan->info.items, plan->info.nr);
	return 0;
}
