// SPDX-License-Identifier: MIT
/* The description of a recording: its events and its features, gathered in memory. */
#include "perfdata/writer_internal.h"

#include <limits.h>
#include <stdio.h>

static void append_u32(struct writer *w, struct bytes *to, u32 value)
{
	writer_append(w, to, &value, sizeof(value));
}

static void append_padded(struct writer *w, struct bytes *to, const char *text)
{
	size_t length = strlen(text);

	writer_append(w, to, text, length);
	writer_pad(w, to, PERFDATA_STRING_ALIGN - length % PERFDATA_STRING_ALIGN);
}

static void append_string(struct writer *w, struct bytes *to, const char *text)
{
	append_u32(w, to, ALIGN(strlen(text) + 1, PERFDATA_STRING_ALIGN));
	append_padded(w, to, text);
}

/* Add one to the u32 at offset @at, which is made if @list ends there. */
static void count_item(struct writer *w, struct bytes *list, size_t at)
{
	u32 count;

	if (list->nr == at)
		append_u32(w, list, 0);
	if (w->failure.code)
		return;
	memcpy(&count, list->items + at, sizeof(count));
	count++;
	memcpy(list->items + at, &count, sizeof(count));
}

static struct bytes *empty_feature(struct writer *w, enum perfdata_feature feature)
{
	w->features[feature].nr = 0;
	return &w->features[feature];
}

void writer_add_event(struct writer *w, const void *attr, const char *name, const u64 *ids,
		      size_t nr_ids)
{
	const struct perf_event_attr *known = attr;
	struct writer_event *event = array_add(&w->events);

	if (event && name)
		event->name = strdup(name);
	if (!event || (name && !event->name)) {
		error_nomem(&w->failure);
		return;
	}
	writer_append(w, &event->attr, attr, known->size);
	writer_append(w, &event->ids, ids, nr_ids * sizeof(*ids));
	if (w->events.nr == 1) {
		w->trailer = known->sample_id_all ? known->sample_type : 0;
		w->first_id = nr_ids ? ids[0] : 0;
	}
}

/* A PMU's name comes after its caps. */
static void close_caps(struct writer *w)
{
	if (w->caps_at)
		writer_append(w, &w->features[FEATURE_PMU_CAPS], w->pmu_name.items, w->pmu_name.nr);
	w->caps_at = 0;
	w->pmu_name.nr = 0;
}

void writer_add_pmu(struct writer *w, const char *name, u32 type)
{
	struct bytes *mappings = &w->features[FEATURE_PMU_MAPPINGS];

	close_caps(w);
	append_string(w, &w->pmu_name, name);
	count_item(w, mappings, 0);
	append_u32(w, mappings, type);
	append_string(w, mappings, name);
}

void writer_add_cap(struct writer *w, const char *name, const char *value)
{
	struct bytes *caps = &w->features[FEATURE_PMU_CAPS];

	if (!w->caps_at) {
		count_item(w, caps, 0);
		w->caps_at = caps->nr;
	}
	count_item(w, caps, w->caps_at);
	append_string(w, caps, name);
	append_string(w, caps, value);
}

void writer_add_format(struct writer *w, const char *field, const char *spec)
{
	char name[sizeof(PERFDATA_FORMAT_CAP) + NAME_MAX];

	snprintf(name, sizeof(name), PERFDATA_FORMAT_CAP "%s", field);
	writer_add_cap(w, name, spec);
}

void writer_set_feature(struct writer *w, enum perfdata_feature feature, const void *body,
			size_t size)
{
	writer_append(w, empty_feature(w, feature), body, size);
}

void writer_set_string(struct writer *w, enum perfdata_feature feature, const char *text)
{
	append_string(w, empty_feature(w, feature), text);
}

void writer_set_kernel(struct writer *w, const char *release, const void *vdso, size_t size)
{
	u64 wide_size = size;

	writer_set_string(w, FEATURE_OSRELEASE, release);
	writer_append(w, &w->features[FEATURE_OSRELEASE], &wide_size, sizeof(wide_size));
	writer_append(w, &w->features[FEATURE_OSRELEASE], vdso, size);
}

void writer_set_cpus(struct writer *w, u32 available, u32 online)
{
	u32 body[] = { available, online };

	writer_set_feature(w, FEATURE_NRCPUS, body, sizeof(body));
}

void writer_set_cmdline(struct writer *w, char *const *argv)
{
	struct bytes *body = empty_feature(w, FEATURE_CMDLINE);

	for (; *argv; argv++) {
		count_item(w, body, 0);
		append_string(w, body, *argv);
	}
}

void writer_add_node(struct writer *w, u32 node, u64 total_kib, u64 free_kib, const char *cpus)
{
	struct bytes *nodes = &w->features[FEATURE_NUMA_TOPOLOGY];
	u64 memory[] = { total_kib, free_kib };

	count_item(w, nodes, 0);
	append_u32(w, nodes, node);
	writer_append(w, nodes, memory, sizeof(memory));
	append_string(w, nodes, cpus);
}

void writer_add_build_id(struct writer *w, const char *path, u16 cpumode, const u8 *id, size_t size)
{
	struct perfdata_build_id entry = { .pid = -1, .size = min(size, sizeof(entry.id)) };
	struct bytes *list = &w->features[FEATURE_BUILD_ID];
	struct perf_event_header header = {
		.misc = cpumode | PERFDATA_MISC_BUILD_ID_SIZE,
		.size = sizeof(header) + sizeof(entry) +
			ALIGN(strlen(path) + 1, PERFDATA_STRING_ALIGN),
	};

	memcpy(entry.id, id, entry.size);
	if (w->pipe) {
		writer_record(w, PERFDATA_BUILD_ID, header.misc, &entry, sizeof(entry), path, NULL);
		return;
	}
	writer_append(w, list, &header, sizeof(header));
	writer_append(w, list, &entry, sizeof(entry));
	append_padded(w, list, path);
}

static void settle_attr_size(struct writer *w)
{
	size_t used = PERF_ATTR_SIZE_VER7;
	u32 size;

	array_for_each(event, &w->events)
		for (size_t i = used; i < event->attr.nr; i++)
			if (event->attr.items[i])
				used = i + 1;
	size = ALIGN(used, sizeof(u64));
	w->attr_size = size;

	array_for_each(event, &w->events) {
		if (event->attr.nr < size)
			writer_pad(w, &event->attr, size - event->attr.nr);
		if (w->failure.code)
			return;
		event->attr.nr = size;
		memcpy(event->attr.items + offsetof(struct perf_event_attr, size), &size,
		       sizeof(size));
	}
}

static void describe_events(struct writer *w)
{
	struct bytes *body = &w->features[FEATURE_EVENT_DESC];

	array_for_each(event, &w->events) {
		if (!event->name)
			continue;
		count_item(w, body, 0);
		if (body->nr == sizeof(u32))
			append_u32(w, body, w->attr_size);
		writer_append(w, body, event->attr.items, event->attr.nr);
		append_u32(w, body, event->ids.nr / sizeof(u64));
		append_string(w, body, event->name);
		writer_append(w, body, event->ids.items, event->ids.nr);
	}
}

void writer_close_description(struct writer *w)
{
	close_caps(w);
	settle_attr_size(w);
	describe_events(w);
}
