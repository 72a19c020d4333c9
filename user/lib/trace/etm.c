// SPDX-License-Identifier: MIT
/* The three passes over CoreSight trace: counted edges, rows, and packets as text. */
#include "trace/etm_reader.h"
#include "trace/snapshot.h"

/* Bytes of trace. One can stand for 24 ranges, so these bound the memory that a step takes. */
#define COUNT_STEP 4096
#define ROW_STEP   256

#define EDGE_BATCH 256

struct etm_worker {
	struct etm_cache cache;
	struct etm_reader reader; /* for counting */
	struct bytes scratch; /* for dumping */
	struct trace_edge edges[EDGE_BATCH];
	size_t nr_edges;
};

struct etm_cursor {
	struct etm_reader reader;
	u32 next; /* in the plan's sequence */
	bool in_piece;
	u64 order;
	struct trace_place place; /* of the last row, but for its mapping */
	bool has_rows;
	bool in_gap; /* the last row is one */
	bool interrupted; /* so that the next row needs a gap before it */
};

static struct etm_worker *state_of(struct trace_worker *worker)
{
	struct etm_worker *state = worker->state;

	if (state)
		return state;
	state = calloc(1, sizeof(*state));
	if (!state)
		return NULL;
	worker->state = state;
	etm_cache_init(&state->cache);
	return etm_reader_init(&state->reader, worker, &state->cache, true) ? NULL : state;
}

static int emit_edges(struct trace_worker *worker)
{
	struct etm_worker *state = worker->state;
	size_t nr = state->nr_edges;

	state->nr_edges = 0;
	return nr ? worker_emit_edges(worker, state->edges, nr) : 0;
}

static void place_range(const struct etm_scope *scope, const void *mapping,
			struct trace_place *place, struct trace_range *range)
{
	*place = scope->place;
	place->mapping = mapping;
	range->el = scope->el;
	range->trace_id = scope->trace_id;
}

static int add_edge(void *arg, const struct etm_tally *counted)
{
	struct trace_worker *worker = arg;
	struct etm_worker *state = worker->state;
	const struct etm_scope *scope = &state->cache.scopes.items[counted->scope];
	struct trace_edge *edge = &state->edges[state->nr_edges];

	worker->tally.ranges += counted->count;
	worker->tally.instructions += counted->count * counted->range.instructions;
	if (!scope->wanted)
		return 0;
	edge->range = counted->range;
	edge->target = counted->target;
	edge->count = counted->count;
	place_range(scope, counted->source, &edge->place, &edge->range);
	return ++state->nr_edges == EDGE_BATCH ? emit_edges(worker) : 0;
}

static int flush(struct trace_worker *worker)
{
	struct etm_worker *state = worker->state;
	int ret;

	if (!state)
		return 0;
	ret = etm_blocks_drain(&state->cache.blocks, add_edge, worker);
	etm_cache_free(&state->cache);
	return ret ?: emit_edges(worker);
}

/* The ranges that could not be counted on a block. */
static int count_events(struct trace_worker *worker, const struct etm_step *step)
{
	int ret = 0;

	for (size_t i = 0; i < step->nr_events && !ret; i++) {
		const struct etm_event *event = &step->events[i];
		struct etm_tally once = { event->range, event->target, 1, event->source,
					  event->scope };

		if (event->kind == ETM_EVENT_RANGE)
			ret = add_edge(worker, &once);
	}
	return ret;
}

static int count(struct trace_worker *worker, size_t piece)
{
	const struct etm_plan *plan = etm_plan_of(worker->trace);
	struct etm_worker *state = state_of(worker);
	int more = 1, ret;

	if (!state)
		return -ENOMEM;
	ret = etm_reader_start(&state->reader, &plan->pieces.items[piece]);
	while (more && !ret) {
		struct etm_step step;

		more = etm_reader_step(&state->reader, COUNT_STEP, &step);
		ret = more < 0 ? more : count_events(worker, &step);
		if (!ret && etm_cache_full(&state->cache))
			ret = flush(worker);
	}
	return ret;
}

static struct trace_row *add_row(struct etm_cursor *cursor, struct trace_row_list *rows,
				 enum row_kind kind, u64 time)
{
	struct trace_row *row = &rows->items[rows->nr++];

	if (time != TRACE_NO_TIME)
		cursor->order = max(cursor->order, time);
	cursor->has_rows = true;
	cursor->in_gap = kind == ROW_GAP;
	cursor->interrupted = false;
	row->kind = kind;
	row->time = time;
	row->order = cursor->order;
	return row;
}

static void add_gap(struct etm_cursor *cursor, struct trace_row_list *rows,
		    const struct etm_event *event, u64 time)
{
	struct trace_row *row = add_row(cursor, rows, ROW_GAP, time);
	bool is_loss = event->kind == ETM_EVENT_LOSS;

	row->place = cursor->place;
	row->place.mapping = NULL;
	row->range = (struct trace_range){
		.start = is_loss ? event->range.start : TRACE_NO_ADDRESS,
		.end = TRACE_NO_ADDRESS,
		.el = TRACE_NO_EL,
		.trace_id = cursor->reader.piece->trace_id,
	};
	if (event->scope != ETM_NO_SCOPE)
		place_range(&cursor->reader.cache->scopes.items[event->scope],
			    is_loss ? event->source : NULL, &row->place, &row->range);
}

