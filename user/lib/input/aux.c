// SPDX-License-Identifier: MIT
#include "input/aux.h"

/* The ring offsets that a buffer holds, less those that the ring's next buffer holds too. */
struct extent {
	s64 ring;
	u64 start;
	u64 end;
	size_t buffer;
};

/* How a buffer meets its neighbours in the ring. */
struct edges {
	u64 repeated_head; /* bytes at each end that a neighbour has too */
	u64 repeated_tail;
	bool continued; /* the next buffer starts exactly at its end */
};

struct matcher {
	const struct recording *recording;
	enum aux_overwrites overwrites;
	struct tally *tally;
	ARRAY(struct extent) extents; /* by ring, then offset */
	struct edges *edges; /* by buffer */
	struct aux_span_list announced;
};

static u64 saturated_sum(u64 a, u64 b)
{
	return a + min(b, UINT64_MAX - a);
}

static int compare_extents(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	if (a->ring != b->ring)
		return cmp_int(a->ring, b->ring);
	if (a->start != b->start)
		return cmp_int(a->start, b->start);
	return cmp_int(a->end, b->end) ?: cmp_int(b->buffer, a->buffer);
}

static bool list_extents(struct matcher *m)
{
	const struct recording *recording = m->recording;

	m->edges = calloc(recording->buffers.nr + 1, sizeof(*m->edges));
	if (!m->edges || !array_reserve(&m->extents, recording->buffers.nr))
		return false;
	array_for_each(buffer, &recording->buffers) {
		m->extents.items[m->extents.nr++] = (struct extent){
			.ring = aux_ring(buffer->cpu, buffer->tid),
			.start = buffer->offset,
			.end = saturated_sum(buffer->offset, buffer->size),
			.buffer = buffer - recording->buffers.items,
		};
	}
	array_sort(&m->extents, compare_extents);

	for (size_t i = 1; i < m->extents.nr; i++) {
		struct extent *before = &m->extents.items[i - 1], *extent = before + 1;

		if (before->ring != extent->ring || before->end < extent->start)
			continue;
		m->edges[before->buffer].continued = before->end == extent->start;
		m->edges[before->buffer].repeated_tail = before->end - extent->start;
		m->edges[extent->buffer].repeated_head = before->end - extent->start;
		before->end = extent->start;
	}
	return true;
}

/* The first extent that ends after @offset in @ring, or else one of a later ring. */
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

static bool has_ring(const struct matcher *m, s64 ring)
{
	size_t index = first_extent(m, ring, 0);

	return index < m->extents.nr && m->extents.items[index].ring == ring;
}

/* False if the record lacks the CPU or thread that would tell several rings apart. */
static bool find_ring(const struct matcher *m, const struct aux_record *record, s64 *ring)
{
	const s64 rings[] = { aux_ring(record->cpu, record->tid), aux_ring(-1, record->tid),
			      aux_ring(-1, -1) };
	const struct extent *first = m->extents.items;

	for (size_t i = 0; i < ARRAY_SIZE(rings); i++) {
		*ring = rings[i];
		if (has_ring(m, *ring))
			return true;
	}
	if (!m->extents.nr || (first->ring < 0 ? record->tid : record->cpu) >= 0)
		return true;
	*ring = first->ring;
	return first->ring == first[m->extents.nr - 1].ring;
}

/* @from and @to are offsets in the ring, and @start is that of the record. */
static bool announce(struct matcher *m, const struct extent *extent,
		     const struct aux_record *record, u64 start, u64 from, u64 to)
{
	struct aux_span *span = array_add(&m->announced);

	if (!span)
		return false;
	*span = (struct aux_span){ .buffer = &m->recording->buffers.items[extent->buffer],
				   .record = record,
				   .start = from - extent->start,
				   .end = to - extent->start,
				   .skipped = from - start };
	return true;
}

/* A record of no bytes speaks of those that end where it is. */
static bool match_empty_record(struct matcher *m, const struct aux_record *record, s64 ring)
{
	u64 at = record->offset;
	size_t index = first_extent(m, ring, at - !!at);
	const struct extent *extent = m->extents.items + index;

	if (index == m->extents.nr || extent->ring != ring || extent->start > at)
		return true;
	return announce(m, extent, record, at, at, at);
}

/*
 * A recorder copies up to the end of some AUX record, so a record lies in one buffer, or is cut.
 * Buffers that follow one another may still share it. The search allows for a few, since more would
 * let a hostile file cost the square of its size.
 */
#define MAX_BUFFERS_A_RECORD 8

