// SPDX-License-Identifier: MIT
#include "base/ranks.h"
#include "base/text.h"
#include "input/aux.h"
#include "input/live.h"
#include "source/spe/plan.h"
#include "spe/record.h"

#define CHUNK_BYTES (256 << 10)

struct cpu_midr {
	s32 key;
	u64 midr;
};

/* The walk through the spans of one ring. */
struct ring_walk {
	struct spe_plan *plan;
	struct input *input;
	size_t first_span;
	u64 last_when; /* of the latest AUX record */
	bool has_snapshots;
	const struct aux_buffer *buffer; /* the latest */
	u64 repeated; /* its first bytes, which the one before it has too */
};

static void read_cpuid(struct spe_plan *plan, const struct perfdata *file)
{
	const char *cpuid = perfdata_string(file, FEATURE_CPUID);

	if (!cpuid || text_to_u64(cpuid, &plan->common_midr))
		plan->common_midr = 0;
}

static bool read_midrs(struct spe_plan *plan, const struct recording *recording)
{
	const u64 *words = recording->aux_info.items;
	size_t nr = recording->aux_info.nr, step;

	plan->midrs = MAP_OF(struct cpu_midr);
	read_cpuid(plan, &recording->file);
	if (nr < SPE_INFO_WORDS || words[SPE_INFO_HEADER_WORDS] > nr || !words[SPE_INFO_CPUS])
		return true;
	step = (nr - words[SPE_INFO_HEADER_WORDS]) / words[SPE_INFO_CPUS];
	for (size_t at = words[SPE_INFO_HEADER_WORDS]; step > SPE_CPU_MIDR && at + step <= nr;
	     at += step) {
		s32 cpu = words[at + SPE_CPU_NUMBER];
		struct cpu_midr *entry;

		if (words[at + SPE_CPU_MAGIC] != SPE_INFO_MAGIC)
			break;
		entry = map_get(&plan->midrs, &cpu);
		if (!entry)
			return false;
		entry->midr = words[at + SPE_CPU_MIDR];
		if (plan->midrs.nr == 1)
			plan->common_midr = entry->midr;
		else if ((plan->common_midr ^ entry->midr) & SPE_MODEL_MASK)
			plan->common_midr = 0;
	}
	return true;
}

u64 spe_plan_midr(const struct spe_plan *plan, s32 cpu)
{
	const struct cpu_midr *entry = plan->common_midr ? NULL : map_find(&plan->midrs, &cpu);

	return entry ? entry->midr : plan->common_midr;
}

/* With no timestamps, only a thread that had the ring to itself for the whole span is known. */
static s32 guess_thread(const struct ring_walk *walk, const struct aux_buffer *buffer,
			const struct aux_record *aux)
{
	const struct switches *switches = &walk->input->recording.switches;
	struct traced_period period = {
		.cpu = buffer->cpu,
		.writer = aux ? aux->tid : -1,
		.times = { walk->last_when, aux ? aux->when : PROCESS_LATEST },
		.starts_anew = true,
	};

	if (switches_know_cpu(switches, buffer->cpu))
		return switches_only_thread(switches, period);
	/* The kernel ends a task's AUX record before the task leaves the CPU. */
	if (buffer->tid >= 0 && period.writer > 0)
		return period.writer;
	return buffer->tid;
}

/* Whether a buffer that is really @size bytes long would have been padded to look as it does. */
static bool is_padded_from(const struct aux_buffer *buffer, u64 size)
{
	static const u8 zeros[8];

	return size <= buffer->size && buffer->size - size < sizeof(zeros) &&
	       (size == buffer->size || !memcmp(buffer->data + size, zeros, buffer->size - size));
}

/*
 * How many bytes at the start of @buffer an earlier snapshot has: perf saves all of a ring that has
 * wrapped, each time. The driver's offsets hold only modulo the ring's size, a power of two, so the
 * bytes have to confirm what they suggest.
 */
static u64 repeated_bytes(const struct aux_buffer *before, const struct aux_buffer *buffer)
{
	u64 mask = UINT64_MAX >> __builtin_clzll((buffer->size - 1) | 1);

	for (u64 size = before->size; size && is_padded_from(before, size); size--) {
		u64 distance = before->offset + size - buffer->offset;
		u64 repeated = ((distance - 1) & mask) + 1, shared = min(repeated, size);

		if (!distance)
			break;
		if (repeated && repeated <= buffer->size &&
		    !memcmp(before->data + size - shared, buffer->data + repeated - shared, shared))
			return repeated;
	}
	return 0;
}

static bool add_span(struct ring_walk *walk, const struct aux_span *from)
{
	const struct aux_record *aux = from->record;
	const struct aux_buffer *buffer = from->buffer;
	struct spe_plan *plan = walk->plan;
	u64 start;

	if (walk->has_snapshots && walk->buffer && buffer != walk->buffer)
		walk->repeated = repeated_bytes(walk->buffer, buffer);
	walk->buffer = buffer;
	start = from->kind == AUX_ROUNDING ? from->end : max(from->start, walk->repeated);
	start = min(start, from->end);
	walk->input->tally.padding += start - from->start;

	if (start < from->end) {
		struct spe_span *span = array_add(&plan->spans);

		if (!span)
			return false;
		*span = (struct spe_span){
			.bytes = { buffer->data, buffer->data + start, buffer->data + from->end },
			.time = aux ? aux->time : NO_TIME,
			.order = walk->last_when,
			.when = aux ? aux->when : PROCESS_LATEST,
			.guessed_tid = guess_thread(walk, buffer, aux),
			.buffer_tid = buffer->tid,
			.cpu = buffer->cpu,
		};
	}
	/* A record's flags and time are those of its end. */
	if (!aux || from->skipped + from->end - from->start < aux->size)
		return true;
	if (aux->flags & PERF_AUX_FLAG_PARTIAL && plan->spans.nr > walk->first_span)
		plan->spans.items[plan->spans.nr - 1].partial = true;
	walk->last_when = aux->when;
	return true;
}

