// SPDX-License-Identifier: MIT
#include "source/etm/threads.h"

/* How much trace is searched for a context ID that is not 0. */
#define SEARCHED_CHUNKS 256
#define SEARCHED_BYTES	(16 << 10)

#define OWNER_PAGE_SHIFT 12
/* A process's mappings are followed through this many changes in a period, and then at its end. */
#define MAX_CHANGES 64
#define MAX_OWNERS  65536

bool etm_has_thread_in_vmid(const struct etm_plan *plan, const struct etm_unit *unit)
{
	/* Outside perf, a VMID without that option is only what its name says. */
	u32 bits = ETM_TRCCONFIGR_VMIDOPT | (plan->input->snapshot ? 0 : ETM_TRCCONFIGR_VMID);

	return etm_has_v4_packets(&unit->tracer) && unit->tracer.config & bits;
}

static s32 traced_id(const struct etm_plan *plan, const struct etm_unit *unit,
		     const struct etm_state *state)
{
	bool in_vmid = state->has_vmid && etm_has_thread_in_vmid(plan, unit);
	u32 id = in_vmid ? state->vmid : state->context_id;

	return (in_vmid || state->has_context_id) && id <= INT32_MAX ? (s32)id : -1;
}

static bool shows_thread(const struct etm_plan *plan, const struct etm_unit *unit,
			 const struct etm_stream *stream)
{
	size_t at = etm_find_sync(stream->tracer, stream->bytes, stream->size);
	struct etm_parser parser;

	etm_parser_reset(&parser, stream->tracer);
	while (at < stream->size) {
		struct etm_packet packet = etm_parse(&parser, stream->bytes + at,
						     stream->size - at);

		if (packet.kind == ETM_PACKET_BAD || packet.kind == ETM_PACKET_CUT)
			break;
		if (packet.has_context && traced_id(plan, unit, &parser.state) > 0)
			return true;
		at += packet.size;
	}
	return false;
}

/* A kernel without CONFIG_PID_IN_CONTEXTIDR traces 0 for every thread, and not just the idle one. */
static int search_for_ids(struct etm_plan *plan)
{
	size_t step = DIV_ROUND_UP(plan->chunks.nr, SEARCHED_CHUNKS);
	struct bytes scratch = {};
	int ret = 0;

	for (size_t i = 0; i < plan->chunks.nr && !plan->ids_work && !ret; i += step) {
		struct etm_chunk start = plan->chunks.items[i];
		const struct etm_unit *unit = &plan->units.items[start.unit];
		struct etm_stream stream;

		if (!etm_has_v4_packets(&unit->tracer) ||
		    !(unit->tracer.config & (ETM_TRCCONFIGR_CONTEXT_ID | ETM_TRCCONFIGR_VMID)))
			continue;
		start.size = min(start.size, SEARCHED_BYTES);
		if (etm_chunk_stream(plan, &start, &scratch, &stream))
			plan->ids_work = shows_thread(plan, unit, &stream);
		else
			ret = -ENOMEM;
	}
	array_free(&scratch);
	return ret;
}

/* A recorder that starts a command has it traced from its exec on, and none of its own code. */
static u64 start_of_tracing(const struct recording *recording)
{
	u32 type = recording->aux_info.items[CS_INFO_TYPE_CPUS] >> 32;

	array_for_each(event, &recording->file.events) {
		struct perf_event_attr attr = {};

		memcpy(&attr, event->attr, PERF_ATTR_SIZE_VER0);
		if (event->type == type)
			return attr.enable_on_exec ? recording->first_exec : 0;
	}
	return 0;
}

/*
 * A shared sink is copied when its last tracer stops, so every unit's share of a buffer was made
 * since the previous buffer that had some of its trace. Another CPU's tracer can start again a
 * moment before the AUX record is written, so only the writer's own is known to have been off.
 */
