// SPDX-License-Identifier: MIT
#include "base/save.h"
#include "input/file.h"
#include "source/perf/plan.h"

#define CHUNK_BYTES (256 << 10)
/* Past this many, which no machine has rings for, samples come a little out of order. */
#define MAX_STREAMS 4096

#define RECORD_DEFERRED_CHAIN 22

struct counter {
	u64 key; /* its ID */
	u64 value;
};

struct walk {
	struct source *source;
	struct perf_plan *plan;
	struct perfdata file;
	struct perfdata_record record;
	u64 number; /* of the record */
	FILE *unpacked; /* made at first use */
	size_t unpacked_size;
	struct map counters;
	bool chunk_is_open;
	struct pmukit_error *err;
};

const struct perfdata_layout *perf_plan_layout(const struct perf_plan *plan,
					       struct perfdata_blob body)
{
	ssize_t event = perfdata_sample_event(plan->file, body);

	if (event < 0)
		return NULL;
	if ((size_t)event == plan->event || perfdata_has_counters(&plan->layouts.items[event]))
		return &plan->layouts.items[event];
	return NULL;
}

/* Where the record will be found later. One that was compressed is kept in a temporary file. */
static int keep_record(struct walk *walk, bool *unpacked, size_t *offset)
{
	const struct mapped_file *file = &walk->file.bytes;
	const u8 *start = walk->record.body.data - sizeof(struct perf_event_header);
	size_t size = walk->record.body.size + sizeof(struct perf_event_header);

	*offset = (uintptr_t)start - (uintptr_t)file->data;
	*unpacked = *offset >= file->size;
	if (!*unpacked)
		return 0;
	if (!walk->unpacked)
		walk->unpacked = temporary_file(walk->err);
	if (!walk->unpacked)
		return -EIO;
	*offset = walk->unpacked_size;
	walk->unpacked_size += size;
	fwrite_unlocked(start, size, 1, walk->unpacked);
	return 0;
}

/* As in perf, a sample with counters counts for each by how far it rose since its last. */
static bool add_period(struct walk *walk, const struct perfdata_layout *layout,
		       struct perfdata_blob counters)
{
	u64 *period = array_add(&walk->plan->periods), id, value;

	while (period && perfdata_next_counter(layout, &counters, &id, &value)) {
		struct counter *counter;

		if (perfdata_event_of_id(walk->plan->file, id) != (ssize_t)walk->plan->event)
			continue;
		counter = map_get(&walk->counters, &id);
		if (!counter)
			return false;
		*period += value - counter->value;
		counter->value = value;
	}
	return period;
}

/* Other records may lie between a chunk's samples, since its reader steps over them. */
static struct perf_chunk *chunk_for(struct walk *walk, bool unpacked, size_t offset, u64 when)
{
	struct perf_plan *plan = walk->plan;
	struct perf_chunk *chunk;

	if (walk->chunk_is_open) {
		chunk = &plan->chunks.items[plan->chunks.nr - 1];
		if (chunk->unpacked == unpacked && offset - chunk->offset < CHUNK_BYTES &&
		    when >= chunk->times.last)
			return chunk;
	}
	chunk = array_add(&plan->chunks);
	if (chunk)
		*chunk = (struct perf_chunk){ .offset = offset,
					      .times.first = when,
					      .first_period = plan->periods.nr,
					      .unpacked = unpacked };
	walk->chunk_is_open = chunk;
	return chunk;
}

static int take_sample(struct walk *walk)
{
	const struct perfdata_layout *layout = perf_plan_layout(walk->plan, walk->record.body);
	struct input *input = walk->source->input;
	struct perfdata_sample sample;
	struct perf_chunk *chunk;
	size_t offset;
	bool unpacked;
	u64 when;
	int ret;

	if (!layout)
		return 0;
	if (!perfdata_parse_sample(layout, walk->record.body, &sample)) {
		struct loss_key key = { .subject = "a sample is shorter than its event says",
					.cpu = -1,
					.reason = LOSS_CUT_FILE };

		tally_lose(&input->tally, &(struct loss){ key, 1, 0, NO_TIME });
		return 0;
	}
	ret = keep_record(walk, &unpacked, &offset);
	if (ret)
		return ret;
	when = input->recording.timed ? sample.time : walk->number;
	chunk = chunk_for(walk, unpacked, offset, when);
	if (!chunk || (perfdata_has_counters(layout) && !add_period(walk, layout, sample.counters)))
		return error_nomem(walk->err);
	chunk->times.last = when;
	chunk->size = offset - chunk->offset + sizeof(struct perf_event_header) +
		      walk->record.body.size;
	return 0;
}

