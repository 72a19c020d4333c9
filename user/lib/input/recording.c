// SPDX-License-Identifier: MIT
/* The walk over a perf.data's records, which finds its trace, its events and its loss. */
#include "input/file.h"
#include "input/sideband.h"
#include "input/simpleperf.h"
#include "perfdata/sample.h"

/* How many buffers back to look for the latest of one ring. No machine has so many rings. */
#define MAX_RINGS 4096

#define RECORD_EVENT_UPDATE 78
#define EVENT_UPDATE_NAME   2

#define WALK_AHEAD 1024

static void lose(struct walk *walk, enum loss_reason reason, u64 count)
{
	struct loss loss = {
		.key = { .chunk = walk->number, .cpu = walk->record.cpu, .reason = reason },
		.count = count,
		.time = walk->record.time
	};

	tally_lose(walk->tally, &loss);
}

/* Whether the recorder had copied the record's ring up to @offset. */
static bool ring_was_read(const struct walk *walk, u64 offset)
{
	const struct recording *recording = walk->recording;
	size_t nr = recording->buffers.nr;

	for (size_t i = nr; i && nr - i < MAX_RINGS; i--) {
		const struct aux_buffer *buffer = &recording->buffers.items[i - 1];

		if (buffer->cpu < 0 ? buffer->tid == walk->record.tid :
				      buffer->cpu == walk->record.cpu)
			return buffer->offset + buffer->size >= offset;
	}
	return !offset;
}

/* etm_event_start() reports any failure as an empty record that is marked truncated. */
static bool is_failed_start(const struct walk *walk, const struct perfdata_aux *aux)
{
	return walk->recording->aux_kind == AUXTRACE_CORESIGHT && !aux->size &&
	       !(aux->flags & PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK) &&
	       (aux->flags & PERF_AUX_FLAG_OVERWRITE || ring_was_read(walk, aux->offset));
}

static void take_untraced(struct walk *walk, struct perfdata_blob body)
{
	struct perfdata_auxtrace_error error;

	if (!blob_take(&body, &error, sizeof(error)))
		return;
	walk->record.cpu = max(error.cpu, -1);
	if (error.code == PERFDATA_UNTRACED_DRAIN)
		lose(walk, LOSS_UNTRACED, error.ip);
	else if (error.code == PERFDATA_UNTRACED_CPU)
		lose(walk, LOSS_UNTRACED_CPU, error.ip);
}

static int take_aux(struct walk *walk, struct perfdata_blob body)
{
	const struct perfdata_record *record = &walk->record;
	struct perfdata_aux aux;
	struct aux_record *kept;

	if (!blob_take(&body, &aux, sizeof(aux)))
		return 0;
	if (aux.flags & PERF_AUX_FLAG_TRUNCATED)
		lose(walk, is_failed_start(walk, &aux) ? LOSS_NOT_STARTED : LOSS_TRUNCATED, 1);
	if (aux.flags & PERF_AUX_FLAG_PARTIAL)
		lose(walk, LOSS_PARTIAL, 1);
	if (aux.flags & PERF_AUX_FLAG_COLLISION)
		lose(walk, LOSS_COLLISION, 1);
	kept = array_add(&walk->recording->aux_records);
	if (!kept)
		return -ENOMEM;
	*kept = (struct aux_record){ .offset = aux.offset,
				     .size = aux.size,
				     .flags = aux.flags,
				     .time = record->time,
				     .when = walk->when,
				     .cpu = record->cpu,
				     .pid = record->pid,
				     .tid = record->tid };
	if (record->tid <= 0)
		return 0;
	return process_add_thread(walk->processes, walk->when, record->pid, record->tid);
}

