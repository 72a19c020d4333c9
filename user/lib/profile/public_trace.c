// SPDX-License-Identifier: MIT
/* <pmukit/trace.h>: samples as rows, one at a time, in a form that does not change with ours. */
#include <wire/frame.h>

#include "base/sized.h"
#include "input/live.h"
#include "profile/public.h"

#define OPEN_FLAGS \
	(PMUKIT_TRACE_RAW_SPE | PMUKIT_TRACE_OPENCSD | PMUKIT_TRACE_SAMPLES | PMUKIT_TRACE_STACKS)

_Static_assert((int)PMUKIT_ROW_SAMPLE == SAMPLE_EVENT &&
		       (int)PMUKIT_OP_BRANCH == OPERATION_BRANCH &&
		       (int)PMUKIT_BRANCH_EXCEPTION_RETURN == BRANCH_EXCEPTION_RETURN,
	       "the public enums follow the private ones");

static int check_flags(u64 flags, u64 known, struct pmukit_error *err)
{
	if (flags & ~known)
		return error_set(err, E2BIG, "the flags %#" PRIx64 " are unknown here",
				 flags & ~known);
	return 0;
}

static struct pmukit_trace *handle_new(struct pmukit_error *err)
{
	struct pmukit_trace *trace = calloc(1, sizeof(*trace));

	if (!trace)
		error_nomem(err);
	return trace;
}

/* @handle has its trace, unless opening that failed. */
static struct pmukit_trace *start(struct pmukit_trace *trace, struct pmukit_error *err)
{
	u32 needs = NEED_DETAILS | (trace->has_stacks ? NEED_CALL_SITES : 0);

	if (trace->trace)
		trace->cursor = trace_cursor_open(trace->trace, needs, err);
	if (trace->cursor)
		return trace;
	pmukit_trace_close(trace);
	return NULL;
}

struct pmukit_trace *pmukit_trace_open(const char *path, const struct pmukit_trace_options *options,
				       struct pmukit_error *err)
{
	struct pmukit_trace_options wanted = {};
	struct trace_options chosen = {};
	struct pmukit_trace *trace;

	if ((options && sized_copy(&wanted, sizeof(wanted), options, err)) ||
	    check_flags(wanted.flags, OPEN_FLAGS, err))
		return NULL;
	trace = handle_new(err);
	if (!trace)
		return NULL;
	trace->symfs = wanted.symfs ? strdup(wanted.symfs) : NULL;
	trace->buffer = wanted.buffer ? strdup(wanted.buffer) : NULL;
	trace->has_stacks = wanted.flags & PMUKIT_TRACE_STACKS;

	chosen.input.raw = wanted.flags & PMUKIT_TRACE_RAW_SPE ? INPUT_RAW_SPE : INPUT_NOT_RAW;
	chosen.input.search[IMAGE_SYMFS] = trace->symfs;
	chosen.input.buffer = trace->buffer;
	chosen.source.opencsd = wanted.flags & PMUKIT_TRACE_OPENCSD;
	chosen.source.samples = wanted.flags & PMUKIT_TRACE_SAMPLES;
	if (!trace->symfs != !wanted.symfs || !trace->buffer != !wanted.buffer)
		error_nomem(err);
	else
		trace->trace = trace_open(path, &chosen, err);
	return start(trace, err);
}

static int take_source(struct pmukit_etm_source *source, const struct pmukit_etm_source *options,
		       struct pmukit_error *err)
{
	int ret = sized_copy(source, sizeof(*source), options, err);

	if (!ret)
		ret = check_flags(source->flags, PMUKIT_TRACE_OPENCSD, err);
	if (ret)
		return ret;
	if (!source->read_memory)
		return error_set(err, EINVAL, "ETM trace cannot be decoded without read_memory");
	if (source->trace_id > CS_ID_MAX)
		return error_set(err, EINVAL, "a trace ID is at most %#x", CS_ID_MAX);
	return 0;
}

struct pmukit_trace *pmukit_trace_open_live(const struct pmukit_etm_source *etm,
					    struct pmukit_error *err)
{
	struct pmukit_etm_source source;
	struct pmukit_trace *trace;

	if (etm && take_source(&source, etm, err))
		return NULL;
	trace = handle_new(err);
	if (!trace)
		return NULL;
	trace->trace = trace_open_live(etm ? &source : NULL, err);
	return start(trace, err);
}

void pmukit_trace_close(struct pmukit_trace *trace)
{
	if (!trace)
		return;
	trace_cursor_close(trace->cursor);
	trace_close(trace->trace);
	free(trace->symfs);
	free(trace->buffer);
	free(trace);
}

int pmukit_trace_feed(struct pmukit_trace *trace, const void *bytes, size_t size, int last,
		      struct pmukit_error *err)
{
	struct live_ring *ring = trace->trace->input.live;

	if (!ring)
		return error_set(err, EINVAL, "only a live trace can be fed");
	return live_ring_feed(ring, bytes, size, last) ? 0 : error_nomem(err);
}

static u64 if_known(bool known, u64 value)
{
	return known ? value : (u64)PMUKIT_UNKNOWN;
}

