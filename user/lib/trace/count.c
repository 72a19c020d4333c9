// SPDX-License-Identifier: MIT
/* The passes that go chunk by chunk: counting, and the packet dump. */
#include "trace/filter.h"
#include "trace/pass.h"

int worker_emit_records(struct trace_worker *worker, struct trace_row *rows, size_t nr)
{
	const struct trace_sink *sink = worker->pass->sink;

	nr = filter_rows(&worker->trace->options.filter, rows, nr);
	worker->rows_passed += nr;
	return nr && sink->records ? sink->records(sink->arg, worker->number, rows, nr) : 0;
}

int worker_emit_edges(struct trace_worker *worker, struct trace_edge *edges, size_t nr)
{
	const struct trace_sink *sink = worker->pass->sink;

	nr = filter_edges(&worker->trace->options.filter, edges, nr);
	for (size_t i = 0; i < nr; i++)
		worker->rows_passed += edges[i].count;
	return nr && sink->edges ? sink->edges(sink->arg, worker->number, edges, nr) : 0;
}

int trace_count(struct trace *trace, const struct trace_sink *sink, struct pmukit_error *err)
{
	struct pass pass = { .trace = trace,
			     .sink = sink,
			     .nr_jobs = trace->nr_chunks,
			     .run = trace->protocol->count,
			     .flush = trace->protocol->flush };
	int ret = pass_init(&pass, trace_workers(trace), err);

	if (!ret)
		ret = pass_run(&pass, err) ?: pass_summarize(&pass, err);
	pass_free(&pass);
	return ret;
}

int trace_dump(struct trace *trace, const struct trace_printer *printer, struct pmukit_error *err)
{
	struct pass pass = { .trace = trace,
			     .printer = printer,
			     .nr_jobs = trace->nr_dump_chunks,
			     .run = trace->protocol->dump };
	int ret = pass_init(&pass, trace_workers(trace), err) ?: pass_run(&pass, err);

	pass_free(&pass);
	/* Packets alone do not show all loss, and a count costs little beside their text. */
	return ret ?: trace_count(trace, &(struct trace_sink){ .brief = true }, err);
}