static int take_buffer(struct walk *walk, struct perfdata_blob body)
{
	/* A record that lacks its later members still has its trace counted. */
	struct perfdata_auxtrace header = { .tid = -1, .cpu = -1 };
	struct aux_buffer *buffer;

	if (!walk->record.payload.size)
		return 0;
	blob_take(&body, &header, sizeof(header));
	buffer = array_add(&walk->recording->buffers);
	if (!buffer)
		return -ENOMEM;
	*buffer = (struct aux_buffer){ .data = walk->record.payload.data,
				       .size = walk->record.payload.size,
				       .offset = header.offset,
				       .cpu = max(header.cpu, -1),
				       .tid = max(header.tid, -1),
				       .ring = header.ring };
	return 0;
}

static int take_aux_info(struct recording *recording, struct perfdata_blob body)
{
	struct perfdata_auxtrace_info info;
	size_t nr;

	if (recording->aux_kind || !blob_take(&body, &info, sizeof(info)))
		return 0;
	recording->aux_kind = info.kind;
	nr = body.size / sizeof(u64);
	if (!array_reserve(&recording->aux_info, nr))
		return -ENOMEM;
	for (size_t i = 0; i < nr; i++)
		recording->aux_info.items[i] = get_le64(body.data + i * sizeof(u64));
	recording->aux_info.nr = nr;
	return 0;
}

static int take_hw_id(struct walk *walk, struct perfdata_blob body)
{
	struct aux_hw_id id = { .cpu = walk->record.cpu };
	struct recording *recording = walk->recording;

	if (!blob_take(&body, &id.value, sizeof(id.value)))
		return 0;
	if (!array_reserve(&recording->hw_ids, 1))
		return -ENOMEM;
	recording->hw_ids.items[recording->hw_ids.nr++] = id;
	return 0;
}

static void take_time_conv(struct recording *recording, struct perfdata_blob body)
{
	struct perfdata_time_conv conv = {};

	memcpy(&conv, body.data, min(body.size, sizeof(conv)));
	if (conv.shift >= 64 || !conv.mult)
		return;
	recording->clock = (struct counter_clock){
		.zero = conv.zero,
		.whole = (u64)conv.mult >> conv.shift,
		.fraction = (__uint128_t)conv.mult << (64 - conv.shift),
		.base = conv.cap_user_time_short ? conv.cycles : 0,
		.mask = conv.cap_user_time_short ? conv.mask : UINT64_MAX,
	};
	recording->has_time_conv = true;
}

/* A sample that carries counters may count for each of their events. */
static void count_sample(struct perfdata *file, struct perfdata_blob body)
{
	ssize_t index = perfdata_sample_event(file, body);
	struct perfdata_layout layout = {};
	struct perfdata_sample sample;
	u64 id, value;

	if (index < 0)
		return;
	if (file->events.items[index].sample_type & PERF_SAMPLE_READ)
		layout = perfdata_layout_of(&file->events.items[index]);
	if (!perfdata_has_counters(&layout) || !perfdata_parse_sample(&layout, body, &sample)) {
		file->events.items[index].samples++;
		return;
	}
	while (perfdata_next_counter(&layout, &sample.counters, &id, &value)) {
		index = perfdata_event_of_id(file, id);
		if (index >= 0)
			file->events.items[index].samples++;
	}
}

/* A name is kept only if it lies in the file itself, and so outlasts its record. */
static void take_event_update(struct perfdata *file, struct perfdata_blob body)
{
	u64 head[2]; /* what is updated, and the event's ID */
	ssize_t index;

	if (!blob_take(&body, head, sizeof(head)) || head[0] != EVENT_UPDATE_NAME ||
	    (uintptr_t)body.data - (uintptr_t)file->bytes.data >= file->bytes.size)
		return;
	index = perfdata_event_of_id(file, head[1]);
	if (index >= 0)
		file->events.items[index].name = name_in(body);
}

