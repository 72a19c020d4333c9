// SPDX-License-Identifier: MIT
#include "trace/etm_reader.h"

#include "trace/snapshot.h"

#define MAX_SCOPES 65536

struct latest_scope {
	struct scope_key {
		u32 source;
		s32 tid;
		u8 el;
		u8 security;
		u8 trace_id;
		bool wanted;
	} key;
	u32 scope; /* its index + 1 */
};

const enum loss_reason etm_loss_reasons[] = {
	[ETM_USE_NO_SYNC] = LOSS_NO_SYNC,	  [ETM_USE_DAMAGED] = LOSS_DAMAGED,
	[ETM_USE_UNFINISHED] = LOSS_UNFINISHED,	  [ETM_USE_NO_CODE] = LOSS_UNMAPPED,
	[ETM_USE_UNSUPPORTED] = LOSS_UNSUPPORTED, [ETM_USE_OVERFLOW] = LOSS_OVERFLOW,
};

void etm_cache_init(struct etm_cache *cache)
{
	*cache = (struct etm_cache){ .latest = MAP_OF(struct latest_scope) };
}

bool etm_cache_full(const struct etm_cache *cache)
{
	return etm_blocks_full(&cache->blocks) || cache->scopes.nr > MAX_SCOPES;
}

void etm_cache_free(struct etm_cache *cache)
{
	etm_blocks_free(&cache->blocks);
	array_free(&cache->scopes);
	map_free(&cache->latest);
}

/* A kernel at EL2 keeps the thread in CONTEXTIDR_EL2, which is traced as the VMID. */
static bool has_thread_in_vmid(const struct etm_reader *reader)
{
	const struct etm_tracer *tracer = &reader->source->tracer;
	/* Outside perf, a VMID without that option is only what its name says. */
	u32 bits = ETM_TRCCONFIGR_VMIDOPT |
		   (etm_plan_of(reader->worker->trace)->snapshot ? 0 : ETM_TRCCONFIGR_VMID);

	return etm_has_v4_packets(tracer) && tracer->config & bits;
}

static s32 traced_thread(const struct etm_reader *reader, const struct etm_state *state)
{
	bool in_vmid = state->has_vmid && has_thread_in_vmid(reader);
	u32 id = in_vmid ? state->vmid : state->context_id;

	/* The idle thread runs no user code: there, 0 is from a kernel that never sets the ID. */
	if (!(in_vmid || state->has_context_id) || id > INT32_MAX || (!id && !state->el))
		return -1;
	return id;
}

static s32 find_thread(const struct etm_reader *reader, const struct etm_state *state, u64 when)
{
	const struct recording *recording = &reader->worker->trace->recording;
	const struct etm_chunk *chunk = reader->chunk;
	s32 tid = traced_thread(reader, state), cpu = reader->source->cpu;
	s32 writer = chunk->cpu == cpu ? chunk->tid : -1;
	struct span times;

	if (tid >= 0)
		return tid;
	if (chunk->ring_cpu < 0 && chunk->ring_tid >= 0)
		return chunk->ring_tid;
	/* A thread that leaves the CPU writes its AUX record after its switch record. */
	if (when == chunk->when && writer >= 0)
		return writer;
	tid = recording_running(recording, cpu, when, &times);
	if (tid >= 0)
		return tid;
	return writer >= 0 ? writer : chunk->ring_tid;
}

static void open_scope(const struct etm_reader *reader, const struct scope_key *key,
		       struct etm_scope *scope, u64 when)
{
	const struct trace *trace = reader->worker->trace;
	const struct thread *thread = process_find_thread(trace->processes, key->tid, when,
							  &scope->times);

	scope->place = (struct trace_place){
		.comm = thread ? thread->comm : NULL,
		.cpu = reader->source->cpu,
		.pid = thread ? thread->pid : -1,
		.tid = key->tid,
	};
	scope->wanted = key->wanted;
	scope->el = key->el;
	scope->trace_id = key->trace_id;
	if (etm_plan_of(trace)->snapshot) {
		scope->space = snapshot_space(key->security, key->el);
	} else {
		scope->space = scope->place.pid >= 0 ? scope->place.pid : key->tid;
		scope->is_guest = key->el == 1 && has_thread_in_vmid(reader);
	}
}

/* The time on the records' clock; without one, all of a chunk counts as at its AUX record. */
static u64 record_time(const struct etm_reader *reader, u64 timestamp, u64 otherwise)
{
	return timestamp && reader->source->uses_perf_clock &&
			       reader->worker->trace->recording.timed ?
		       etm_reader_time(reader, timestamp) :
		       otherwise;
}

