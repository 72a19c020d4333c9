// SPDX-License-Identifier: MIT
/* The SPE protocol: records from the plan's chunks and streams, each with its thread and code. */
#include "spe/decoder.h"
#include "spe/describe.h"
#include "trace/pass.h"
#include "trace/place.h"
#include "trace/spe_plan.h"

/* A batch stays in the first-level cache on its way to the sink. */
#define BATCH_ROWS 128
/* What all streams together may hold for the merge, and the least that one does. */
#define MERGE_ROWS     65536
#define MIN_MERGE_ROWS 4

/* A context is one of these, or CONTEXT_SET with the value below it. */
#define CONTEXT_UNKNOWN 0
#define CONTEXT_NONE	BIT(32)
#define CONTEXT_SET	BIT(33)

struct spe_state {
	struct spe_layouts layouts;
	struct place_cache places;
	struct trace_row rows[BATCH_ROWS];
};

/* Reads a stream from one position to another. */
struct spe_reader {
	struct spe_decoder decoder;
	struct spe_position at, stop;
	bool ended;
	bool brief;
	struct spe_chunk *chunk; /* NULL for a whole stream */
	u64 context;
	u64 last_time;
};

static struct spe_state *state_of(struct trace_worker *worker)
{
	struct spe_state *state = worker->state;

	if (!state) {
		state = calloc(1, sizeof(*state));
		if (state)
			place_cache_init(&state->places, worker->trace);
		worker->state = state;
	}
	return state;
}

static struct spe_position stream_end(const struct spe_plan *plan, size_t stream)
{
	size_t last = plan->streams.items[stream].end - 1;

	return (struct spe_position){ last, plan->pieces.items[last].bytes.end };
}

static bool starts_stream(const struct spe_plan *plan, const struct spe_chunk *chunk)
{
	return chunk == plan->chunks.items || chunk[-1].stream != chunk->stream;
}

static bool ends_stream(const struct spe_plan *plan, const struct spe_chunk *chunk)
{
	return chunk + 1 == plan->chunks.items + plan->chunks.nr ||
	       chunk[1].stream != chunk->stream;
}

static bool find_start(const struct spe_plan *plan, const struct spe_chunk *chunk,
		       struct spe_position *start)
{
	struct spe_position limit = ends_stream(plan, chunk) ? stream_end(plan, chunk->stream) :
							       chunk[1].from;

	*start = chunk->from;
	if (starts_stream(plan, chunk))
		return true;
	for (; start->piece <= limit.piece; start->piece++) {
		struct spe_bytes bytes = plan->pieces.items[start->piece].bytes;

		if (start->piece == chunk->from.piece)
			bytes.at = chunk->from.at;
		start->at = spe_find_boundary(bytes,
					      start->piece == limit.piece ? limit.at : bytes.end);
		if (start->at)
			return true;
	}
	return false;
}

static void open_chunk(struct spe_reader *reader, const struct spe_plan *plan,
		       struct spe_chunk *chunk)
{
	*reader = (struct spe_reader){ .chunk = chunk };
	reader->ended = !find_start(plan, chunk, &reader->at);
	if (reader->ended)
		return;
	while (!ends_stream(plan, chunk)) {
		if (find_start(plan, ++chunk, &reader->stop))
			return;
	}
	reader->stop = stream_end(plan, chunk->stream);
}

