/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TPMU_SPE_RECORD_H
#define TPMU_SPE_RECORD_H

#include "model_spe.h"

/*
 * Write the record of @insn, which is about to run with @regs, unless a filter drops it.
 * @previous_target is where the last taken branch went, or 0 if that is not known.
 */
void spe_record(struct tpmu_event *ev, u32 insn, struct pt_regs *regs, u64 previous_target);

static inline u32 spe_random_below(struct tpmu_event *ev, u32 limit)
{
	struct spe_event *se = ev->priv;

	return tpmu_random(&se->random) % limit;
}

#endif /* TPMU_SPE_RECORD_H */