static void put_operation(struct pmukit_row *row, const struct sample *sample)
{
	u16 flags = sample->flags;

	row->operation = if_known(flags & SAMPLE_HAS_OPERATION, sample_operation(sample));
	row->subclass = if_known(flags & SAMPLE_HAS_SUBCLASS, (u8)sample->subclass);
	row->va = if_known(flags & SAMPLE_HAS_VA, sample->va);
	row->pa = if_known(flags & SAMPLE_HAS_PA, sample->pa);
	row->target = if_known(flags & SAMPLE_HAS_TARGET, sample->target);
	row->prev_target = if_known(flags & SAMPLE_HAS_PREV_TARGET, sample->prev_target);
	row->source = if_known(flags & SAMPLE_HAS_SOURCE, sample->source);
	row->total_latency = if_known(sample_is(sample, TRAIT_LATENCY),
				      min(sample->latency, INT32_MAX));
	row->issue_latency = if_known(sample_is(sample, TRAIT_ISSUE_LATENCY),
				      sample->issue_latency);
	row->translation_latency = if_known(sample_is(sample, TRAIT_TRANSLATION_LATENCY),
					    sample->translation_latency);
	row->period = if_known(sample->kind == SAMPLE_EVENT, sample->period);
}

static void put_range(struct pmukit_row *row, const struct sample *sample)
{
	row->trace_id = if_known(sample->trace_id, sample->trace_id);
	row->exception = if_known(sample->kind == SAMPLE_EXCEPTION, sample->exception);
	if (sample->kind != SAMPLE_RANGE)
		return;
	row->end = sample->end;
	row->instructions = sample->instructions;
	row->branch = sample->branch;
	row->conditional = !!(sample->flags & SAMPLE_CONDITIONAL);
	row->taken = sample_is(sample, TRAIT_TAKEN);
}

static void put_row(struct pmukit_row *row, const struct sample *sample)
{
	const struct context *context = &sample->context;

	memset(row, PMUKIT_UNKNOWN, sizeof(*row));
	row->kind = sample->kind;
	row->cpu = context->cpu;
	row->pid = context->pid;
	row->tid = context->tid;
	row->time = sample->time;
	row->address = if_known(sample->kind != SAMPLE_GAP, sample->address);
	row->comm = context->comm;
	row->program = context->mapping ? image_path(context->mapping->image) : NULL;
	row->el = if_known(sample->el != NO_EL, sample->el);
	row->events = sample->events;
	if (sample->kind == SAMPLE_OPERATION || sample->kind == SAMPLE_EVENT)
		put_operation(row, sample);
	else
		put_range(row, sample);
}

int pmukit_trace_next(struct pmukit_trace *trace, const struct pmukit_row **row,
		      struct pmukit_error *err)
{
	if (trace->at == trace->nr) {
		int nr = trace_cursor_read(trace->cursor, trace->samples, SAMPLE_BATCH, err);

		trace->at = 0;
		trace->nr = max(nr, 0);
		if (nr <= 0)
			return nr;
	}
	put_row(&trace->row, &trace->samples[trace->at++]);
	*row = &trace->row;
	return 1;
}

static const char *name_of(const struct symbol *symbol)
{
	return symbol ? symbol_name(symbol) : NULL;
}

const char *pmukit_trace_symbol(const struct pmukit_trace *trace)
{
	const struct sample *sample = &trace->samples[trace->at - !!trace->at];

	return trace->at ? name_of(mapping_symbol(sample->context.mapping, sample->address)) : NULL;
}

/* Only the frames of callers have call sites. Those between them are of inlined functions. */
static const struct frame *caller_at(const struct frame *frame, size_t depth)
{
	while (frame && (!frame->call_site || --depth))
		frame = frame->caller;
	return frame;
}

const struct pmukit_location *pmukit_trace_location(struct pmukit_trace *trace, size_t depth)
{
	const struct sample *sample = &trace->samples[trace->at - !!trace->at];
	struct pmukit_location *result = &trace->location;
	const struct frame *caller;
	struct location location;
	size_t size;
	bool in_file;

	if (!trace->at || sample->kind == SAMPLE_GAP || (depth && !trace->has_stacks))
		return NULL;
	if (depth) {
		caller = caller_at(sample->stack, depth);
		if (!caller)
			return NULL;
		location = (struct location){ caller->program, caller->call_site };
		in_file = caller->symbol || (caller->program &&
					     image_bytes(caller->program, location.address, &size));
	} else {
		location = mapping_location(sample->context.mapping, sample->address, &in_file,
					    NULL);
	}
	*result = (struct pmukit_location){ .address = if_known(in_file, location.address) };
	if (!location.program)
		return result;
	result->program = image_path(location.program);
	result->symbol = name_of(image_find_symbol(location.program, location.address));
	if (image_build_id(location.program)->size)
		result->build_id = build_id_text(image_build_id(location.program), trace->build_id);
	return result;
}

const struct pmukit_totals *pmukit_trace_totals(struct pmukit_trace *trace)
{
	const struct tally *tally = &trace->trace->summary.tally;

	trace->totals = (struct pmukit_totals){ .decoded_bytes = tally->decoded,
						.padding_bytes = tally->padding,
						.undecodable_bytes = tally->undecodable,
						.records = tally->records,
						.ranges = tally->ranges,
						.instructions = tally->instructions,
						.simulated = trace->trace->input.simulated };
	return &trace->totals;
}

const struct pmukit_loss *pmukit_trace_loss(struct pmukit_trace *trace, size_t index)
{
	const struct trace_summary *summary = &trace->trace->summary;
	const struct loss *loss;

	if (index >= summary->losses.nr)
		return NULL;
	loss = &summary->losses.items[index];
	trace->loss = (struct pmukit_loss){ .reason = loss_texts[loss->key.reason].name,
					    .subject = loss->key.subject,
					    .cure = loss_cure(loss->key.reason,
							      trace->trace->input.snapshot),
					    .count = loss->count,
					    .bytes = loss->bytes,
					    .time = loss->time,
					    .cpu = loss->key.cpu };
	return &trace->loss;
}
