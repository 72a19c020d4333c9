// SPDX-License-Identifier: MIT
/* Arm SPE as a source: its columns, its names, its packet dump, and its table entry. */
#include <strings.h>

#include "base/text.h"
#include "source/field.h"
#include "source/spe/plan.h"
#include "source/spe/reader.h"
#include "spe/describe.h"
#include "spe/record.h"

#define DUMP_PACKETS 128

_Static_assert(SPE_TEXT_MAX < FIELD_TEXT_MAX, "a description fits a field's text");

/* A description starts with a space, unless it is empty. */
static char *drop_space(char *p, char *end)
{
	return end == p ? p : (char *)memmove(p, p + 1, end - p - 1) + (end - p - 1);
}

static char *put_subclass(char *p, u64 subclass, u64 unused __maybe_unused)
{
	return drop_space(p, spe_describe_subclass(p, subclass >> 8, subclass));
}

static char *put_events(char *p, u64 events, u64 midr)
{
	return drop_space(p, spe_describe_events(p, events, midr));
}

static u64 midr_of(const struct field_state *state, const struct sample *sample)
{
	return spe_plan_midr(state->source->state, sample->context.cpu);
}

DEFINE_FIELD(subclass, CELL_TEXT, 16, 0,
	     sample->flags &SAMPLE_HAS_SUBCLASS ?
		     field_text(state, put_subclass, sample->subclass, 0) :
		     CELL_EMPTY);
DEFINE_FIELD(events, CELL_HEX, 9, 0, cell_if(sample->flags &SAMPLE_HAS_EVENTS, sample->events));
DEFINE_FIELD(event_names, CELL_TEXT, 40, 0,
	     sample->flags &SAMPLE_HAS_EVENTS ?
		     field_text(state, put_events, sample->events, midr_of(state, sample)) :
		     CELL_EMPTY);
DEFINE_FIELD(xlat_lat, CELL_NUMBER, 8, 0,
	     cell_if(sample_is(sample, TRAIT_TRANSLATION_LATENCY), sample->translation_latency));
DEFINE_FIELD(target, CELL_HEX, 18, NEED_DETAILS,
	     cell_if(sample->flags &SAMPLE_HAS_TARGET, sample->target));
DEFINE_FIELD(prev_target, CELL_HEX, 18, NEED_DETAILS,
	     cell_if(sample->flags &SAMPLE_HAS_PREV_TARGET, sample->prev_target));
DEFINE_FIELD(source, CELL_NUMBER, 6, NEED_DETAILS,
	     cell_if(sample->flags &SAMPLE_HAS_SOURCE, sample->source));

static const struct field *const fields[] = {
	&time_field,
	&cpu_field,
	&pid_field,
	&tid_field,
	&comm_field,
	&pc_field,
	&el_field,
	&dso_field,
	&symbol_field,
	&op_field,
	&subclass_field,
	&events_field,
	&event_names_field,
	&total_lat_field,
	&issue_lat_field,
	&xlat_lat_field,
	&va_field,
	&pa_field,
	&target_field,
	&prev_target_field,
	&source_field,
	&source_name_field,
	NULL,
};

/* In any letter case, and with '_' for '-'. */
static bool is_spelling_of(const char *text, const char *name)
{
	for (; *text && *name; text++, name++) {
		if (strncasecmp(text, name, 1) && (*text != '_' || *name != '-'))
			return false;
	}
	return !*text && !*name;
}

int source_event_mask(const char *name, u64 *mask, struct pmukit_error *err)
{
	/* What perf calls its samples of these events. */
	static const struct {
		const char *name;
		u64 mask;
	} aliases[] = {
		{ "l1d-miss", SPE_EV_L1D_REFILL },
		{ "llc-miss", SPE_EV_LLC_REFILL },
		{ "tlb-miss", SPE_EV_TLB_REFILL },
		{ "branch-miss", SPE_EV_MISPRED },
	};
	char known[FIELD_TEXT_MAX], *p = known;

	if (!strncasecmp(name, "0x", 2) && !text_to_u64(name, mask))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
		*mask = aliases[i].mask;
		if (is_spelling_of(name, aliases[i].name))
			return 0;
	}
	for (unsigned int bit = 0; bit < 64; bit++) {
		/* This is the one model whose bits all have names. */
		const char *event = spe_event_name(bit, SPE_NEOVERSE_N1);

		*mask = BIT(bit);
		if (event && is_spelling_of(name, event))
			return 0;
		if (event)
			p = stpcpy(stpcpy(p, p == known ? "" : ", "), event);
	}
	return error_set(err, EINVAL, "no event is called '%.32s'; there are %s", name, known);
}

static bool note_unknown(const struct source *source, const struct tally *tally,
			 struct bytes *lines)
{
	u64 midr = spe_plan_midr(source->state, -1), unnamed = 0;
	bool ok;

