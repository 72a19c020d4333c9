// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "trace/spe_plan.h"

#define CHUNK_BYTES (256 << 10)

struct cpu_midr {
	s32 key;
	u64 midr;
};

/* A buffer or an AUX record, with the ring that it belongs to. */
struct member {
	u64 ring;
	u64 order;
	const void *item;
};

struct member_list {
	struct member *items;
	size_t nr;
	size_t room;
};

/* The walk through one ring's buffers, beside its AUX records. */
struct cutter {
	struct spe_plan *plan;
	struct trace *trace;
	const struct member *aux, *aux_end;
	u64 run_start, run_end; /* the ring offsets that the latest buffers cover without a gap */
	u64 last_when;
	bool overwrites;
	const struct aux_buffer *last_snapshot;
};

static void read_cpuid(struct spe_plan *plan, const struct perfdata *file)
{
	const char *cpuid = perfdata_string(file, FEATURE_CPUID);

	if (!cpuid || text_to_u64(cpuid, &plan->common_midr))
		plan->common_midr = 0;
}

static bool read_midrs(struct spe_plan *plan, const struct recording *recording)
{
	const u64 *words = recording->aux_info.items;
	size_t nr = recording->aux_info.nr, step;

	plan->midrs = MAP_OF(struct cpu_midr);
	read_cpuid(plan, &recording->file);
	if (nr < SPE_INFO_WORDS || words[SPE_INFO_HEADER_WORDS] > nr || !words[SPE_INFO_CPUS])
		return true;
	step = (nr - words[SPE_INFO_HEADER_WORDS]) / words[SPE_INFO_CPUS];
	for (size_t at = words[SPE_INFO_HEADER_WORDS]; step > SPE_CPU_MIDR && at + step <= nr;
	     at += step) {
		s32 cpu = words[at + SPE_CPU_NUMBER];
		struct cpu_midr *entry;

		if (words[at + SPE_CPU_MAGIC] != SPE_INFO_MAGIC)
			break;
		entry = map_get(&plan->midrs, &cpu);
		if (!entry)
			return false;
		entry->midr = words[at + SPE_CPU_MIDR];
		if (plan->midrs.nr == 1)
			plan->common_midr = entry->midr;
		else if ((plan->common_midr ^ entry->midr) & SPE_MODEL_MASK)
			plan->common_midr = 0;
	}
	return true;
}

u64 spe_plan_midr(const struct spe_plan *plan, s32 cpu)
{
	const struct cpu_midr *entry = map_find(&plan->midrs, &cpu);

	return entry ? entry->midr : plan->common_midr;
}

static u64 ring_of(s32 cpu, s32 tid)
{
	return cpu >= 0 ? (u64)cpu : BIT(32) | (u32)tid;
}

static int compare_rings(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return cmp_int(a->ring, b->ring);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return compare_rings(a, b) ?: cmp_int(a->order, b->order) ?: cmp_int(a->item, b->item);
}

static bool list_buffers(struct member_list *list, struct recording *recording)
{
	if (!array_reserve(list, recording->buffers.nr))
		return false;
	array_for_each(buffer, &recording->buffers) {
		list->items[list->nr++] = (struct member){
			.ring = ring_of(buffer->cpu, buffer->tid), .item = buffer
		};
	}
	array_sort(list, compare_members);
	return true;
}

static bool has_ring(const struct member_list *buffers, u64 ring)
{
	return buffers->nr && bsearch(&(struct member){ .ring = ring }, buffers->items, buffers->nr,
				      sizeof(struct member), compare_rings);
}

static void lose_aux_data(struct trace *trace, const struct aux_record *aux)
{
	struct loss loss = { .key = { .chunk = aux - trace->recording.aux_records.items,
				      .cpu = aux->cpu,
				      .reason = LOSS_NO_AUX_DATA },
			     .count = 1,
			     .time = aux->time };

	if (aux->size)
		tally_lose(&trace->opened, &loss);
}

static bool list_aux_records(struct member_list *list, const struct member_list *buffers,
			     struct trace *trace)
{
	if (!array_reserve(list, trace->recording.aux_records.nr))
		return false;
	array_for_each(aux, &trace->recording.aux_records) {
		u64 ring = ring_of(aux->cpu, aux->tid);

		/* A snapshot leaves most of its trace behind on purpose. */
		if (aux->flags & PERF_AUX_FLAG_OVERWRITE)
			continue;
		if (!has_ring(buffers, ring))
			ring = ring_of(-1, aux->tid);
		if (!has_ring(buffers, ring))
			ring = ring_of(-1, -1);
		if (has_ring(buffers, ring))
			list->items[list->nr++] = (struct member){ ring, aux->offset + aux->size,
								   aux };
		else if (aux->cpu >= 0 || !buffers->nr)
			lose_aux_data(trace, aux);
	}
	array_sort(list, compare_members);
	return true;
}

