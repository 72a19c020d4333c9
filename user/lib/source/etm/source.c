// SPDX-License-Identifier: MIT
/* CoreSight instruction trace as a source: its columns, its packet dump, and its table entry. */
#include <wire/etm.h>

#include "source/etm/client.h"
#include "source/etm/reader.h"
#include "source/field.h"

static const char *const kind_names[] = {
	[SAMPLE_RANGE] = "range",
	[SAMPLE_EXCEPTION] = "exception",
	[SAMPLE_GAP] = "gap",
};

DEFINE_FIELD(trace_id, CELL_NUMBER, 8, 0, cell_if(sample->trace_id, sample->trace_id));
DEFINE_FIELD(kind, CELL_TEXT, 9, 0, cell_of_text(kind_names[sample->kind]));
DEFINE_FIELD(start, CELL_HEX, 18, 0, cell_if(sample->kind != SAMPLE_GAP, sample->address));
DEFINE_FIELD(end, CELL_HEX, 18, 0, cell_if(sample->kind == SAMPLE_RANGE, sample->end));
DEFINE_FIELD(instructions, CELL_NUMBER, 12, 0,
	     cell_if(sample->kind == SAMPLE_RANGE, sample->instructions));
DEFINE_FIELD(taken, CELL_FLAG, 5, 0, cell_if(sample->branch, sample_is(sample, TRAIT_TAKEN)));
DEFINE_FIELD(branch, CELL_TEXT, 16, 0, cell_of_text(branch_name(sample->branch)));
DEFINE_FIELD(conditional, CELL_FLAG, 11, 0,
	     cell_if(sample->branch, !!(sample->flags & SAMPLE_CONDITIONAL)));
DEFINE_FIELD(exception, CELL_NUMBER, 9, 0,
	     cell_if(sample->kind == SAMPLE_EXCEPTION, sample->exception));

static const struct field *const fields[] = {
	&time_field,	    &cpu_field,	      &pid_field,   &tid_field, &comm_field,
	&trace_id_field,    &kind_field,      &start_field, &end_field, &instructions_field,
	&taken_field,	    &branch_field,    &el_field,    &dso_field, &symbol_field,
	&conditional_field, &exception_field, NULL,
};

static const char *exception_name(const struct source *source, unsigned int number)
{
	static const char *const names[] = {
		[ETM_EXC_RESET] = "reset",
		[ETM_EXC_DEBUG_HALT] = "debug-halt",
		[ETM_EXC_CALL] = "call",
		[ETM_EXC_TRAP] = "trap",
		[ETM_EXC_SYSTEM_ERROR] = "system-error",
		[ETM_EXC_INSN_DEBUG] = "instruction-debug",
		[ETM_EXC_DATA_DEBUG] = "data-debug",
		[ETM_EXC_ALIGNMENT] = "alignment",
		[ETM_EXC_INSN_FAULT] = "instruction-fault",
		[ETM_EXC_DATA_FAULT] = "data-fault",
		[ETM_EXC_IRQ] = "irq",
		[ETM_EXC_FIQ] = "fiq",
	};
	const struct etm_plan *plan = source->state;

	/* ETMv3 and PTM number their exceptions in another way. */
	array_for_each(unit, &plan->units) {
		if (unit->tracer.protocol != ETM_PROTOCOL_NONE &&
		    !etm_has_v4_packets(&unit->tracer))
			return NULL;
	}
	return number < ARRAY_SIZE(names) ? names[number] : NULL;
}

struct dump {
	struct job *job;
	const struct etm_chunk *chunk;
};

static int print_packet(void *arg, size_t offset, const char *text)
{
	const struct dump *dump = arg;

	if (!bytes_printf(&dump->job->text, "\tIdx:%" PRIu64 "; ID:%x;\t%s\n",
			  dump->chunk->offset + offset, dump->chunk->trace_id, text))
		return -ENOMEM;
	return job_drain_text(dump->job);
}

