// SPDX-License-Identifier: MIT
/* Turns what an engine finds into events, and keeps the account of the bytes. */
#include "etm/flow.h"

void flow_account(struct etm_decoder *d, enum etm_use use)
{
	/* An A-sync can begin within a packet that is already accounted for. */
	size_t at = max(d->at, d->usage_at);

	d->usage.bytes = at - d->usage_at;
	if (d->usage.bytes || d->usage.use >= ETM_USE_DAMAGED)
		d->client.account(d->client.arg, &d->usage);
	d->usage = (struct etm_usage){ .use = use, .timestamp = d->state.timestamp };
	d->usage_at = at;
}

void flow_use(struct etm_decoder *d, enum etm_use use)
{
	if (d->usage.use != use)
		flow_account(d, use);
}

void flow_locate(struct etm_decoder *d)
{
	u32 scope;

	if (!d->state_changed)
		return;
	d->state_changed = false;
	scope = d->client.locate(d->client.arg, &d->state);
	if (scope != d->scope) {
		d->code.size = 0;
		d->opencsd.code_is_stale = true;
	}
	d->scope = scope;
	d->out_of_memory |= scope == ETM_NO_SCOPE;
}

const u8 *flow_code(struct etm_decoder *d, u64 address, u64 *size)
{
	struct etm_code *code = &d->code;

	if (address - code->start >= code->size &&
	    (d->out_of_memory || !d->client.read(d->client.arg, d->scope, address, code))) {
		code->size = 0;
		return NULL;
	}
	*size = code->size - (address - code->start);
	return code->bytes + (address - code->start);
}

const void *flow_source(struct etm_decoder *d, u64 address)
{
	u64 size;

	if (address == ETM_NO_ADDRESS)
		return NULL;
	flow_code(d, address, &size);
	return d->code.source;
}

static struct etm_event *add_event(struct etm_decoder *d, enum etm_event_kind kind, u32 scope,
				   u64 address, const void *source)
{
	struct etm_event *event = array_add(&d->events);

	if (!event) {
		d->out_of_memory = true;
		return NULL;
	}
	event->kind = kind;
	event->scope = scope;
	event->source = source;
	event->range.start = address;
	event->range.end = address;
	event->target = ETM_NO_ADDRESS;
	event->timestamp = d->state.timestamp;
	event->cycles = ETM_NO_CYCLES;
	d->count_spans_gap |= kind >= ETM_EVENT_RESTART && d->nr_ranges;
	return event;
}

void flow_reach(struct etm_decoder *d, u64 address)
{
	if (d->waiting_event)
		d->events.items[d->waiting_event - 1].target = address;
	if (d->waiting_block && address != ETM_NO_ADDRESS &&
	    !etm_blocks_count_edge(d->client.blocks, d->waiting_block, address))
		d->out_of_memory = true;
	d->waiting_event = 0;
	d->waiting_block = ETM_UNLINKED;
}

void flow_advance(struct etm_decoder *d, u64 start)
{
	flow_reach(d, start);
	flow_use(d, ETM_USE_DECODED);
	d->nr_ranges++;
	d->in_gap = false;
}

void flow_range(struct etm_decoder *d, const struct trace_range *range, u64 target,
		const void *source)
{
	struct etm_event *event;

	flow_advance(d, range->start);
	event = add_event(d, ETM_EVENT_RANGE, d->scope, range->start, source);
	if (!event)
		return;
	event->range = *range;
	if (range->taken && target == ETM_NO_ADDRESS)
		d->waiting_event = d->events.nr;
	else if (range->taken)
		event->target = target;
}

void flow_exception(struct etm_decoder *d, u16 number, u64 return_address)
{
	struct etm_event *event;

	flow_reach(d, return_address);
	event = add_event(d, ETM_EVENT_EXCEPTION, d->scope, return_address,
			  flow_source(d, return_address));
	if (event)
		event->range.exception = number;
}

/*
 * The trace does not say how a count divides among the ranges that it covers, so each instruction
 * gets an equal part. Rounding the running total keeps the sum exact.
 */
void flow_cycles(struct etm_decoder *d, u32 cycles)
{
	size_t first = d->uncounted_event;
	u64 total = (u64)cycles + d->spare_cycles, instructions = 0, done = 0, given = 0;
	bool known = total < ETM_NO_CYCLES && !d->count_spans_gap;

	d->uncounted_event = d->events.nr;
	d->count_spans_gap = false;
	for (size_t i = first; i < d->events.nr; i++)
		instructions += d->events.items[i].range.instructions;
	d->spare_cycles = known && !instructions ? total : 0;
	for (size_t i = first; known && instructions && i < d->events.nr; i++) {
		struct etm_event *event = &d->events.items[i];

		done += event->range.instructions;
		event->cycles = total * done / instructions - given;
		given += event->cycles;
	}
}

void flow_restart(struct etm_decoder *d)
{
	flow_reach(d, ETM_NO_ADDRESS);
	add_event(d, ETM_EVENT_RESTART, ETM_NO_SCOPE, ETM_NO_ADDRESS, NULL);
}

static void open_gap(struct etm_decoder *d, u32 scope, u64 address)
{
	flow_reach(d, address);
	if (!d->in_gap)
		add_event(d, ETM_EVENT_LOSS, scope, address, flow_source(d, address));
	d->in_gap = true;
}

void flow_lose(struct etm_decoder *d, enum etm_use use)
{
	/* Looking for the first sync interrupts nothing. */
	if (use != ETM_USE_NO_SYNC || d->nr_ranges)
		open_gap(d, ETM_NO_SCOPE, ETM_NO_ADDRESS);
	flow_use(d, use);
}

void flow_no_code(struct etm_decoder *d, u64 address)
{
	const void *source = flow_source(d, address);

	open_gap(d, d->scope, address);
	if (d->usage.use != ETM_USE_NO_CODE || d->usage.source != source)
		flow_account(d, ETM_USE_NO_CODE);
	d->usage.source = source;
}

/* Nothing shows where the path first went wrong, so decoding goes on, as it does in OpenCSD. */
void flow_wrong_code(struct etm_decoder *d, u64 address)
{
	struct etm_usage usage = {
		.use = ETM_USE_WRONG_CODE,
		.timestamp = d->state.timestamp,
		.source = flow_source(d, address),
	};

	d->client.account(d->client.arg, &usage);
}

/* Such atoms come before the first address, or after an indirect branch that did not run. */
void flow_idle_atoms(struct etm_decoder *d)
{
	bool has_begun = d->has_address && flow_has_begun(d);

	if (d->usage.use != ETM_USE_NO_CODE)
		flow_lose(d, has_begun ? ETM_USE_DAMAGED : ETM_USE_NO_SYNC);
}