static bool match_record(struct matcher *m, const struct aux_record *record)
{
	bool overwritten = record->flags & PERF_AUX_FLAG_OVERWRITE;
	u64 start = record->offset - (overwritten ? min(record->size, record->offset) : 0);
	u64 end = overwritten ? record->offset : saturated_sum(start, record->size), found = 0;
	size_t first, last;
	s64 ring;

	if ((overwritten && m->overwrites == AUX_SNAPSHOTS_UNPLACED) ||
	    !find_ring(m, record, &ring))
		return true;
	if (!record->size)
		return !m->extents.nr || match_empty_record(m, record, ring);

	first = first_extent(m, ring, start);
	last = min(first + MAX_BUFFERS_A_RECORD, m->extents.nr);
	for (size_t i = first; i < last && found < end - start; i++) {
		const struct extent *extent = &m->extents.items[i];
		u64 from = max(start, extent->start), to = min(end, extent->end);

		if (extent->ring != ring || from >= to)
			continue;
		/* Where the next snapshot has the record's end too, keep the record in one span. */
		if (m->overwrites && end - to <= m->edges[extent->buffer].repeated_tail)
			to = end;
		if (!announce(m, extent, record, start, from, to))
			return false;
		found += to - from;
	}
	if (found < record->size && (!(overwritten || m->overwrites) || !m->extents.nr)) {
		struct loss_key key = { .chunk = record - m->recording->aux_records.items,
					.cpu = record->cpu,
					.reason = LOSS_NO_AUX_DATA };

		tally_lose(m->tally, &(struct loss){ key, 1, 0, record->time });
	}
	return true;
}

static int compare_spans(const void *left, const void *right)
{
	const struct aux_span *a = left, *b = right;

	if (a->buffer != b->buffer)
		return cmp_int(a->buffer, b->buffer);
	return cmp_int(a->start, b->start) ?: cmp_int(a->record, b->record);
}

static bool add_span(struct aux_span_list *spans, struct aux_span span)
{
	if (!array_reserve(spans, 1))
		return false;
	spans->items[spans->nr++] = span;
	return true;
}

static bool add_unannounced(const struct matcher *m, struct aux_span_list *spans,
			    const struct aux_buffer *buffer, u64 start, u64 end)
{
	const struct edges *edges = &m->edges[buffer - m->recording->buffers.items];
	struct aux_span span = {
		.buffer = buffer, .start = start, .end = end, .kind = AUX_UNANNOUNCED
	};

	if (m->overwrites == AUX_SNAPSHOTS &&
	    (end <= edges->repeated_head || buffer->size - start <= edges->repeated_tail))
		span.kind = AUX_REPEATED;
	return start >= end || add_span(spans, span);
}

static bool ends_in_zeros(const struct aux_buffer *buffer, u64 size)
{
	static const u8 zeros[AUX_BUFFER_ALIGNMENT];

	return size < sizeof(zeros) && size <= buffer->size &&
	       !memcmp(buffer->data + buffer->size - size, zeros, size);
}

/* Where the zeros that round @buffer up begin. Records announce its bytes up to @announced. */
static u64 real_size(const struct matcher *m, const struct aux_buffer *buffer, u64 announced)
{
	const struct edges *edges = &m->edges[buffer - m->recording->buffers.items];

	if (edges->repeated_tail && ends_in_zeros(buffer, edges->repeated_tail))
		return max(buffer->size - edges->repeated_tail, announced);
	if (announced && !edges->continued && ends_in_zeros(buffer, buffer->size - announced))
		return announced;
	return buffer->size;
}

/* Takes the announced spans of @buffer from *@next on, and fills the holes between them. */
static bool cut_buffer(const struct matcher *m, const struct aux_buffer *buffer, size_t *next,
		       struct aux_span_list *spans)
{
	u64 done = 0, size;

	for (; *next < m->announced.nr && m->announced.items[*next].buffer == buffer; ++*next) {
		struct aux_span span = m->announced.items[*next];

		if (span.end < done || (span.end == done && span.start < done))
			continue;
		if (!add_unannounced(m, spans, buffer, done, span.start))
			return false;
		if (span.start < done) {
			span.skipped += done - span.start;
			span.start = done;
		}
		if (!add_span(spans, span))
			return false;
		done = span.end;
	}
	size = real_size(m, buffer, done);
	if (!add_unannounced(m, spans, buffer, done, size))
		return false;
	return size == buffer->size || add_span(spans, (struct aux_span){ .buffer = buffer,
									  .start = size,
									  .end = buffer->size,
									  .kind = AUX_ROUNDING });
}

bool aux_match(const struct recording *recording, enum aux_overwrites overwrites,
	       struct aux_span_list *spans, struct tally *tally)
{
	struct matcher m = { .recording = recording, .overwrites = overwrites, .tally = tally };
	bool ok = list_extents(&m);
	size_t next = 0;

	array_for_each(record, &recording->aux_records)
		ok = ok && match_record(&m, record);
	array_sort(&m.announced, compare_spans);
	array_for_each(buffer, &recording->buffers)
		ok = ok && cut_buffer(&m, buffer, &next, spans);
	array_free(&m.extents);
	array_free(&m.announced);
	free(m.edges);
	return ok;
}
