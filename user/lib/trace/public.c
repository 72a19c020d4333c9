// SPDX-License-Identifier: MIT
/* <pmukit/trace.h>: rows one at a time, in a form that does not change with ours. */
#include <wire/frame.h>

#include "trace/live.h"
#include "trace/trace.h"

#define BATCH_ROWS 256

_Static_assert((int)PMUKIT_ROW_GAP == ROW_GAP && (int)PMUKIT_OP_BRANCH == SPE_OPERATION_BRANCH &&
		       (int)PMUKIT_BRANCH_EXCEPTION_RETURN == BRANCH_EXCEPTION_RETURN,
	       "the public enums follow the private ones");

struct pmukit_trace {
	struct live *live; /* or these four: */
	struct trace *recording;
	struct trace_cursor *cursor;
	char *symfs, *buffer;

	struct trace_row_list rows;
	size_t at;
	struct pmukit_row row;
	struct pmukit_totals totals;
	struct pmukit_loss loss;
};

/* Copy a structure that starts with its size, from a caller who may be older or newer than us. */
static int copy_sized(void *ours, size_t our_size, const void *theirs, struct pmukit_error *err)
{
	size_t size = *(const size_t *)theirs;

	if (size < sizeof(size))
		return error_set(err, EINVAL, "the options' size member is not set");
	for (size_t i = our_size; i < size; i++) {
		if (((const u8 *)theirs)[i])
			return error_set(err, E2BIG, "the options need a newer libpmukit");
	}
	memcpy(ours, theirs, min(size, our_size));
	return 0;
}

static int check_flags(u64 flags, u64 known, struct pmukit_error *err)
{
	if (flags & ~known)
		return error_set(err, E2BIG, "the flags %#" PRIx64 " are unknown here",
				 flags & ~known);
	return 0;
}

static int open_recording(struct pmukit_trace *trace, const char *path,
			  const struct pmukit_trace_options *given, struct pmukit_error *err)
{
	struct trace_options options = { .raw_spe = given->flags & PMUKIT_TRACE_RAW_SPE,
					 .opencsd = given->flags & PMUKIT_TRACE_OPENCSD };

	trace->symfs = given->symfs ? strdup(given->symfs) : NULL;
	trace->buffer = given->buffer ? strdup(given->buffer) : NULL;
	if (!trace->symfs != !given->symfs || !trace->buffer != !given->buffer ||
	    !array_reserve(&trace->rows, BATCH_ROWS))
		return error_nomem(err);
	options.search[IMAGE_SYMFS] = trace->symfs;
	options.buffer = trace->buffer;
	trace->recording = trace_open(path, &options, err);
	if (trace->recording)
		trace->cursor = trace_cursor_open(trace->recording, err);
	return trace->cursor ? 0 : -EINVAL;
}

struct pmukit_trace *pmukit_trace_open(const char *path, const struct pmukit_trace_options *options,
				       struct pmukit_error *err)
{
	struct pmukit_trace_options given = {};
	struct pmukit_trace *trace;

	if ((options && copy_sized(&given, sizeof(given), options, err)) ||
	    check_flags(given.flags, PMUKIT_TRACE_RAW_SPE | PMUKIT_TRACE_OPENCSD, err))
		return NULL;
	trace = calloc(1, sizeof(*trace));
	if (!(trace ? open_recording(trace, path, &given, err) : error_nomem(err)))
		return trace;
	pmukit_trace_close(trace);
	return NULL;
}

static int take_source(struct pmukit_etm_source *source, const struct pmukit_etm_source *given,
		       struct pmukit_error *err)
{
	int ret = copy_sized(source, sizeof(*source), given, err) ?:
			  check_flags(source->flags, PMUKIT_TRACE_OPENCSD, err);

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
	struct pmukit_etm_source source = {};
	struct pmukit_trace *trace;

	if (etm && take_source(&source, etm, err))
		return NULL;
	trace = calloc(1, sizeof(*trace));
	if (trace)
		trace->live = live_new(etm ? &source : NULL);
	if (trace && trace->live)
		return trace;
	free(trace);
	error_nomem(err);
	return NULL;
}

void pmukit_trace_close(struct pmukit_trace *trace)
{
	if (!trace)
		return;
	live_free(trace->live);
	trace_cursor_close(trace->cursor);
	trace_close(trace->recording);
	array_free(&trace->rows);
	free(trace->symfs);
	free(trace->buffer);
	free(trace);
}

int pmukit_trace_feed(struct pmukit_trace *trace, const void *bytes, size_t size, int last,
		      struct pmukit_error *err)
{
	if (!trace->live)
		return error_set(err, EINVAL, "only a live trace can be fed");
	return live_feed(trace->live, bytes, size, last) ? error_nomem(err) : 0;
}

static u64 if_known(bool known, u64 value)
{
	return known ? value : (u64)PMUKIT_UNKNOWN;
}