/* Decode from the reader's piece only, and move on to the next at its end. */
static size_t read_records(struct spe_reader *reader, const struct spe_plan *plan,
			   struct spe_layouts *layouts, struct trace_row *rows, size_t room,
			   size_t *bytes_read)
{
	const struct spe_piece *piece = &plan->pieces.items[reader->at.piece];
	struct spe_output output = { &rows->spe, sizeof(*rows), room, reader->brief };
	bool last = reader->at.piece == reader->stop.piece;
	struct spe_bytes bytes = piece->bytes;
	size_t nr;

	if (reader->at.at == bytes.at)
		spe_decoder_resume(&reader->decoder, &bytes);
	bytes.at = reader->at.at;
	if (last)
		bytes.end = reader->stop.at;
	nr = spe_decode(&reader->decoder, layouts, &bytes, output);
	*bytes_read = bytes.at - reader->at.at;
	reader->at.at = bytes.at;
	if (bytes.at < bytes.end)
		return nr;
	if (last || piece->partial)
		spe_decoder_break(&reader->decoder);
	if (last)
		reader->ended = true;
	else
		reader->at = (struct spe_position){ reader->at.piece + 1, piece[1].bytes.at };
	return nr;
}

static u64 load_memo(const u64 *memo)
{
	return __atomic_load_n(memo, __ATOMIC_RELAXED);
}

/* Workers may race to fill a memo: each answer that they store is true. */
static u64 store_memo(u64 *memo, u64 context)
{
	__atomic_store_n(memo, context, __ATOMIC_RELAXED);
	return context;
}

static noinline u64 scan_for_context(const struct spe_plan *plan, struct spe_layouts *layouts,
				     struct spe_chunk *chunk)
{
	struct trace_row rows[BATCH_ROWS];
	u64 context = CONTEXT_NONE;
	struct spe_reader reader;
	size_t size;

	for (open_chunk(&reader, plan, chunk); !reader.ended;) {
		size_t nr = read_records(&reader, plan, layouts, rows, BATCH_ROWS, &size);

		for (size_t i = 0; i < nr; i++) {
			if (rows[i].spe.has & SPE_HAS_CONTEXT)
				context = CONTEXT_SET | rows[i].spe.context;
		}
	}
	return store_memo(&chunk->last_context, context);
}

/*
 * A context holds until the next, so a chunk that opens without one depends on those before it.
 * They are usually done; one that another worker still has is read again rather than waited for.
 */
static u64 context_before(const struct spe_plan *plan, struct spe_layouts *layouts,
			  struct spe_chunk *chunk)
{
	struct spe_chunk *earlier = chunk;
	u64 context = CONTEXT_UNKNOWN;

	while (!context && !starts_stream(plan, earlier)) {
		earlier--;
		context = load_memo(&earlier->last_context) ?:
				  scan_for_context(plan, layouts, earlier);
		if (context == CONTEXT_NONE)
			context = load_memo(&earlier->entry_context);
	}
	return store_memo(&chunk->entry_context, context ?: CONTEXT_NONE);
}

static struct place_query make_query(const struct recording *recording,
				     const struct spe_piece *piece, u64 context, bool timed)
{
	struct place_query query = { .cpu = piece->cpu,
				     .tid = timed ? piece->buffer_tid : piece->guessed_tid,
				     .by_switches = timed && context == CONTEXT_NONE,
				     .guessed = !timed || !recording->has_time_conv };

	if (context != CONTEXT_NONE)
		query.tid = (s32)context;
	return query;
}

static void place_rows(struct trace_worker *worker, struct spe_reader *reader,
		       const struct spe_piece *piece, struct trace_row *rows, size_t nr)
{
	const struct recording *recording = &worker->trace->recording;
	const struct perfdata_time_conv conv = recording->time_conv;
	u64 context = reader->context, order = reader->last_time;
	struct spe_state *state = worker->state;
	/* Most records ask what the one before them did, and get the same answer. */
	const struct place_slot *slot = NULL;
	u64 asked = CONTEXT_UNKNOWN;
	u64 events = 0, unknown = 0;

	if (!context && nr && !(rows->spe.has & SPE_HAS_CONTEXT))
		context = context_before(worker->trace->decoder, &state->layouts, reader->chunk);
	for (struct trace_row *row = rows; row < rows + nr; row++) {
		u64 time = TRACE_NO_TIME, when = piece->when, question;
		u16 has = row->spe.has;
		bool timed = false;

		if (likely(has & SPE_HAS_CONTEXT))
			context = CONTEXT_SET | row->spe.context;
		if (likely(has & SPE_HAS_TIMESTAMP)) {
			time = order = time_from_counter(&conv, row->spe.timestamp);
			timed = recording->timed;
			when = timed ? time : when;
		}
		question = 2 * context + timed;
		if (!slot || question != asked || !place_holds(slot, when, row->spe.pc)) {
			slot = place_find(&state->places,
					  make_query(recording, piece, context, timed), when,
					  row->spe.pc);
			asked = question;
		}
		events |= row->spe.events;
		unknown += !!(has & SPE_HAS_UNKNOWN);
		row->place = slot->place;
		row->time = time;
		row->order = order ?: piece->order;
		row->kind = ROW_SPE;
	}
	reader->context = context;
	reader->last_time = order;
	worker->tally.records += nr;
	worker->tally.events_seen |= events;
	worker->tally.unknown_packets += unknown;
}