static bool add_period(struct etm_plan *plan, const struct etm_chunk *chunk,
		       const struct etm_buffer *previous, u64 start)
{
	const struct etm_buffer *buffer = &plan->buffers.items[chunk->buffer];
	s32 cpu = plan->units.items[chunk->unit].cpu;
	struct etm_period *period = array_add(&plan->periods);
	struct traced_period traced = {
		.cpu = cpu,
		.writer = buffer->cpu == cpu ? buffer->tid : -1,
		.times = { previous ? previous->when : 0, buffer->when },
		.starts_anew = !previous || previous->cpu == cpu,
	};

	if (!period)
		return false;
	period->times = (struct span){ max(traced.times.first, start), buffer->when };
	period->first = plan->tids.nr;
	if (!switches_threads(&plan->input->recording.switches, traced, &plan->tids))
		return false;
	period->nr = plan->tids.nr - period->first;
	return true;
}

/* Whether @chunk is from the same CPU as @before, or from the same thread if rings follow those. */
static bool same_origin(const struct etm_plan *plan, const struct etm_chunk *before,
			const struct etm_chunk *chunk)
{
	const struct etm_buffer *a = &plan->buffers.items[before->buffer];
	const struct etm_buffer *b = &plan->buffers.items[chunk->buffer];

	if (b->ring_cpu < 0 && b->ring_tid >= 0)
		return a->ring_tid == b->ring_tid && a->when <= b->when;
	return before->unit == chunk->unit;
}

int etm_find_threads(struct etm_plan *plan)
{
	u64 start = start_of_tracing(&plan->input->recording);
	const struct etm_chunk *before = NULL;

	/* The sequence has each unit's chunks together, in the order of their AUX records. */
	array_for_each(index, &plan->sequence) {
		struct etm_chunk *chunk = &plan->chunks.items[*index];
		const struct etm_buffer *previous = NULL;

		if (before && same_origin(plan, before, chunk))
			previous = &plan->buffers.items[before->buffer];
		if (previous != &plan->buffers.items[chunk->buffer] &&
		    !add_period(plan, chunk, previous, start))
			return -ENOMEM;
		chunk->period = plan->periods.nr - 1;
		before = chunk;
	}
	return search_for_ids(plan);
}

static s32 thread_of_period(const struct etm_plan *plan, const struct etm_chunk *chunk,
			    const struct etm_state *state, bool *in_doubt)
{
	const struct etm_period *period = &plan->periods.items[chunk->period];
	const s32 *tids = plan->tids.items + period->first;
	/* The idle thread sorts first, and runs no user code. */
	size_t skipped = period->nr > 1 && !*tids && !state->el;

	*in_doubt = period->nr - skipped > 1;
	if (*in_doubt)
		return -1;
	return period->nr ? tids[skipped] : plan->buffers.items[chunk->buffer].ring_tid;
}

s32 etm_thread(const struct etm_plan *plan, const struct etm_chunk *chunk,
	       const struct etm_state *state, u64 when, bool *in_doubt)
{
	const struct etm_buffer *buffer = &plan->buffers.items[chunk->buffer];
	const struct etm_unit *unit = &plan->units.items[chunk->unit];
	const struct recording *recording = &plan->input->recording;
	s32 tid = recording->in_pid_namespace ? -1 : traced_id(plan, unit, state);
	struct span times;

	*in_doubt = false;
	/* Only a perf.data has periods, and any other word on threads. */
	if (tid > 0 || (!tid && state->el && (plan->ids_work || !plan->periods.nr)))
		return tid;
	if (!plan->periods.nr)
		return -1;
	if (buffer->ring_cpu < 0 && buffer->ring_tid >= 0)
		return buffer->ring_tid;
	if (when != buffer->when) {
		tid = switches_running(&recording->switches, unit->cpu, when, &times);
		if (tid >= 0)
			return tid;
	}
	return thread_of_period(plan, chunk, state, in_doubt);
}