static void export_record(struct pmukit_row *row, const struct spe_record *spe)
{
	row->el = spe->el;
	row->operation = if_known(spe_operation(spe) != SPE_OPERATION_UNKNOWN, spe_operation(spe));
	row->subclass = if_known(spe->has & SPE_HAS_OP, spe->op_payload);
	row->events = spe->events;
	row->va = if_known(spe->has & SPE_HAS_VA, spe->va);
	row->pa = if_known(spe->has & SPE_HAS_PA, spe->pa);
	row->target = if_known(spe->has & SPE_HAS_TARGET, spe->target);
	row->prev_target = if_known(spe->has & SPE_HAS_PREV_TARGET, spe->prev_target);
	row->source = if_known(spe->has & SPE_HAS_SOURCE, spe->source);
	row->total_latency = if_known(spe->has & SPE_HAS_TOTAL_LAT, spe->total_lat);
	row->issue_latency = if_known(spe->has & SPE_HAS_ISSUE_LAT, spe->issue_lat);
	row->translation_latency = if_known(spe->has & SPE_HAS_XLAT_LAT, spe->xlat_lat);
}

static void export_range(struct pmukit_row *row, const struct trace_range *range)
{
	row->el = if_known(range->el != TRACE_NO_EL, range->el);
	row->trace_id = if_known(range->trace_id, range->trace_id);
	row->exception = if_known(row->kind == ROW_EXCEPTION, range->exception);
	row->address = if_known(row->kind != ROW_GAP, range->start);
	if (row->kind != ROW_RANGE)
		return;
	row->end = range->end;
	row->instructions = range->instructions;
	row->branch = range->branch;
	row->conditional = range->conditional;
	row->taken = range->taken;
}

static void export_row(struct pmukit_row *row, const struct trace_row *ours)
{
	const struct trace_place *place = &ours->place;

	memset(row, PMUKIT_UNKNOWN, sizeof(*row));
	row->kind = ours->kind;
	row->cpu = place->cpu;
	row->pid = place->pid;
	row->tid = place->tid;
	row->time = ours->time;
	row->address = row_address(ours);
	row->comm = place->comm;
	row->program = place->mapping ? image_path(place->mapping->image) : NULL;
	row->events = 0;
	if (ours->kind == ROW_SPE)
		export_record(row, &ours->spe);
	else
		export_range(row, &ours->range);
}

static int refill(struct pmukit_trace *trace, struct pmukit_error *err)
{
	int nr;

	trace->at = 0;
	trace->rows.nr = 0;
	if (trace->live)
		return live_read(trace->live, &trace->rows) ? error_nomem(err) : 0;
	nr = trace_cursor_read(trace->cursor, trace->rows.items, BATCH_ROWS, err);
	trace->rows.nr = max(nr, 0);
	return min(nr, 0);
}

int pmukit_trace_next(struct pmukit_trace *trace, const struct pmukit_row **row,
		      struct pmukit_error *err)
{
	int ret = trace->at == trace->rows.nr ? refill(trace, err) : 0;

	if (ret || !trace->rows.nr)
		return ret;
	export_row(&trace->row, &trace->rows.items[trace->at++]);
	*row = &trace->row;
	return 1;
}

const char *pmukit_trace_symbol(const struct pmukit_trace *trace)
{
	const struct trace_row *row = trace->at ? &trace->rows.items[trace->at - 1] : NULL;
	const struct symbol *symbol = row ? mapping_symbol(row->place.mapping, row_address(row)) :
					    NULL;

	return symbol ? symbol_name(symbol) : NULL;
}

const struct pmukit_totals *pmukit_trace_totals(struct pmukit_trace *trace)
{
	const struct trace_summary *summary = trace->live ? NULL : trace_summary(trace->recording);
	const struct tally *tally = summary ? &summary->tally : live_tally(trace->live);

	trace->totals = (struct pmukit_totals){ .decoded_bytes = tally->decoded,
						.padding_bytes = tally->padding,
						.undecodable_bytes = tally->undecodable,
						.records = tally->records,
						.ranges = tally->ranges,
						.instructions = tally->instructions,
						.simulated = summary && summary->simulated };
	return &trace->totals;
}

static const struct loss *find_loss(const struct pmukit_trace *trace, size_t index)
{
	const struct trace_summary *summary;

	if (trace->live) {
		const struct map *losses = &live_tally(trace->live)->losses;

		return index < losses->nr ? map_at(losses, index) : NULL;
	}
	summary = trace_summary(trace->recording);
	return index < summary->losses.nr ? &summary->losses.items[index] : NULL;
}

const struct pmukit_loss *pmukit_trace_loss(struct pmukit_trace *trace, size_t index)
{
	const struct loss *loss = find_loss(trace, index);

	if (!loss)
		return NULL;
	trace->loss = (struct pmukit_loss){ .reason = loss_texts[loss->key.reason].name,
					    .subject = loss->key.subject,
					    .cure = loss_texts[loss->key.reason].cure,
					    .count = loss->count,
					    .bytes = loss->bytes,
					    .time = loss->time,
					    .cpu = loss->key.cpu };
	return &trace->loss;
}