/* Adds at most two rows. A pause in the trace gets a gap only if rows follow it. */
static void take_event(struct etm_cursor *cursor, struct trace_row_list *rows,
		       const struct etm_event *event)
{
	struct tally *tally = &cursor->reader.worker->tally;
	u64 time = etm_reader_time(&cursor->reader, event->timestamp);
	bool is_range = event->kind == ETM_EVENT_RANGE;
	const struct etm_scope *scope;
	struct trace_row *row;

	if (event->kind == ETM_EVENT_RESTART) {
		cursor->interrupted = cursor->has_rows;
		return;
	}
	if ((event->kind == ETM_EVENT_LOSS || cursor->interrupted) && !cursor->in_gap)
		add_gap(cursor, rows, event, time);
	if (event->kind == ETM_EVENT_LOSS)
		return;
	row = add_row(cursor, rows, is_range ? ROW_RANGE : ROW_EXCEPTION, time);
	row->range = event->range;
	scope = &cursor->reader.cache->scopes.items[event->scope];
	place_range(scope, event->source, &row->place, &row->range);
	cursor->place = scope->place;
	tally->ranges += is_range;
	tally->instructions += event->range.instructions;
}

static int start_piece(struct etm_cursor *cursor, const struct etm_plan *plan)
{
	const struct etm_piece *piece = &plan->pieces.items[plan->sequence.items[cursor->next++]];
	const struct etm_source *source = &plan->sources.items[piece->source];

	cursor->in_piece = true;
	if (!piece->offset) {
		cursor->interrupted = cursor->has_rows;
		cursor->place = (struct trace_place){ .cpu = source->cpu, .pid = -1, .tid = -1 };
	}
	if (!etm_has_timestamps(&source->tracer))
		cursor->order = max(cursor->order, plan->chunks.items[piece->chunk].when);
	return etm_reader_start(&cursor->reader, piece);
}

static int read_step(struct etm_cursor *cursor, struct trace_row_list *rows)
{
	struct etm_step step;
	int more = etm_reader_step(&cursor->reader, ROW_STEP, &step);

	if (more < 0 || !array_reserve(rows, 2 * step.nr_events))
		return -ENOMEM;
	for (size_t i = 0; i < step.nr_events; i++)
		take_event(cursor, rows, &step.events[i]);
	if (etm_cache_full(cursor->reader.cache))
		etm_cache_free(cursor->reader.cache);
	cursor->in_piece = more;
	return 0;
}

static int read_rows(struct trace_worker *worker, size_t stream, void **slot,
		     struct trace_row_list *rows)
{
	const struct etm_plan *plan = etm_plan_of(worker->trace);
	struct etm_worker *state = state_of(worker);
	u32 end = plan->stream_starts.items[stream + 1];
	struct etm_cursor *cursor = *slot;
	size_t known = rows->nr;
	int ret = 0;

	if (!cursor) {
		cursor = state ? calloc(1, sizeof(*cursor)) : NULL;
		if (!cursor)
			return -ENOMEM;
		*slot = cursor;
		cursor->next = plan->stream_starts.items[stream];
		ret = etm_reader_init(&cursor->reader, worker, &state->cache, false);
	}
	while (!ret && rows->nr == known && (cursor->in_piece || cursor->next < end))
		ret = cursor->in_piece ? read_step(cursor, rows) : start_piece(cursor, plan);
	return ret ?: cursor->in_piece || cursor->next < end;
}

static void close_cursor(struct trace_worker *worker __maybe_unused, void *slot)
{
	struct etm_cursor *cursor = slot;

	etm_reader_free(&cursor->reader);
	free(cursor);
}

struct printer {
	struct trace_worker *worker;
	const struct etm_piece *piece;
};

static int print_packet(void *arg, size_t offset, const char *text)
{
	const struct printer *printer = arg;

	if (!bytes_printf(&printer->worker->text, "\tIdx:%" PRIu64 "; ID:%x;\t%s\n",
			  printer->piece->offset + offset, printer->piece->trace_id, text))
		return -ENOMEM;
	return worker_drain_text(printer->worker);
}

static bool print_heading(struct bytes *text, const struct etm_plan *plan,
			  const struct etm_piece *piece)
{
	const struct etm_source *source = &plan->sources.items[piece->source];

	return bytes_printf(text, ". ... CoreSight %s trace data: chunk %u, trace ID %#x",
			    etm_protocol_name(source->tracer.protocol), piece->chunk,
			    piece->trace_id) &&
	       (source->cpu < 0 || bytes_printf(text, ", CPU %d", source->cpu)) &&
	       bytes_printf(text, "\n");
}

static int dump(struct trace_worker *worker, size_t index)
{
	const struct etm_plan *plan = etm_plan_of(worker->trace);
	const struct etm_piece *piece = &plan->pieces.items[index];
	bool follows_on = piece->offset && piece[-1].source == piece->source;
	struct printer printer = { worker, piece };
	struct etm_worker *state = state_of(worker);
	struct etm_stream stream;

	if (!state || !etm_piece_stream(plan, piece, &state->scratch, &stream) ||
	    (!follows_on && !print_heading(&worker->text, plan, piece)))
		return -ENOMEM;
	worker_advance(worker, piece->size);
	return etm_dump(&stream, print_packet, &printer);
}

static void free_state(struct trace_worker *worker)
{
	struct etm_worker *state = worker->state;

	etm_reader_free(&state->reader);
	etm_cache_free(&state->cache);
	array_free(&state->scratch);
	free(state);
}

static void close_trace(struct trace *trace)
{
	struct etm_plan *plan = trace->decoder;

	snapshot_free(plan->snapshot);
	array_free(&plan->sources);
	map_free(&plan->cpus);
	map_free(&plan->claims);
	array_free(&plan->chunks);
	array_free(&plan->pieces);
	array_free(&plan->sequence);
	array_free(&plan->stream_starts);
	free(plan);
}

const struct trace_protocol etm_protocol = {
	.count = count,
	.dump = dump,
	.read = read_rows,
	.close_cursor = close_cursor,
	.flush = flush,
	.free_state = free_state,
	.close = close_trace,
};
