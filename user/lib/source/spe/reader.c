// SPDX-License-Identifier: MIT
/* Decodes a chunk's records, and gives each its thread, mapping and traits. */
#include "source/context.h"
#include "source/spe/plan.h"
#include "source/spe/reader.h"
#include "source/spe/traits.h"
#include "spe/decoder.h"

/* What is known of the latest context packet: one of these, or CONTEXT_SET with its value. */
#define CONTEXT_UNKNOWN 0
#define CONTEXT_NONE	BIT(32)
#define CONTEXT_SET	BIT(33)

/* What the readers of one worker share. */
struct caches {
	struct spe_layouts layouts;
	struct context_cache contexts;
	struct spe_trait_cache traits;
	struct spe_record records[SAMPLE_BATCH];
};

struct reader {
	struct source_worker *worker;
	const struct spe_plan *plan;
	struct caches *caches;
	struct spe_decoder decoder;
	struct spe_chunk *chunk;
	struct spe_position at, stop;
	bool ended;
	bool may_lack_threads; /* some sample of this batch */
	u64 context;
	u64 last_time;
};

void *spe_reader_new(struct source_worker *worker)
{
	struct caches *caches = worker->state;
	struct reader *reader;

	if (!caches) {
		caches = zalloc_aligned(sizeof(*caches));
		if (!caches)
			return NULL;
		worker->state = caches;
	}
	reader = malloc(sizeof(*reader));
	if (reader)
		*reader = (struct reader){ .worker = worker,
					   .plan = worker->source->state,
					   .caches = caches };
	return reader;
}

void spe_worker_free(struct source_worker *worker)
{
	free(worker->state);
}

static struct spe_position stream_end(const struct spe_plan *plan, const struct spe_chunk *chunk)
{
	return (struct spe_position){ chunk->last_span,
				      plan->spans.items[chunk->last_span].bytes.end };
}

/* False if the chunk holds no record boundary. */
static bool find_start(const struct spe_plan *plan, const struct spe_chunk *chunk,
		       struct spe_position *start)
{
	struct spe_position limit = chunk->is_last ? stream_end(plan, chunk) : chunk[1].from;

	*start = chunk->from;
	if (chunk->is_first)
		return true;
	for (; start->span <= limit.span; start->span++) {
		struct spe_bytes bytes = plan->spans.items[start->span].bytes;

		if (start->span == chunk->from.span)
			bytes.at = chunk->from.at;
		start->at = spe_find_boundary(bytes,
					      start->span == limit.span ? limit.at : bytes.end);
		if (start->at)
			return true;
	}
	return false;
}

static void open_chunk(struct reader *reader, struct spe_chunk *chunk)
{
	reader->chunk = chunk;
	reader->ended = !find_start(reader->plan, chunk, &reader->at);
	if (reader->ended)
		return;
	while (!chunk->is_last) {
		if (find_start(reader->plan, ++chunk, &reader->stop))
			return;
	}
	reader->stop = stream_end(reader->plan, chunk);
}

int spe_reader_start(void *arg, size_t chunk, bool follows)
{
	struct reader *reader = arg;

	if (!follows) {
		reader->context = CONTEXT_UNKNOWN;
		reader->last_time = 0;
	}
	open_chunk(reader, &reader->plan->chunks.items[chunk]);
	return 0;
}

/* Decode from the reader's span only, and move on to the next at its end. */
static size_t decode(struct reader *reader, struct spe_record *records, size_t room, bool brief)
{
	const struct spe_span *span = &reader->plan->spans.items[reader->at.span];
	bool last = reader->at.span == reader->stop.span;
	struct spe_bytes bytes = span->bytes;
	size_t nr;

	if (reader->at.at == bytes.at && !span->follows_on)
		spe_decoder_resume(&reader->decoder, &bytes);
	bytes.at = reader->at.at;
	if (last)
		bytes.end = reader->stop.at;
	nr = spe_decode(&reader->decoder, &reader->caches->layouts, &bytes,
			(struct spe_output){ records, room, brief });
	reader->worker->bytes_read += bytes.at - reader->at.at;
	reader->at.at = bytes.at;
	if (bytes.at < bytes.end)
		return nr;

	if ((last && !span->goes_on) || span->partial)
		spe_decoder_break(&reader->decoder);
	if (last)
		reader->ended = true;
	else
		reader->at = (struct spe_position){ reader->at.span + 1, span[1].bytes.at };
	return nr;
}

static u64 load_context(const u64 *slot)
{
	return __atomic_load_n(slot, __ATOMIC_RELAXED);
}

/* Workers may race to fill a chunk's contexts in. That is safe, since all their answers are true. */
static u64 store_context(u64 *slot, u64 context)
{
	__atomic_store_n(slot, context, __ATOMIC_RELAXED);
	return context;
}

