// SPDX-License-Identifier: MIT
/* The passes that go chunk by chunk, in parallel: counting, and the packet dump. */
#include "profile/pass.h"
#include "profile/stacks.h"

/* With a limit on samples, they come from the starts of at most this many chunks. */
#define SPREAD_CHUNKS 128

struct count {
	struct pass pass;
	const struct sink *sinks;
	size_t nr_sinks;
	size_t nr_chunks; /* to be read */
	u64 chunk_limit; /* of the samples that are read from each */
	bool by_stream; /* a job is a whole stream, and not one chunk */
	struct summaries *summaries;
	bool summing_up; /* this is the pass that makes them */
};

static struct count *count_of(const struct worker *worker)
{
	return container_of(worker->pass, struct count, pass);
}

static int deliver(void *arg, struct sample *samples, size_t nr)
{
	struct worker *worker = arg;
	const struct count *count = count_of(worker);
	int kept = worker_filter(worker, samples, nr), ret = min(kept, 0);

	for (size_t i = 0; kept && !ret && i < count->nr_sinks; i++) {
		const struct sink *sink = &count->sinks[i];

		if (sink->add)
			ret = sink->add(sink->arg, worker->number, samples, kept);
	}
	return ret;
}

static int take_batch(struct worker *worker, size_t chunk, u32 stream, size_t nr)
{
	const struct count *count = count_of(worker);
	struct sample *samples = worker->samples;
	int ret;

	for (size_t i = 0; worker->pass->needs & NEED_TIMES && i < nr; i++)
		samples[i].stream = stream;
	worker_report(worker);
	if (count->summing_up) {
		flow_add_locations(&worker->flow, samples, nr);
		return summaries_add(count->summaries, &worker->flow.stacks->frames, chunk, samples,
				     nr);
	}
	ret = flow_add(&worker->flow, samples, nr);
	return ret ?: deliver(worker, samples, nr);
}

static int read_chunk(struct worker *worker, size_t chunk, u32 stream, bool follows)
{
	const struct source_type *type = worker->source.source->type;
	const struct count *count = count_of(worker);
	int ret;

	worker->source.needs = count->pass.needs | (count->summing_up ? ALLOW_JOINED_RANGES : 0);
	ret = type->start(worker->reader, chunk, follows);
	if (count->summaries)
		stacks_start_chunk(worker->flow.stacks, chunk);
	for (size_t i = 0; i < count->nr_sinks; i++) {
		if (count->sinks[i].start)
			count->sinks[i].start(count->sinks[i].arg, worker->number, chunk);
	}
	for (u64 left = count->chunk_limit; !ret && left;) {
		ret = type->read(worker->reader, worker->samples, min(left, SAMPLE_BATCH));
		if (ret <= 0)
			break;
		left -= ret;
		ret = take_batch(worker, chunk, stream, ret);
	}
	if (count->summing_up)
		summaries_end_chunk(count->summaries, chunk);
	return ret;
}

static int compare_with_stream(const void *chunk, const void *item)
{
	const struct stream *stream = item;
	size_t number = *(const size_t *)chunk;

	return number < stream->first ? -1 : number >= stream->end;
}

static struct worker *worker_of(struct count *count, unsigned int number)
{
	struct worker *worker = pass_worker(&count->pass, number);

	if (!worker || worker->reader)
		return worker;
	if (worker->flow.stacks) {
		worker->flow.stacks->summaries = count->summaries;
		if (!(count->pass.needs & NEED_STREAM_ORDER))
			worker->flow.stacks->remainders = (struct remainder_sink){ deliver,
										   worker };
	}
	worker->reader = worker->source.source->type->reader_new(&worker->source);
	return worker->reader ? worker : NULL;
}

/* Where only some chunks are read, each job draws one from its own share: CPUs take turns in a file. */
static size_t chunk_of(const struct count *count, size_t job)
{
	const struct source *source = &count->pass.trace->source;
	size_t first = job * source->nr_chunks / count->nr_chunks;
	size_t end = (job + 1) * source->nr_chunks / count->nr_chunks;

	return source->file_order.items[first + hash_bytes(&job, sizeof(job)) % (end - first)];
}

static int run_job(struct job *job)
{
	struct count *count = job->arg;
	const struct source *source = &count->pass.trace->source;
	struct worker *worker = worker_of(count, job->worker);
	const struct stream *stream;
	size_t chunk;
	int ret = 0;

	if (!worker)
		return -ENOMEM;
	if (count->by_stream) {
		stream = &source->streams.items[job->number];
		for (chunk = stream->first; !ret && chunk < stream->end; chunk++)
			ret = read_chunk(worker, chunk, job->number, chunk > stream->first);
		return ret;
	}
	chunk = chunk_of(count, job->number);
	stream = bsearch(&chunk, source->streams.items, source->streams.nr, sizeof(*stream),
			 compare_with_stream);
	return read_chunk(worker, chunk, stream - source->streams.items, false);
}

