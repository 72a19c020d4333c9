// SPDX-License-Identifier: MIT
/* The packet loop: finds sync, vets each packet, and hands it to one engine or the other. */
#include <errno.h>

#include "etm/flow.h"

/* How far a step may run over, to learn the target of its last branch, or its cycles. */
#define STEP_SLACK 4096
/* OpenCSD reads ETMv3 and PTM by itself, in portions this small so that steps can end. */
#define V3_PORTION 16

struct etm_decoder *etm_decoder_new(const struct etm_client *client)
{
	struct etm_decoder *d = calloc(1, sizeof(*d));

	if (d)
		d->client = *client;
	return d;
}

void etm_decoder_free(struct etm_decoder *d)
{
	if (!d)
		return;
	opencsd_free(&d->opencsd);
	array_free(&d->events);
	free(d->speculation);
	free(d);
}

static bool speculates(const struct etm_decoder *d)
{
	return d->stream.tracer->trcidr8;
}

void etm_decoder_start(struct etm_decoder *d, const struct etm_stream *stream)
{
	const struct etm_tracer *tracer = stream->tracer;

	*d = (struct etm_decoder){
		.client = d->client,
		.events = d->events,
		.opencsd = d->opencsd,
		.speculation = d->speculation,
		.stream = *stream,
		.tracer = *tracer,
		.is_v4 = etm_has_v4_packets(tracer),
		.usage.use = ETM_USE_NO_SYNC,
	};
	d->tracer.trcidr8 = 0;
	d->use_opencsd = d->client.opencsd || !etm_suits_fast_path(tracer);
	if (speculates(d) && !d->speculation) {
		d->speculation = calloc(1, sizeof(*d->speculation));
		d->out_of_memory = !d->speculation;
	}
	/* The first timestamp is the best that is known of the ranges before it. */
	if (d->is_v4 && etm_has_timestamps(tracer))
		d->state.timestamp = etm_first_timestamp(tracer, stream->bytes, stream->size);
	d->usage.timestamp = d->state.timestamp;
	fast_reset(d);
}

/* Give up on the bytes from the packet in hand to the first A-sync at or after @from. */
static void skip_to_sync(struct etm_decoder *d, size_t from, enum etm_use why)
{
	const struct etm_stream *s = &d->stream;
	size_t sync = from + etm_find_sync(s->tracer, s->bytes + from, s->size - from);

	if (sync > d->at && etm_is_filler(s->bytes + d->at, sync - d->at)) {
		flow_reach(d, ETM_NO_ADDRESS);
		flow_use(d, ETM_USE_PADDING);
	} else {
		flow_lose(d, why);
	}
	d->at = sync;
	d->phase = ETM_SEEKING_SYNC;
}

static void give_up_on_damage(struct etm_decoder *d)
{
	/* A packet that lost its end takes the first zeros of the A-sync after it for its own. */
	size_t reach = d->is_v4 ? ETM_ASYNC_SIZE : 1;
	size_t overlap = min(d->at - d->sync_at, reach);

	skip_to_sync(d, d->at + 1 - overlap, ETM_USE_DAMAGED);
}

static void note_time(struct etm_decoder *d, u64 timestamp)
{
	if (timestamp && etm_has_timestamps(&d->tracer)) {
		d->state.timestamp = timestamp;
		d->state_changed = true;
		d->ranges_at_time = d->nr_ranges;
	}
}

static void note_context(struct etm_decoder *d)
{
	u64 timestamp = d->state.timestamp;

	d->state = d->parser.state;
	d->state.timestamp = timestamp;
	d->state_changed = true;
}

static void begin_at_sync(struct etm_decoder *d)
{
	if (d->at == d->stream.size)
		return;
	flow_use(d, ETM_USE_DECODED);
	d->sync_at = d->at;
	d->phase = d->is_v4 ? ETM_AWAITING_INFO : ETM_FOLLOWING;
	d->open.size = 0;
	d->has_address = false;
	etm_parser_reset(&d->parser, &d->tracer);
	if (speculates(d))
		speculation_reset(d->speculation, d->stream.tracer);
	note_context(d);
	fast_reset(d);
	if (d->use_opencsd && !opencsd_reset(d)) {
		flow_lose(d, ETM_USE_UNSUPPORTED);
		d->at = d->stream.size;
	}
}