/* Make a stream of the spans from @first_span on. */
static bool add_stream(struct source *source, struct spe_plan *plan, size_t first_span)
{
	size_t first_chunk = plan->chunks.nr, skip = 0;

	for (size_t i = first_span; i < plan->spans.nr; i++) {
		const struct spe_bytes *bytes = &plan->spans.items[i].bytes;
		size_t size = bytes->end - bytes->at;

		/* A live ring's end may come with no bytes, and still needs a chunk. */
		for (; skip < size || plan->chunks.nr == first_chunk; skip += CHUNK_BYTES) {
			struct spe_chunk *chunk = array_add(&plan->chunks);

			if (!chunk)
				return false;
			chunk->from = (struct spe_position){ i, bytes->at + skip };
			chunk->last_span = plan->spans.nr - 1;
		}
		skip -= size;
	}
	if (plan->chunks.nr == first_chunk)
		return true;
	plan->chunks.items[first_chunk].is_first = true;
	plan->chunks.items[plan->chunks.nr - 1].is_last = true;
	return source_add_stream(source, plan->chunks.nr);
}

static bool has_snapshots(const struct recording *recording)
{
	array_for_each(aux, &recording->aux_records) {
		if (aux->flags & PERF_AUX_FLAG_OVERWRITE)
			return true;
	}
	return false;
}

/* The rings of CPUs come first. Within a ring the file's order stays. */
static u64 ring_of(const struct aux_span *span)
{
	s64 ring = aux_ring(span->buffer->cpu, span->buffer->tid);

	return ring < 0 ? BIT(32) - ring : (u64)ring;
}

static bool add_rings(struct source *source, struct spe_plan *plan, const struct rank *ranks,
		      size_t nr, bool snapshots)
{
	for (size_t i = 0; i < nr;) {
		struct ring_walk walk = { .plan = plan,
					  .input = source->input,
					  .first_span = plan->spans.nr,
					  .has_snapshots = snapshots };

		for (u64 ring = ranks[i].weight; i < nr && ranks[i].weight == ring; i++) {
			if (!add_span(&walk, (const struct aux_span *)ranks[i].key))
				return false;
		}
		if (!add_stream(source, plan, walk.first_span))
			return false;
	}
	return true;
}

static bool make_streams(struct source *source, struct spe_plan *plan)
{
	struct input *input = source->input;
	bool snapshots = has_snapshots(&input->recording);
	struct aux_span_list spans = {};
	struct rank *ranks = NULL;
	bool ok;

	if (aux_match(&input->recording, snapshots ? AUX_SNAPSHOTS_UNPLACED : AUX_ALL_KEPT, &spans,
		      &input->tally))
		ranks = calloc(spans.nr + 1, sizeof(*ranks));
	for (size_t i = 0; ranks && i < spans.nr; i++)
		ranks[i] = (struct rank){ ~ring_of(&spans.items[i]), i, (u64 *)&spans.items[i] };
	ok = ranks && ranks_sort(ranks, spans.nr, spans.nr, NULL, NULL) &&
	     add_rings(source, plan, ranks, spans.nr, snapshots);
	free(ranks);
	array_free(&spans);
	return ok;
}

static const void *bytes_of(const struct source *source, size_t chunk)
{
	const struct spe_plan *plan = source->state;

	return plan->chunks.items[chunk].from.at;
}

static bool make_dump_jobs(struct source *source, struct spe_plan *plan)
{
	array_for_each(buffer, &source->input->recording.buffers) {
		if (!array_reserve(&plan->dump_jobs, DIV_ROUND_UP(buffer->size, SPE_DUMP_BYTES)))
			return false;
		for (u64 at = 0; at < buffer->size; at += SPE_DUMP_BYTES)
			plan->dump_jobs.items[plan->dump_jobs.nr++] = (struct spe_dump_job){ buffer,
											     at };
	}
	source->nr_dump_jobs = plan->dump_jobs.nr;
	return true;
}

int spe_plan_open(struct source *source, struct pmukit_error *err)
{
	struct spe_plan *plan = calloc(1, sizeof(*plan));

	source->state = plan;
	if (!plan || !read_midrs(plan, &source->input->recording) || !make_streams(source, plan) ||
	    !source_sort_chunks(source, bytes_of) || !make_dump_jobs(source, plan) ||
	    spe_survey(source, plan))
		return error_nomem(err);
	return 0;
}

int spe_plan_advance(struct source *source)
{
	const struct live_ring *ring = source->input->live;
	const u8 *data = ring->portion.items;
	struct spe_plan *plan = source->state;

	plan->spans.nr = 0;
	plan->chunks.nr = 0;
	if (!array_add(&plan->spans))
		return -ENOMEM;
	plan->spans.items[0] = (struct spe_span){
		.bytes = { data, data + ring->start, data + ring->portion.nr },
		.time = NO_TIME,
		.guessed_tid = -1,
		.buffer_tid = -1,
		.cpu = -1,
		.follows_on = ring->follows_on,
		.goes_on = ring->goes_on,
	};
	return add_stream(source, plan, 0) ? 0 : -ENOMEM;
}

void spe_plan_close(struct source *source)
{
	struct spe_plan *plan = source->state;

	if (!plan)
		return;
	array_free(&plan->spans);
	array_free(&plan->chunks);
	array_free(&plan->dump_jobs);
	map_free(&plan->midrs);
	free(plan);
}
