// SPDX-License-Identifier: MIT
/* Matching AUX records with the buffers that hold their bytes. */
#include <linux/perf_event.h>

#include "trace/etm_plan.h"

/* An AUXTRACE record's size is rounded up to this. */
#define BUFFER_ALIGNMENT 8

/* A buffer, less what the next one from its ring holds too. */
struct extent {
	s64 ring;
	u64 start;
	u64 end;
	u32 buffer;
};

/* Snapshots can overlap: this many bytes at each end of a buffer are in a neighbour too. */
struct overlap {
	u64 head;
	u64 tail;
};

/* The part of a buffer that an AUX record covers. */
struct cover {
	u64 start;
	u64 end;
	u64 lost_before; /* bytes of the record that come before the buffer */
	u32 buffer;
	u32 aux;
};

struct matcher {
	struct etm_plan *plan;
	const struct recording *recording;
	struct tally *tally;
	ARRAY(struct extent) extents;
	ARRAY(struct cover) covers;
	struct overlap *overlaps; /* for each buffer */
};

bool etm_aux_is_raw(const struct aux_record *aux)
{
	return (aux->flags & PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK) ==
	       PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
}

static s64 ring_key(s32 cpu, s32 tid)
{
	return cpu >= 0 ? cpu : -1 - (s64)(u32)tid;
}

static u64 saturated_sum(u64 a, u64 b)
{
	return a + min(b, UINT64_MAX - a);
}

static int compare_extents(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;
	int order;

	order = cmp_int(a->ring, b->ring);
	order = order ?: cmp_int(a->start, b->start);
	order = order ?: cmp_int(a->end, b->end);
	return order ?: cmp_int(b->buffer, a->buffer);
}

static bool list_extents(struct matcher *m)
{
	m->overlaps = calloc(m->recording->buffers.nr + 1, sizeof(*m->overlaps));
	if (!m->overlaps || !array_reserve(&m->extents, m->recording->buffers.nr))
		return false;
	array_for_each(buffer, &m->recording->buffers)
		m->extents.items[m->extents.nr++] = (struct extent){
			.ring = ring_key(buffer->cpu, buffer->tid),
			.start = buffer->offset,
			.end = saturated_sum(buffer->offset, buffer->size),
			.buffer = buffer - m->recording->buffers.items,
		};
	array_sort(&m->extents, compare_extents);
	for (size_t i = 1; i < m->extents.nr; i++) {
		struct extent *before = &m->extents.items[i - 1], *extent = before + 1;

		if (before->ring != extent->ring || before->end <= extent->start)
			continue;
		if (m->plan->overwrites) {
			m->overlaps[before->buffer].tail = before->end - extent->start;
			m->overlaps[extent->buffer].head = before->end - extent->start;
		}
		before->end = extent->start;
	}
	return true;
}

