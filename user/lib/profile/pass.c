// SPDX-License-Identifier: MIT
#include "input/file.h"
#include "profile/frames.h"
#include "profile/pass.h"

#define PROGRESS_BYTES (256 << 10)

int pass_init(struct pass *pass, struct trace *trace, u32 needs, unsigned int nr_workers,
	      struct pmukit_error *err)
{
	const struct filter *filter = &trace->options.filter;

	if (needs & NEED_CALL_SITES)
		needs |= NEED_STACKS;
	if (needs & (NEED_STACKS | NEED_STREAM_ORDER))
		needs |= NEED_TIMES;
	if (needs & (NEED_STACKS | NEED_TARGETS))
		needs |= NEED_LOCATIONS;
	if (needs & (NEED_TIMES | NEED_TARGETS))
		needs |= NEED_CLOCK;
	if (needs & (NEED_TARGETS | NEED_BRANCHES))
		needs |= NEED_DETAILS;
	*pass = (struct pass){ .trace = trace,
			       .needs = needs | filter_needs(filter),
			       .filter = filter_is_set(filter) ? filter : NULL,
			       .nr_workers = nr_workers,
			       .lock = PTHREAD_MUTEX_INITIALIZER };
	if (needs & NEED_STACKS && !trace->frames)
		trace->frames = frame_table_new();
	return needs & NEED_STACKS && !trace->frames ? error_nomem(err) : 0;
}

struct worker *pass_worker(struct pass *pass, unsigned int number)
{
	struct worker *worker = pass->workers[number];
	const struct trace *trace = pass->trace;
	const struct filter *filter = &trace->options.filter;

	if (worker)
		return worker;
	worker = zalloc_aligned(sizeof(*worker));
	if (!worker)
		return NULL;
	worker->pass = pass;
	worker->number = number;
	worker->source.source = &trace->source;
	worker->source.needs = pass->needs;
	worker->source.times = filter->has_times ? filter->times : (struct span){ 0, UINT64_MAX };
	worker->source.nr_workers = pass->nr_workers;
	tally_init(&worker->source.tally);
	if (!flow_init(&worker->flow, &trace->source, pass->needs, trace->frames)) {
		flow_release(&worker->flow);
		free(worker);
		return NULL;
	}
	pass->workers[number] = worker;
	return worker;
}

void pass_free(struct pass *pass)
{
	for (unsigned int i = 0; i < pass->nr_workers; i++) {
		const struct source_type *type = pass->trace->source.type;
		struct worker *worker = pass->workers[i];

		if (!worker)
			continue;
		if (worker->reader)
			type->reader_free(worker->reader);
		if (worker->source.state)
			type->worker_free(&worker->source);
		tally_free(&worker->source.tally);
		flow_release(&worker->flow);
		filter_cache_free(&worker->filter);
		free(worker);
	}
}

int worker_filter(struct worker *worker, struct sample *samples, size_t nr)
{
	const struct pass *pass = worker->pass;
	bool keep_all = pass->needs & NEED_EXCLUDED;
	size_t kept = 0;

	if (!pass->filter)
		return nr;
	if (!filter_mark(pass->filter, &worker->filter, samples, nr))
		return -ENOMEM;
	for (const struct sample *sample = samples; sample < samples + nr; sample++) {
		if (!(sample->flags & (SAMPLE_EXCLUDED | SAMPLE_CONTINUED)) && sample_ran(sample))
			worker->passed += sample->count + sample->joined;
		if (!keep_all && sample->flags & SAMPLE_EXCLUDED)
			continue;
		if (sample != &samples[kept])
			samples[kept] = *sample;
		kept++;
	}
	return kept;
}

void worker_report(struct worker *worker)
{
	struct pass *pass = worker->pass;
	const struct trace *trace = pass->trace;
	bool release;
	u64 before;

	if (worker->source.bytes_read < PROGRESS_BYTES)
		return;
	pthread_mutex_lock(&pass->lock);
	before = pass->bytes_read;
	pass->bytes_read += worker->source.bytes_read;
	release = before / INPUT_RELEASE_BYTES != pass->bytes_read / INPUT_RELEASE_BYTES;
	if (trace->options.progress)
		trace->options.progress(pass->bytes_read,
					trace->input.trace_bytes ?: trace->input.file.size);
	pthread_mutex_unlock(&pass->lock);
	worker->source.bytes_read = 0;
	if (release) {
		input_release(&trace->input.file);
		input_release(&trace->input.recording.unpacked);
	}
}

static int compare_times(const void *left, const void *right)
{
	const struct loss *a = left, *b = right;

	if (a->time != b->time)
		return cmp_int(a->time, b->time);
	if (a->key.cpu != b->key.cpu)
		return cmp_int(a->key.cpu, b->key.cpu);
	return loss_compare_causes(a, b) ?: cmp_int(a->key.chunk, b->key.chunk);
}

static bool list_losses(struct trace_summary *summary)
{
	summary->losses.nr = 0;
	summary->totals.nr = 0;
	if (!array_reserve(&summary->losses, summary->tally.losses.nr))
		return false;
	map_for_each(struct loss, loss, &summary->tally.losses)
		summary->losses.items[summary->losses.nr++] = *loss;

	array_sort(&summary->losses, loss_compare_causes);
	array_for_each(loss, &summary->losses) {
		if (loss == summary->losses.items || loss_compare_causes(loss - 1, loss)) {
			struct loss *total = array_add(&summary->totals);

			if (!total)
				return false;
			total->key = (struct loss_key){ .subject = loss->key.subject,
							.cpu = -1,
							.reason = loss->key.reason };
			total->time = NO_TIME;
		}
		loss_merge(&summary->totals.items[summary->totals.nr - 1], loss);
	}
	array_sort(&summary->losses, compare_times);
	return true;
}

int pass_summarize(struct pass *pass, struct pmukit_error *err)
{
	struct trace_summary *summary = &pass->trace->summary;

	tally_free(&summary->tally);
	tally_init(&summary->tally);
	tally_add(&summary->tally, &pass->trace->input.tally);
	summary->trace_bytes = pass->trace->input.trace_bytes;
	summary->is_snapshot = pass->trace->input.snapshot;
	summary->passed = 0;
	for (unsigned int i = 0; i < pass->nr_workers; i++) {
		if (!pass->workers[i])
			continue;
		tally_add(&summary->tally, &pass->workers[i]->source.tally);
		summary->passed += pass->workers[i]->passed;
	}
	if (!pass->filter)
		summary->passed = summary->tally.records + summary->tally.ranges;
	if (summary->tally.out_of_memory || !list_losses(summary))
		return error_nomem(err);
	return 0;
}

bool trace_summary_merge(struct trace_summary *sum, const struct trace_list *traces)
{
	*sum = (struct trace_summary){};
	tally_init(&sum->tally);
	array_for_each(trace, traces) {
		tally_add(&sum->tally, &(*trace)->summary.tally);
		sum->trace_bytes += (*trace)->summary.trace_bytes;
		sum->is_snapshot |= (*trace)->summary.is_snapshot;
		sum->passed += (*trace)->summary.passed;
	}
	return !sum->tally.out_of_memory && list_losses(sum);
}

void trace_summary_free(struct trace_summary *summary)
{
	tally_free(&summary->tally);
	array_free(&summary->losses);
	array_free(&summary->totals);
}
