// SPDX-License-Identifier: MIT
/* Ordinary samples, PERF_RECORD_SAMPLE, as a source. It reads those of one event. */
#include "source/context.h"
#include "source/field.h"
#include "source/perf/data_source.h"
#include "source/perf/events.h"
#include "source/perf/plan.h"

#define MEMORY_TYPES (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC)

/* In a call chain, this and a cookie stand for the user's part, which a later record has. */
#define CONTEXT_USER_DEFERRED ((u64)-640)

#define BRANCH_MISPREDICTED	    BIT(0)
#define BRANCH_PREDICTED	    BIT(1)
#define BRANCH_ON_WRONG_PATH(flags) (((flags) >> 24 & 3) == 1)

#define DATA_SOURCE_BITS 6

/* What the readers of one worker share. */
struct caches {
	struct context_cache contexts;
	struct {
		u64 word;
		u32 traits;
	} data_sources[1 << DATA_SOURCE_BITS];
};

struct reader {
	struct source_worker *worker;
	const struct perf_plan *plan;
	struct caches *caches;
	const struct perf_chunk *chunk;
	struct perfdata_blob bytes;
	size_t next_period;

	/* The latest sample, and those of its branches that have yet to be given. */
	struct sample sample;
	struct context_query query;
	bool has_runs; /* no filter left branches out, so code ran straight between them */
	bool counted; /* one of its branches was given, and stands for it in the totals */
	struct perfdata_blob branches;
};

static void *reader_new(struct source_worker *worker)
{
	struct caches *caches = worker->state;
	struct reader *reader;

	if (!caches) {
		caches = calloc(1, sizeof(*caches));
		if (!caches)
			return NULL;
		worker->state = caches;
	}
	reader = calloc(1, sizeof(*reader));
	if (reader) {
		reader->worker = worker;
		reader->plan = worker->source->state;
		reader->caches = caches;
	}
	return reader;
}

static void worker_free(struct source_worker *worker)
{
	free(worker->state);
}

static int start(void *arg, size_t number, bool follows __maybe_unused)
{
	struct reader *reader = arg;
	const struct perf_chunk *chunk = &reader->plan->chunks.items[number];

	reader->chunk = chunk;
	reader->bytes.data = perf_plan_bytes(reader->plan, chunk->unpacked, chunk->offset);
	reader->bytes.size = chunk->size;
	reader->next_period = chunk->first_period;
	reader->worker->bytes_read += chunk->size;
	return 0;
}

static void put_context(struct reader *reader, struct sample *sample)
{
	sample->context = context_find(&reader->caches->contexts, reader->worker->source->input,
				       reader->query, sample->when, sample->address)
				  ->context;
}

static u32 data_source_of(struct caches *caches, u64 word)
{
	size_t index = word * 0x9e3779b97f4a7c15 >> (64 - DATA_SOURCE_BITS);

	if (caches->data_sources[index].word != word) {
		caches->data_sources[index].word = word;
		caches->data_sources[index].traits = perf_data_source_traits(word);
	}
	return caches->data_sources[index].traits;
}

/* The kernel writes 0 for an address or a weight that it does not know. */
static void put_memory(struct reader *reader, struct sample *sample,
		       const struct perfdata_sample *from, u64 sample_type)
{
	bool has_parts = sample_type & PERF_SAMPLE_WEIGHT_STRUCT;

	sample->latency = has_parts ? (u32)from->weight : min(from->weight, UINT32_MAX);
	sample->traits = data_source_of(reader->caches, from->data_source);
	if (sample->latency)
		sample->traits |= BIT(TRAIT_LATENCY);
	if (sample->traits & (BIT(TRAIT_LOAD) | BIT(TRAIT_STORE)))
		sample->flags |= SAMPLE_HAS_OPERATION;
	sample->va = from->address;
	sample->pa = from->physical_address;
	sample->flags |= (sample->va ? SAMPLE_HAS_VA : 0) | (sample->pa ? SAMPLE_HAS_PA : 0);
}

