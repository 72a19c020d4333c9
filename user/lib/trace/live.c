// SPDX-License-Identifier: MIT
#include <errno.h>

#include "etm/decoder.h"
#include "etm/deframe.h"
#include "spe/decoder.h"
#include "trace/etm_reader.h"
#include "trace/live.h"

#define SPE_ROWS   128
#define ETM_STEP   1024
#define CODE_BYTES 256

struct scope {
	struct scope_key {
		s32 tid;
		u32 el;
	} key;
};

struct live_etm {
	struct pmukit_etm_source source;
	struct etm_tracer tracer;
	struct etm_blocks blocks;
	struct etm_decoder *decoder;
	struct map scopes;
	struct bytes stream; /* of the chunk in hand, out of its frames */
	bool decoding;
	u8 code[CODE_BYTES];
};

struct live {
	struct tally tally;
	struct bytes held;
	size_t at; /* the first byte of @held that is still to be decoded */
	ARRAY(size_t) ends; /* the places in @held that later bytes do not follow on from */
	size_t next_end;

	struct spe_layouts layouts;
	struct spe_decoder spe;
	s32 spe_tid;
	struct live_etm etm; /* in use if it has a decoder */
};

static void lose(struct live *live, enum loss_reason reason, u64 count, u64 bytes)
{
	struct loss loss = { .key = { .cpu = -1, .reason = reason },
			     .count = count,
			     .bytes = bytes,
			     .time = TRACE_NO_TIME };

	if (count || bytes)
		tally_lose(&live->tally, &loss);
}

static bool has_end(const struct live *live)
{
	return live->next_end < live->ends.nr;
}

static int read_spe(struct live *live, struct trace_row_list *rows)
{
	size_t end = has_end(live) ? live->ends.items[live->next_end] : live->held.nr;
	const u8 *held = live->held.items;
	struct spe_bytes bytes = { held, held + live->at, held + end };
	struct spe_counts *counts = &live->spe.counts;

	if (!array_reserve(rows, SPE_ROWS))
		return -ENOMEM;
	rows->nr = spe_decode(&live->spe, &live->layouts, &bytes,
			      (struct spe_output){ &rows->items->spe, sizeof(*rows->items),
						   SPE_ROWS, false });
	live->at = bytes.at - held;
	if (live->at == end && has_end(live)) {
		spe_decoder_break(&live->spe);
		live->next_end++;
	}
	array_for_each(row, rows) {
		if (row->spe.has & SPE_HAS_CONTEXT)
			live->spe_tid = max((s32)row->spe.context, -1);
		row->kind = ROW_SPE;
		row->time = row->spe.has & SPE_HAS_TIMESTAMP ? row->spe.timestamp : TRACE_NO_TIME;
		row->place = (struct trace_place){ .cpu = -1, .pid = -1, .tid = live->spe_tid };
	}
	live->tally.records += rows->nr;
	live->tally.decoded += counts->decoded;
	live->tally.padding += counts->padding;
	lose(live, LOSS_DAMAGED, counts->damaged.count, counts->damaged.bytes);
	lose(live, LOSS_UNFINISHED, counts->unfinished.count, counts->unfinished.bytes);
	*counts = (struct spe_counts){};
	return 0;
}

static u32 locate(void *arg, const struct etm_state *state)
{
	struct live_etm *etm = &((struct live *)arg)->etm;
	struct scope_key key = { .tid = -1, .el = state->el };
	struct scope *scope;

	/* A kernel at EL2 keeps the thread's ID in the register that is traced as the VMID. */
	if (state->has_vmid &&
	    etm->source.trcconfigr & (ETM_TRCCONFIGR_VMID | ETM_TRCCONFIGR_VMIDOPT))
		key.tid = max((s32)state->vmid, -1);
	else if (state->has_context_id)
		key.tid = max((s32)state->context_id, -1);
	scope = map_get(&etm->scopes, &key);
	return scope ? map_index(&etm->scopes, scope) : ETM_NO_SCOPE;
}

static bool read_code(void *arg, u32 scope, u64 address, struct etm_code *code)
{
	struct live_etm *etm = &((struct live *)arg)->etm;
	const struct scope *who = map_at(&etm->scopes, scope);
	size_t room = min(CODE_BYTES, -address ?: CODE_BYTES);
	size_t size = etm->source.read_memory(etm->source.arg, who->key.tid, address, etm->code,
					      room);

	*code = (struct etm_code){ .start = address, .size = min(size, room), .bytes = etm->code };
	return size;
}

static void account(void *arg, const struct etm_usage *usage)
{
	struct live *live = arg;

	if (usage->use == ETM_USE_DECODED)
		live->tally.decoded += usage->bytes;
	else if (usage->use == ETM_USE_PADDING)
		live->tally.padding += usage->bytes;
	else
		lose(live, etm_loss_reasons[usage->use], 1, usage->bytes);
}

/*
 * Take the frames before @end, or up to a barrier, where the sink lost trace. What they hold for
 * other tracers, and their own overhead, counts as padding.
 */
static bool take_frames(struct live *live, size_t end)
{
	const u8 *frames = live->held.items + live->at;
	size_t size = 0, left = end - live->at;
	struct live_etm *etm = &live->etm;

	while (left - size >= CS_FRAME_SIZE && !cs_frame_is_barrier(frames + size))
		size += CS_FRAME_SIZE;
	if (!array_reserve(&etm->stream, size + CS_FRAME_SIZE))
		return false;
	etm->stream.nr = cs_frames_extract(frames, size, CS_ID_NONE, etm->source.trace_id,
					   etm->stream.items, size);
	if (left - size >= CS_FRAME_SIZE) {
		lose(live, LOSS_OVERFLOW, 1, 0);
		size += CS_FRAME_SIZE;
		live->at += size;
	} else {
		lose(live, LOSS_UNFINISHED, left > size, left - size);
		live->at = end;
	}
	live->tally.padding += size - etm->stream.nr;
	return true;
}

