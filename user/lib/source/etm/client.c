// SPDX-License-Identifier: MIT
#include <wire/a64.h>

#include "input/live.h"
#include "input/snapshot.h"
#include "source/etm/client.h"
#include "source/etm/threads.h"

struct latest_scope {
	struct scope_key {
		u32 unit;
		s32 tid;
		u32 period; /* its index + 1, if the context depends on the address */
		u8 el;
		u8 security;
		u8 trace_id;
		bool in_times; /* of the worker */
	} key;
	u32 scope; /* its index + 1 */
};

struct etm_cache *etm_cache_of(struct source_worker *worker)
{
	struct etm_cache *cache = worker->state;

	if (cache)
		return cache;
	cache = calloc(1, sizeof(*cache));
	if (cache) {
		cache->latest = MAP_OF(struct latest_scope);
		cache->owners = MAP_OF(struct etm_owner);
	}
	worker->state = cache;
	return cache;
}

void etm_cache_clear(struct etm_cache *cache)
{
	etm_blocks_free(&cache->blocks);
	array_free(&cache->scopes);
	map_free(&cache->latest);
	map_free(&cache->owners);
}

void etm_cache_free(struct source_worker *worker)
{
	struct etm_cache *cache = worker->state;

	etm_cache_clear(cache);
	code_cache_free(&cache->functions);
	array_free(&cache->scratch);
	free(cache);
}

u64 etm_run_time(const struct etm_run *run, u64 timestamp)
{
	if (!timestamp)
		return NO_TIME;
	if (!run->unit->uses_perf_clock)
		return timestamp;
	return recording_time(&run->plan->input->recording, timestamp);
}

/* Without a time on the records' clock, all of a buffer counts as at its AUX record. */
u64 etm_run_when(const struct etm_run *run, u64 timestamp)
{
	if (timestamp && run->unit->uses_perf_clock && run->plan->input->recording.timed)
		return etm_run_time(run, timestamp);
	return run->buffer->when;
}

/* Until etm_run_attribute(), a context that depends on the address has its period as its space. */
static s32 space_of_period(u32 period)
{
	return -2 - (s32)period;
}

static u32 period_of_space(s32 space)
{
	return -2 - space;
}

static void open_scope(const struct etm_run *run, const struct scope_key *key,
		       struct etm_scope *scope, u64 when)
{
	const struct input *input = run->plan->input;
	const struct thread *thread = process_find_thread(input->processes, key->tid, when,
							  &scope->times);

	scope->context = (struct context){
		.comm = thread ? thread->comm : NULL,
		.cpu = run->unit->cpu,
		.pid = thread ? thread->pid : -1,
		.tid = key->tid,
		.space = thread && thread->pid >= 0 ? thread->pid : key->tid,
	};
	if (key->period)
		scope->context.space = space_of_period(key->period - 1);
	run->cache->has_doubts |= key->period || (key->tid < 0 && run->plan->periods.nr);
	scope->el = key->el;
	scope->trace_id = key->trace_id;
	if (input->snapshot)
		scope->context.space = snapshot_space(key->security, key->el);
	else
		scope->is_guest = key->el == 1 && etm_has_thread_in_vmid(run->plan, run->unit);
}

/* Without times, trace from before an exec shares its AUX record with trace from after it. */
static bool may_span_exec(struct etm_run *run, s32 tid, u64 when)
{
	if (when != run->buffer->when || !run->plan->periods.nr || tid < 0)
		return false;
	if (tid != run->asked_tid)
		run->thread_changed = etm_thread_changed(run->plan, run->chunk, tid);
	run->asked_tid = tid;
	return run->thread_changed;
}

static u32 locate(void *arg, const struct etm_state *state)
{
	struct etm_run *run = arg;
	struct etm_cache *cache = run->cache;
	u64 time = etm_run_time(run, state->timestamp), when = etm_run_when(run, state->timestamp);
	bool in_doubt;
	s32 tid = etm_thread(run->plan, run->chunk, state, when, &in_doubt);
	struct scope_key key = {
		.unit = run->chunk->unit,
		.tid = tid,
		.period = in_doubt || may_span_exec(run, tid, when) ? run->chunk->period + 1 : 0,
		.el = state->el,
		.security = state->security,
		.trace_id = run->chunk->trace_id,
		.in_times = time != NO_TIME && span_holds(&run->worker->times, time),
	};
	struct latest_scope *latest = map_get(&cache->latest, &key);
	struct etm_scope *scope;

	if (!latest)
		return ETM_NO_SCOPE;
	if (!latest->scope || !span_holds(&cache->scopes.items[latest->scope - 1].times, when)) {
		scope = array_add(&cache->scopes);
		if (!scope)
			return ETM_NO_SCOPE;
		open_scope(run, &key, scope, when);
		latest->scope = cache->scopes.nr;
	}
	scope = &cache->scopes.items[latest->scope - 1];
	scope->time = time;
	scope->when = when;
	return latest->scope - 1;
}