static noinline u64 last_context_of(const struct reader *model, struct spe_chunk *chunk)
{
	struct source_worker uncounted = {};
	struct reader reader = { .worker = &uncounted,
				 .plan = model->plan,
				 .caches = model->caches };
	struct spe_record records[SAMPLE_BATCH];
	u64 context = load_context(&chunk->last_context);

	if (context)
		return context;
	context = CONTEXT_NONE;
	for (open_chunk(&reader, chunk); !reader.ended;) {
		size_t nr = decode(&reader, records, SAMPLE_BATCH, true);

		for (size_t i = 0; i < nr; i++) {
			if (records[i].has & SPE_HAS_CONTEXT)
				context = CONTEXT_SET | records[i].context;
		}
	}
	return store_context(&chunk->last_context, context);
}

/*
 * A context holds until the next, so a chunk that opens without one depends on those before it.
 * They are usually done. One that another worker still has is read again rather than waited for.
 */
static u64 context_before(const struct reader *reader)
{
	struct spe_chunk *earlier = reader->chunk;
	u64 context = CONTEXT_UNKNOWN;

	while (!context && !earlier->is_first) {
		context = last_context_of(reader, --earlier);
		if (context == CONTEXT_NONE)
			context = load_context(&earlier->entry_context);
	}
	return store_context(&reader->chunk->entry_context, context ?: CONTEXT_NONE);
}

static noinline const struct context_slot *find_context(struct reader *reader,
							const struct spe_span *span, bool timed,
							u64 when, u64 address)
{
	struct context_cache *cache = &reader->caches->contexts;
	bool has_id = reader->context != CONTEXT_NONE && !reader->plan->has_foreign_ids;
	struct context_query query = {
		.cpu = span->cpu,
		.tid = timed ? span->buffer_tid : span->guessed_tid,
		.pid = -1,
		.by_switches = timed && !has_id,
		.time_may_lag = !timed,
	};
	const struct context_slot *slot;

	if (has_id)
		query.tid = (s32)reader->context;
	slot = context_find(cache, reader->worker->source->input, query, when, address);
	reader->may_lack_threads |= slot->context.tid < 0 || !slot->context.mapping;
	return slot;
}

/* A record's context ID, and whether it has that and a timestamp, as one number to compare. */
static inline u64 who_ran(const struct spe_record *record)
{
	return get_le64(&record->context) &
	       (UINT32_MAX | (u64)(SPE_HAS_CONTEXT | SPE_HAS_TIMESTAMP) << 32);
}

/*
 * Most records have the thread and mapping of the one before them. Give those of @slot to @record
 * and to all that follow it in that way within @ticks, and return their number.
 */
static noinline size_t put_run(const struct context_slot *slot, u64 ticks,
			       const struct spe_record *record, struct sample *restrict sample,
			       size_t room)
{
	const struct spe_record *first = record, *end = first + room;
	const struct span addresses = slot->addresses;
	const struct context context = slot->context;
	u64 who = who_ran(record), start = record->timestamp;

	do {
		sample->context = context;
		sample->address = record->pc;
		sample++;
	} while (++record < end && who_ran(record) == who && span_holds(&addresses, record->pc) &&
		 record->timestamp - start <= ticks);
	return record - first;
}

/* Ticks cannot be compared with the times of the other records. */
static bool has_clock(const struct recording *recording)
{
	return recording->timed && recording->has_time_conv;
}

static void put_contexts(struct reader *reader, const struct spe_span *span,
			 const struct spe_record *record, struct sample *sample, size_t nr)
{
	const struct recording *recording = &reader->worker->source->input->recording;
	const struct context_slot *slot = NULL;
	u64 asked = CONTEXT_UNKNOWN;

	if (!reader->context && nr && !(record->has & SPE_HAS_CONTEXT))
		reader->context = context_before(reader);
	for (size_t taken; nr; nr -= taken, record += taken, sample += taken) {
		bool timed = has_clock(recording) && record->has & SPE_HAS_TIMESTAMP;
		u64 when = timed ? recording_time(recording, record->timestamp) : span->when;
		u64 question, ticks = UINT64_MAX;

		if (record->has & SPE_HAS_CONTEXT)
			reader->context = CONTEXT_SET | record->context;
		question = 2 * reader->context + timed;
		if (!slot || question != asked || !context_holds(slot, when, record->pc)) {
			slot = find_context(reader, span, timed, when, record->pc);
			asked = question;
		}
		if (timed)
			ticks = clock_ticks_within(&recording->clock, record->timestamp,
						   slot->times.last - when);
		taken = put_run(slot, ticks, record, sample, nr);
	}
}

