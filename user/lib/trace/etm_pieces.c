// SPDX-License-Identifier: MIT
/*
 * Cutting chunks into pieces, and lining those up in streams. A cut is made only where a new decoder
 * misses nothing, and depends on the trace alone, never on the number of workers.
 */
#include "trace/etm_plan.h"

#define PIECE_SIZE (64 << 10)
/* How much of a source's trace, and of the frames around it, one search for a cut reads. */
#define SEARCH_BYTES  (8 << 10)
#define SEARCH_FRAMES (16 * SEARCH_BYTES)
/* Frames of one ID are taken this many bytes at a time, with a chance to cut in between. */
#define STRIDE 4096

/* IDs that a sink uses for itself. */
#define ID_FLUSH   0x7b
#define ID_TRIGGER 0x7d

/* The piece that one trace ID is filling. */
struct lane {
	bool open;
	bool can_cut;
	struct etm_piece piece;
	u64 last_frame;
	u64 search_at; /* the size at which to look for a cut */
	/* A cut that lies ahead, if @cut_at is not 0: where it is, and what would begin there. */
	u64 cut_at;
	struct etm_piece next;
};

struct cutter {
	struct etm_plan *plan;
	struct tally *tally;
	u32 index;
	const struct etm_chunk *chunk;
	bool out_of_memory;
	struct lane lanes[CS_NR_IDS + 1];
	u8 open_ids[CS_NR_IDS + 1];
	unsigned int nr_open;
	u8 window[SEARCH_BYTES + CS_FRAME_SIZE];
};

static void lose(struct cutter *c, enum loss_reason reason, const char *subject, u64 bytes)
{
	struct loss loss = {
		.key = { c->index, subject,
			 c->chunk->ring_cpu >= 0 ? c->chunk->ring_cpu : c->chunk->cpu, reason },
		.count = 1,
		.bytes = bytes,
		.time = c->chunk->time,
	};

	tally_lose(c->tally, &loss);
}

static const struct etm_tracer *tracer_of(const struct cutter *c, const struct etm_piece *piece)
{
	return &c->plan->sources.items[piece->source].tracer;
}

/* Only the trace of the fast path is known to leave nothing pending at an A-sync. */
static bool can_cut(const struct cutter *c, const struct etm_piece *piece)
{
	return piece->source != ETM_NO_SOURCE && etm_suits_fast_path(tracer_of(c, piece));
}

static void add_piece(struct cutter *c, const struct etm_piece *piece)
{
	struct etm_piece *added;

	if (piece->source == ETM_NO_SOURCE) {
		lose(c, LOSS_UNKNOWN_ID,
		     c->chunk->framed ? c->plan->id_names[piece->trace_id] : NULL, piece->size);
		return;
	}
	if (tracer_of(c, piece)->protocol == ETM_PROTOCOL_NONE) {
		lose(c, LOSS_UNSUPPORTED, c->plan->sources.items[piece->source].kind, piece->size);
		return;
	}
	added = c->plan->pieces.nr < UINT32_MAX ? array_add(&c->plan->pieces) : NULL;
	if (added)
		*added = *piece;
	else
		c->out_of_memory = true;
}

static void cut_raw(struct cutter *c)
{
	struct etm_piece piece = { .chunk = c->index, .source = c->chunk->source };

	if (piece.source != ETM_NO_SOURCE)
		piece.trace_id = c->plan->sources.items[piece.source].trace_id;
	for (; piece.at < c->chunk->size; piece.at += piece.size) {
		piece.offset = piece.at;
		piece.size = c->chunk->size - piece.at;
		piece.next_address = ETM_NO_ADDRESS;
		if (piece.size > PIECE_SIZE && can_cut(c, &piece))
			piece.size = PIECE_SIZE +
				     etm_find_restart(tracer_of(c, &piece),
						      c->chunk->data + piece.at + PIECE_SIZE,
						      piece.size - PIECE_SIZE, &piece.next_address);
		add_piece(c, &piece);
	}
}

