// SPDX-License-Identifier: MIT
/*
 * Cutting buffers into chunks, and lining those up in streams. A cut is made only where a new decoder
 * misses nothing, and depends on the trace alone, never on the number of workers.
 */
#include "source/etm/plan.h"

#define CHUNK_SIZE (64 << 10)
/* How much of a unit's trace, and of the frames around it, one search for a cut reads. */
#define SEARCH_BYTES  (8 << 10)
#define SEARCH_FRAMES (16 * SEARCH_BYTES)
/* Frames of one ID are taken this many bytes at a time, with a chance to cut in between. */
#define STRIDE 4096

/* IDs that a sink uses for itself. */
#define ID_FLUSH   0x7b
#define ID_TRIGGER 0x7d

/* The chunk that one trace ID is filling. */
struct open_chunk {
	bool in_use;
	bool can_cut;
	struct etm_chunk chunk;
	u64 last_frame;
	u64 search_at; /* the size at which to look for a cut */
	/* A cut that lies ahead, if @cut_at is not 0: where it is, and what would begin there. */
	u64 cut_at;
	struct etm_chunk next;
};

struct cutter {
	struct etm_plan *plan;
	struct tally *tally;
	u32 index;
	const struct etm_buffer *buffer;
	bool out_of_memory;
	struct open_chunk by_id[CS_NR_IDS + 1];
	u8 open_ids[CS_NR_IDS + 1];
	unsigned int nr_open;
	u8 window[SEARCH_BYTES + CS_FRAME_SIZE];
};

static void lose(struct cutter *c, enum loss_reason reason, const char *subject, u64 bytes)
{
	struct loss loss = {
		.key = { c->index, subject,
			 c->buffer->ring_cpu >= 0 ? c->buffer->ring_cpu : c->buffer->cpu, reason },
		.count = 1,
		.bytes = bytes,
		.time = c->buffer->time,
	};

	tally_lose(c->tally, &loss);
}

static const struct etm_tracer *tracer_of(const struct cutter *c, const struct etm_chunk *chunk)
{
	return &c->plan->units.items[chunk->unit].tracer;
}

/* Only the trace of the fast path is known to leave nothing pending at an A-sync. */
static bool can_cut(const struct cutter *c, const struct etm_chunk *chunk)
{
	return chunk->unit != ETM_NO_UNIT && etm_suits_fast_path(tracer_of(c, chunk));
}

static void add_chunk(struct cutter *c, const struct etm_chunk *chunk)
{
	struct etm_chunk *added;

	/* The owner of a live ring decodes each trace ID on its own. */
	if (chunk->unit == ETM_NO_UNIT && c->plan->input->live) {
		c->tally->padding += chunk->size;
		return;
	}
	if (chunk->unit == ETM_NO_UNIT) {
		bool is_shared = etm_plan_claim_of(c->plan, c->buffer->sink, chunk->trace_id);

		lose(c, is_shared ? LOSS_SHARED_ID : LOSS_UNKNOWN_ID,
		     c->buffer->framed ? c->plan->id_names[chunk->trace_id] : NULL, chunk->size);
		return;
	}
	if (tracer_of(c, chunk)->protocol == ETM_PROTOCOL_NONE) {
		lose(c, LOSS_UNSUPPORTED, c->plan->units.items[chunk->unit].kind, chunk->size);
		return;
	}
	added = c->plan->chunks.nr < UINT32_MAX ? array_add(&c->plan->chunks) : NULL;
	if (added)
		*added = *chunk;
	else
		c->out_of_memory = true;
}

static void cut_raw(struct cutter *c)
{
	struct etm_chunk chunk = { .buffer = c->index, .unit = c->buffer->unit };

	if (chunk.unit != ETM_NO_UNIT)
		chunk.trace_id = c->plan->units.items[chunk.unit].trace_id;
	for (; chunk.at < c->buffer->size; chunk.at += chunk.size) {
		chunk.offset = chunk.at;
		chunk.size = c->buffer->size - chunk.at;
		chunk.next_address = ETM_NO_ADDRESS;
		if (chunk.size > CHUNK_SIZE && can_cut(c, &chunk))
			chunk.size = CHUNK_SIZE +
				     etm_find_restart(tracer_of(c, &chunk),
						      c->buffer->data + chunk.at + CHUNK_SIZE,
						      chunk.size - CHUNK_SIZE, &chunk.next_address);
		add_chunk(c, &chunk);
	}
}