/* Between an exception and its address there can be one context, and a synchronisation. */
static bool may_come_now(struct etm_decoder *d, const struct etm_packet *packet)
{
	bool is_context = packet->has_context || packet->kind == ETM_PACKET_CONTEXT;

	if (!d->open.size)
		return true;
	if (d->open.has_context && is_context)
		return false;
	d->open.has_context |= is_context;
	return etm_may_precede_address(packet->kind);
}

static bool leaves_aarch64(const struct etm_decoder *d)
{
	return d->parser.thumb || (d->parser.has_context && !d->parser.aarch64);
}

static bool run_engine(struct etm_decoder *d, const struct etm_packet *packet)
{
	if (d->use_opencsd)
		return opencsd_packet(d, packet);
	if (!leaves_aarch64(d))
		return fast_packet(d, packet);
	d->use_opencsd = true;
	d->opencsd_from = d->at;
	return packet->kind != ETM_PACKET_SOURCE_ADDRESS && opencsd_take_over(d, packet);
}

static void note_address(struct etm_decoder *d)
{
	if (d->open.size && !d->open.at_target)
		return;
	flow_reach(d, d->parser.history[0]);
	if (d->usage.use != ETM_USE_NO_CODE)
		flow_use(d, ETM_USE_DECODED);
}

/* Any time may have passed, so a timestamp from before the last ranges is worse than the next. */
static void note_trace_on(struct etm_decoder *d)
{
	size_t next = d->at + 1;

	flow_restart(d);
	if (d->ranges_at_time != d->nr_ranges && etm_has_timestamps(&d->tracer) && !speculates(d))
		note_time(d, etm_next_timestamp(&d->parser, d->stream.bytes + next,
						d->stream.size - next));
}

/* An address that comes straight after atoms must be the one that they led to through the code. */
static void check_address(struct etm_decoder *d, u64 address)
{
	u64 expected = d->use_opencsd ? d->opencsd.next : fast_next_address(d);

	if (d->ranges_at_jump == d->nr_ranges || d->open.size || d->in_gap ||
	    expected == ETM_NO_ADDRESS || expected == address)
		return;
	flow_locate(d);
	flow_wrong_code(d, expected);
}

/* A failed transaction is an exception with no address of its own. */
static bool allows_any_address(const struct etm_packet *packet)
{
	return packet->kind == ETM_PACKET_ADDRESS || packet->kind == ETM_PACKET_TRACE_ON ||
	       packet->kind == ETM_PACKET_Q || packet->exception;
}

static bool follow(struct etm_decoder *d, const struct etm_packet *packet)
{
	u64 nr_ranges = d->nr_ranges;

	if (!may_come_now(d, packet))
		return false;
	if (packet->kind == ETM_PACKET_ADDRESS)
		check_address(d, d->parser.history[0]);
	if (packet->has_context)
		note_context(d);
	if (packet->kind == ETM_PACKET_ADDRESS)
		note_address(d);
	if (packet->kind == ETM_PACKET_TRACE_ON)
		note_trace_on(d);
	if (!run_engine(d, packet))
		return false;
	if (packet->kind == ETM_PACKET_EXCEPTION || packet->kind == ETM_PACKET_Q_OPEN)
		d->open = *packet;
	else if (packet->kind == ETM_PACKET_ADDRESS)
		d->open.size = 0;
	else if (packet->kind == ETM_PACKET_ATOMS && d->nr_ranges == nr_ranges)
		flow_idle_atoms(d);
	if (allows_any_address(packet))
		d->ranges_at_jump = d->nr_ranges;
	return true;
}

static bool follow_once_certain(struct etm_decoder *d, const struct etm_packet *sent)
{
	const struct element *element;

	if (!speculation_add(d->speculation, sent))
		return false;
	while ((element = speculation_next(d->speculation))) {
		struct etm_packet packet;

		for (unsigned int at = 0; at < element->size; at += packet.size) {
			packet = etm_parse(&d->parser, element->bytes + at, element->size - at);
			if (!follow(d, &packet))
				return false;
		}
	}
	return true;
}

