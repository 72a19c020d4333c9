// SPDX-License-Identifier: MIT
/* Rows in time order: a heap of streams, each with a few decoded rows in hand. */
#include "trace/filter.h"
#include "trace/pass.h"

#define PRINT_ROWS 1024

struct lane {
	struct trace_row_list rows;
	size_t at;
	void *cursor;
	bool ended;
};

struct head {
	u64 order;
	size_t stream;
};

struct trace_cursor {
	struct pass pass;
	struct lane *lanes;
	struct head *heap;
	size_t nr_heads;
	bool started, summarized;
	int error;
};

static inline bool precedes(struct head a, struct head b)
{
	return a.order < b.order || (a.order == b.order && a.stream < b.stream);
}

static inline void sift_down(struct trace_cursor *cursor, size_t at, struct head head)
{
	struct head *heap = cursor->heap;

	for (size_t child; (child = 2 * at + 1) < cursor->nr_heads; at = child) {
		if (child + 1 < cursor->nr_heads && precedes(heap[child + 1], heap[child]))
			child++;
		if (!precedes(heap[child], head))
			break;
		heap[at] = heap[child];
	}
	heap[at] = head;
}

static void close_lane(struct trace_cursor *cursor, struct lane *lane)
{
	if (lane->cursor)
		cursor->pass.trace->protocol->close_cursor(cursor->pass.workers, lane->cursor);
	lane->cursor = NULL;
	array_free(&lane->rows);
}

/* Leaves the lane with rows in hand, or closed. */
static int refill(struct trace_cursor *cursor, size_t stream)
{
	struct trace_worker *worker = cursor->pass.workers;
	const struct trace *trace = worker->trace;
	struct lane *lane = &cursor->lanes[stream];

	lane->at = 0;
	lane->rows.nr = 0;
	while (!lane->rows.nr && !lane->ended) {
		int ret = trace->protocol->read(worker, stream, &lane->cursor, &lane->rows);

		if (ret < 0)
			return ret;
		lane->ended = !ret;
		lane->rows.nr = filter_rows(&trace->options.filter, lane->rows.items,
					    lane->rows.nr);
	}
	if (!lane->rows.nr)
		close_lane(cursor, lane);
	return 0;
}

static int start(struct trace_cursor *cursor)
{
	cursor->started = true;
	for (size_t i = 0; i < cursor->pass.trace->nr_streams; i++) {
		const struct trace_row_list *rows = &cursor->lanes[i].rows;
		int ret = refill(cursor, i);

		if (ret)
			return ret;
		if (rows->nr)
			cursor->heap[cursor->nr_heads++] = (struct head){ rows->items[0].order, i };
	}
	for (size_t i = cursor->nr_heads / 2; i--;)
		sift_down(cursor, i, cursor->heap[i]);
	return 0;
}

static int merge(struct trace_cursor *cursor, struct trace_row *rows, int room)
{
	u64 passed = 0;
	int nr = 0;

	while (nr < room && cursor->nr_heads) {
		struct head head = cursor->heap[0];
		struct lane *lane = &cursor->lanes[head.stream];

		passed += lane->rows.items[lane->at].kind <= ROW_RANGE;
		rows[nr] = lane->rows.items[lane->at++];
		rows[nr++].stream = head.stream;
		if (lane->at == lane->rows.nr) {
			int ret = refill(cursor, head.stream);

			if (ret)
				return ret;
		}
		if (lane->rows.nr)
			head.order = lane->rows.items[lane->at].order;
		else
			head = cursor->heap[--cursor->nr_heads];
		sift_down(cursor, 0, head);
	}
	cursor->pass.workers->rows_passed += passed;
	return nr;
}

int trace_cursor_read(struct trace_cursor *cursor, struct trace_row *rows, int room,
		      struct pmukit_error *err)
{
	int ret = cursor->error;

	if (!cursor->started)
		ret = start(cursor);
	if (!ret)
		ret = merge(cursor, rows, room);
	if (!ret && !cursor->summarized) {
		cursor->summarized = true;
		ret = pass_summarize(&cursor->pass, NULL);
	}
	if (ret >= 0)
		return ret;
	cursor->error = ret;
	return worker_error(cursor->pass.workers, ret, err);
}

struct trace_cursor *trace_cursor_open(struct trace *trace, struct pmukit_error *err)
{
	struct trace_cursor *cursor = calloc(1, sizeof(*cursor));

	if (cursor) {
		cursor->pass.trace = trace;
		cursor->lanes = calloc(trace->nr_streams + 1, sizeof(*cursor->lanes));
		cursor->heap = calloc(trace->nr_streams + 1, sizeof(*cursor->heap));
		if (!pass_init(&cursor->pass, 1, NULL) && cursor->lanes && cursor->heap)
			return cursor;
	}
	trace_cursor_close(cursor);
	error_nomem(err);
	return NULL;
}

void trace_cursor_close(struct trace_cursor *cursor)
{
	if (!cursor)
		return;
	for (size_t i = 0; cursor->lanes && i < cursor->pass.trace->nr_streams; i++)
		close_lane(cursor, &cursor->lanes[i]);
	pass_free(&cursor->pass);
	free(cursor->lanes);
	free(cursor->heap);
	free(cursor);
}

/* The workers take turns at the cursor; making the text, which costs more, runs in parallel. */
struct printing {
	struct trace_cursor *cursor;
	struct trace_row_list batches[TRACE_MAX_WORKERS];
};

static int fetch_rows(struct trace_worker *worker)
{
	struct printing *printing = worker->pass->arg;
	struct trace_row_list *batch = &printing->batches[worker->number];
	int nr;

	batch->nr = 0;
	if (!array_reserve(batch, PRINT_ROWS))
		return -ENOMEM;
	nr = trace_cursor_read(printing->cursor, batch->items, PRINT_ROWS, &worker->err);
	if (nr <= 0)
		return nr ?: PASS_NO_MORE_JOBS;
	batch->nr = nr;
	return 0;
}

static int format_rows(struct trace_worker *worker, __maybe_unused size_t job)
{
	const struct trace_printer *printer = worker->pass->printer;
	const struct printing *printing = worker->pass->arg;
	const struct trace_row_list *batch = &printing->batches[worker->number];

	return printer->format(printer->arg, worker->number, batch->items, batch->nr,
			       &worker->text);
}

int trace_print_rows(struct trace *trace, const struct trace_printer *printer,
		     struct pmukit_error *err)
{
	struct printing printing = { .cursor = trace_cursor_open(trace, err) };
	struct pass pass = { .trace = trace,
			     .printer = printer,
			     .arg = &printing,
			     .nr_jobs = PASS_UNKNOWN_JOBS,
			     .fetch = fetch_rows,
			     .run = format_rows };
	int ret;

	if (!printing.cursor)
		return -ENOMEM;
	ret = pass_init(&pass, trace_workers(trace), err) ?: pass_run(&pass, err);
	for (unsigned int i = 0; i < pass.nr_workers; i++)
		array_free(&printing.batches[i]);
	pass_free(&pass);
	trace_cursor_close(printing.cursor);
	return ret;
}