/* Looks ahead from the frame at @at. The cut is made later, unless a barrier comes before it. */
static void search_cut(struct cutter *c, struct open_chunk *open, u64 at, u8 first_id)
{
	u64 frames = min((c->buffer->size - at) & -CS_FRAME_SIZE, SEARCH_FRAMES);
	size_t size, skip;

	size = cs_frames_extract(c->buffer->data + at, frames, first_id, open->chunk.trace_id,
				 c->window, SEARCH_BYTES);
	open->next = open->chunk;
	skip = etm_find_restart(tracer_of(c, &open->chunk), c->window, size,
				&open->next.next_address);
	open->search_at = open->chunk.size + size;
	if (skip == size)
		return;
	open->cut_at = open->chunk.size + skip;
	open->next.at = at;
	open->next.first_id = first_id;
	open->next.skip = skip;
}

static void make_cut(struct cutter *c, struct open_chunk *open)
{
	struct etm_chunk before = open->chunk;

	before.size = open->cut_at;
	before.next_address = open->next.next_address;
	add_chunk(c, &before);
	open->next.size = open->chunk.size - before.size;
	open->next.offset = before.offset + before.size;
	open->next.next_address = ETM_NO_ADDRESS;
	open->chunk = open->next;
	open->cut_at = 0;
	open->search_at = CHUNK_SIZE;
}

static void open_id(struct cutter *c, u8 id, u64 at, u8 first_id)
{
	struct open_chunk *open = &c->by_id[id];

	*open = (struct open_chunk){ .in_use = true, .search_at = CHUNK_SIZE };
	open->chunk = (struct etm_chunk){
		.at = at,
		.next_address = ETM_NO_ADDRESS,
		.buffer = c->index,
		.unit = etm_plan_unit(c->plan, c->buffer, id),
		.trace_id = id,
		.first_id = first_id,
	};
	open->can_cut = can_cut(c, &open->chunk);
	c->open_ids[c->nr_open++] = id;
}

/* @size bytes of @id lie in the frames from @at, which start with @first_id in force. */
static void fill_id(struct cutter *c, u8 id, u64 size, u64 at, u8 first_id)
{
	struct open_chunk *open = &c->by_id[id];

	if (!open->in_use)
		open_id(c, id, at, first_id);
	else if (open->chunk.size >= open->search_at && open->can_cut && !open->cut_at &&
		 open->last_frame != at)
		search_cut(c, open, at, first_id);
	open->last_frame = at;
	open->chunk.size += size;
	if (open->cut_at && open->chunk.size > open->cut_at)
		make_cut(c, open);
}

static void close_ids(struct cutter *c)
{
	for (unsigned int i = 0; i < c->nr_open; i++) {
		u8 id = c->open_ids[i];
		struct open_chunk *open = &c->by_id[id];

		if (id == CS_ID_NONE)
			lose(c, LOSS_NO_SYNC, NULL, open->chunk.size);
		else if (id == CS_ID_PADDING || id == ID_FLUSH || id == ID_TRIGGER)
			c->tally->padding += open->chunk.size;
		else
			add_chunk(c, &open->chunk);
		open->in_use = false;
	}
	c->nr_open = 0;
}

/* Returns the ID in force after the frame. */
static u8 take_mixed_frame(struct cutter *c, u64 at, u8 first_id)
{
	struct cs_frame frame;
	u8 id = first_id;

	if (cs_frame_is_barrier(c->buffer->data + at)) {
		close_ids(c);
		lose(c, LOSS_OVERFLOW, NULL, 0);
		c->tally->padding += CS_FRAME_SIZE;
		return CS_ID_NONE;
	}
	cs_frame_unpack(c->buffer->data + at, &id, &frame);
	c->tally->padding += CS_FRAME_SIZE - frame.size;
	for (unsigned int i = 1, start = 0; i <= frame.size; i++) {
		if (i < frame.size && frame.ids[i] == frame.ids[start])
			continue;
		fill_id(c, frame.ids[start], i - start, at, first_id);
		start = i;
	}
	return id;
}

