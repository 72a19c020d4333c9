// SPDX-License-Identifier: GPL-2.0
/*
 * A cache, a TLB and a branch predictor that see only the sampled instructions. That is enough to
 * tell scattered addresses from hot ones, a line that CPUs share from a private one, and a random
 * branch from a steady one. All CPUs use the tables without a lock: a race costs one wrong answer.
 */
#include <linux/hash.h>
#include <linux/jiffies.h>
#include <linux/sched.h>
#include <linux/smp.h>

#include <wire/spe.h>

#include "spe_history.h"

#define TABLE_BITS 10
#define LINE_BITS  6
#define PAGE_BITS  12

/* Most accesses are not sampled, so a line that changed hands is taken to go on doing so. */
#define CONTENDED_FOR (HZ / 2)

static struct cache_line {
	u64 tag;
	unsigned long contended_until;
	int writer; /* the CPU that wrote it last, or -1 */
} cache[1 << TABLE_BITS];

static u64 tlb[1 << TABLE_BITS];
static u64 predictions[1 << TABLE_BITS];

static u64 tag_of(u64 address, unsigned int bits)
{
	u64 space = (s64)address < 0 ? 0 : current->tgid;

	return (address >> bits) ^ (space << 42);
}

u8 spe_history_source(u64 address, bool write)
{
	u64 tag = tag_of(address, LINE_BITS);
	struct cache_line *line = &cache[hash_64(tag, TABLE_BITS)];
	int cpu = smp_processor_id(), writer = READ_ONCE(line->writer);
	unsigned long now = jiffies;

	if (READ_ONCE(line->tag) != tag) {
		WRITE_ONCE(line->tag, tag);
		WRITE_ONCE(line->contended_until, now);
		WRITE_ONCE(line->writer, write ? cpu : -1);
		return SPE_SOURCE_DRAM;
	}
	if (writer >= 0 && writer != cpu) {
		WRITE_ONCE(line->contended_until, now + CONTENDED_FOR);
		WRITE_ONCE(line->writer, -1);
	}
	if (write)
		WRITE_ONCE(line->writer, cpu);
	if (time_before(now, READ_ONCE(line->contended_until)))
		return SPE_SOURCE_PEER_CORE;
	return SPE_SOURCE_L1;
}

/* Whether the entry for @key held something other than @value, which it now holds. */
static bool replaces(u64 *table, u64 key, u64 value)
{
	return xchg(&table[hash_64(key, TABLE_BITS)], value) != value;
}

bool spe_history_misses_tlb(u64 address)
{
	u64 tag = tag_of(address, PAGE_BITS);

	return replaces(tlb, tag, tag);
}

bool spe_history_mispredicts(u64 pc, u64 next)
{
	return replaces(predictions, tag_of(pc, 0), next);
}
