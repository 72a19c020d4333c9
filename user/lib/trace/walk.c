// SPDX-License-Identifier: MIT
#include "trace/filter.h"
#include "trace/pass.h"
#include "trace/walk.h"

#define BATCH 128 /* stays in the first-level cache */

int trace_walk(struct trace *trace,
	       int (*visit)(void *arg, const struct trace_row *rows, size_t nr), void *arg,
	       struct pmukit_error *err)
{
	struct trace_cursor *cursor = trace_cursor_open(trace, err);
	struct trace_row rows[BATCH];
	int ret;

	if (!cursor)
		return err ? -err->code : -ENOMEM;
	while ((ret = trace_cursor_read(cursor, rows, BATCH, err)) > 0) {
		ret = visit(arg, rows, ret);
		if (ret) {
			error_raise(err, -ret, true, "cannot take the trace's rows");
			break;
		}
	}
	trace_cursor_close(cursor);
	return ret;
}

static int visit_rows(struct trace_worker *worker, size_t stream, struct trace_row_list *rows)
{
	const struct stream_visitor *visitor = worker->pass->arg;
	size_t nr = filter_rows(&worker->trace->options.filter, rows->items, rows->nr);
	u64 passed = 0;

	for (size_t i = 0; i < nr; i++)
		passed += rows->items[i].kind <= ROW_RANGE;
	worker->rows_passed += passed;
	rows->nr = 0;
	return nr ? visitor->visit(visitor->arg, worker->number, stream, rows->items, nr) : 0;
}

static int walk_stream(struct trace_worker *worker, size_t stream)
{
	const struct trace_protocol *protocol = worker->trace->protocol;
	struct trace_row_list rows = {};
	void *cursor = NULL;
	int more, ret;

	do {
		more = protocol->read(worker, stream, &cursor, &rows);
		ret = more < 0 ? more : visit_rows(worker, stream, &rows);
	} while (more && !ret);
	if (cursor)
		protocol->close_cursor(worker, cursor);
	array_free(&rows);
	return ret;
}

int trace_walk_streams(struct trace *trace, struct stream_visitor visitor, struct pmukit_error *err)
{
	struct pass pass = {
		.trace = trace, .arg = &visitor, .nr_jobs = trace->nr_streams, .run = walk_stream
	};
	int ret = pass_init(&pass, trace_workers(trace), err);

	if (!ret)
		ret = pass_run(&pass, err) ?: pass_summarize(&pass, err);
	pass_free(&pass);
	return ret;
}