static void keep_sample(struct reader *reader, const struct perfdata_layout *layout,
			const struct perfdata_sample *from, u16 misc)
{
	static const u8 modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = MODE_KERNEL,
		[PERF_RECORD_MISC_USER] = MODE_USER,
		[PERF_RECORD_MISC_GUEST_KERNEL] = MODE_GUEST,
		[PERF_RECORD_MISC_GUEST_USER] = MODE_GUEST,
	};
	const struct recording *recording = &reader->worker->source->input->recording;
	u16 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct sample *sample = &reader->sample;

	reader->query = (struct context_query){
		.cpu = from->cpu, .tid = from->tid, .pid = from->pid, .mode = modes[mode]
	};
	sample->address = from->ip;
	sample->time = from->time;
	sample->when = recording->timed ? from->time : reader->chunk->times.first;
	sample->order = sample->when;
	sample->count = 1;
	sample->instructions = 1;
	sample->flags = 0;
	sample->kind = SAMPLE_EVENT;
	/* A kernel may run at EL1 or at EL2, and a sample does not say which. */
	sample->el = mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_GUEST_USER ? 0 :
											    NO_EL;
	sample->period = from->period;
	sample->record = modes[mode] == MODE_GUEST ? NULL : from->chain;
	put_memory(reader, sample, from, layout->sample_type);
	put_context(reader, sample);
	reader->worker->tally.records++;

	reader->branches = from->branches;
	reader->has_runs = layout->branch_type & PERF_SAMPLE_BRANCH_ANY;
}

/* False at the chunk's end. */
static bool next_sample(struct reader *reader)
{
	struct perf_event_header header;

	while (blob_take(&reader->bytes, &header, sizeof(header)) &&
	       header.size >= sizeof(header)) {
		struct perfdata_blob body = { reader->bytes.data, header.size - sizeof(header) };
		const struct perfdata_layout *layout;
		struct perfdata_sample from;

		if (!blob_skip(&reader->bytes, body.size))
			break;
		layout = header.type == PERF_RECORD_SAMPLE ? perf_plan_layout(reader->plan, body) :
							     NULL;
		if (!layout || !perfdata_parse_sample(layout, body, &from))
			continue;
		if (perfdata_has_counters(layout)) {
			if (reader->next_period == reader->plan->periods.nr)
				break;
			from.period = reader->plan->periods.items[reader->next_period++];
			if (!from.period)
				continue;
		}
		keep_sample(reader, layout, &from, header.misc);
		return true;
	}
	reader->bytes.size = 0;
	return false;
}

/* The oldest branch comes first. Arm's BRBE writes 0 for an end that the user may not see. */
static bool next_branch(struct reader *reader, struct sample *sample, bool is_first)
{
	const u8 *entry;
	u64 flags;

	reader->branches.size -= sizeof(struct perf_branch_entry);
	entry = reader->branches.data + reader->branches.size;
	flags = get_le64(entry + 2 * sizeof(u64));
	*sample = reader->sample;
	sample->address = get_le64(entry);
	sample->target = get_le64(entry + sizeof(u64));
	sample->prev_target = NO_ADDRESS;
	if (!is_first && reader->has_runs)
		sample->prev_target =
			get_le64(entry + sizeof(struct perf_branch_entry) + sizeof(u64)) ?:
											   NO_ADDRESS;
	sample->kind = SAMPLE_BRANCH;
	sample->latency = 0;
	sample->record = NULL;
	sample->flags = SAMPLE_HAS_OPERATION | SAMPLE_HAS_PREV_TARGET |
			(sample->target ? SAMPLE_HAS_TARGET : 0);
	sample->traits = BIT(TRAIT_BRANCH) | BIT(TRAIT_TAKEN);
	if (BRANCH_ON_WRONG_PATH(flags))
		sample->traits |= BIT(TRAIT_SPECULATED);
	else if (flags & (BRANCH_MISPREDICTED | BRANCH_PREDICTED))
		sample->traits |= BIT(TRAIT_OUTCOME) |
				  (flags & BRANCH_MISPREDICTED ? BIT(TRAIT_MISPREDICT) : 0);
	/* A branch may be in another mode than its sample. */
	if (reader->query.mode != MODE_GUEST)
		reader->query.mode = MODE_UNKNOWN;
	put_context(reader, sample);
	return sample->address;
}

static int read_branches(struct reader *reader, struct sample *samples, size_t room)
{
	size_t nr = 0;

	while (nr < room) {
		bool is_first = !reader->branches.size;

		if (is_first && !next_sample(reader))
			break;
		if (!reader->branches.size)
			continue;
		if (is_first)
			reader->counted = false;
		if (!next_branch(reader, &samples[nr], is_first))
			continue;
		samples[nr++].flags |= reader->counted ? SAMPLE_CONTINUED : 0;
		reader->counted = true;
	}
	return nr;
}

static int read_samples(void *arg, struct sample *samples, size_t room)
{
	struct reader *reader = arg;
	size_t nr = 0;

	if (reader->worker->needs & NEED_BRANCHES &&
	    reader->worker->source->offers & OFFERS_BRANCHES)
		return read_branches(reader, samples, room);
	while (nr < room && next_sample(reader))
		samples[nr++] = reader->sample;
	return nr;
}