static bool take_bytes(struct live *live, size_t end)
{
	if (!bytes_append(&live->etm.stream, live->held.items + live->at, end - live->at))
		return false;
	live->at = end;
	return true;
}

static bool start_chunk(struct live *live)
{
	size_t end = live->ends.items[live->next_end];
	struct live_etm *etm = &live->etm;

	etm->stream.nr = 0;
	if (!(etm->source.trace_id ? take_frames(live, end) : take_bytes(live, end)))
		return false;
	live->next_end += live->at == end;
	/* The program may have changed since the last chunk. */
	etm_blocks_free(&etm->blocks);
	map_free(&etm->scopes);
	etm_decoder_start(etm->decoder, &(struct etm_stream){ &etm->tracer, etm->stream.items,
							      etm->stream.nr, ETM_NO_ADDRESS });
	etm->decoding = true;
	return true;
}

static struct trace_row row_of_event(struct live *live, const struct etm_event *event)
{
	struct trace_row row = { .time = event->timestamp ?: TRACE_NO_TIME,
				 .place = { .cpu = -1, .pid = -1, .tid = -1 },
				 .kind = ROW_GAP,
				 .range = event->range };

	row.range.el = TRACE_NO_EL;
	row.range.trace_id = live->etm.source.trace_id;
	if (event->scope != ETM_NO_SCOPE) {
		const struct scope *scope = map_at(&live->etm.scopes, event->scope);

		row.place.tid = scope->key.tid;
		row.range.el = scope->key.el;
	}
	if (event->kind == ETM_EVENT_EXCEPTION)
		row.kind = ROW_EXCEPTION;
	if (event->kind == ETM_EVENT_RANGE) {
		row.kind = ROW_RANGE;
		live->tally.ranges++;
		live->tally.instructions += row.range.instructions;
	}
	return row;
}

static int read_etm(struct live *live, struct trace_row_list *rows)
{
	struct etm_step step;
	int ret;

	if (!live->etm.decoding && !start_chunk(live))
		return -ENOMEM;
	ret = etm_decoder_step(live->etm.decoder, ETM_STEP, &step);
	if (ret < 0 || !array_reserve(rows, step.nr_events))
		return -ENOMEM;
	live->etm.decoding = ret;
	for (size_t i = 0; i < step.nr_events; i++)
		rows->items[rows->nr++] = row_of_event(live, &step.events[i]);
	return 0;
}

static bool has_work(const struct live *live)
{
	if (has_end(live))
		return true;
	return live->etm.decoder ? live->etm.decoding : live->at < live->held.nr;
}

int live_read(struct live *live, struct trace_row_list *rows)
{
	int ret = 0;

	while (!ret && !rows->nr && has_work(live))
		ret = live->etm.decoder ? read_etm(live, rows) : read_spe(live, rows);
	return live->tally.out_of_memory ? -ENOMEM : ret;
}

/* Drop what was decoded, once that is at least half. SPE alignment packets keep their meaning. */
static void compact(struct live *live)
{
	size_t drop = live->at - live->at % SPE_LONGEST_PACKET;
	size_t kept = 0;

	if (!drop || drop < live->held.nr / 2)
		return;
	live->held.nr -= drop;
	live->at -= drop;
	memmove(live->held.items, live->held.items + drop, live->held.nr);
	while (has_end(live))
		live->ends.items[kept++] = live->ends.items[live->next_end++] - drop;
	live->ends.nr = kept;
	live->next_end = 0;
}

int live_feed(struct live *live, const void *bytes, size_t size, bool last)
{
	compact(live);
	if (!array_reserve(&live->ends, 1) || !array_reserve(&live->held, 1) ||
	    !bytes_append(&live->held, bytes, size))
		return -ENOMEM;
	if (last)
		live->ends.items[live->ends.nr++] = live->held.nr;
	return 0;
}

static bool start_etm(struct live *live, const struct pmukit_etm_source *source)
{
	struct live_etm *etm = &live->etm;
	struct etm_client client = { .locate = locate,
				     .read = read_code,
				     .account = account,
				     .arg = live,
				     .blocks = &etm->blocks,
				     .opencsd = source->flags & PMUKIT_TRACE_OPENCSD };

	etm->source = *source;
	etm->tracer = (struct etm_tracer){ .config = source->trcconfigr,
					   .trcidr0 = source->trcidr0,
					   .trcidr1 = source->trcidr1,
					   .trcidr2 = source->trcidr2,
					   .trcidr8 = source->trcidr8,
					   .trcdevarch = source->trcdevarch };
	etm_tracer_v4(&etm->tracer);
	etm->scopes = MAP_OF(struct scope);
	etm->decoder = etm_decoder_new(&client);
	return etm->decoder;
}

struct live *live_new(const struct pmukit_etm_source *etm)
{
	struct live *live = calloc(1, sizeof(*live));

	if (!live)
		return NULL;
	tally_init(&live->tally);
	live->spe_tid = -1;
	if (!etm || start_etm(live, etm))
		return live;
	live_free(live);
	return NULL;
}

void live_free(struct live *live)
{
	if (!live)
		return;
	if (live->etm.decoder)
		etm_decoder_free(live->etm.decoder);
	etm_blocks_free(&live->etm.blocks);
	map_free(&live->etm.scopes);
	array_free(&live->etm.stream);
	array_free(&live->held);
	array_free(&live->ends);
	tally_free(&live->tally);
	free(live);
}

const struct tally *live_tally(const struct live *live)
{
	return &live->tally;
}
