// SPDX-License-Identifier: MIT
#include "input/live.h"
#include "input/snapshot.h"
#include "source/etm/client.h"

struct latest_scope {
	struct scope_key {
		u32 unit;
		s32 tid;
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
	if (cache)
		cache->latest = MAP_OF(struct latest_scope);
	worker->state = cache;
	return cache;
}

void etm_cache_clear(struct etm_cache *cache)
{
	etm_blocks_free(&cache->blocks);
	array_free(&cache->scopes);
	map_free(&cache->latest);
}

void etm_cache_free(struct source_worker *worker)
{
	struct etm_cache *cache = worker->state;

	etm_cache_clear(cache);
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

/* A kernel at EL2 keeps the thread in CONTEXTIDR_EL2, which is traced as the VMID. */
static bool has_thread_in_vmid(const struct etm_run *run)
{
	const struct etm_tracer *tracer = &run->unit->tracer;
	/* Outside perf, a VMID without that option is only what its name says. */
	u32 bits = ETM_TRCCONFIGR_VMIDOPT | (run->plan->input->snapshot ? 0 : ETM_TRCCONFIGR_VMID);

	return etm_has_v4_packets(tracer) && tracer->config & bits;
}

static s32 traced_thread(const struct etm_run *run, const struct etm_state *state)
{
	bool in_vmid = state->has_vmid && has_thread_in_vmid(run);
	u32 id = in_vmid ? state->vmid : state->context_id;

	if (!(in_vmid || state->has_context_id) || id > INT32_MAX)
		return -1;
	/* The idle thread runs no user code: there, 0 is from a kernel that never sets the ID. */
	if (!id && !state->el)
		return -1;
	return id;
}

static s32 find_thread(const struct etm_run *run, const struct etm_state *state, u64 when)
{
	const struct etm_buffer *buffer = run->buffer;
	s32 tid = traced_thread(run, state), cpu = run->unit->cpu;
	s32 writer = buffer->cpu == cpu ? buffer->tid : -1;
	struct span times;

	if (tid >= 0)
		return tid;
	if (buffer->ring_cpu < 0 && buffer->ring_tid >= 0)
		return buffer->ring_tid;
	/* A thread that leaves the CPU writes its AUX record after its switch record. */
	if (when == buffer->when && writer >= 0)
		return writer;
	tid = recording_running(&run->plan->input->recording, cpu, when, &times);
	if (tid >= 0)
		return tid;
	return writer >= 0 ? writer : buffer->ring_tid;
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
	scope->el = key->el;
	scope->trace_id = key->trace_id;
	if (input->snapshot)
		scope->context.space = snapshot_space(key->security, key->el);
	else
		scope->is_guest = key->el == 1 && has_thread_in_vmid(run);
}

static u32 locate(void *arg, const struct etm_state *state)
{
	struct etm_run *run = arg;
	struct etm_cache *cache = run->cache;
	u64 time = etm_run_time(run, state->timestamp), when = etm_run_when(run, state->timestamp);
	struct scope_key key = {
		.unit = run->chunk->unit,
		.tid = find_thread(run, state, when),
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
	/* The latest timestamp can be older than the mapping of the code that follows it. */
	answer = process_find_mapping_from(run->plan->input->processes, scope->context.space,
					   scope->when, address);
	scope->times.first = max(scope->times.first, answer.times.first);
	scope->times.last = min(scope->times.last, answer.times.last);
	code->source = answer.mapping;
	if (!answer.mapping || !mapping_code(answer.mapping, address, &whole))
		return false;

	last = min(whole.start + whole.size - 1, answer.addresses.last);
	code->start = max(whole.start, answer.addresses.first);
	code->size = last - code->start + 1;
	code->bytes = whole.bytes + (code->start - whole.start);
	return true;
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
	};
	struct loss loss = {
		.key = { .chunk = run->chunk->buffer,
			 .cpu = run->unit->cpu,
			 .reason = reasons[usage->use] },
		.count = 1,
		.bytes = usage->bytes,
		.time = usage->timestamp ? etm_run_time(run, usage->timestamp) : run->buffer->time,
	};

	if (usage->use == ETM_USE_NO_CODE)
		blame_code(&loss.key, usage->source);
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
	run->buffer = &plan->buffers.items[chunk->buffer];
	run->unit = &plan->units.items[chunk->unit];
	/* A running program may have changed since its last AUX record. */
	if (plan->input->live)
		etm_cache_clear(run->cache);
	if (!etm_chunk_stream(plan, chunk, &run->unpacked, &stream))
		return -ENOMEM;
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

void etm_run_free(struct etm_run *run)
{
	etm_decoder_free(run->decoder);
	array_free(&run->unpacked);
}
