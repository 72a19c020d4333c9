// SPDX-License-Identifier: MIT
/*
 * With NEED_TIMES, each event of the decoder becomes a sample. Without it, the decoder counts ranges
 * on its linked blocks, and each count becomes a sample when the blocks are drained.
 */
#include "source/etm/client.h"
#include "source/etm/reader.h"

/* Bytes of trace. One can stand for 24 ranges, so these bound the memory that a step takes. */
#define COUNTING_STEP 4096
#define EVENT_STEP    512
#define MAX_SCOPES    65536

struct reader {
	struct etm_run run;
	bool counting;
	bool in_chunk;
	const struct etm_event *event, *end; /* what is left of the latest step */

	bool draining;
	size_t drained; /* for etm_blocks_take() */

	u64 timestamp; /* the latest, with what the next three make of it */
	u64 time;
	u64 when;
	u64 order;
	u16 flags; /* for the next range or exception */
	struct context context; /* of the last sample, for a gap that has none of its own */
	bool has_samples;
	bool in_gap; /* the last sample is one */
	bool paused; /* so that the next sample needs a gap before it */
};

void *etm_reader_new(struct source_worker *worker)
{
	struct reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return NULL;
	reader->counting = !(worker->needs & NEED_TIMES);
	if (!etm_run_init(&reader->run, worker, reader->counting))
		return reader;
	etm_reader_free(reader);
	return NULL;
}

void etm_reader_free(void *arg)
{
	struct reader *reader = arg;

	etm_run_free(&reader->run);
	free(reader);
}

static void set_time(struct reader *reader, u64 timestamp)
{
	reader->timestamp = timestamp;
	reader->time = etm_run_time(&reader->run, timestamp);
	reader->when = etm_run_when(&reader->run, timestamp);
	if (reader->time != NO_TIME)
		reader->order = max(reader->order, reader->time);
}

int etm_reader_start(void *arg, size_t number, bool follows)
{
	struct reader *reader = arg;
	const struct etm_plan *plan = reader->run.plan;
	const struct etm_chunk *chunk = &plan->chunks.items[plan->sequence.items[number]];
	int ret = etm_run_start(&reader->run, chunk);

	if (!follows) {
		reader->order = 0;
		reader->has_samples = reader->in_gap = reader->paused = false;
	}
	if (!follows || !chunk->offset)
		reader->context = (struct context){
			.cpu = reader->run.unit->cpu, .pid = -1, .tid = -1, .space = -1
		};
	if (!chunk->offset)
		reader->paused = reader->has_samples;
	if (!etm_has_timestamps(&reader->run.unit->tracer))
		reader->order = max(reader->order, reader->run.buffer->when);
	/* These flags depend on the chunk alone, so that stacks are the same in every kind of pass. */
	reader->flags = chunk->offset ? 0 : SAMPLE_AFTER_GAP;
	reader->in_chunk = true;
	set_time(reader, 0);
	return ret;
}

static __always_inline void put_range(struct sample *sample, const struct etm_scope *scope,
				      const void *mapping, const struct trace_range *range,
				      u64 target)
{
	sample->context = scope->context;
	sample->context.mapping = mapping;
	sample->address = range->start;
	sample->traits = (range->branch ? BIT(TRAIT_BRANCH) | BIT(TRAIT_OUTCOME) : 0) |
			 (u32)range->taken << TRAIT_TAKEN;
	sample->latency = 0;
	sample->instructions = range->instructions;
	sample->flags = range->conditional * SAMPLE_CONDITIONAL |
			(target != ETM_NO_ADDRESS) * SAMPLE_HAS_TARGET;
	sample->kind = SAMPLE_RANGE;
	sample->el = scope->el;
	sample->events = 0;
	sample->end = range->end;
	sample->exception = range->exception;
	sample->branch = range->branch;
	sample->last_size = range->last_size;
	sample->trace_id = scope->trace_id;
	sample->target = target;
}

static void put_count(struct reader *reader, struct sample *sample, const struct etm_tally *counted)
{
	const struct etm_scope *scope = &reader->run.cache->scopes.items[counted->scope];
	struct tally *tally = &reader->run.worker->tally;

	put_range(sample, scope, counted->source, &counted->range, counted->target);
	sample->count = counted->count;
	sample->time = scope->time;
	sample->when = scope->when;
	tally->ranges += counted->count;
	tally->instructions += sample_weight(sample);
}

static int drain(struct reader *reader, struct sample *samples, size_t room)
{
	struct etm_cache *cache = reader->run.cache;
	struct etm_tally counted;
	size_t nr = 0;

	while (reader->counting && nr < room &&
	       etm_blocks_take(&cache->blocks, &reader->drained, &counted))
		put_count(reader, &samples[nr++], &counted);
	reader->draining = nr;
	if (reader->counting && !nr) {
		reader->drained = 0;
		etm_cache_clear(cache);
	}
	return nr;
}

/* While counting, events are only the ranges that could not be counted on a block. */
static size_t take_uncounted(struct reader *reader, struct sample *samples, size_t room)
{
	size_t nr = 0;

	for (; reader->event < reader->end && nr < room; reader->event++) {
		const struct etm_event *event = reader->event;

		if (event->kind == ETM_EVENT_RANGE)
			put_count(reader, &samples[nr++],
				  &(struct etm_tally){ event->range, event->target, 1,
						       event->source, event->scope });
	}
	return nr;
}

