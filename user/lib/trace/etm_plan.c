// SPDX-License-Identifier: MIT
#include "trace/etm_plan.h"

#include <stdio.h>

struct etm_plan *etm_plan_new(struct trace *trace)
{
	struct etm_plan *plan = calloc(1, sizeof(*plan));

	if (!plan)
		return NULL;
	plan->cpus = MAP_OF(struct etm_cpu);
	plan->claims = MAP_OF(struct etm_claim);
	plan->usual_sink = ETM_ANY_SINK;
	for (unsigned int id = 0; id < CS_NR_IDS; id++)
		snprintf(plan->id_names[id], sizeof(plan->id_names[id]), "%#x", id);
	trace->decoder = plan;
	trace->protocol = &etm_protocol;
	return plan;
}

const struct etm_plan *etm_plan_of(const struct trace *trace)
{
	return trace->decoder;
}

u32 etm_plan_source(const struct etm_plan *plan, const struct etm_chunk *chunk, u8 trace_id)
{
	struct etm_claim_key own = { chunk->sink, trace_id }, any = { ETM_ANY_SINK, trace_id };
	const struct etm_claim *claim = map_find(&plan->claims, &own) ?:
									map_find(&plan->claims, &any);

	return claim ? claim->source : ETM_NO_SOURCE;
}

u32 etm_plan_claim(struct etm_plan *plan, u64 sink, u8 trace_id, u32 source)
{
	struct etm_claim_key key = { sink, trace_id };
	size_t known = plan->claims.nr;
	struct etm_claim *claim = map_get(&plan->claims, &key);

	if (!claim)
		return ETM_NO_SOURCE;
	if (plan->claims.nr > known)
		claim->source = source;
	return claim->source;
}

struct etm_source *etm_plan_cpu(const struct etm_plan *plan, s32 cpu)
{
	const struct etm_cpu *entry = map_find(&plan->cpus, &cpu);

	return entry ? &plan->sources.items[entry->source] : NULL;
}

bool etm_piece_stream(const struct etm_plan *plan, const struct etm_piece *piece,
		      struct bytes *scratch, struct etm_stream *stream)
{
	const struct etm_chunk *chunk = &plan->chunks.items[piece->chunk];
	size_t wanted = piece->skip + piece->size;

	*stream = (struct etm_stream){
		.tracer = &plan->sources.items[piece->source].tracer,
		.bytes = chunk->data + piece->at,
		.size = piece->size,
		.next_address = piece->next_address,
	};
	if (!chunk->framed)
		return true;
	if (!array_reserve(scratch, wanted + CS_FRAME_SIZE))
		return false;
	cs_frames_extract(chunk->data + piece->at, (chunk->size - piece->at) & -CS_FRAME_SIZE,
			  piece->first_id, piece->trace_id, scratch->items, wanted);
	stream->bytes = scratch->items + piece->skip;
	return true;
}

int etm_trace_open(struct trace *trace, struct pmukit_error *err)
{
	struct etm_plan *plan = etm_plan_new(trace);
	int ret;

	if (!plan)
		return error_nomem(err);
	ret = etm_read_metadata(plan, &trace->recording, err) ?:
		      etm_read_trace_ids(plan, &trace->recording, err);
	if (ret)
		return ret;
	if (etm_find_chunks(plan, &trace->recording, &trace->opened))
		return error_nomem(err);
	return etm_cut_pieces(trace, plan, err);
}