static bool read_live_code(void *arg, u32 index, u64 address, struct etm_code *code)
{
	struct etm_run *run = arg;
	const struct pmukit_etm_source *owner = &run->plan->input->live->etm;
	size_t room = min(sizeof(run->live_code) - 1, UINT64_MAX - address) + 1;
	size_t size = owner->read_memory(owner->arg, run->cache->scopes.items[index].context.tid,
					 address, run->live_code, room);

	*code = (struct etm_code){ .start = address,
				   .size = min(size, room),
				   .bytes = run->live_code };
	return size;
}

static struct mapping_answer find_code(struct etm_run *run, struct etm_scope *scope, u64 address)
{
	const struct etm_owner *owner;
	struct mapping_answer answer;

	if (scope->context.space >= PROCESS_KERNEL) {
		/* The latest timestamp can be older than the mapping of the code that follows it. */
		answer = process_find_mapping_from(run->plan->input->processes,
						   scope->context.space, scope->when, address);
		span_narrow(&scope->times, answer.times);
		return answer;
	}
	owner = etm_owner(run->plan, &run->cache->owners, period_of_space(scope->context.space),
			  scope->context.tid, address);
	if (!owner) {
		run->worker->tally.out_of_memory = true;
		return (struct mapping_answer){};
	}
	if (scope->context.tid < 0)
		run->code_in_doubt |= owner->code_in_doubt;
	else
		run->worker->tally.replaced_code |= owner->code_in_doubt;
	return (struct mapping_answer){ .mapping = owner->context.mapping,
					.addresses = owner->addresses };
}

static bool read_mapped_code(void *arg, u32 index, u64 address, struct etm_code *code)
{
	struct etm_run *run = arg;
	struct etm_scope *scope = &run->cache->scopes.items[index];
	struct mapping_answer answer;
	struct code whole;
	u64 last;

	code->source = NULL;
	if (scope->is_guest)
		return false;
	answer = find_code(run, scope, address);
	code->source = answer.mapping;
	if (!answer.mapping || !mapping_code(answer.mapping, address, &whole))
		return false;

	last = min(whole.start + whole.size - 1, answer.addresses.last);
	code->start = max(whole.start, answer.addresses.first);
	code->size = last - code->start + 1;
	code->bytes = whole.bytes + (code->start - whole.start);
	return true;
}

/* Without memory for the answer, the block's ranges are simply not joined. */
static u32 region_of(void *arg, const struct etm_block *block)
{
	struct code_cache *functions = &((struct etm_run *)arg)->cache->functions;
	struct location location = mapping_location(block->source, block->start, NULL, NULL);
	const struct code_span *span = NULL;

	if (functions->slots || code_cache_init(functions, CODE_OF_FRAMES, 0))
		span = code_find(functions, location);
	location.address += (block->instructions - 1) * (u64)A64_INSN_SIZE;
	return span && code_holds(&span->key, location) ? map_index(&functions->spans, span) : 0;
}

static void blame_code(struct loss_key *key, const struct mapping *mapping)
{
	enum image_status status;

	if (!mapping)
		return;
	key->subject = image_path(mapping->image);
	status = image_status(mapping->image);
	if (status == IMAGE_MISSING || status == IMAGE_NO_CODE)
		key->reason = LOSS_MISSING_PROGRAM;
	else if (status == IMAGE_WRONG)
		key->reason = LOSS_WRONG_PROGRAM;
}

