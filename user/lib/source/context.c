// SPDX-License-Identifier: MIT
#include "source/context.h"

/* Few mappings are smaller than this, so few share a slot. */
#define GRANULE_SHIFT 16

static struct mapping_answer find_mapping(const struct process_table *processes,
					  struct context_query query, u64 when, u64 address)
{
	s32 pid = query.mode == MODE_KERNEL ? PROCESS_KERNEL : query.pid;
	struct mapping_answer answer;

	if (query.time_may_lag)
		return process_find_mapping_from(processes, pid, when, address);
	answer = process_find_mapping(processes, pid, when, address);
	if (query.mode == MODE_GUEST ||
	    (query.mode == MODE_USER &&
	     answer.mapping ==
		     process_find_mapping(processes, PROCESS_KERNEL, when, address).mapping))
		answer.mapping = NULL;
	return answer;
}

const struct mapping_answer *mapping_cache_find(struct mapping_cache *cache,
						const struct input *input,
						struct context_query query, u64 when, u64 address)
{
	u64 question = (u64)query.pid << 32 | query.mode << 2 | query.time_may_lag << 1 | 1;
	u64 hash = (address >> GRANULE_SHIFT) + (question * 0x9e3779b97f4a7c15 >> 48);
	struct mapping_slot *slot = &cache->slots[hash % ARRAY_SIZE(cache->slots)];

	if (slot->question != question || !span_holds(&slot->answer.times, when) ||
	    !span_holds(&slot->answer.addresses, address)) {
		slot->question = question;
		slot->answer = find_mapping(input->processes, query, when, address);
	}
	return &slot->answer;
}

static void find_thread(const struct input *input, struct context_slot *slot,
			struct context_query query, u64 when)
{
	struct context context = { .cpu = query.cpu, .pid = query.pid, .tid = -1 };
	struct span times = { 0, UINT64_MAX };
	const struct thread *thread = NULL;

	slot->thread_times = times;
	if (query.by_switches)
		context.tid = switches_running(&input->recording.switches, query.cpu, when,
					       &slot->thread_times);
	if (context.tid < 0)
		context.tid = max(query.tid, -1);
	if (context.tid >= 0)
		thread = process_find_thread(input->processes, context.tid, when, &times);
	if (thread) {
		context.comm = thread->comm;
		if (context.pid < 0)
			context.pid = max(thread->pid, -1);
	}
	context.space = context.pid;
	span_narrow(&slot->thread_times, times);
	slot->query = query;
	slot->context = context;
}

const struct context_slot *context_find(struct context_cache *cache, const struct input *input,
					struct context_query query, u64 when, u64 address)
{
	struct context_slot *slot =
		&cache->slots[(query.tid + 101 * (u32)query.cpu) % CONTEXT_SLOTS];
	const struct mapping_answer *answer;

	/* The times of an empty slot end at 0. */
	if (memcmp(&slot->query, &query, sizeof(query)) || !slot->thread_times.last ||
	    !span_holds(&slot->thread_times, when))
		find_thread(input, slot, query, when);
	else if (context_holds(slot, when, address))
		return slot;
	query.pid = slot->context.pid;
	answer = mapping_cache_find(&cache->mappings, input, query, when, address);
	slot->context.mapping = answer->mapping;
	slot->addresses = answer->addresses;
	slot->times = slot->thread_times;
	span_narrow(&slot->times, answer->times);
	return slot;
}
