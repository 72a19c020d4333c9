// SPDX-License-Identifier: GPL-2.0
/* perf's generic hardware and cache events, and the events of a core PMU that they stand for. */
#include "core.h"

/* Each gives an event's type in the high half, and its config in the low half. */
#define HARDWARE(event) ((u64)PERF_TYPE_HARDWARE << 32 | PERF_COUNT_HW_##event)
#define CACHE(cache, op, result)                                       \
	((u64)PERF_TYPE_HW_CACHE << 32 | PERF_COUNT_HW_CACHE_##cache | \
	 PERF_COUNT_HW_CACHE_OP_##op << 8 | PERF_COUNT_HW_CACHE_RESULT_##result << 16)

/* As on real CPUs, not every operation on every cache has an event. */
static const struct tpmu_hw_event hw_events[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", 0x11, { "cpu_cycles", "cpu-cycles" } },
	{ HARDWARE(INSTRUCTIONS), "instructions", 0x08, { "inst_retired", "instructions" } },
	{ HARDWARE(CACHE_REFERENCES),
	  "cache-references",
	  0x04,
	  { "l1d_cache", "cache-references" } },
	{ HARDWARE(CACHE_MISSES), "cache-misses", 0x03, { "l1d_cache_refill", "cache-misses" } },
	{ HARDWARE(BRANCH_INSTRUCTIONS),
	  "branches",
	  0x21,
	  { "br_retired", "branch-instructions" } },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", 0x10, { "br_mis_pred", "branch-misses" } },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", 0x1d, { "bus_cycles", "bus-cycles" } },
	{ HARDWARE(STALLED_CYCLES_FRONTEND),
	  "stalled-cycles-frontend",
	  0x23,
	  { "stall_frontend", "stalled-cycles-frontend" } },
	{ HARDWARE(STALLED_CYCLES_BACKEND),
	  "stalled-cycles-backend",
	  0x24,
	  { "stall_backend", "stalled-cycles-backend" } },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", 0x4004, { "cnt_cycles", "ref-cycles" } },
	{ CACHE(L1D, READ, ACCESS), "L1-dcache-loads", 0x40, { "l1d_cache_rd" } },
	{ CACHE(L1D, READ, MISS), "L1-dcache-load-misses", 0x42, { "l1d_cache_refill_rd" } },
	{ CACHE(L1D, WRITE, ACCESS), "L1-dcache-stores", 0x41, { "l1d_cache_wr" } },
	{ CACHE(L1D, WRITE, MISS), "L1-dcache-store-misses", 0x43, { "l1d_cache_refill_wr" } },
	{ CACHE(L1I, READ, ACCESS), "L1-icache-loads", 0x14, { "l1i_cache" } },
	{ CACHE(L1I, READ, MISS), "L1-icache-load-misses", 0x01, { "l1i_cache_refill" } },
	{ CACHE(LL, READ, ACCESS), "LLC-loads", 0x36, { "ll_cache_rd" } },
	{ CACHE(LL, READ, MISS), "LLC-load-misses", 0x37, { "ll_cache_miss_rd" } },
	{ CACHE(LL, WRITE, ACCESS), "LLC-stores", 0xa1, { "l3d_cache_wr" } },
	{ CACHE(LL, WRITE, MISS), "LLC-store-misses", 0xa3, { "l3d_cache_refill_wr" } },
	{ CACHE(DTLB, READ, ACCESS), "dTLB-loads", 0x25, { "l1d_tlb" } },
	{ CACHE(DTLB, READ, MISS), "dTLB-load-misses", 0x05, { "l1d_tlb_refill" } },
	{ CACHE(ITLB, READ, ACCESS), "iTLB-loads", 0x26, { "l1i_tlb" } },
	{ CACHE(ITLB, READ, MISS), "iTLB-load-misses", 0x02, { "l1i_tlb_refill" } },
	{ CACHE(BPU, READ, ACCESS), "branch-loads", 0x12, { "br_pred" } },
	{ CACHE(BPU, READ, MISS), "branch-load-misses", 0x10, { "br_mis_pred" } },
};

/* NULL past the last. */
const struct tpmu_hw_event *tpmu_hw_event_at(unsigned int index)
{
	return index < ARRAY_SIZE(hw_events) ? &hw_events[index] : NULL;
}

const struct tpmu_hw_event *tpmu_hw_event_find(u32 type, u64 config)
{
	for (int i = 0; i < ARRAY_SIZE(hw_events); i++) {
		if (upper_32_bits(hw_events[i].id) == type &&
		    lower_32_bits(hw_events[i].id) == config)
			return &hw_events[i];
	}
	return NULL;
}

const struct tpmu_hw_event *tpmu_hw_event_named(const char *name)
{
	for (int i = 0; i < ARRAY_SIZE(hw_events); i++) {
		const struct tpmu_hw_event *event = &hw_events[i];

		if (!strcasecmp(name, event->name) ||
		    (event->aliases[1] && !strcasecmp(name, event->aliases[1])))
			return event;
	}
	return NULL;
}