static u32 locate(void *arg, const struct etm_state *state)
{
	struct etm_reader *reader = arg;
	struct etm_cache *cache = reader->cache;
	u64 when = record_time(reader, state->timestamp, reader->chunk->when);
	struct scope_key key = {
		.source = reader->piece->source,
		.tid = find_thread(reader, state, when),
		.el = state->el,
		.security = state->security,
		.trace_id = reader->piece->trace_id,
		.wanted = trace_wants_time(reader->worker->trace,
					   etm_reader_time(reader, state->timestamp)),
	};
	struct latest_scope *latest = map_get(&cache->latest, &key);

	if (!latest)
		return ETM_NO_SCOPE;
	if (!latest->scope || !span_holds(&cache->scopes.items[latest->scope - 1].times, when)) {
		struct etm_scope *scope = array_add(&cache->scopes);

		if (!scope)
			return ETM_NO_SCOPE;
		open_scope(reader, &key, scope, when);
		latest->scope = cache->scopes.nr;
	}
	cache->scopes.items[latest->scope - 1].when = when;
	return latest->scope - 1;
}

static bool read_code(void *arg, u32 index, u64 address, struct etm_code *code)
{
	struct etm_reader *reader = arg;
	struct etm_scope *scope = &reader->cache->scopes.items[index];
	struct mapping_answer answer;
	struct code whole;
	u64 last;

	code->source = NULL;
	if (scope->is_guest)
		return false;
	/* The latest timestamp can be older than the mapping of the code that follows it. */
	answer = process_find_mapping_from(reader->worker->trace->processes, scope->space,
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
	key->reason = LOSS_UNMAPPED;
	if (!mapping)
		return;
	key->subject = image_path(mapping->image);
	switch (image_status(mapping->image)) {
	case IMAGE_MISSING:
	case IMAGE_NO_CODE:
		key->reason = LOSS_MISSING_PROGRAM;
		break;
	case IMAGE_WRONG:
		key->reason = LOSS_WRONG_PROGRAM;
		break;
	default:
		break;
	}
}

static void account(void *arg, const struct etm_usage *usage)
{
	struct etm_reader *reader = arg;
	struct tally *tally = &reader->worker->tally;
	struct loss loss = {
		.key = { .chunk = reader->piece->chunk, .cpu = reader->source->cpu },
		.count = 1,
		.bytes = usage->bytes,
	};

	if (usage->use == ETM_USE_DECODED || usage->use == ETM_USE_PADDING) {
		*(usage->use == ETM_USE_DECODED ? &tally->decoded :
						  &tally->padding) += usage->bytes;
		return;
	}
	loss.time = usage->timestamp ? etm_reader_time(reader, usage->timestamp) :
				       reader->chunk->time;
	loss.key.reason = etm_loss_reasons[usage->use];
	if (usage->use == ETM_USE_NO_CODE)
		blame_code(&loss.key, usage->source);
	if (usage->use == ETM_USE_UNSUPPORTED)
		loss.key.subject = "ETM trace of data or of conditional instructions";
	tally_lose(tally, &loss);
}

int etm_reader_init(struct etm_reader *reader, struct trace_worker *worker, struct etm_cache *cache,
		    bool counting)
{
	struct etm_client client = {
		.locate = locate,
		.read = read_code,
		.account = account,
		.arg = reader,
		.blocks = &cache->blocks,
		.counting = counting,
		.opencsd = worker->trace->options.opencsd,
	};

	*reader = (struct etm_reader){
		.worker = worker,
		.cache = cache,
		.decoder = etm_decoder_new(&client),
	};
	return reader->decoder ? 0 : -ENOMEM;
}

int etm_reader_start(struct etm_reader *reader, const struct etm_piece *piece)
{
	const struct etm_plan *plan = etm_plan_of(reader->worker->trace);
	struct etm_stream stream;

	reader->piece = piece;
	reader->chunk = &plan->chunks.items[piece->chunk];
	reader->source = &plan->sources.items[piece->source];
	if (!etm_piece_stream(plan, piece, &reader->scratch, &stream))
		return -ENOMEM;
	etm_decoder_start(reader->decoder, &stream);
	return 0;
}

int etm_reader_step(struct etm_reader *reader, size_t bytes, struct etm_step *step)
{
	struct tally *tally = &reader->worker->tally;
	int ret = etm_decoder_step(reader->decoder, bytes, step);

	tally->opencsd_bytes += step->opencsd_bytes;
	tally->fast_bytes += step->bytes - step->opencsd_bytes;
	worker_advance(reader->worker, step->bytes);
	return ret;
}

void etm_reader_free(struct etm_reader *reader)
{
	etm_decoder_free(reader->decoder);
	array_free(&reader->scratch);
}