static bool print_heading(struct bytes *text, const struct etm_plan *plan,
			  const struct etm_chunk *chunk)
{
	const struct etm_unit *unit = &plan->units.items[chunk->unit];

	return bytes_printf(text, ". ... CoreSight %s trace data: chunk %u, trace ID %#x",
			    etm_protocol_name(unit->tracer.protocol), chunk->buffer,
			    chunk->trace_id) &&
	       (unit->cpu < 0 || bytes_printf(text, ", CPU %d", unit->cpu)) &&
	       bytes_printf(text, "\n");
}

static int dump_chunk(struct source_worker *worker, struct job *job)
{
	const struct etm_plan *plan = worker->source->state;
	const struct etm_chunk *chunk = &plan->chunks.items[job->number];
	bool follows_on = chunk->offset && chunk[-1].unit == chunk->unit;
	struct etm_cache *cache = etm_cache_of(worker);
	struct etm_stream stream;

	if (!cache || !etm_chunk_stream(plan, chunk, &cache->scratch, &stream) ||
	    (!follows_on && !print_heading(&job->text, plan, chunk)))
		return -ENOMEM;
	worker->bytes_read += chunk->size;
	return etm_dump(&stream, print_packet, &(struct dump){ job, chunk });
}

const char *source_decoder(const struct tally *tally)
{
	if (tally->fast_bytes)
		return tally->opencsd_bytes ? "fast path and OpenCSD" : "fast path";
	return tally->opencsd_bytes ? "OpenCSD" : NULL;
}

const char *source_opencsd_version(void)
{
	return etm_opencsd_version();
}

static bool notes(const struct source *source, const struct tally *tally, struct bytes *lines)
{
	const struct etm_plan *plan = source->state;
	const u64 *counts = source->input->recording.record_counts;
	bool several_threads = counts[PERF_RECORD_COMM] > 1 || counts[PERF_RECORD_FORK];

	if (tally->replaced_code &&
	    !bytes_printf(
		    lines,
		    "note: a thread ran a new program at the addresses of its old one within one AUX record; with no times on perf's clock, all of that trace was read as the new one's\n"))
		return false;
	if (plan->ids_work || !plan->periods.nr || plan->buffers.items->ring_cpu < 0 ||
	    !several_threads || counts[PERF_RECORD_SWITCH] || counts[PERF_RECORD_SWITCH_CPU_WIDE])
		return true;
	return bytes_printf(
		lines,
		"note: there are no context IDs and no switch records, so trace goes to the thread that ended its AUX record, and may be another's\n");
}

static bool claims(const struct source *source)
{
	return source->input->snapshot || source->input->recording.aux_kind == AUXTRACE_CORESIGHT;
}

static int open_source(struct source *source, struct pmukit_error *err)
{
	const struct etm_plan *plan;
	int ret;

	source->offers = OFFERS_RANGES | OFFERS_BRANCHES | OFFERS_STACKS;
	ret = etm_plan_open(source, err);
	if (ret)
		return ret;
	plan = source->state;
	source->untimed = true;
	array_for_each(unit, &plan->units) {
		source->untimed &= !etm_has_timestamps(&unit->tracer);
		if (etm_counts_cycles(&unit->tracer))
			source->offers |= OFFERS_CYCLES;
	}
	return 0;
}

const struct source_type etm_source = {
	.name = "etm",
	.title = "ETM trace",
	.unit = "Instructions",
	.pmu = "cs_etm",
	.if_simulated = "control flow is real, but a test PMU wrote the trace",
	.fields = fields,
	.text_fields = "time,cpu,tid,kind,start,end,instructions,branch,taken,symbol",
	.claims = claims,
	.open = open_source,
	.close = etm_plan_close,
	.advance = etm_plan_advance,
	.reader_new = etm_reader_new,
	.reader_free = etm_reader_free,
	.start = etm_reader_start,
	.read = etm_reader_read,
	.drain = etm_reader_drain,
	.worker_free = etm_cache_free,
	.dump = dump_chunk,
	.notes = notes,
	.exception_name = exception_name,
};
