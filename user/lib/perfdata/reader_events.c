// SPDX-License-Identifier: MIT
/* The events of a recording: their attributes, the trailers those define, and their PMUs. */
#include "perfdata/reader_private.h"

#define TRAILER                                                                        \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct event_id {
	u64 key;
	size_t event;
};

int perfdata_add_event(struct perfdata *file, const u8 *attr, size_t attr_size,
		       struct perfdata_blob ids)
{
	struct perfdata_event *event = array_add(&file->events);
	struct perf_event_attr head = {};

	if (!event)
		return -ENOMEM;
	memcpy(&head, attr, PERF_ATTR_SIZE_VER0);
	*event = (struct perfdata_event){ .attr = attr,
					  .attr_size = attr_size,
					  .type = head.type,
					  .sample_type = head.sample_type,
					  .has_trailer = head.sample_id_all };
	file->trailers_differ |= (event->sample_type ^ file->events.items[0].sample_type) & TRAILER;
	if (!file->ids.nr)
		file->ids = MAP_OF(struct event_id);
	for (u64 id; blob_take(&ids, &id, sizeof(id));) {
		struct event_id *entry = map_get(&file->ids, &id);

		if (!entry)
			return -ENOMEM;
		entry->event = file->events.nr - 1;
	}
	return 0;
}

ssize_t perfdata_event_of_id(const struct perfdata *file, u64 id)
{
	const struct event_id *entry = map_find(&file->ids, &id);

	return entry ? (ssize_t)entry->event : -1;
}

/* Take the last word of @body, if @bit is in @sample_type. */
static bool pop_word(struct perfdata_blob *body, u64 sample_type, u64 bit, u64 *word)
{
	if (!(sample_type & bit) || body->size < sizeof(*word))
		return false;
	body->size -= sizeof(*word);
	*word = get_le64(body->data + body->size);
	return true;
}

/* All events keep their ID in the same place, so the first says where. */
static const struct perfdata_event *event_of(const struct perfdata *file, struct perfdata_blob body)
{
	u64 type = file->events.items[0].sample_type;
	const struct event_id *entry = NULL;
	u64 id = 0, skipped;

	if (!pop_word(&body, type, PERF_SAMPLE_IDENTIFIER, &id)) {
		pop_word(&body, type, PERF_SAMPLE_CPU, &skipped);
		pop_word(&body, type, PERF_SAMPLE_STREAM_ID, &skipped);
		pop_word(&body, type, PERF_SAMPLE_ID, &id);
	}
	if (id)
		entry = map_find(&file->ids, &id);
	return &file->events.items[entry ? entry->event : 0];
}

void perfdata_read_trailer(const struct perfdata *file, struct perfdata_record *record)
{
	struct perfdata_blob body = record->body;
	u64 type, word;

	if (!file->events.nr || !file->events.items[0].has_trailer)
		return;
	type = (file->trailers_differ ? event_of(file, body) : file->events.items)->sample_type;
	pop_word(&body, type, PERF_SAMPLE_IDENTIFIER, &word);
	if (pop_word(&body, type, PERF_SAMPLE_CPU, &word))
		record->cpu = max((s32)word, -1);
	pop_word(&body, type, PERF_SAMPLE_STREAM_ID, &word);
	pop_word(&body, type, PERF_SAMPLE_ID, &word);
	pop_word(&body, type, PERF_SAMPLE_TIME, &record->time);
	if (pop_word(&body, type, PERF_SAMPLE_TID, &word)) {
		record->pid = (s32)word;
		record->tid = (s32)(word >> 32);
	}
}

const char *blob_string(struct perfdata_blob *blob)
{
	const char *text;
	u32 size;

	if (!blob_take(blob, &size, sizeof(size)))
		return NULL;
	text = (const char *)blob->data;
	return blob_skip(blob, size) && memchr(text, 0, size) ? text : NULL;
}

const char *perfdata_string(const struct perfdata *file, enum perfdata_feature feature)
{
	struct perfdata_blob blob = file->features[feature];

	return blob_string(&blob);
}

static u32 take_count(struct perfdata_blob *blob)
{
	u32 count;

	return blob_take(blob, &count, sizeof(count)) ? count : 0;
}

static void read_event_names(struct perfdata *file, struct perfdata_blob blob)
{
	u32 nr = take_count(&blob);
	u32 attr_size = take_count(&blob);

	for (size_t i = 0; i < nr && i < file->events.nr && blob_skip(&blob, attr_size); i++) {
		u64 nr_ids = take_count(&blob);

		file->events.items[i].name = blob_string(&blob);
		if (!blob_skip(&blob, nr_ids * sizeof(u64)))
			break;
	}
}

static int read_pmu_types(struct perfdata *file, struct perfdata_blob blob)
{
	for (u32 nr = take_count(&blob); nr; nr--) {
		u32 type = take_count(&blob);
		const char *name = blob_string(&blob);

		if (!name || file->pmu_types.nr == PERFDATA_MAX_PMUS)
			break;
		if (!array_reserve(&file->pmu_types, 1))
			return -ENOMEM;
		file->pmu_types.items[file->pmu_types.nr++] = (struct perfdata_pmu_type){ name,
											  type };
	}
	return 0;
}

/* 1 if the PMU's entry was whole. Its name comes last. */
static int read_caps_of_pmu(struct perfdata *file, struct perfdata_blob *blob)
{
	size_t first = file->pmu_caps.nr;
	const char *pmu = NULL;
	u32 left;

	for (left = take_count(blob); left; left--) {
		const char *name = blob_string(blob);
		const char *value = blob_string(blob);

		if (!name || !value || file->pmu_caps.nr == PERFDATA_MAX_CAPS)
			break;
		if (!array_reserve(&file->pmu_caps, 1))
			return -ENOMEM;
		file->pmu_caps.items[file->pmu_caps.nr++] =
			(struct perfdata_pmu_cap){ .name = name, .value = value };
	}
	if (!left)
		pmu = blob_string(blob);
	if (!pmu)
		file->pmu_caps.nr = first;
	for (size_t i = first; i < file->pmu_caps.nr; i++)
		file->pmu_caps.items[i].pmu = pmu;
	return !!pmu;
}

int perfdata_read_features(struct perfdata *file)
{
	struct perfdata_blob caps = file->features[FEATURE_PMU_CAPS];
	int ret = 1;

	read_event_names(file, file->features[FEATURE_EVENT_DESC]);
	for (u32 nr = take_count(&caps); nr && ret > 0; nr--)
		ret = read_caps_of_pmu(file, &caps);
	return ret < 0 ? ret : read_pmu_types(file, file->features[FEATURE_PMU_MAPPINGS]);
}

const char *perfdata_pmu_name(const struct perfdata *file, u32 type)
{
	for (size_t i = 0; i < file->pmu_types.nr; i++) {
		const struct perfdata_pmu_type *pmu = &file->pmu_types.items[i];

		if (pmu->type == type)
			return pmu->name;
	}
	return NULL;
}

const char *perfdata_pmu_cap(const struct perfdata *file, const char *pmu, const char *name)
{
	for (size_t i = 0; i < file->pmu_caps.nr; i++) {
		const struct perfdata_pmu_cap *cap = &file->pmu_caps.items[i];

		if (!strcmp(cap->pmu, pmu) && !strcmp(cap->name, name))
			return cap->value;
	}
	return NULL;
}