/* The first extent that ends after @offset in @ring, or one of a later ring. */
static size_t first_extent(const struct matcher *m, s64 ring, u64 offset)
{
	size_t low = 0, high = m->extents.nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct extent *extent = &m->extents.items[middle];

		if (extent->ring < ring || (extent->ring == ring && extent->end <= offset))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* All of a recording's rings follow CPUs, or all follow threads. */
static s64 ring_of(const struct matcher *m, const struct aux_record *aux)
{
	const struct extent *first = m->extents.items, *last = first + m->extents.nr - 1;
	bool per_thread = first->ring < 0;

	if (first->ring == last->ring &&
	    (per_thread ? aux->tid < 0 || first->ring == ring_key(-1, -1) : aux->cpu < 0))
		return first->ring;
	return ring_key(per_thread ? -1 : aux->cpu, aux->tid);
}

static void lose(struct matcher *m, enum loss_reason reason, u64 chunk, s32 cpu, u64 time,
		 u64 bytes)
{
	struct loss loss = { { .chunk = chunk, .cpu = cpu, .reason = reason }, 1, bytes, time };

	tally_lose(m->tally, &loss);
}

/*
 * A reader copies up to the end of some AUX record, so a record lies in one buffer. Only a cut file,
 * or a ring that was overwritten, leaves a record with a part of its bytes. Two buffers are allowed
 * for, as no more could be without a cost that grows with the square of a hostile file.
 */
static bool match_record(struct matcher *m, const struct aux_record *aux)
{
	bool overwrites = aux->flags & PERF_AUX_FLAG_OVERWRITE;
	u64 start = aux->offset - (overwrites ? min(aux->size, aux->offset) : 0);
	u64 end = overwrites ? aux->offset : saturated_sum(start, aux->size), found = 0;
	s64 ring = m->extents.nr ? ring_of(m, aux) : 0;
	size_t first = first_extent(m, ring, start);

	for (size_t i = first; i < min(first + 2, m->extents.nr) && found < end - start; i++) {
		const struct extent *extent = &m->extents.items[i];
		u64 from = max(start, extent->start), to = min(end, extent->end);
		struct cover *cover;

		if (extent->ring != ring || from >= to)
			continue;
		if (end - to <= m->overlaps[extent->buffer].tail)
			to = end;
		cover = array_add(&m->covers);
		if (!cover)
			return false;
		*cover = (struct cover){ from - extent->start, to - extent->start, from - start,
					 extent->buffer, aux - m->recording->aux_records.items };
		found += to - from;
	}
	if (found < aux->size && (!(overwrites || m->plan->overwrites) || !m->extents.nr))
		lose(m, LOSS_NO_AUX_DATA, aux - m->recording->aux_records.items, aux->cpu,
		     aux->time, 0);
	return true;
}

static int compare_covers(const void *left, const void *right)
{
	const struct cover *a = left, *b = right;
	int order;

	order = cmp_int(a->buffer, b->buffer);
	order = order ?: cmp_int(a->start, b->start);
	return order ?: cmp_int(a->aux, b->aux);
}

static void account_uncovered(struct matcher *m, const struct aux_buffer *buffer, u64 start,
			      u64 end)
{
	const struct overlap *overlap = &m->overlaps[buffer - m->recording->buffers.items];
	bool is_repeat = end <= overlap->head || buffer->size - start <= overlap->tail;
	bool is_rounding = end == buffer->size && start && end - start < BUFFER_ALIGNMENT;

	if (is_rounding || is_repeat || etm_is_filler(buffer->data + start, end - start))
		m->tally->padding += end - start;
	else
		lose(m, LOSS_NO_AUX_RECORD, buffer - m->recording->buffers.items, buffer->cpu,
		     TRACE_NO_TIME, end - start);
}

static void find_sources(const struct etm_plan *plan, struct etm_chunk *chunk)
{
	s32 cpu = chunk->ring_cpu >= 0 ? chunk->ring_cpu : chunk->cpu;
	const struct etm_source *source = cpu < 0 ? plan->sources.items : etm_plan_cpu(plan, cpu);

	chunk->source = source ? (u32)(source - plan->sources.items) : ETM_NO_SOURCE;
	chunk->sink = source && source->sink != ETM_ANY_SINK ? source->sink : plan->usual_sink;
}

/* Bytes before @covered are in an earlier chunk. */
static bool add_chunk(struct matcher *m, const struct cover *cover, u64 covered)
{
	const struct aux_buffer *buffer = &m->recording->buffers.items[cover->buffer];
	const struct aux_record *aux = &m->recording->aux_records.items[cover->aux];
	u64 start = max(cover->start, covered);
	struct etm_chunk *chunk = array_add(&m->plan->chunks);

	if (!chunk)
		return false;
	/* Frames are aligned with the start of their record. */
	if (!etm_aux_is_raw(aux)) {
		u64 partial = -(cover->lost_before + start - cover->start) % CS_FRAME_SIZE;

		partial = min(partial, cover->end - start);
		if (partial)
			lose(m, LOSS_UNFINISHED, cover->aux, aux->cpu, aux->time, partial);
		start += partial;
	}
	*chunk = (struct etm_chunk){
		.data = buffer->data + start,
		.size = cover->end - start,
		.framed = !etm_aux_is_raw(aux),
		.ring_cpu = buffer->cpu,
		.ring_tid = buffer->tid,
		.cpu = aux->cpu,
		.tid = aux->tid,
		.time = aux->time,
		.when = aux->when,
	};
	find_sources(m->plan, chunk);
	return true;
}

static bool add_chunks(struct matcher *m)
{
	size_t next = 0;

	array_sort(&m->covers, compare_covers);
	for (size_t i = 0; i < m->recording->buffers.nr; i++) {
		const struct aux_buffer *buffer = &m->recording->buffers.items[i];
		u64 covered = 0;

		for (; next < m->covers.nr && m->covers.items[next].buffer == i; next++) {
			const struct cover *cover = &m->covers.items[next];

			if (cover->end <= covered)
				continue;
			if (cover->start > covered)
				account_uncovered(m, buffer, covered, cover->start);
			if (!add_chunk(m, cover, covered))
				return false;
			covered = cover->end;
		}
		account_uncovered(m, buffer, covered, buffer->size);
	}
	return true;
}

int etm_find_chunks(struct etm_plan *plan, const struct recording *recording, struct tally *tally)
{
	struct matcher m = { .plan = plan, .recording = recording, .tally = tally };
	bool ok = list_extents(&m);

	for (size_t i = 0; ok && i < recording->aux_records.nr; i++)
		ok = match_record(&m, &recording->aux_records.items[i]);
	ok = ok && add_chunks(&m);
	array_free(&m.extents);
	array_free(&m.covers);
	free(m.overlaps);
	return ok ? 0 : -ENOMEM;
}
