/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the ETM decoder over bytes and one run of code, for the tests and the fuzz target. */
#ifndef SELFTESTS_ETM_RUN_H
#define SELFTESTS_ETM_RUN_H

#include "base/map.h"
#include "etm/decoder.h"

/* An event, with its thread in place of its scope, and with no padding. */
struct seen {
	u64 start, end, target, timestamp;
	u32 instructions, thread;
	u16 exception, kind;
	u8 branch, conditional, taken, last_size;
};

struct seen_count {
	struct seen key;
	u64 count;
};

struct etm_run {
	struct etm_code code;
	bool counting, opencsd;
	size_t step;

	ARRAY(struct seen) events;
	struct map counts; /* of the ranges, without their times */
	u64 bytes[ETM_USE_OVERFLOW + 1];
	u64 contradictions;
	u64 opencsd_bytes;
};

/* The scope is the context ID. */
static inline u32 run_locate(void *arg, const struct etm_state *state)
{
	return state->has_context_id ? state->context_id % 1000 : 0;
}

static inline bool run_read(void *arg, u32 scope, u64 address, struct etm_code *code)
{
	*code = ((struct etm_run *)arg)->code;
	return address - code->start < code->size;
}

static inline void run_account(void *arg, const struct etm_usage *usage)
{
	struct etm_run *run = arg;

	run->bytes[usage->use] += usage->bytes;
	run->contradictions += usage->use == ETM_USE_WRONG_CODE;
}

static inline struct seen seen_range(const struct trace_range *range, u64 target, u32 thread)
{
	return (struct seen){
		.start = range->start,
		.end = range->end,
		.target = target,
		.instructions = range->instructions,
		.thread = thread,
		.exception = range->exception,
		.branch = range->branch,
		.conditional = range->conditional,
		.taken = range->taken,
		.last_size = range->last_size,
	};
}

static inline void run_count(struct etm_run *run, const struct etm_tally *tally)
{
	struct seen key = seen_range(&tally->range, tally->target, tally->scope);
	struct seen_count *entry = map_get(&run->counts, &key);

	entry->count += tally->count;
}

static inline void run_drain(struct etm_run *run, struct etm_blocks *blocks)
{
	struct etm_tally tally;

	for (size_t at = 0; etm_blocks_take(blocks, &at, &tally);)
		run_count(run, &tally);
	etm_blocks_free(blocks);
}

static inline void run_note(struct etm_run *run, const struct etm_event *event)
{
	struct etm_tally once = { event->range, event->target, 1, NULL, event->scope };
	struct seen *seen = array_add(&run->events);

	*seen = seen_range(&event->range, event->target, event->scope);
	seen->kind = event->kind;
	seen->timestamp = event->timestamp;
	if (event->kind == ETM_EVENT_RANGE)
		run_count(run, &once);
}

/* Adds to what @run holds. */
static inline void etm_run(struct etm_run *run, const struct etm_stream *stream)
{
	struct etm_blocks blocks = {};
	struct etm_client client = {
		run_locate, run_read, run_account, run, &blocks, run->counting, run->opencsd, NULL,
	};
	struct etm_decoder *decoder = etm_decoder_new(&client);
	int more = 1;

	if (!run->counts.key_size)
		run->counts = MAP_OF(struct seen_count);
	etm_decoder_start(decoder, stream);
	for (unsigned int steps = 1; more; steps++) {
		struct etm_step step;

		more = etm_decoder_step(decoder, run->step, &step);
		if (more < 0)
			abort();
		for (size_t i = 0; i < step.nr_events; i++)
			run_note(run, &step.events[i]);
		run->opencsd_bytes += step.opencsd_bytes;
		/* As a full cache would. */
		if (!more || steps % 16 == 0)
			run_drain(run, &blocks);
	}
	etm_decoder_free(decoder);
}

static inline void etm_run_free(struct etm_run *run)
{
	array_free(&run->events);
	map_free(&run->counts);
}

static inline u64 run_total_bytes(const struct etm_run *run)
{
	u64 sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(run->bytes); i++)
		sum += run->bytes[i];
	return sum;
}

static inline bool same_events(const struct etm_run *a, const struct etm_run *b)
{
	return a->events.nr == b->events.nr &&
	       (!a->events.nr ||
		!memcmp(a->events.items, b->events.items, a->events.nr * sizeof(struct seen)));
}

static inline bool same_counts(const struct etm_run *a, const struct etm_run *b)
{
	map_for_each(struct seen_count, entry, &a->counts) {
		const struct seen_count *other = map_find(&b->counts, &entry->key);

		if (!other || other->count != entry->count)
			return false;
	}
	return a->counts.nr == b->counts.nr;
}

static inline bool same_bytes(const struct etm_run *a, const struct etm_run *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes)) &&
	       a->contradictions == b->contradictions;
}

#endif /* SELFTESTS_ETM_RUN_H */