	for (unsigned int bit = 0; bit < 64; bit++) {
		if (!spe_event_name(bit, midr))
			unnamed |= tally->events_seen & BIT(bit);
	}
	if (!unnamed && !tally->unknown_packets)
		return true;
	ok = bytes_printf(lines, "note: the trace has ");
	if (ok && tally->unknown_packets)
		ok = bytes_printf(lines, "unknown packets in %" PRIu64 " record%s%s",
				  tally->unknown_packets, tally->unknown_packets == 1 ? "" : "s",
				  unnamed ? ", and " : "");
	if (ok && unnamed)
		ok = bytes_printf(lines, "unknown event bits (%#" PRIx64 ")", unnamed);
	return ok && bytes_printf(lines, "; 'pmukit dump' shows their raw values\n");
}

static bool notes(const struct source *source, const struct tally *tally, struct bytes *lines)
{
	const struct spe_plan *plan = source->state;

	/* If the recorder said so, nothing was guessed. */
	if (plan->has_foreign_ids && !source->input->recording.in_pid_namespace &&
	    !bytes_printf(
		    lines,
		    "note: the context packets name threads that no other record does, as they would inside a PID namespace, so they were ignored\n"))
		return false;
	return note_unknown(source, tally, lines);
}

/* As chunks of records do, a job of the dump starts at its first boundary, if it has one. */
static const u8 *dump_start(const struct aux_buffer *buffer, u64 offset)
{
	struct spe_bytes bytes = { buffer->data, buffer->data + offset,
				   buffer->data + buffer->size };

	if (!offset)
		return bytes.at;
	return spe_find_boundary(bytes, buffer->data + min(offset + SPE_DUMP_BYTES, buffer->size));
}

static const u8 *dump_stop(const struct aux_buffer *buffer, u64 offset)
{
	const u8 *stop = NULL;

	while (!stop && (offset += SPE_DUMP_BYTES) < buffer->size)
		stop = dump_start(buffer, offset);
	return stop ?: buffer->data + buffer->size;
}

static bool dump_heading(struct bytes *text, const struct aux_buffer *buffer)
{
	return bytes_printf(text,
			    "\nAUXTRACE size: %#" PRIx64 "  offset: %#" PRIx64
			    "  idx: %u  tid: %d  cpu: %d\n.\n. ... ARM SPE data: size %#" PRIx64
			    " bytes\n",
			    buffer->size, buffer->offset, buffer->ring, buffer->tid, buffer->cpu,
			    buffer->size);
}

static int dump_part(struct source_worker *worker, struct job *job)
{
	const struct spe_plan *plan = worker->source->state;
	const struct spe_dump_job *part = &plan->dump_jobs.items[job->number];
	const struct aux_buffer *buffer = part->buffer;
	struct spe_bytes bytes = { buffer->data, dump_start(buffer, part->offset),
				   buffer->data + buffer->size };
	u64 midr = spe_plan_midr(plan, buffer->cpu);
	struct bytes *text = &job->text;
	const u8 *stop;
	int ret = 0;

	if (!bytes.at)
		return 0;
	/* Bare bytes have no AUXTRACE record to describe. */
	if (!part->offset && worker->source->input->recording.file.bytes.size &&
	    !dump_heading(text, buffer))
		return -ENOMEM;
	for (stop = dump_stop(buffer, part->offset); !ret && bytes.at < stop;) {
		const u8 *from = bytes.at;
		char *p;

		if (!array_reserve(text, DUMP_PACKETS * SPE_TEXT_MAX))
			return -ENOMEM;
		p = (char *)text->items + text->nr;
		for (int i = 0; i < DUMP_PACKETS && bytes.at < stop; i++)
			p = spe_dump_packet(p, &bytes, midr);
		text->nr = p - (char *)text->items;
		worker->bytes_read += bytes.at - from;
		ret = job_drain_text(job);
	}
	return ret;
}

/* SPE needs no metadata, so a recording that lost it can still be read. */
static bool claims(const struct source *source)
{
	u32 kind = source->input->recording.aux_kind;

	return kind == AUXTRACE_SPE || (!kind && input_used_pmu(source->input, source->type->pmu));
}

static int open_source(struct source *source, struct pmukit_error *err)
{
	source->offers = OFFERS_OPERATIONS | OFFERS_BRANCHES | OFFERS_EVENTS;
	source->no_stacks =
		"SPE records have no call stack; record ETM trace, or samples with call chains";
	return spe_plan_open(source, err);
}

const struct source_type spe_source = {
	.name = "spe",
	.title = "SPE trace",
	.unit = "Records",
	.pmu = "arm_spe",
	.if_simulated = "addresses are real, but latencies and cache events come from a model",
	.fields = fields,
	.text_fields = "time,cpu,tid,pc,symbol,op,total_lat,va,event_names",
	.claims = claims,
	.open = open_source,
	.close = spe_plan_close,
	.advance = spe_plan_advance,
	.reader_new = spe_reader_new,
	.reader_free = free,
	.start = spe_reader_start,
	.read = spe_reader_read,
	.worker_free = spe_worker_free,
	.dump = dump_part,
	.notes = notes,
};
