// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <strings.h>

#include "source/perf/events.h"

static char *name_of(const struct perfdata_event *event)
{
	u64 config = get_le64(event->attr + offsetof(struct perf_event_attr, config));
	char *name;

	if (event->name && *event->name)
		return strdup(event->name);
	if (event->type == PERF_TYPE_HARDWARE && config == PERF_COUNT_HW_CPU_CYCLES)
		return strdup("cycles");
	if (event->type == PERF_TYPE_SOFTWARE && config == PERF_COUNT_SW_CPU_CLOCK)
		return strdup("cpu-clock");
	return asprintf(&name, "type%u/config=%#" PRIx64 "/", event->type, config) < 0 ? NULL :
											 name;
}

bool perf_list_events(struct source *source)
{
	const struct perfdata *file = &source->input->recording.file;

	for (size_t i = 0; i < file->events.nr && source->events.nr < PERFDATA_MAX_DESCRIBED; i++) {
		const struct perfdata_event *event = &file->events.items[i];
		struct sampled_event *entry;

		if (!event->samples)
			continue;
		entry = array_add(&source->events);
		if (!entry)
			return false;
		*entry = (struct sampled_event){ name_of(event), event->samples, i, false,
						 event->sample_type & PERF_SAMPLE_CALLCHAIN };
		if (!entry->name)
			return false;
	}
	return true;
}

/* Whether @whole is @name and then perhaps modifiers or terms, as in "cycles:u". */
static bool starts_with_name(const char *whole, const char *name)
{
	size_t length = strlen(name);

	return !strncasecmp(whole, name, length) && strchr(":/,", whole[length]);
}

struct sampled_event *perf_find_event(const struct source *source, const char *name)
{
	array_for_each(event, &source->events) {
		if (!strcasecmp(event->name, name))
			return event;
	}
	array_for_each(event, &source->events) {
		const char *slash = strchr(event->name, '/');

		if (starts_with_name(event->name, name) ||
		    (slash && starts_with_name(slash + 1, name)))
			return event;
	}
	return NULL;
}