/* False if the packet means nothing, since no trace info has come yet. */
static bool is_informed(struct etm_decoder *d, const struct etm_packet *packet)
{
	if (d->phase == ETM_FOLLOWING)
		return true;
	if (packet->kind == ETM_PACKET_TRACE_INFO) {
		d->phase = ETM_FOLLOWING;
		d->parser.has_context = false;
	} else if (packet->kind != ETM_PACKET_ASYNC) {
		if (packet->kind != ETM_PACKET_OTHER)
			flow_lose(d, ETM_USE_NO_SYNC);
		return false;
	}
	flow_use(d, ETM_USE_DECODED);
	return true;
}

static void take_v4_packet(struct etm_decoder *d)
{
	struct etm_parser *parser = speculates(d) ? &d->speculation->parser : &d->parser;
	struct etm_packet packet = etm_parse(parser, d->stream.bytes + d->at,
					     d->stream.size - d->at);

	switch (packet.kind) {
	case ETM_PACKET_BAD:
		give_up_on_damage(d);
		break;
	case ETM_PACKET_CUT:
		skip_to_sync(d, d->at, ETM_USE_UNFINISHED);
		break;
	case ETM_PACKET_IGNORE:
		d->padding += d->at >= d->usage_at;
		d->usage_at += d->at++ >= d->usage_at;
		break;
	case ETM_PACKET_OVERFLOW:
	case ETM_PACKET_DISCARD:
		d->at += packet.size;
		flow_lose(d,
			  packet.kind == ETM_PACKET_OVERFLOW ? ETM_USE_OVERFLOW : ETM_USE_NO_SYNC);
		skip_to_sync(d, d->at, ETM_USE_NO_SYNC);
		break;
	case ETM_PACKET_TIMESTAMP:
		note_time(d, parser->state.timestamp);
		d->at += packet.size;
		break;
	default:
		if (is_informed(d, &packet) &&
		    !(speculates(d) ? follow_once_certain(d, &packet) : follow(d, &packet)))
			give_up_on_damage(d);
		else
			d->at += packet.size;
		/* It covers the elements that it has just committed. */
		if (packet.is_cycle_count)
			flow_cycles(d, packet.cycles);
	}
}

static void take_v3_portion(struct etm_decoder *d)
{
	size_t start = d->at, size = min(d->stream.size - start, V3_PORTION);

	/* Each element moves d->at to its own packet. */
	if (opencsd_feed(d, d->stream.bytes + start, size))
		d->at = start + size;
	else
		give_up_on_damage(d);
}

static void finish(struct etm_decoder *d)
{
	if (d->use_opencsd && d->phase == ETM_FOLLOWING)
		opencsd_finish(d);
	d->at = d->stream.size;
	if (d->stream.next_address != ETM_NO_ADDRESS && d->phase == ETM_FOLLOWING)
		check_address(d, d->stream.next_address);
	flow_reach(d, d->stream.next_address);
	flow_account(d, ETM_USE_PADDING);
	d->usage.bytes = d->padding;
	d->client.account(d->client.arg, &d->usage);
}

static bool goes_on(const struct etm_decoder *d, size_t limit)
{
	bool awaits_count = etm_counts_cycles(&d->tracer) && d->uncounted_event < d->events.nr;

	return d->at < d->stream.size && !d->out_of_memory &&
	       d->at < limit + (flow_is_waiting(d) || awaits_count ? STEP_SLACK : 0);
}

int etm_decoder_step(struct etm_decoder *d, size_t bytes, struct etm_step *step)
{
	size_t start = d->at, limit = start + bytes;

	d->events.nr = 0;
	d->uncounted_event = 0;
	d->scope = ETM_NO_SCOPE;
	d->state_changed = true;
	fast_resume(d);
	if (!start)
		skip_to_sync(d, 0, ETM_USE_NO_SYNC);
	while (goes_on(d, limit)) {
		if (d->phase == ETM_SEEKING_SYNC) {
			begin_at_sync(d);
		} else if (!d->is_v4) {
			take_v3_portion(d);
		} else {
			take_v4_packet(d);
			if (!d->use_opencsd)
				fast_run(d, limit);
		}
	}
	if (d->at == d->stream.size)
		finish(d);
	flow_reach(d, ETM_NO_ADDRESS);
	fast_suspend(d);
	d->client.blocks->bytes_counted += d->at - start;
	*step = (struct etm_step){ d->events.items, d->events.nr, d->at - start, 0 };
	if (d->use_opencsd)
		step->opencsd_bytes = d->at - max(start, d->opencsd_from);
	return d->out_of_memory ? -ENOMEM : d->at < d->stream.size;
}