static void cut_frames(struct cutter *c)
{
	u64 size = c->buffer->size & -CS_FRAME_SIZE, at = 0;
	u8 id = CS_ID_NONE;

	while (at < size) {
		u64 plain = cs_frames_plain(c->buffer->data + at, min(size - at, STRIDE));

		if (plain) {
			fill_id(c, id, plain - plain / CS_FRAME_SIZE, at, id);
			c->tally->padding += plain / CS_FRAME_SIZE;
			at += plain;
		} else {
			id = take_mixed_frame(c, at, id);
			at += CS_FRAME_SIZE;
		}
	}
	close_ids(c);
	if (size < c->buffer->size)
		lose(c, LOSS_UNFINISHED, NULL, c->buffer->size - size);
}

/*
 * A unit's chunks make one stream, whichever CPU's ring they came in. So do a thread's, if its ring
 * follows it; unless they have timestamps, by which a cursor has to merge those of each unit.
 */
static int compare_streams(const struct etm_plan *plan, const struct etm_chunk *a,
			   const struct etm_chunk *b)
{
	const struct etm_buffer *x = &plan->buffers.items[a->buffer],
				*y = &plan->buffers.items[b->buffer];
	s64 thread_a = x->ring_cpu < 0 ? x->ring_tid : -1;
	s64 thread_b = y->ring_cpu < 0 ? y->ring_tid : -1;
	bool a_apart = thread_a < 0 || etm_has_timestamps(&plan->units.items[a->unit].tracer);
	bool b_apart = thread_b < 0 || etm_has_timestamps(&plan->units.items[b->unit].tracer);

	if (thread_a != thread_b)
		return cmp_int(thread_a, thread_b);
	return cmp_int(a_apart ? a->unit : ETM_NO_UNIT, b_apart ? b->unit : ETM_NO_UNIT);
}

static int compare_chunks(const void *left, const void *right, void *arg)
{
	const struct etm_plan *plan = arg;
	const struct etm_chunk *a = &plan->chunks.items[*(const u32 *)left];
	const struct etm_chunk *b = &plan->chunks.items[*(const u32 *)right];
	u64 a_when = plan->buffers.items[a->buffer].when,
	    b_when = plan->buffers.items[b->buffer].when;
	int order = compare_streams(plan, a, b) ?: cmp_int(a_when, b_when);

	order = order ?: cmp_int(a->buffer, b->buffer);
	order = order ?: cmp_int(a->unit, b->unit);
	return order ?: cmp_int(a, b);
}

static const void *bytes_of(const struct source *source, size_t number)
{
	const struct etm_plan *plan = source->state;
	const struct etm_chunk *chunk = &plan->chunks.items[plan->sequence.items[number]];

	return plan->buffers.items[chunk->buffer].data + chunk->at;
}

static bool make_streams(struct source *source, struct etm_plan *plan)
{
	const struct etm_chunk *chunks = plan->chunks.items;
	size_t nr = plan->chunks.nr;
	u32 *sequence;

	plan->sequence.nr = 0;
	if (!array_reserve(&plan->sequence, nr + 1))
		return false;
	sequence = plan->sequence.items;
	for (; plan->sequence.nr < nr; plan->sequence.nr++)
		sequence[plan->sequence.nr] = plan->sequence.nr;
	qsort_r(sequence, nr, sizeof(*sequence), compare_chunks, plan);
	for (size_t i = 1; i <= nr; i++) {
		if (i < nr &&
		    !compare_streams(plan, &chunks[sequence[i - 1]], &chunks[sequence[i]]))
			continue;
		if (!source_add_stream(source, i))
			return false;
	}
	source->nr_dump_jobs = nr;
	return source_sort_chunks(source, bytes_of);
}

int etm_cut_chunks(struct source *source)
{
	struct etm_plan *plan = source->state;
	struct cutter c = { .plan = plan, .tally = &source->input->tally };

	for (; c.index < plan->buffers.nr && !c.out_of_memory; c.index++) {
		c.buffer = &plan->buffers.items[c.index];
		if (c.buffer->framed)
			cut_frames(&c);
		else
			cut_raw(&c);
	}
	return c.out_of_memory || !make_streams(source, plan) ? -ENOMEM : 0;
}
