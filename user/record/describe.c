// SPDX-License-Identifier: MIT
#include "record/describe.h"

#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#define NODES "devices/system/node"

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

static void describe_pmu(const struct plan *plan, const struct plan_event *event,
			 struct writer *writer)
{
	const struct pmukit_pmu *pmu = event->source->pmu;

	writer_add_pmu(writer, pmu->name, pmu->type);
	if (event->trace && plan->conditions->in_pid_namespace)
		writer_add_cap(writer, PERFDATA_PID_NAMESPACE_CAP, "1");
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

static u64 kib_after(const char *meminfo, const char *label)
{
	const char *at = meminfo ? strstr(meminfo, label) : NULL;

	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

static void describe_node(const struct plan *plan, int node, struct writer *writer)
{
	char *cpus = sysfs_read(plan->sysfs, NULL, NODES "/node%d/cpulist", node);
	char *meminfo = sysfs_read(plan->sysfs, NULL, NODES "/node%d/meminfo", node);

	writer_add_node(writer, node, kib_after(meminfo, "MemTotal:"),
			kib_after(meminfo, "MemFree:"), cpus ?: "");
	free(cpus);
	free(meminfo);
}

/* A kernel without NUMA is one node. */
static void describe_memory(const struct plan *plan, struct writer *writer)
{
	u64 page_kib = sysconf(_SC_PAGESIZE) >> 10, total = sysconf(_SC_PHYS_PAGES) * page_kib;
	struct cpus nodes = {};
	struct bytes cpus = {};

	writer_set_feature(writer, FEATURE_TOTAL_MEM, &total, sizeof(total));
	sysfs_read_cpus(plan->sysfs, &nodes, NULL, NODES "/online");
	cpus_for_each(node, &nodes)
		describe_node(plan, node, writer);
	if (!cpus_count(&nodes) && cpus_print(&plan->online, &cpus))
		writer_add_node(writer, 0, total, sysconf(_SC_AVPHYS_PAGES) * page_kib,
				(char *)cpus.items);
	array_free(&cpus);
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
	describe_memory(plan, writer);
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
	bool in_ns = pmu_stamps_in_ns(session->plan->tracer->source->pmu);
	struct perfdata_time_conv conv;

	if (in_ns || !ring_time_conv(&session->rings.items[0], &conv))
		conv = (struct perfdata_time_conv){ .mult = 1, .cap_user_time_zero = in_ns };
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
			describe_pmu(plan, event, writer);
		if (event->attr.perf.sample_type & PERF_SAMPLE_BRANCH_STACK)
			writer_set_feature(writer, FEATURE_BRANCH_STACK, &(u64){ 0 }, sizeof(u64));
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