static void take_loss(struct trace_worker *worker, const struct spe_piece *piece,
		      enum loss_reason reason, struct spe_loss lost)
{
	const struct spe_plan *plan = worker->trace->decoder;
	struct loss loss = {
		.key = { .chunk = piece - plan->pieces.items, .cpu = piece->cpu, .reason = reason },
		.count = lost.count,
		.bytes = lost.bytes,
		.time = piece->time,
	};

	if (lost.bytes)
		tally_lose(&worker->tally, &loss);
}

static size_t read_rows(struct trace_worker *worker, struct spe_reader *reader,
			struct trace_row *rows, size_t room)
{
	const struct spe_plan *plan = worker->trace->decoder;
	const struct spe_piece *piece = &plan->pieces.items[reader->at.piece];
	struct spe_counts *counts = &reader->decoder.counts;
	struct spe_state *state = worker->state;
	size_t size;
	size_t nr = read_records(reader, plan, &state->layouts, rows, room, &size);

	place_rows(worker, reader, piece, rows, nr);
	worker->tally.decoded += counts->decoded;
	worker->tally.padding += counts->padding;
	take_loss(worker, piece, LOSS_DAMAGED, counts->damaged);
	take_loss(worker, piece, LOSS_UNFINISHED, counts->unfinished);
	*counts = (struct spe_counts){};
	worker_advance(worker, size);
	return nr;
}

static int count_chunk(struct trace_worker *worker, size_t job)
{
	const struct spe_plan *plan = worker->trace->decoder;
	struct spe_chunk *chunk = plan->jobs.items[job];
	struct spe_state *state = state_of(worker);
	struct spe_reader reader;
	int ret = 0;

	if (!state)
		return -ENOMEM;
	open_chunk(&reader, plan, chunk);
	reader.brief = worker->pass->sink->brief;
	while (!ret && !reader.ended) {
		size_t nr = read_rows(worker, &reader, state->rows, BATCH_ROWS);

		ret = worker_emit_records(worker, state->rows, nr);
	}
	if (!ret)
		store_memo(&chunk->last_context, reader.context ?: CONTEXT_NONE);
	return ret;
}

static int read_stream(struct trace_worker *worker, size_t stream, void **cursor,
		       struct trace_row_list *rows)
{
	const struct spe_plan *plan = worker->trace->decoder;
	size_t room = min(max(MERGE_ROWS / plan->streams.nr, MIN_MERGE_ROWS), BATCH_ROWS);
	struct spe_reader *reader = *cursor;

	if (!state_of(worker) || !array_reserve(rows, room))
		return -ENOMEM;
	if (!reader) {
		size_t first = plan->streams.items[stream].first;

		reader = malloc(sizeof(*reader));
		if (!reader)
			return -ENOMEM;
		*reader = (struct spe_reader){ .at = { first, plan->pieces.items[first].bytes.at },
					       .stop = stream_end(plan, stream),
					       .context = CONTEXT_NONE };
		*cursor = reader;
	}
	rows->nr += read_rows(worker, reader, rows->items + rows->nr, room);
	return !reader->ended;
}

