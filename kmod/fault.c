// SPDX-License-Identifier: GPL-2.0
/* Misbehaving on request. */
#include "core.h"

#define DAMAGED_BYTES 4

void tpmu_fault_set(struct tpmu_device *td, enum test_pmu_fault kind,
		    const struct tpmu_fault *fault)
{
	raw_spin_lock_irq(&td->faults_lock);
	td->faults[kind] = *fault;
	raw_spin_unlock_irq(&td->faults_lock);
}

/* Offers the fault one chance. If it fires, @fired is a copy of it. */
bool tpmu_fault_fires(struct tpmu_device *td, enum test_pmu_fault kind, struct tpmu_fault *fired)
{
	struct tpmu_fault *fault = &td->faults[kind];
	unsigned long flags;
	bool fires;
	u32 roll;

	/* Only a shortcut; the lock decides. */
	if (!data_race(fault->armed))
		return false;
	raw_spin_lock_irqsave(&td->faults_lock, flags);
	fault->chances++;
	roll = tpmu_random(&fault->random);
	fires = fault->armed && (!fault->at || fault->chances == fault->at) &&
		(!fault->one_in || roll % fault->one_in == 0);
	*fired = *fault;
	raw_spin_unlock_irqrestore(&td->faults_lock, flags);
	if (fires)
		atomic64_inc(&td->fired);
	return fires;
}

/* One byte in each quarter, so that no change undoes another. */
static void damage(u8 *data, size_t size, u64 random)
{
	size_t span = DIV_ROUND_UP(size, DAMAGED_BYTES);

	for (size_t start = 0; start < size; start += span) {
		u64 roll = tpmu_random(&random);

		data[start + lower_32_bits(roll) % min(span, size - start)] ^=
			1 + upper_32_bits(roll) % 255;
	}
}

/* Applies the faults to a chunk that is not yet published, and returns the AUX flags to add. */
u64 tpmu_fault_chunk(struct tpmu_device *td, enum test_pmu_trace trace, u8 *data, size_t *size)
{
	struct tpmu_fault fault;
	u64 flags = 0;

	if (tpmu_fault_fires(td, TEST_PMU_FAULT_COLLISION, &fault))
		flags |= PERF_AUX_FLAG_COLLISION;
	if (tpmu_fault_fires(td, TEST_PMU_FAULT_TRUNCATE, &fault)) {
		*size = tpmu_cut_clean(trace, data, *size / 2);
		flags |= PERF_AUX_FLAG_TRUNCATED;
	}
	if (tpmu_fault_fires(td, TEST_PMU_FAULT_PARTIAL, &fault)) {
		*size = *size ? tpmu_cut_short(trace, data, *size) : 0;
		flags |= PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_TRUNCATED;
	}
	if (tpmu_fault_fires(td, TEST_PMU_FAULT_DAMAGE, &fault))
		damage(data, *size, fault.random);
	return flags;
}