static noinline void put_times(struct reader *reader, const struct spe_span *span,
			       const struct spe_record *record, struct sample *restrict sample,
			       size_t nr)
{
	const struct recording *recording = &reader->worker->source->input->recording;
	const struct counter_clock clock = recording->clock;
	bool comparable = has_clock(recording);
	u64 last_time = reader->last_time;

	for (; nr; nr--, record++, sample++) {
		sample->time = NO_TIME;
		sample->when = span->when;
		if (likely(record->has & SPE_HAS_TIMESTAMP)) {
			sample->time = last_time = clock_time(&clock, record->timestamp);
			if (comparable)
				sample->when = last_time;
		}
		sample->order = last_time ?: span->order;
	}
	reader->last_time = last_time;
}

static noinline void put_operations(struct reader *reader, const struct spe_span *span,
				    const struct spe_record *records,
				    struct sample *restrict sample, size_t nr)
{
	u64 midr = spe_plan_midr(reader->plan, span->cpu), scheme = spe_source_scheme(midr);
	struct spe_trait_cache *cache = &reader->caches->traits;
	struct tally *tally = &reader->worker->tally;
	u64 events = 0;
	u32 has = 0;

	for (const struct spe_record *record = records; record < records + nr; record++, sample++) {
		const struct spe_traits *traits = spe_traits_of(cache, record, midr, scheme);

		sample->count = 1;
		sample->traits = traits->traits;
		sample->latency = record->total_lat;
		sample->instructions = 1;
		sample->flags = traits->flags;
		sample->kind = SAMPLE_OPERATION;
		sample->el = record->el;
		sample->events = record->events;
		sample->issue_latency = record->issue_lat;
		sample->translation_latency = record->xlat_lat;
		sample->subclass = record->op_class << 8 | record->op_payload;
		events |= record->events;
		has |= record->has;
	}
	tally->records += nr;
	tally->events_seen |= events;
	for (size_t i = 0; has & SPE_HAS_UNKNOWN && i < nr; i++)
		tally->unknown_packets += !!(records[i].has & SPE_HAS_UNKNOWN);
}

static void put_details(const struct spe_record *record, struct sample *restrict sample, size_t nr)
{
	for (; nr; nr--, record++, sample++) {
		sample->target = record->target;
		sample->va = record->va;
		sample->pa = record->pa;
		sample->prev_target = record->prev_target;
		sample->source = record->source;
	}
}

static void take_loss(struct reader *reader, const struct spe_span *span, enum loss_reason reason,
		      struct spe_loss lost)
{
	struct loss_key key = { .chunk = span - reader->plan->spans.items,
				.cpu = span->cpu,
				.reason = reason };

	if (lost.bytes)
		tally_lose(&reader->worker->tally,
			   &(struct loss){ key, lost.count, lost.bytes, span->time });
}

/* An ID that no record names says nothing of user code, and nor does the idle thread's. */
static bool lacks_thread(const struct sample *sample)
{
	const struct context *context = &sample->context;

	return context->tid < 0 ||
	       (!sample->el && !context->mapping && (context->pid < 0 || !context->tid));
}

static void count_unattributed(struct reader *reader, const struct spe_span *span,
			       const struct sample *samples, size_t nr)
{
	struct loss loss = { .key = { .cpu = span->cpu, .reason = LOSS_NO_THREAD },
			     .time = NO_TIME };

	reader->may_lack_threads = false;
	if (!recording_names_threads(&reader->worker->source->input->recording))
		return;
	for (size_t i = 0; i < nr; i++)
		loss.count += lacks_thread(&samples[i]);
	if (loss.count)
		tally_lose(&reader->worker->tally, &loss);
}

static void take_counts(struct reader *reader, const struct spe_span *span)
{
	struct spe_counts *counts = &reader->decoder.counts;

	reader->worker->tally.decoded += counts->decoded;
	reader->worker->tally.padding += counts->padding;
	take_loss(reader, span, LOSS_DAMAGED, counts->damaged);
	take_loss(reader, span, LOSS_UNFINISHED, counts->unfinished);
	*counts = (struct spe_counts){};
}

int spe_reader_read(void *arg, struct sample *samples, size_t room)
{
	struct reader *reader = arg;
	struct spe_record *records = reader->caches->records;
	bool details = reader->worker->needs & NEED_DETAILS;
	size_t nr = 0;

	while (!nr && !reader->ended) {
		const struct spe_span *span = &reader->plan->spans.items[reader->at.span];

		nr = decode(reader, records, min(room, SAMPLE_BATCH), !details);
		take_counts(reader, span);
		put_contexts(reader, span, records, samples, nr);
		put_operations(reader, span, records, samples, nr);
		if (reader->may_lack_threads)
			count_unattributed(reader, span, samples, nr);
		if (reader->worker->needs & NEED_CLOCK)
			put_times(reader, span, records, samples, nr);
		if (details)
			put_details(records, samples, nr);
	}
	if (!nr)
		store_context(&reader->chunk->last_context, reader->context ?: CONTEXT_NONE);
	return nr;
}