static const u8 *deferred_chain(const struct perf_plan *plan, u64 cookie)
{
	const struct deferred_chain *chain = map_find(&plan->deferred, &cookie);

	return chain ? perf_plan_bytes(plan, chain->unpacked, chain->offset) : NULL;
}

/*
 * A marker gives the mode of the addresses after it. The first of those is where that mode was
 * interrupted, which for the sample's own mode is the sample again. The rest are return addresses.
 */
static size_t callers(const struct source *source, const struct sample *sample, u64 *addresses,
		      size_t room)
{
	const u8 *word = sample->record;
	u64 left = word ? get_le64(word) : 0, mode = 0;
	bool is_first = true, is_exact = true;
	size_t nr = 0;

	while (left-- && nr < room) {
		u64 address = get_le64(word += sizeof(u64));

		if (address == CONTEXT_USER_DEFERRED && mode != (u64)PERF_CONTEXT_USER) {
			word = left ? deferred_chain(source->state, get_le64(word + sizeof(u64))) :
				      NULL;
			left = word ? get_le64(word) : 0;
			address = PERF_CONTEXT_USER;
		}
		if (address >= (u64)PERF_CONTEXT_MAX) {
			if (address < (u64)PERF_CONTEXT_USER)
				break;
			is_exact |= address != mode;
			mode = address;
			continue;
		}
		if (address && (!is_first || (mode == (u64)PERF_CONTEXT_USER && sample->el)))
			addresses[nr++] = address - !is_exact;
		is_first = is_exact = false;
	}
	return nr;
}

/* With counters, the samples are those of the group's leader. */
static struct perfdata_layout layout_of_samples(const struct perf_plan *plan)
{
	struct perfdata_layout layout = plan->layouts.items[plan->event];

	for (size_t i = plan->event; plan->periods.nr && i-- && !layout.period;)
		layout = plan->layouts.items[i];
	return layout;
}

static bool notes(const struct source *source, const struct tally *tally __maybe_unused,
		  struct bytes *lines)
{
	if (!(layout_of_samples(source->state).sample_type & PERF_SAMPLE_STACK_USER))
		return true;
	return bytes_printf(
		lines,
		"note: these samples need DWARF unwinding, which pmukit does not do, so their stacks lack the user's callers. Cure: build with frame pointers, and record call chains by them\n");
}

static bool claims(const struct source *source)
{
	return source->options.samples && source->events.nr;
}

static int open_source(struct source *source, struct pmukit_error *err)
{
	const char *wanted = source->options.event;
	struct sampled_event *event = wanted ? perf_find_event(source, wanted) :
					       source->events.items;
	int ret = perf_plan_open(source, event->index, err);
	struct perfdata_layout layout;

	if (ret)
		return ret;
	event->chosen = true;
	layout = layout_of_samples(source->state);
	source->offers = OFFERS_PERIODS;
	if (layout.sample_type & (MEMORY_TYPES | PERF_SAMPLE_ADDR))
		source->offers |= OFFERS_OPERATIONS;
	if (layout.sample_type & PERF_SAMPLE_CALLCHAIN)
		source->offers |= OFFERS_STACKS;
	if (layout.sample_type & PERF_SAMPLE_BRANCH_STACK &&
	    !(layout.branch_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		source->offers |= OFFERS_BRANCHES;
	source->no_stacks = "these samples have no call chains; record with them";
	return 0;
}

DEFINE_FIELD(period, CELL_NUMBER, 10, 0, sample->period);

static const struct field *const fields[] = {
	&time_field, &cpu_field, &pid_field,	     &tid_field,    &comm_field, &pc_field,
	&el_field,   &dso_field, &symbol_field,	     &period_field, &op_field,	 &total_lat_field,
	&va_field,   &pa_field,	 &source_name_field, NULL,
};

const struct source_type perf_source = {
	.name = "samples",
	.title = "Samples",
	.unit = "Samples",
	.if_simulated =
		"addresses are real, but counts, weights and data sources come from a model",
	.fields = fields,
	.text_fields = "time,cpu,tid,comm,period,pc,dso,symbol",
	.claims = claims,
	.open = open_source,
	.close = perf_plan_close,
	.reader_new = reader_new,
	.reader_free = free,
	.start = start,
	.read = read_samples,
	.worker_free = worker_free,
	.callers = callers,
	.notes = notes,
};