static void close_stream(__maybe_unused struct trace_worker *worker, void *cursor)
{
	free(cursor);
}

/* As chunks of records do, a chunk of the dump starts at its first boundary, if it has one. */
static const u8 *dump_start(const struct aux_buffer *buffer, u64 offset)
{
	struct spe_bytes bytes = { buffer->data, buffer->data + offset,
				   buffer->data + buffer->size };

	if (!offset)
		return bytes.at;
	return spe_find_boundary(bytes, buffer->data + min(offset + SPE_DUMP_BYTES, buffer->size));
}

static const u8 *dump_stop(const struct aux_buffer *buffer, u64 offset)
{
	const u8 *stop = NULL;

	while (!stop && (offset += SPE_DUMP_BYTES) < buffer->size)
		stop = dump_start(buffer, offset);
	return stop ?: buffer->data + buffer->size;
}

static bool dump_heading(struct bytes *text, const struct aux_buffer *buffer)
{
	return bytes_printf(text,
			    "\nAUXTRACE size: %#" PRIx64 "  offset: %#" PRIx64
			    "  idx: %u  tid: %d  cpu: %d\n.\n. ... ARM SPE data: size %#" PRIx64
			    " bytes\n",
			    buffer->size, buffer->offset, buffer->ring, buffer->tid, buffer->cpu,
			    buffer->size);
}

static int dump_chunk(struct trace_worker *worker, size_t job)
{
	const struct spe_plan *plan = worker->trace->decoder;
	const struct spe_dump_chunk *chunk = &plan->dump_chunks.items[job];
	const struct aux_buffer *buffer = chunk->buffer;
	struct spe_bytes bytes = { buffer->data, dump_start(buffer, chunk->offset),
				   buffer->data + buffer->size };
	u64 midr = spe_plan_midr(plan, buffer->cpu);
	struct bytes *text = &worker->text;
	const u8 *stop;
	int ret = 0;

	if (!bytes.at)
		return 0;
	if (!chunk->offset && !worker->trace->options.raw_spe && !dump_heading(text, buffer))
		return -ENOMEM;
	for (stop = dump_stop(buffer, chunk->offset); !ret && bytes.at < stop;) {
		const u8 *from = bytes.at;
		char *p;

		if (!array_reserve(text, BATCH_ROWS * SPE_TEXT_MAX))
			return -ENOMEM;
		p = (char *)text->items + text->nr;
		for (int i = 0; i < BATCH_ROWS && bytes.at < stop; i++)
			p = spe_dump_packet(p, &bytes, midr);
		text->nr = p - (char *)text->items;
		worker_advance(worker, bytes.at - from);
		ret = worker_drain_text(worker);
	}
	return ret;
}

static void free_state(struct trace_worker *worker)
{
	free(worker->state);
}

static void close_trace(struct trace *trace)
{
	spe_plan_free(trace->decoder);
	free(trace->decoder);
}

static const struct trace_protocol spe_protocol = {
	.count = count_chunk,
	.dump = dump_chunk,
	.read = read_stream,
	.close_cursor = close_stream,
	.free_state = free_state,
	.close = close_trace,
};

int spe_trace_open(struct trace *trace, struct pmukit_error *err)
{
	struct spe_plan *plan = calloc(1, sizeof(*plan));

	if (!plan)
		return error_nomem(err);
	trace->protocol = &spe_protocol;
	trace->decoder = plan;
	if (!spe_plan_make(plan, trace))
		return error_nomem(err);
	trace->nr_chunks = plan->jobs.nr;
	trace->nr_dump_chunks = plan->dump_chunks.nr;
	trace->nr_streams = plan->streams.nr;
	return 0;
}

u64 spe_trace_midr(const struct trace *trace, s32 cpu)
{
	return spe_plan_midr(trace->decoder, cpu);
}
