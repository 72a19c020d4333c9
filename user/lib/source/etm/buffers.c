// SPDX-License-Identifier: MIT
/* A recording's ETM buffers. Only an AUX record says whose trace some bytes are, and in what form. */
#include "input/aux.h"
#include "source/etm/plan.h"

bool etm_aux_is_raw(const struct aux_record *aux)
{
	return (aux->flags & PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK) ==
	       PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
}

static void account_unannounced(struct input *input, const struct aux_span *span)
{
	const struct aux_buffer *from = span->buffer;
	u64 size = span->end - span->start;
	bool is_rounding = span->end == from->size && span->start && size < AUX_BUFFER_ALIGNMENT;
	struct loss_key key = { .chunk = from - input->recording.buffers.items,
				.cpu = from->cpu,
				.reason = LOSS_NO_AUX_RECORD };

	if (span->kind != AUX_UNANNOUNCED || is_rounding ||
	    etm_is_filler(from->data + span->start, size))
		input->tally.padding += size;
	else
		tally_lose(&input->tally, &(struct loss){ key, 1, size, NO_TIME });
}

/* Frames are aligned with the start of their record. Gives the bytes before the first whole one. */
static u64 lose_partial_frame(struct input *input, const struct aux_span *span)
{
	const struct aux_record *record = span->record;
	u64 size = min(-span->skipped % CS_FRAME_SIZE, span->end - span->start);
	struct loss_key key = { .chunk = record - input->recording.aux_records.items,
				.cpu = record->cpu,
				.reason = LOSS_UNFINISHED };

	if (size)
		tally_lose(&input->tally, &(struct loss){ key, 1, size, record->time });
	return size;
}

static bool add_buffer(struct etm_plan *plan, const struct aux_span *span)
{
	const struct aux_record *record = span->record;
	const struct aux_buffer *from = span->buffer;
	bool framed = !etm_aux_is_raw(record);
	u64 start = span->start + (framed ? lose_partial_frame(plan->input, span) : 0);
	s32 cpu = from->cpu >= 0 ? from->cpu : record->cpu;
	const struct etm_unit *unit = cpu < 0 ? plan->units.items : etm_plan_cpu(plan, cpu);
	struct etm_buffer *buffer = array_add(&plan->buffers);

	if (!buffer)
		return false;
	*buffer = (struct etm_buffer){
		.data = from->data + start,
		.size = span->end - start,
		.framed = framed,
		.sink = unit && unit->sink != ETM_ANY_SINK ? unit->sink : plan->usual_sink,
		.unit = unit ? (u32)(unit - plan->units.items) : ETM_NO_UNIT,
		.ring_cpu = from->cpu,
		.ring_tid = from->tid,
		.cpu = record->cpu,
		.tid = record->tid,
		.time = record->time,
		.when = record->when,
	};
	return true;
}

int etm_find_buffers(struct etm_plan *plan)
{
	struct input *input = plan->input;
	struct aux_span_list spans = {};
	bool ok = aux_match(&input->recording, plan->overwrites ? AUX_SNAPSHOTS : AUX_ALL_KEPT,
			    &spans, &input->tally);

	array_for_each(span, &spans) {
		if (!span->record)
			account_unannounced(input, span);
		else if (span->start < span->end)
			ok = ok && add_buffer(plan, span);
	}
	array_free(&spans);
	return ok ? 0 : -ENOMEM;
}
