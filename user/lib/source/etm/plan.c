// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "input/live.h"
#include "source/etm/threads.h"

struct etm_claim *etm_plan_claim_of(const struct etm_plan *plan, u64 sink, u8 trace_id)
{
	struct etm_claim_key own = { sink, trace_id }, any = { ETM_ANY_SINK, trace_id };

	return map_find(&plan->claims, &own) ?: map_find(&plan->claims, &any);
}

u32 etm_plan_unit(const struct etm_plan *plan, const struct etm_buffer *buffer, u8 trace_id)
{
	const struct etm_claim *claim = etm_plan_claim_of(plan, buffer->sink, trace_id);

	return claim && !claim->is_shared ? claim->unit : ETM_NO_UNIT;
}

u32 etm_plan_claim(struct etm_plan *plan, u64 sink, u8 trace_id, u32 unit)
{
	struct etm_claim_key key = { sink, trace_id };
	size_t known = plan->claims.nr;
	struct etm_claim *claim = map_get(&plan->claims, &key);

	if (!claim)
		return ETM_NO_UNIT;
	if (plan->claims.nr > known)
		claim->unit = unit;
	return claim->unit;
}

struct etm_unit *etm_plan_cpu(const struct etm_plan *plan, s32 cpu)
{
	const struct etm_cpu *entry = map_find(&plan->cpus, &cpu);

	return entry ? &plan->units.items[entry->unit] : NULL;
}

bool etm_chunk_stream(const struct etm_plan *plan, const struct etm_chunk *chunk,
		      struct bytes *scratch, struct etm_stream *stream)
{
	const struct etm_buffer *buffer = &plan->buffers.items[chunk->buffer];
	size_t wanted = chunk->skip + chunk->size;

	*stream = (struct etm_stream){
		.tracer = &plan->units.items[chunk->unit].tracer,
		.bytes = buffer->data + chunk->at,
		.size = chunk->size,
		.next_address = chunk->next_address,
	};
	if (!buffer->framed)
		return true;
	if (!array_reserve(scratch, wanted + CS_FRAME_SIZE))
		return false;
	cs_frames_extract(buffer->data + chunk->at, (buffer->size - chunk->at) & -CS_FRAME_SIZE,
			  chunk->first_id, chunk->trace_id, scratch->items, wanted);
	stream->bytes = scratch->items + chunk->skip;
	return true;
}

struct etm_buffer *etm_plan_add_bytes(struct etm_plan *plan, const u8 *data, u64 size, bool framed)
{
	struct etm_buffer *buffer = array_add(&plan->buffers);

	if (buffer)
		*buffer = (struct etm_buffer){ .data = data,
					       .size = size,
					       .framed = framed,
					       .sink = ETM_ANY_SINK,
					       .unit = ETM_NO_UNIT,
					       .ring_cpu = -1,
					       .ring_tid = -1,
					       .cpu = -1,
					       .tid = -1,
					       .time = NO_TIME };
	return buffer;
}

static int add_live_unit(struct etm_plan *plan, struct pmukit_error *err)
{
	const struct pmukit_etm_source *given = &plan->input->live->etm;
	struct etm_unit *unit = array_add(&plan->units);

	if (!unit || etm_plan_claim(plan, ETM_ANY_SINK, given->trace_id, 0) == ETM_NO_UNIT)
		return error_nomem(err);
	unit->tracer = (struct etm_tracer){ .config = given->trcconfigr,
					    .trcidr0 = given->trcidr0,
					    .trcidr1 = given->trcidr1,
					    .trcidr2 = given->trcidr2,
					    .trcidr8 = given->trcidr8,
					    .trcdevarch = given->trcdevarch };
	etm_tracer_v4(&unit->tracer);
	unit->cpu = -1;
	unit->trace_id = given->trace_id;
	unit->sink = ETM_ANY_SINK;
	return 0;
}

static int read_recording(struct etm_plan *plan, struct pmukit_error *err)
{
	const struct recording *recording = &plan->input->recording;
	int ret = etm_read_metadata(plan, recording, err);

	if (!ret)
		ret = etm_read_trace_ids(plan, recording, err);
	if (!ret && etm_find_buffers(plan))
		ret = error_nomem(err);
	return ret;
}

int etm_plan_open(struct source *source, struct pmukit_error *err)
{
	struct etm_plan *plan = calloc(1, sizeof(*plan));
	int ret;

	if (!plan)
		return error_nomem(err);
	source->state = plan;
	plan->input = source->input;
	plan->cpus = MAP_OF(struct etm_cpu);
	plan->claims = MAP_OF(struct etm_claim);
	plan->usual_sink = ETM_ANY_SINK;
	for (unsigned int id = 0; id < CS_NR_IDS; id++)
		snprintf(plan->id_names[id], sizeof(plan->id_names[id]), "%#x", id);

	if (plan->input->live)
		ret = add_live_unit(plan, err);
	else if (plan->input->snapshot)
		ret = etm_read_snapshot(plan, err);
	else
		ret = read_recording(plan, err);
	if (ret)
		return ret;
	if (etm_cut_chunks(source) ||
	    (plan->input->recording.aux_records.nr && etm_find_threads(plan)))
		return error_nomem(err);
	array_for_each(chunk, &plan->chunks) {
		const struct etm_unit *unit = &plan->units.items[chunk->unit];

		source->in_ticks |= etm_has_timestamps(&unit->tracer) && !unit->uses_perf_clock;
	}
	return 0;
}

int etm_plan_advance(struct source *source)
{
	const struct live_ring *ring = source->input->live;
	struct etm_plan *plan = source->state;
	struct etm_buffer *buffer;

	plan->buffers.nr = 0;
	plan->chunks.nr = 0;
	buffer = etm_plan_add_bytes(plan, ring->portion.items + ring->start,
				    ring->portion.nr - ring->start, ring->etm.trace_id);
	if (!buffer)
		return -ENOMEM;
	buffer->unit = 0;
	return etm_cut_chunks(source);
}

void etm_plan_close(struct source *source)
{
	struct etm_plan *plan = source->state;

	if (!plan)
		return;
	array_free(&plan->units);
	map_free(&plan->cpus);
	map_free(&plan->claims);
	array_free(&plan->buffers);
	array_free(&plan->chunks);
	array_free(&plan->sequence);
	array_free(&plan->periods);
	array_free(&plan->tids);
	free(plan);
}
