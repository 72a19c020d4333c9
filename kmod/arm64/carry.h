/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Branches that a thread takes with it when it is interrupted right after them. perf learns a
 * branch's target from the range that follows, so it would lose a call that ended a stretch of
 * trace. The interrupt is reported before them instead, and they open the thread's next stretch.
 */
#ifndef TPMU_CARRY_H
#define TPMU_CARRY_H

#include <linux/ptrace.h>

#include <wire/etm_compress.h>

#define BRANCH_CHAIN_MAX 8

/* Blocks of which all but the first are a lone branch. */
struct branch_chain {
	struct etm_block blocks[BRANCH_CHAIN_MAX];
	unsigned int count;
};

/* Keep the branches of @chain until the current thread is back at @regs. False if out of room. */
bool carry_save(const struct branch_chain *chain, const struct pt_regs *regs);
/* Move what was kept for @regs, if anything, to @chain; or with NULL, drop it. */
void carry_take(struct branch_chain *chain, const struct pt_regs *regs);
/* Drop what is kept for @task, which has run untraced; or with NULL, everything. */
void carry_forget(const struct task_struct *task);

#endif /* TPMU_CARRY_H */
