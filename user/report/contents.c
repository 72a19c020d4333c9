// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "event/event.h"
#include "report/contents.h"

/* No PMU has nearly so many, and each field that is added costs a search. */
#define MAX_FORMATS 1024

int contents_survey(struct trace *trace, struct pmukit_error *err)
{
	/* Finding a sample's location looks for its program. */
	return trace_count(trace, &(struct sink){ .needs = NEED_LOCATIONS }, 1, err);
}

static bool add_formats(struct pmukit_pmu *pmu, const struct perfdata *file)
{
	const size_t prefix = strlen(PERFDATA_FORMAT_CAP);

	array_for_each(cap, &file->pmu_caps) {
		if (pmu->fields.nr < MAX_FORMATS && !strcmp(cap->pmu, pmu->name) &&
		    !strncmp(cap->name, PERFDATA_FORMAT_CAP, prefix) &&
		    pmu_add_field(pmu, cap->name + prefix, cap->value, NULL))
			return false;
	}
	return true;
}

char *contents_event(const struct trace *trace, size_t index)
{
	const struct perfdata *file = &trace->input.recording.file;
	const struct perfdata_event *event = &file->events.items[index];
	const char *name = perfdata_pmu_name(file, event->type);
	char number[sizeof("type4294967295")];
	union event_attr attr;
	struct pmukit_pmu *pmu;
	char *text = NULL;

	snprintf(number, sizeof(number), "type%u", event->type);
	pmu = pmu_new(name ?: number, event->type);
	if (!pmu)
		return NULL;
	attr_import(&attr, event->attr, event->attr_size);
	if (add_formats(pmu, file))
		text = attr_describe(pmu, &attr);
	pmu_free(pmu);
	return text;
}

const char *contents_record_name(u32 type)
{
	static const char *const names[] = {
		[PERF_RECORD_MMAP] = "MMAP",
		[PERF_RECORD_LOST] = "LOST",
		[PERF_RECORD_COMM] = "COMM",
		[PERF_RECORD_EXIT] = "EXIT",
		[PERF_RECORD_FORK] = "FORK",
		[PERF_RECORD_SAMPLE] = "SAMPLE",
		[PERF_RECORD_MMAP2] = "MMAP2",
		[PERF_RECORD_AUX] = "AUX",
		[PERF_RECORD_ITRACE_START] = "ITRACE_START",
		[PERF_RECORD_LOST_SAMPLES] = "LOST_SAMPLES",
		[PERF_RECORD_SWITCH] = "SWITCH",
		[PERF_RECORD_SWITCH_CPU_WIDE] = "SWITCH_CPU_WIDE",
		[PERF_RECORD_KSYMBOL] = "KSYMBOL",
		[PERF_RECORD_AUX_OUTPUT_HW_ID] = "AUX_OUTPUT_HW_ID",
		[PERFDATA_AUXTRACE_INFO] = "AUXTRACE_INFO",
		[PERFDATA_AUXTRACE] = "AUXTRACE",
		[PERFDATA_AUXTRACE_ERROR] = "AUXTRACE_ERROR",
		[PERFDATA_TIME_CONV] = "TIME_CONV",
		[PERFDATA_COMPRESSED] = "COMPRESSED",
		[PERFDATA_COMPRESSED2] = "COMPRESSED2",
	};

	return type < ARRAY_SIZE(names) ? names[type] : NULL;
}
