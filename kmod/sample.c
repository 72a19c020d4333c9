// SPDX-License-Identifier: GPL-2.0
/*
 * Ordinary samples. perf takes the IP, the call chain and the registers from the interrupted code.
 * The weight, the data source and the branch stack are modelled, and do not describe that code.
 */
#include <linux/ptrace.h>
#include <linux/slab.h>

#include "core.h"

#define NR_BRANCHES 16

#define MEMORY_SAMPLE (PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_ADDR)

#define LOAD_FROM(level, number)                                                \
	(PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level) | \
	 PERF_MEM_S(LVLNUM, number) | PERF_MEM_S(SNOOP, NONE) | PERF_MEM_S(TLB, HIT))

static const struct {
	u64 source;
	u16 latency;
} levels[] = {
	{ LOAD_FROM(L1, L1), 4 },
	{ LOAD_FROM(L2, L2), 20 },
	{ LOAD_FROM(L3, L3), 60 },
	{ LOAD_FROM(LOC_RAM, RAM), 200 },
};

/* A branch stack holds the first of these kinds that its filter allows. */
static const struct {
	u64 filters;
	u8 type;
} branch_kinds[] = {
	{ PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_COND, PERF_BR_COND },
	{ PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_CALL, PERF_BR_CALL },
	{ PERF_SAMPLE_BRANCH_IND_CALL, PERF_BR_IND_CALL },
	{ PERF_SAMPLE_BRANCH_ANY_RETURN, PERF_BR_RET },
	{ PERF_SAMPLE_BRANCH_IND_JUMP, PERF_BR_IND },
};

#define BRANCH_OPTIONS                                                                             \
	(PERF_SAMPLE_BRANCH_PLM_ALL | PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES | \
	 PERF_SAMPLE_BRANCH_TYPE_SAVE | PERF_SAMPLE_BRANCH_HW_INDEX |                              \
	 PERF_SAMPLE_BRANCH_PRIV_SAVE)

static int init_branches(struct tpmu_event *ev)
{
	u64 filter = ev->event->attr.branch_sample_type, unknown = filter & ~BRANCH_OPTIONS;
	struct perf_branch_stack *stack;
	int type = -1;

	for (int i = ARRAY_SIZE(branch_kinds) - 1; i >= 0; i--) {
		unknown &= ~branch_kinds[i].filters;
		if (filter & branch_kinds[i].filters)
			type = branch_kinds[i].type;
	}
	if (unknown || type < 0)
		return tpmu_reject(ev, -EOPNOTSUPP, "this branch filter is not modelled");
	stack = kzalloc(struct_size(stack, entries, NR_BRANCHES), GFP_KERNEL);
	if (!stack)
		return -ENOMEM;
	stack->hw_idx = -1ULL;
	for (int i = 0; i < NR_BRANCHES; i++) {
		struct perf_branch_entry *entry = &stack->entries[i];

		if (filter & PERF_SAMPLE_BRANCH_TYPE_SAVE)
			entry->type = type;
		if (!(filter & PERF_SAMPLE_BRANCH_NO_CYCLES))
			entry->cycles = i + 1;
		if (!(filter & PERF_SAMPLE_BRANCH_NO_FLAGS)) {
			entry->mispred = i == NR_BRANCHES - 1;
			entry->predicted = !entry->mispred;
		}
	}
	ev->counter.branches = stack;
	return 0;
}

/* Decides whether the event samples. Its rate must be known. */
int tpmu_sampling_init(struct tpmu_event *ev)
{
	struct tpmu_counter *counter = &ev->counter;
	struct perf_event *event = ev->event;

	if (has_branch_stack(event) && (!ev->tpmu->model->samples || ev->trace))
		return tpmu_reject(ev, -EOPNOTSUPP, "this kind of event has no branch stack");
	counter->samples = is_sampling_event(event) && ev->tpmu->model->samples && !ev->trace;
	if (!counter->samples)
		return 0;
#ifdef TPMU_COMPAT
	if (tpmu_overflow_lacks(&event->attr))
		return tpmu_reject(ev, -EOPNOTSUPP, tpmu_overflow_lacks(&event->attr));
#endif
	if (counter->is_level)
		return tpmu_reject(ev, -EINVAL, "a level does not overflow, so it cannot sample");
	/* perf would start from a period of 1 and adjust it, but here the rate is known. */
	if (event->attr.freq) {
		u64 period = div64_u64((u64)counter->rate * USEC_PER_SEC, event->attr.sample_freq);

		event->hw.sample_period = max(period, 1ULL);
		event->hw.last_period = event->hw.sample_period;
		local64_set(&event->hw.period_left, event->hw.sample_period);
	}
	return has_branch_stack(event) ? init_branches(ev) : 0;
}

/* A load from the top of the stack. Each level serves half of the loads that reach it. */
static void add_load(struct tpmu_event *ev, struct perf_sample_data *data, struct pt_regs *regs)
{
	int level = __ffs64(tpmu_random(&ev->counter.random) | BIT(ARRAY_SIZE(levels) - 1));

	data->addr = user_mode(regs) ? user_stack_pointer(regs) : kernel_stack_pointer(regs);
	data->data_src.val = levels[level].source;
	data->weight.full = levels[level].latency;
	if (ev->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT) {
		data->weight.full = 0;
		data->weight.var1_dw = levels[level].latency;
	}
	data->sample_flags |= MEMORY_SAMPLE;
}

/* Every entry is a branch from the sampled instruction to itself. */
static void add_branches(struct tpmu_event *ev, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct perf_branch_stack *stack = ev->counter.branches;
	u64 filter = ev->event->attr.branch_sample_type;
	bool user = user_mode(regs);

	stack->nr = 0;
	if (filter & (user ? PERF_SAMPLE_BRANCH_USER : PERF_SAMPLE_BRANCH_KERNEL))
		stack->nr = NR_BRANCHES;
	for (int i = 0; i < stack->nr; i++) {
		stack->entries[i].from = instruction_pointer(regs);
		stack->entries[i].to = instruction_pointer(regs);
		if (filter & PERF_SAMPLE_BRANCH_PRIV_SAVE)
			stack->entries[i].priv = user ? PERF_BR_PRIV_USER : PERF_BR_PRIV_KERNEL;
	}
	perf_sample_save_brstack(data, ev->event, stack, NULL);
}

/* Gives perf one sample that stands for @period counts. Returns true if the event must stop. */
bool tpmu_sample(struct tpmu_event *ev, struct pt_regs *regs, u64 period)
{
	struct perf_sample_data data;

	perf_sample_data_init(&data, 0, period);
	if (ev->event->attr.sample_type & (MEMORY_SAMPLE | PERF_SAMPLE_PHYS_ADDR))
		add_load(ev, &data, regs);
	if (ev->counter.branches)
		add_branches(ev, &data, regs);
	return perf_event_overflow(ev->event, &data, regs);
}