static int finish_worker(struct job *job)
{
	struct count *count = job->arg;
	const struct source_type *type = count->pass.trace->source.type;
	struct worker *worker = count->pass.workers[job->worker];
	int ret = 0;

	while (worker && type->drain && !ret &&
	       (ret = type->drain(worker->reader, worker->samples, SAMPLE_BATCH)) > 0)
		ret = take_batch(worker, 0, 0, ret);
	for (size_t i = 0; !ret && i < count->nr_sinks; i++) {
		if (count->sinks[i].finish)
			ret = count->sinks[i].finish(count->sinks[i].arg, job->worker);
	}
	return ret;
}

static int run_jobs(struct count *count, struct pmukit_error *err)
{
	const struct source *source = &count->pass.trace->source;
	const struct jobs jobs = { .nr = count->by_stream ? source->streams.nr : count->nr_chunks,
				   .nr_workers = count->pass.nr_workers,
				   .arg = count,
				   .run = run_job,
				   .finish = finish_worker };

	return jobs_run(&jobs, err);
}

/* The workers keep their blocks and names for the second pass, but not their account. */
static int sum_up_stacks(struct count *count, struct pmukit_error *err)
{
	struct pass *pass = &count->pass;
	struct worker *first;
	int ret;

	count->summaries = summaries_new(pass->trace->source.nr_chunks);
	first = count->summaries ? worker_of(count, 0) : NULL;
	if (!first)
		return error_nomem(err);
	count->summing_up = true;
	ret = run_jobs(count, err);
	count->summing_up = false;
	if (!ret && summaries_join(count->summaries, &first->flow.stacks->frames))
		ret = error_nomem(err);

	pass->bytes_read = 0;
	for (unsigned int i = 0; i < pass->nr_workers; i++) {
		if (!pass->workers[i])
			continue;
		tally_free(&pass->workers[i]->source.tally);
		tally_init(&pass->workers[i]->source.tally);
	}
	return ret;
}

int trace_count(struct trace *trace, const struct sink *sinks, size_t nr, struct pmukit_error *err)
{
	const struct source *source = &trace->source;
	u64 limit = trace->options.sample_limit;
	struct count count = { .nr_chunks = source->nr_chunks, .chunk_limit = UINT64_MAX };
	bool follows_calls, is_serial;
	u32 needs = 0;
	int ret;

	if (limit && count.nr_chunks) {
		count.nr_chunks = min(count.nr_chunks, SPREAD_CHUNKS);
		count.chunk_limit = DIV_ROUND_UP(limit, count.nr_chunks);
	}
	for (size_t i = 0; i < nr; i++)
		needs |= sinks[i].needs;
	for (size_t i = 0; i < nr; i++)
		needs &= sinks[i].needs | ~ALLOW_JOINED_RANGES;
	ret = pass_init(&count.pass, trace, needs, trace->options.workers, err);

	/* One worker that reads the only stream in order has no need of summaries. */
	follows_calls = count.pass.needs & NEED_STACKS && trace_offers(trace, OFFERS_RANGES);
	is_serial = source->streams.nr <= 1 &&
		    (trace->options.workers == 1 || source->nr_chunks <= 1);
	if (!ret && follows_calls && !is_serial)
		ret = sum_up_stacks(&count, err);

	count.by_stream = needs & NEED_STREAM_ORDER || (follows_calls && is_serial);
	count.sinks = sinks;
	count.nr_sinks = nr;
	if (!ret)
		ret = run_jobs(&count, err);
	if (!ret && !limit)
		ret = pass_summarize(&count.pass, err);
	pass_free(&count.pass);
	summaries_free(count.summaries);
	return ret;
}

static int run_dump_job(struct job *job)
{
	struct worker *worker = pass_worker(job->arg, job->worker);
	int ret = worker ? worker->source.source->type->dump(&worker->source, job) : -ENOMEM;

	if (!ret)
		worker_report(worker);
	return ret;
}

int trace_dump(struct trace *trace, const struct text_sink *output, struct pmukit_error *err)
{
	struct pass pass;
	const struct jobs jobs = { .nr = trace->source.nr_dump_jobs,
				   .nr_workers = trace->options.workers,
				   .arg = &pass,
				   .run = run_dump_job,
				   .output = output };
	int ret = pass_init(&pass, trace, 0, jobs.nr_workers, err);

	if (!ret)
		ret = jobs_run(&jobs, err);
	pass_free(&pass);
	/* Packets alone do not show all loss, and a count costs little beside their text. */
	return ret ?: trace_count(trace, NULL, 0, err);
}