static void lose(struct etm_run *run, const struct etm_usage *usage)
{
	static const enum loss_reason reasons[] = {
		[ETM_USE_NO_SYNC] = LOSS_NO_SYNC,	  [ETM_USE_DAMAGED] = LOSS_DAMAGED,
		[ETM_USE_UNFINISHED] = LOSS_UNFINISHED,	  [ETM_USE_NO_CODE] = LOSS_UNMAPPED,
		[ETM_USE_UNSUPPORTED] = LOSS_UNSUPPORTED, [ETM_USE_OVERFLOW] = LOSS_OVERFLOW,
		[ETM_USE_WRONG_CODE] = LOSS_WRONG_CODE,
	};
	struct loss loss = {
		.key = { .chunk = run->chunk->buffer,
			 .cpu = run->unit->cpu,
			 .reason = reasons[usage->use] },
		.count = 1,
		.bytes = usage->bytes,
		.time = run->buffer->time,
	};

	/* The time of an AUX record is better than ticks, as it suits the other losses. */
	if (usage->timestamp && (run->unit->uses_perf_clock || loss.time == NO_TIME))
		loss.time = etm_run_time(run, usage->timestamp);
	if (usage->use == ETM_USE_NO_CODE || usage->use == ETM_USE_WRONG_CODE)
		blame_code(&loss.key, usage->source);
	if (usage->use == ETM_USE_NO_CODE && !usage->source && run->code_in_doubt)
		loss.key.reason = LOSS_NO_PROCESS;
	if (usage->use == ETM_USE_UNSUPPORTED)
		loss.key.subject = "ETM trace of data or of conditional instructions";
	tally_lose(&run->worker->tally, &loss);
}

static void account(void *arg, const struct etm_usage *usage)
{
	struct etm_run *run = arg;

	if (usage->use == ETM_USE_DECODED)
		run->worker->tally.decoded += usage->bytes;
	else if (usage->use == ETM_USE_PADDING)
		run->worker->tally.padding += usage->bytes;
	else
		lose(run, usage);
}

int etm_run_init(struct etm_run *run, struct source_worker *worker, bool counting)
{
	const struct source *source = worker->source;
	struct etm_client client = {
		.locate = locate,
		.read = source->input->live ? read_live_code : read_mapped_code,
		.account = account,
		.arg = run,
		.region = worker->needs & NEED_STACKS ? region_of : NULL,
		.counting = counting,
		.opencsd = source->options.opencsd,
	};

	*run = (struct etm_run){ .worker = worker,
				 .plan = source->state,
				 .cache = etm_cache_of(worker) };
	if (!run->cache)
		return -ENOMEM;
	client.blocks = &run->cache->blocks;
	run->decoder = etm_decoder_new(&client);
	return run->decoder ? 0 : -ENOMEM;
}

int etm_run_start(struct etm_run *run, const struct etm_chunk *chunk)
{
	const struct etm_plan *plan = run->plan;
	struct etm_stream stream;

	run->chunk = chunk;
	run->code_in_doubt = false;
	run->asked_tid = -1;
	run->buffer = &plan->buffers.items[chunk->buffer];
	run->unit = &plan->units.items[chunk->unit];
	/* A running program may have changed since its last AUX record. */
	if (plan->input->live)
		etm_cache_clear(run->cache);
	if (!etm_chunk_stream(plan, chunk, &run->unpacked, &stream))
		return -ENOMEM;
	stream.joins = run->worker->needs & ALLOW_JOINED_RANGES;
	etm_decoder_start(run->decoder, &stream);
	return 0;
}

int etm_run_step(struct etm_run *run, size_t bytes, struct etm_step *step)
{
	struct source_worker *worker = run->worker;
	int ret = etm_decoder_step(run->decoder, bytes, step);

	worker->tally.opencsd_bytes += step->opencsd_bytes;
	worker->tally.fast_bytes += step->bytes - step->opencsd_bytes;
	worker->bytes_read += step->bytes;
	return ret;
}

static void find_owner(struct etm_run *run, struct sample *sample)
{
	const struct etm_owner *owner = etm_owner(run->plan, &run->cache->owners,
						  period_of_space(sample->context.space),
						  sample->context.tid, sample->address);
	struct context *context = &sample->context;

	run->worker->tally.out_of_memory |= !owner;
	context->space = -1;
	if (!owner)
		return;
	context->comm = owner->context.comm;
	context->pid = owner->context.pid;
	context->tid = owner->context.tid;
	context->space = owner->context.space;
	sample->when = owner->when;
}

void etm_run_attribute(struct etm_run *run, struct sample *samples, size_t nr)
{
	bool is_loss = recording_names_threads(&run->plan->input->recording);

	for (struct sample *sample = samples; sample < samples + nr; sample++) {
		struct loss_key key = { .cpu = sample->context.cpu, .reason = LOSS_NO_THREAD };

		if (sample->context.space < PROCESS_KERNEL)
			find_owner(run, sample);
		if (sample->context.tid < 0 && sample->kind == SAMPLE_RANGE && is_loss)
			tally_lose(&run->worker->tally,
				   &(struct loss){ key, sample_weight(sample), 0, NO_TIME });
	}
}

void etm_run_free(struct etm_run *run)
{
	etm_decoder_free(run->decoder);
	array_free(&run->unpacked);
}