static int take_record(struct walk *walk)
{
	struct perfdata_blob body = walk->record.body;
	struct perfdata_lost lost;

	switch (walk->record.type) {
	case PERF_RECORD_AUX:
		return take_aux(walk, body);
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
		return take_hw_id(walk, body);
	case PERFDATA_AUXTRACE:
		return take_buffer(walk, body);
	case PERFDATA_AUXTRACE_INFO:
		return take_aux_info(walk->recording, body);
	case PERF_RECORD_SAMPLE:
		count_sample(&walk->recording->file, body);
		break;
	case RECORD_EVENT_UPDATE:
		take_event_update(&walk->recording->file, body);
		break;
	case PERFDATA_AUXTRACE_ERROR:
		take_untraced(walk, body);
		break;
	case PERFDATA_TIME_CONV:
		take_time_conv(walk->recording, body);
		break;
	case PERF_RECORD_LOST:
		if (blob_take(&body, &lost, sizeof(lost)) && lost.count)
			lose(walk, LOSS_RECORDS, lost.count);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		if (blob_take(&body, &lost.count, sizeof(lost.count)))
			walk->lost_samples += lost.count;
		break;
	default:
		return sideband_take_record(walk);
	}
	return 0;
}

static bool has_times(const struct perfdata *file)
{
	return file->events.nr && file->events.items[0].has_trailer &&
	       file->events.items[0].sample_type & PERF_SAMPLE_TIME;
}

static int walk_records(struct walk *walk)
{
	struct recording *recording = walk->recording;
	struct perfdata *file = &recording->file;
	size_t released = 0;
	int ret;

	while ((ret = perfdata_next(file, &walk->record)) > 0) {
		walk->number++;
		/* Each record's size leads to the next, so the CPU cannot run ahead by itself. */
		prefetch(file->bytes.data + file->at + WALK_AHEAD);
		prefetch(file->bytes.data + file->at + WALK_AHEAD + 64);
		/* Events may differ in this; a record with no time goes with the one before it. */
		if (walk->record.time != NO_TIME) {
			recording->timed = true;
			walk->when = walk->record.time;
		} else if (!recording->timed && !has_times(file)) {
			walk->when = walk->number;
		}
		if (walk->record.type < ARRAY_SIZE(recording->record_counts))
			recording->record_counts[walk->record.type]++;
		ret = take_record(walk);
		if (ret)
			break;
		/* The walk steps over the trace, so it touches fewer pages than a pass. */
		if (file->at - released > 2UL * INPUT_RELEASE_BYTES) {
			input_release(&file->bytes);
			released = file->at;
		}
	}
	recording->timed |= has_times(file);
	return ret;
}

static void note_file_loss(struct walk *walk)
{
	const struct recording *recording = walk->recording;
	if (recording->file.damage)
		tally_lose_file(walk->tally, recording->file.damage);
	/* perf repeats the LOST records' sum in this form at the end. */
	walk->record = (struct perfdata_record){ .cpu = -1, .time = NO_TIME };
	if (walk->lost_samples && !recording->record_counts[PERF_RECORD_LOST])
		lose(walk, LOSS_RECORDS, walk->lost_samples);
}

static bool ran_in_pid_namespace(const struct perfdata *file)
{
	array_for_each(cap, &file->pmu_caps) {
		if (!strcmp(cap->name, PERFDATA_PID_NAMESPACE_CAP))
			return true;
	}
	return false;
}

int recording_read(struct recording *recording, const struct mapped_file *file, const char *name,
		   struct process_table *processes, struct tally *tally, struct pmukit_error *err)
{
	struct walk walk = { .recording = recording, .processes = processes, .tally = tally };
	int ret = perfdata_open(&recording->file, file, name, err);

	if (ret)
		return ret;
	if (walk_records(&walk) || sideband_take_features(&recording->file, processes) ||
	    !switches_sort(&recording->switches))
		return error_nomem(err);
	note_file_loss(&walk);
	recording->in_pid_namespace = ran_in_pid_namespace(&recording->file);
	return simpleperf_unpack_trace(recording, name, tally, err);
}

void recording_free(struct recording *recording)
{
	perfdata_close(&recording->file);
	array_free(&recording->aux_info);
	array_free(&recording->buffers);
	array_free(&recording->aux_records);
	array_free(&recording->hw_ids);
	switches_free(&recording->switches);
	file_unmap(&recording->unpacked);
}