/* With no timestamps, only a thread that had the ring to itself for the whole piece is known. */
static s32 guess_thread(const struct cutter *cutter, const struct aux_buffer *buffer,
			const struct aux_record *aux)
{
	struct span times;
	s32 tid;

	/* The kernel ends a task's AUX record before the task leaves the CPU. */
	if (buffer->tid >= 0)
		return aux && aux->tid > 0 ? aux->tid : buffer->tid;
	tid = recording_running(&cutter->trace->recording, buffer->cpu,
				aux ? aux->when : PROCESS_LATEST, &times);
	if (!cutter->last_when && times.first) {
		struct span earlier;

		if (recording_running(&cutter->trace->recording, buffer->cpu, times.first - 1,
				      &earlier) < 0)
			return tid;
	}
	return times.first <= cutter->last_when ? tid : -1;
}

static bool add_piece(struct cutter *cutter, const struct aux_buffer *buffer, u64 from, u64 to,
		      const struct aux_record *aux)
{
	struct spe_piece *piece = array_add(&cutter->plan->pieces);

	if (!piece)
		return false;
	*piece = (struct spe_piece){
		.bytes = { buffer->data, buffer->data + from, buffer->data + to },
		.time = aux ? aux->time : TRACE_NO_TIME,
		.order = cutter->last_when,
		.when = aux ? aux->when : PROCESS_LATEST,
		.guessed_tid = guess_thread(cutter, buffer, aux),
		.buffer_tid = buffer->tid,
		.cpu = buffer->cpu,
	};
	return true;
}

/* Whether a buffer that is really @size bytes long would have been padded to look as it does. */
static bool is_padded_from(const struct aux_buffer *buffer, u64 size)
{
	static const u8 zeros[8];

	return size <= buffer->size && buffer->size - size < sizeof(zeros) &&
	       (size == buffer->size || !memcmp(buffer->data + size, zeros, buffer->size - size));
}

/*
 * How many bytes at the start of @buffer an earlier snapshot has: perf saves all of a ring that has
 * wrapped, each time. The driver's offsets hold only modulo the ring's size, a power of two, so the
 * bytes have to confirm what they suggest.
 */
static u64 repeated_bytes(const struct aux_buffer *before, const struct aux_buffer *buffer)
{
	u64 mask = UINT64_MAX >> __builtin_clzll((buffer->size - 1) | 1);

	for (u64 size = before->size; size && is_padded_from(before, size); size--) {
		u64 distance = before->offset + size - buffer->offset;
		u64 repeated = ((distance - 1) & mask) + 1, shared = min(repeated, size);

		if (!distance)
			break;
		if (repeated && repeated <= buffer->size &&
		    !memcmp(before->data + size - shared, buffer->data + repeated - shared, shared))
			return repeated;
	}
	return 0;
}

/* Make a piece for each AUX record that ends within the first @size bytes, and give their end. */
static bool cut_at_aux_records(struct cutter *cutter, const struct aux_buffer *buffer, u64 size,
			       u64 *done)
{
	struct spe_plan *plan = cutter->plan;

	for (; cutter->aux < cutter->aux_end && cutter->aux->order <= buffer->offset + size;
	     cutter->aux++) {
		const struct aux_record *aux = cutter->aux->item;
		u64 end = cutter->aux->order - buffer->offset;

		if (aux->offset < cutter->run_start)
			lose_aux_data(cutter->trace, aux);
		if (end > size || cutter->aux->order < buffer->offset)
			continue;
		if (end > *done && !add_piece(cutter, buffer, *done, end, aux))
			return false;
		*done = max(*done, end);
		if (*done && aux->flags & PERF_AUX_FLAG_PARTIAL)
			plan->pieces.items[plan->pieces.nr - 1].partial = true;
		cutter->last_when = aux->when;
	}
	return true;
}

/* The zeros that pad a buffer in the file are left out, since a packet may go on in the next. */
static bool cut_buffer(struct cutter *cutter, const struct aux_buffer *buffer,
		       const struct aux_buffer *next)
{
	const struct aux_record *aux;
	u64 size = buffer->size, done = 0;

	if (next && is_padded_from(buffer, next->offset - buffer->offset))
		size = next->offset - buffer->offset;
	if (cutter->last_snapshot)
		done = min(repeated_bytes(cutter->last_snapshot, buffer), size);
	if (cutter->overwrites)
		cutter->last_snapshot = buffer;
	cutter->trace->opened.padding += done;
	if (buffer->offset != cutter->run_end)
		cutter->run_start = buffer->offset;
	cutter->run_end = buffer->offset + size;
	if (!cut_at_aux_records(cutter, buffer, size, &done))
		return false;
	aux = cutter->aux < cutter->aux_end ? cutter->aux->item : NULL;
	if (aux && aux->offset >= cutter->run_end)
		aux = NULL;
	if (done && !aux && !(next && next->offset == cutter->run_end) &&
	    is_padded_from(buffer, done))
		size = done;
	cutter->trace->opened.padding += buffer->size - size;
	return done == size || add_piece(cutter, buffer, done, size, aux);
}