/* Looks ahead from the frame at @at. The cut is made later, unless a barrier comes before it. */
static void search_cut(struct cutter *c, struct lane *lane, u64 at, u8 first_id)
{
	u64 frames = min((c->chunk->size - at) & -CS_FRAME_SIZE, SEARCH_FRAMES);
	size_t size, skip;

	size = cs_frames_extract(c->chunk->data + at, frames, first_id, lane->piece.trace_id,
				 c->window, SEARCH_BYTES);
	lane->next = lane->piece;
	skip = etm_find_restart(tracer_of(c, &lane->piece), c->window, size,
				&lane->next.next_address);
	lane->search_at = lane->piece.size + size;
	if (skip == size)
		return;
	lane->cut_at = lane->piece.size + skip;
	lane->next.at = at;
	lane->next.first_id = first_id;
	lane->next.skip = skip;
}

static void make_cut(struct cutter *c, struct lane *lane)
{
	struct etm_piece before = lane->piece;

	before.size = lane->cut_at;
	before.next_address = lane->next.next_address;
	add_piece(c, &before);
	lane->next.size = lane->piece.size - before.size;
	lane->next.offset = before.offset + before.size;
	lane->next.next_address = ETM_NO_ADDRESS;
	lane->piece = lane->next;
	lane->cut_at = 0;
	lane->search_at = PIECE_SIZE;
}

static void open_lane(struct cutter *c, u8 id, u64 at, u8 first_id)
{
	struct lane *lane = &c->lanes[id];

	*lane = (struct lane){ .open = true, .search_at = PIECE_SIZE };
	lane->piece = (struct etm_piece){
		.at = at,
		.next_address = ETM_NO_ADDRESS,
		.chunk = c->index,
		.source = etm_plan_source(c->plan, c->chunk, id),
		.trace_id = id,
		.first_id = first_id,
	};
	lane->can_cut = can_cut(c, &lane->piece);
	c->open_ids[c->nr_open++] = id;
}

/* @size bytes of @id lie in the frames from @at, which start with @first_id in force. */
static void fill_lane(struct cutter *c, u8 id, u64 size, u64 at, u8 first_id)
{
	struct lane *lane = &c->lanes[id];

	if (!lane->open)
		open_lane(c, id, at, first_id);
	else if (lane->piece.size >= lane->search_at && lane->can_cut && !lane->cut_at &&
		 lane->last_frame != at)
		search_cut(c, lane, at, first_id);
	lane->last_frame = at;
	lane->piece.size += size;
	if (lane->cut_at && lane->piece.size > lane->cut_at)
		make_cut(c, lane);
}

static void close_lanes(struct cutter *c)
{
	for (unsigned int i = 0; i < c->nr_open; i++) {
		u8 id = c->open_ids[i];
		struct lane *lane = &c->lanes[id];

		if (id == CS_ID_NONE)
			lose(c, LOSS_NO_SYNC, NULL, lane->piece.size);
		else if (id == CS_ID_PADDING || id == ID_FLUSH || id == ID_TRIGGER)
			c->tally->padding += lane->piece.size;
		else
			add_piece(c, &lane->piece);
		lane->open = false;
	}
	c->nr_open = 0;
}

/* Returns the ID in force after the frame. */
static u8 take_mixed_frame(struct cutter *c, u64 at, u8 first_id)
{
	struct cs_frame frame;
	u8 id = first_id;

	if (cs_frame_is_barrier(c->chunk->data + at)) {
		close_lanes(c);
		lose(c, LOSS_OVERFLOW, NULL, 0);
		c->tally->padding += CS_FRAME_SIZE;
		return CS_ID_NONE;
	}
	cs_frame_unpack(c->chunk->data + at, &id, &frame);
	c->tally->padding += CS_FRAME_SIZE - frame.size;
	for (unsigned int i = 1, start = 0; i <= frame.size; i++) {
		if (i < frame.size && frame.ids[i] == frame.ids[start])
			continue;
		fill_lane(c, frame.ids[start], i - start, at, first_id);
		start = i;
	}
	return id;
}

