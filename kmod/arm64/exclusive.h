/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stand-in for the exclusive monitor. Every exception clears the real one, so a store-exclusive
 * would fail for ever if a branch, and hence a breakpoint, lay between it and its load. Such a
 * store is carried out here, as a compare-and-swap against the value that was loaded.
 */
#ifndef TPMU_EXCLUSIVE_H
#define TPMU_EXCLUSIVE_H

#include <linux/ptrace.h>

struct exclusive_monitor {
	enum {
		MONITOR_OPEN,
		MONITOR_LOADING,
		MONITOR_HELD
	} state;
	u32 load; /* the instruction */
	u64 address;
	u64 value[2];
};

/* Call these two just before and just after the load-exclusive @insn runs. */
void exclusive_before_load(struct exclusive_monitor *m, u32 insn, const struct pt_regs *regs);
void exclusive_after_load(struct exclusive_monitor *m, const struct pt_regs *regs);

/*
 * Carry out the store-exclusive @insn and advance the PC. If it does not match the load, leave it
 * to run and fail. -EFAULT, with nothing changed, if the page at m->address is not writable now.
 */
int exclusive_store(struct exclusive_monitor *m, u32 insn, struct pt_regs *regs);

#endif /* TPMU_EXCLUSIVE_H */