static __always_inline void put_times(const struct reader *reader, struct sample *sample)
{
	sample->count = 1;
	sample->time = reader->time;
	sample->when = reader->when;
	sample->order = reader->order;
}

static void put_gap(struct reader *reader, struct sample *sample, const struct etm_event *event)
{
	const struct etm_scope unknown = { .context = reader->context,
					   .el = NO_EL,
					   .trace_id = reader->run.chunk->trace_id };
	bool is_loss = event->kind == ETM_EVENT_LOSS;
	const struct trace_range range = { .start = is_loss ? event->range.start : NO_ADDRESS,
					   .end = NO_ADDRESS };

	if (event->scope == ETM_NO_SCOPE)
		put_range(sample, &unknown, NULL, &range, ETM_NO_ADDRESS);
	else
		put_range(sample, &reader->run.cache->scopes.items[event->scope],
			  is_loss ? event->source : NULL, &range, ETM_NO_ADDRESS);
	put_times(reader, sample);
	sample->kind = SAMPLE_GAP;
	reader->has_samples = reader->in_gap = true;
}

/* Take the events up to the next that is no range or exception, or that has another timestamp. */
static size_t take_run(struct reader *reader, struct sample *restrict samples, size_t room)
{
	const struct etm_scope *scopes = reader->run.cache->scopes.items;
	const struct etm_event *event = reader->event, *end = min(reader->end, event + room);
	struct tally *tally = &reader->run.worker->tally;
	u64 instructions = 0, exceptions = 0, joined = 0;
	size_t nr = 0;

	for (; event < end && event->kind <= ETM_EVENT_EXCEPTION &&
	       event->timestamp == reader->timestamp;
	     event++, nr++) {
		put_range(&samples[nr], &scopes[event->scope], event->source, &event->range,
			  event->target);
		put_times(reader, &samples[nr]);
		samples[nr].joined = event->joined;
		joined += event->joined;
		instructions += event->range.instructions;
		if (event->cycles != ETM_NO_CYCLES) {
			samples[nr].latency = event->cycles;
			samples[nr].flags |= SAMPLE_HAS_CYCLES;
		}
		if (unlikely(event->kind == ETM_EVENT_EXCEPTION)) {
			samples[nr].kind = SAMPLE_EXCEPTION;
			exceptions++;
		}
	}
	tally->ranges += nr + joined - exceptions;
	tally->instructions += instructions;
	samples->flags |= reader->flags;
	reader->flags = 0;
	reader->context = scopes[event[-1].scope].context;
	reader->has_samples = true;
	reader->in_gap = false;
	reader->event = event;
	return nr;
}

/* A pause in the trace gets a gap only if samples follow it. */
static size_t take_events(struct reader *reader, struct sample *samples, size_t room)
{
	size_t nr = 0;

	while (reader->event < reader->end && nr < room) {
		const struct etm_event *event = reader->event;

		if (event->kind == ETM_EVENT_RESTART) {
			reader->flags |= SAMPLE_AFTER_GAP;
			reader->paused = reader->has_samples;
			reader->event++;
			continue;
		}
		if (event->timestamp != reader->timestamp)
			set_time(reader, event->timestamp);
		if (event->kind == ETM_EVENT_LOSS) {
			reader->flags |= SAMPLE_AFTER_GAP | SAMPLE_AFTER_LOSS;
			reader->event++;
		}
		if (event->kind != ETM_EVENT_LOSS && !reader->paused)
			nr += take_run(reader, samples + nr, room - nr);
		else if (!reader->in_gap)
			put_gap(reader, &samples[nr++], event);
		reader->paused = false;
	}
	return nr;
}

static bool cache_is_full(const struct reader *reader)
{
	const struct etm_cache *cache = reader->run.cache;

	return etm_blocks_full(&cache->blocks) ||
	       (reader->counting && cache->scopes.nr > MAX_SCOPES);
}

static int decode_step(struct reader *reader)
{
	struct etm_step step;
	int more;

	/* The scopes stay, since another reader of this worker may have events that refer to them. */
	if (!reader->counting && cache_is_full(reader))
		etm_blocks_free(&reader->run.cache->blocks);
	more = etm_run_step(&reader->run, reader->counting ? COUNTING_STEP : EVENT_STEP, &step);
	if (more < 0)
		return more;
	reader->in_chunk = more;
	reader->event = step.events;
	reader->end = step.nr_events ? step.events + step.nr_events : step.events;
	return 0;
}

static int attribute(struct reader *reader, struct sample *samples, int nr)
{
	if (nr > 0 && reader->run.cache->has_doubts)
		etm_run_attribute(&reader->run, samples, nr);
	return nr;
}

int etm_reader_drain(void *reader, struct sample *samples, size_t room)
{
	return attribute(reader, samples, drain(reader, samples, room));
}

int etm_reader_read(void *arg, struct sample *samples, size_t room)
{
	struct reader *reader = arg;
	int ret = 0;

	while (!ret) {
		if (reader->event != reader->end && reader->counting)
			ret = take_uncounted(reader, samples, room);
		else if (reader->event != reader->end)
			ret = take_events(reader, samples, room);
		else if (reader->counting && (reader->draining || cache_is_full(reader)))
			ret = drain(reader, samples, room);
		else if (reader->in_chunk)
			ret = decode_step(reader);
		else
			break;
	}
	return attribute(reader, samples, ret);
}