bool etm_thread_changed(const struct etm_plan *plan, const struct etm_chunk *chunk, s32 tid)
{
	const struct process_table *processes = plan->input->processes;
	const struct etm_period *period = &plan->periods.items[chunk->period];
	struct span times;
	const struct thread *last = process_find_thread(processes, tid, period->times.last, &times);

	return last && times.first > period->times.first &&
	       process_find_thread(processes, tid, times.first - 1, &times) != last;
}

static bool same_code(const struct mapping *a, const struct mapping *b)
{
	return a->image == b->image && a->start - a->offset == b->start - b->offset;
}

/* Whether @pid had code at @address at some time in @times. The latest mapping is kept. */
static bool take_mappings(const struct process_table *processes, s32 pid, struct span times,
			  u64 address, struct etm_owner *owner)
{
	u64 time = times.first;
	bool found = false;

	for (unsigned int changes = 0;; changes++) {
		struct mapping_answer answer = process_find_mapping(processes, pid, time, address);
		const struct mapping *known = owner->context.mapping;

		span_narrow(&owner->addresses, answer.addresses);
		if (answer.mapping) {
			owner->code_in_doubt |= known && !same_code(answer.mapping, known);
			owner->context.mapping = answer.mapping;
			owner->when = min(answer.times.last, times.last);
			found = true;
		}
		if (answer.times.last >= times.last)
			return found;
		time = changes < MAX_CHANGES ? answer.times.last + 1 : times.last;
	}
}

/* Keep what all the threads that can have run the code have in common. */
static void add_thread(struct context *context, const struct thread *thread, bool is_first)
{
	if (is_first) {
		context->comm = thread->comm;
		context->tid = thread->tid;
		context->pid = thread->pid;
		context->space = thread->pid;
		return;
	}
	context->tid = -1;
	if (context->pid != thread->pid)
		context->pid = -1;
	if (context->comm && (!thread->comm || strcmp(context->comm, thread->comm) != 0))
		context->comm = NULL;
}

static void find_owner(const struct etm_plan *plan, u64 address, struct etm_owner *owner)
{
	const struct etm_period *period = &plan->periods.items[owner->key.period];
	const struct process_table *processes = plan->input->processes;
	const struct context nobody = { .pid = -1, .tid = -1, .space = -1 };
	bool is_known = owner->key.tid >= 0;
	const s32 *tid = is_known ? &owner->key.tid : plan->tids.items + period->first;
	size_t nr_owners = 0;

	*owner = (struct etm_owner){
		owner->key, { 0, UINT64_MAX }, nobody, period->times.last, false
	};
	for (const s32 *end = tid + (is_known ? 1 : period->nr); tid < end; tid++) {
		const struct thread unknown = { .pid = *tid, .tid = *tid }, *thread;
		struct span times;

		thread = process_find_thread(processes, *tid, period->times.last, &times);
		if (!take_mappings(processes, thread ? thread->pid : *tid, period->times, address,
				   owner) &&
		    !is_known)
			continue;
		thread = process_find_thread(processes, *tid, owner->when, &times);
		add_thread(&owner->context, thread ?: &unknown, !nr_owners++);
	}
	if (owner->code_in_doubt && !is_known)
		owner->context = nobody;
	/* Records with no times can come in the file after the trace that needs them. */
	if (is_known && !owner->context.mapping) {
		struct mapping_answer later = process_find_mapping_from(processes,
									owner->context.space,
									owner->when, address);

		owner->context.mapping = later.mapping;
		span_narrow(&owner->addresses, later.addresses);
	}
}

const struct etm_owner *etm_owner(const struct etm_plan *plan, struct map *owners, u32 period,
				  s32 tid, u64 address)
{
	struct etm_owner_key key = { address >> OWNER_PAGE_SHIFT, period, tid };
	struct etm_owner *owner = map_find(owners, &key);

	if (owner && span_holds(&owner->addresses, address))
		return owner;
	if (owners->nr == MAX_OWNERS)
		map_free(owners);
	owner = map_get(owners, &key);
	if (owner)
		find_owner(plan, address, owner);
	return owner;
}