static int take_deferred_chain(struct walk *walk)
{
	struct perfdata_blob body = walk->record.body;
	struct deferred_chain *chain;
	u64 head[2]; /* the cookie and the count */
	int ret;

	if (!blob_take(&body, head, sizeof(head)) || head[1] > body.size / sizeof(u64))
		return 0;
	chain = map_get(&walk->plan->deferred, &head[0]);
	if (!chain)
		return error_nomem(walk->err);
	ret = keep_record(walk, &chain->unpacked, &chain->offset);
	chain->offset += sizeof(struct perf_event_header) + sizeof(u64);
	return ret;
}

static int walk_records(struct walk *walk)
{
	const struct input *input = walk->source->input;
	const struct perfdata_record *record = &walk->record;
	size_t released = 0;
	int ret = perfdata_open(&walk->file, &input->recording.file.bytes, input->name, walk->err);

	while (!ret && (ret = perfdata_next(&walk->file, &walk->record)) > 0) {
		walk->number++;
		ret = 0;
		if (record->type == PERF_RECORD_SAMPLE)
			ret = take_sample(walk);
		else if (record->type == RECORD_DEFERRED_CHAIN)
			ret = take_deferred_chain(walk);
		/* With no times, all of a chunk's samples must see the same mappings. */
		else if (record->type >= PERFDATA_ATTR || !input->recording.timed ||
			 walk->file.damage)
			walk->chunk_is_open &= record->type == PERFDATA_COMPRESSED ||
					       record->type == PERFDATA_COMPRESSED2;
		if (walk->file.at - released > INPUT_RELEASE_BYTES) {
			input_release(&walk->file.bytes);
			released = walk->file.at;
		}
	}
	if (ret == -ENOMEM)
		return error_nomem(walk->err);
	if (ret || !walk->unpacked)
		return ret;
	if (fflush(walk->unpacked) || ferror(walk->unpacked))
		return error_errno(
			walk->err,
			"cannot keep the unpacked samples (set TMPDIR to a larger disk)");
	return file_map_fd(&walk->plan->unpacked, fileno(walk->unpacked), input->name, walk->err);
}

static int compare_chunks(const void *left, const void *right)
{
	const struct perf_chunk *a = left, *b = right;

	if (a->stream != b->stream)
		return cmp_int(a->stream, b->stream);
	return cmp_int(a->times.first, b->times.first) ?: cmp_int(a->offset, b->offset);
}

static const void *bytes_of(const struct source *source, size_t number)
{
	const struct perf_plan *plan = source->state;
	const struct perf_chunk *chunk = &plan->chunks.items[number];

	return perf_plan_bytes(plan, chunk->unpacked, chunk->offset);
}

/* Take the chunks by their start, and give each to a stream that has ended by then. */
static bool make_streams(struct source *source, struct perf_plan *plan)
{
	u64 ends[MAX_STREAMS];
	size_t nr = 0, next = 0;

	array_sort(&plan->chunks, compare_chunks);
	array_for_each(chunk, &plan->chunks) {
		size_t tried = 0;

		while (tried < nr && ends[(next + tried) % nr] > chunk->times.first)
			tried++;
		chunk->stream = tried == nr && nr < MAX_STREAMS ? nr++ : (next + tried) % nr;
		ends[chunk->stream] = chunk->times.last;
		next = chunk->stream + 1;
	}
	array_sort(&plan->chunks, compare_chunks);
	for (size_t i = 1; i <= plan->chunks.nr; i++) {
		const struct perf_chunk *before = &plan->chunks.items[i - 1];

		if ((i == plan->chunks.nr || before[1].stream != before->stream) &&
		    !source_add_stream(source, i))
			return false;
	}
	return source_sort_chunks(source, bytes_of);
}

int perf_plan_open(struct source *source, size_t event, struct pmukit_error *err)
{
	struct perf_plan *plan = calloc(1, sizeof(*plan));
	struct walk walk = { source, plan, .counters = MAP_OF(struct counter), .err = err };
	int ret;

	if (!plan)
		return error_nomem(err);
	source->state = plan;
	plan->file = &source->input->recording.file;
	plan->event = event;
	plan->deferred = MAP_OF(struct deferred_chain);
	if (!array_reserve(&plan->layouts, plan->file->events.nr))
		return error_nomem(err);
	array_for_each(each, &plan->file->events)
		plan->layouts.items[plan->layouts.nr++] = perfdata_layout_of(each);

	ret = walk_records(&walk);
	if (walk.unpacked)
		fclose(walk.unpacked);
	map_free(&walk.counters);
	perfdata_close(&walk.file);
	if (!ret && !make_streams(source, plan))
		ret = error_nomem(err);
	return ret;
}

void perf_plan_close(struct source *source)
{
	struct perf_plan *plan = source->state;

	if (!plan)
		return;
	array_free(&plan->layouts);
	array_free(&plan->chunks);
	array_free(&plan->periods);
	map_free(&plan->deferred);
	file_unmap(&plan->unpacked);
	free(plan);
}