static bool cut_ring(struct cutter *cutter, const struct member *first, const struct member *end)
{
	struct spe_stream *stream = array_add(&cutter->plan->streams);

	if (!stream)
		return false;
	stream->first = cutter->plan->pieces.nr;
	for (const struct member *member = first; member < end; member++) {
		if (!cut_buffer(cutter, member->item, member + 1 < end ? member[1].item : NULL))
			return false;
	}
	for (; cutter->aux < cutter->aux_end; cutter->aux++)
		lose_aux_data(cutter->trace, cutter->aux->item);
	stream->end = cutter->plan->pieces.nr;
	if (stream->first == stream->end)
		cutter->plan->streams.nr--;
	return true;
}

static size_t ring_end(const struct member_list *list, size_t at, u64 ring)
{
	while (at < list->nr && list->items[at].ring == ring)
		at++;
	return at;
}

static bool has_snapshots(const struct recording *recording)
{
	array_for_each(aux, &recording->aux_records) {
		if (aux->flags & PERF_AUX_FLAG_OVERWRITE)
			return true;
	}
	return false;
}

static bool make_streams(struct spe_plan *plan, struct trace *trace)
{
	struct member_list buffers = {}, records = {};
	bool ok = list_buffers(&buffers, &trace->recording) &&
		  list_aux_records(&records, &buffers, trace) && array_reserve(&records, 1);
	bool overwrites = has_snapshots(&trace->recording);

	for (size_t at = 0, aux = 0; ok && at < buffers.nr;) {
		size_t end = ring_end(&buffers, at, buffers.items[at].ring);
		size_t aux_end = ring_end(&records, aux, buffers.items[at].ring);
		struct cutter cutter = { .plan = plan,
					 .trace = trace,
					 .aux = records.items + aux,
					 .aux_end = records.items + aux_end,
					 .overwrites = overwrites };

		ok = cut_ring(&cutter, buffers.items + at, buffers.items + end);
		at = end;
		aux = aux_end;
	}
	array_free(&buffers);
	array_free(&records);
	return ok;
}

static bool chunk_stream(struct spe_plan *plan, size_t index)
{
	const struct spe_stream *stream = &plan->streams.items[index];
	size_t skip = 0;

	for (size_t i = stream->first; i < stream->end; i++) {
		const struct spe_bytes *bytes = &plan->pieces.items[i].bytes;
		size_t size = bytes->end - bytes->at;

		for (; skip < size; skip += CHUNK_BYTES) {
			struct spe_chunk *chunk = array_add(&plan->chunks);

			if (!chunk)
				return false;
			chunk->from = (struct spe_position){ i, bytes->at + skip };
			chunk->stream = index;
		}
		skip -= size;
	}
	return true;
}

static int compare_jobs(const void *left, const void *right)
{
	const struct spe_chunk *const *a = left, *const *b = right;

	return cmp_int((*a)->from.at, (*b)->from.at);
}

static bool make_chunks(struct spe_plan *plan)
{
	for (size_t i = 0; i < plan->streams.nr; i++) {
		if (!chunk_stream(plan, i))
			return false;
	}
	if (!array_reserve(&plan->jobs, plan->chunks.nr))
		return false;
	array_for_each(chunk, &plan->chunks)
		plan->jobs.items[plan->jobs.nr++] = chunk;
	array_sort(&plan->jobs, compare_jobs);
	return true;
}

static bool make_dump_chunks(struct spe_plan *plan, struct recording *recording)
{
	array_for_each(buffer, &recording->buffers) {
		if (!array_reserve(&plan->dump_chunks, DIV_ROUND_UP(buffer->size, SPE_DUMP_BYTES)))
			return false;
		for (u64 at = 0; at < buffer->size; at += SPE_DUMP_BYTES)
			plan->dump_chunks.items[plan->dump_chunks.nr++] =
				(struct spe_dump_chunk){ buffer, at };
	}
	return true;
}

bool spe_plan_make(struct spe_plan *plan, struct trace *trace)
{
	return read_midrs(plan, &trace->recording) && make_streams(plan, trace) &&
	       make_chunks(plan) && make_dump_chunks(plan, &trace->recording);
}

void spe_plan_free(struct spe_plan *plan)
{
	array_free(&plan->pieces);
	array_free(&plan->streams);
	array_free(&plan->chunks);
	array_free(&plan->jobs);
	array_free(&plan->dump_chunks);
	map_free(&plan->midrs);
}