static void cut_frames(struct cutter *c)
{
	u64 size = c->chunk->size & -CS_FRAME_SIZE, at = 0;
	u8 id = CS_ID_NONE;

	while (at < size) {
		u64 plain = cs_frames_plain(c->chunk->data + at, min(size - at, STRIDE));

		if (plain) {
			fill_lane(c, id, plain - plain / CS_FRAME_SIZE, at, id);
			c->tally->padding += plain / CS_FRAME_SIZE;
			at += plain;
		} else {
			id = take_mixed_frame(c, at, id);
			at += CS_FRAME_SIZE;
		}
	}
	close_lanes(c);
	if (size < c->chunk->size)
		lose(c, LOSS_UNFINISHED, NULL, c->chunk->size - size);
}

/*
 * A source's pieces make one stream, whichever CPU's ring they came in. So do a thread's, if its ring
 * follows it; unless they have timestamps, by which the core has to merge those of each source.
 */
static int compare_streams(const struct etm_plan *plan, const struct etm_piece *a,
			   const struct etm_piece *b)
{
	const struct etm_chunk *x = &plan->chunks.items[a->chunk],
			       *y = &plan->chunks.items[b->chunk];
	s64 thread_a = x->ring_cpu < 0 ? x->ring_tid : -1;
	s64 thread_b = y->ring_cpu < 0 ? y->ring_tid : -1;
	bool a_apart = thread_a < 0 || etm_has_timestamps(&plan->sources.items[a->source].tracer);
	bool b_apart = thread_b < 0 || etm_has_timestamps(&plan->sources.items[b->source].tracer);

	if (thread_a != thread_b)
		return cmp_int(thread_a, thread_b);
	return cmp_int(a_apart ? a->source : ETM_NO_SOURCE, b_apart ? b->source : ETM_NO_SOURCE);
}

static int compare_pieces(const void *left, const void *right, void *arg)
{
	const struct etm_plan *plan = arg;
	const struct etm_piece *a = &plan->pieces.items[*(const u32 *)left];
	const struct etm_piece *b = &plan->pieces.items[*(const u32 *)right];
	u64 a_when = plan->chunks.items[a->chunk].when, b_when = plan->chunks.items[b->chunk].when;
	int order = compare_streams(plan, a, b) ?: cmp_int(a_when, b_when);

	order = order ?: cmp_int(a->chunk, b->chunk);
	order = order ?: cmp_int(a->source, b->source);
	return order ?: cmp_int(a, b);
}

static bool line_up(struct etm_plan *plan)
{
	size_t nr = plan->pieces.nr;
	u32 *sequence;

	if (!array_reserve(&plan->sequence, nr + 1) || !array_reserve(&plan->stream_starts, nr + 1))
		return false;
	sequence = plan->sequence.items;
	for (; plan->sequence.nr < nr; plan->sequence.nr++)
		sequence[plan->sequence.nr] = plan->sequence.nr;
	qsort_r(sequence, nr, sizeof(*sequence), compare_pieces, plan);
	for (size_t i = 0; i <= nr; i++)
		if (!i || i == nr ||
		    compare_streams(plan, &plan->pieces.items[sequence[i - 1]],
				    &plan->pieces.items[sequence[i]]))
			plan->stream_starts.items[plan->stream_starts.nr++] = i;
	return true;
}

int etm_cut_pieces(struct trace *trace, struct etm_plan *plan, struct pmukit_error *err)
{
	struct cutter c = { .plan = plan, .tally = &trace->opened };

	for (; c.index < plan->chunks.nr && !c.out_of_memory; c.index++) {
		c.chunk = &plan->chunks.items[c.index];
		if (c.chunk->framed)
			cut_frames(&c);
		else
			cut_raw(&c);
	}
	if (c.out_of_memory || !line_up(plan))
		return error_nomem(err);
	trace->nr_chunks = plan->pieces.nr;
	trace->nr_dump_chunks = plan->pieces.nr;
	trace->nr_streams = plan->stream_starts.nr - 1;
	return 0;
}
