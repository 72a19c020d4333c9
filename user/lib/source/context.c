// SPDX-License-Identifier: MIT
#include "source/context.h"

void context_cache_init(struct context_cache *cache, const struct input *input)
{
	cache->input = input;
	/* No query has this CPU. */
	for (size_t i = 0; i < CONTEXT_SLOTS; i++)
		cache->slots[i].query.cpu = INT32_MIN;
}

static struct mapping_answer find_mapping(const struct process_table *processes,
					  struct context_query query, s32 pid, u64 when,
					  u64 address)
{
	struct mapping_answer answer;

	if (query.mode == MODE_KERNEL)
		pid = PROCESS_KERNEL;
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

static void fill_slot(const struct input *input, struct context_slot *slot,
		      struct context_query query, u64 when, u64 address)
{
	struct context context = { .cpu = query.cpu, .pid = query.pid, .tid = -1 };
	struct span times = { 0, UINT64_MAX };
	const struct thread *thread = NULL;
	struct mapping_answer answer;

	slot->times = times;
	if (query.by_switches)
		context.tid = switches_running(&input->recording.switches, query.cpu, when,
					       &slot->times);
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
	answer = find_mapping(input->processes, query, context.pid, when, address);
	context.mapping = answer.mapping;

	span_narrow(&slot->times, times);
	span_narrow(&slot->times, answer.times);
	slot->query = query;
	slot->addresses = answer.addresses;
	slot->context = context;
}

const struct context_slot *context_find(struct context_cache *cache, struct context_query query,
					u64 when, u64 address)
{
	u64 hash = (address >> 18) + 37 * (u64)query.tid + 101 * (u64)query.cpu;
	struct context_slot *slot = &cache->slots[hash % CONTEXT_SLOTS];

	if (memcmp(&slot->query, &query, sizeof(query)) || !context_holds(slot, when, address))
		fill_slot(cache->input, slot, query, when, address);
	return slot;
}
