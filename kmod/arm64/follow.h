/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows a thread through user mode with one breakpoint, which moves from branch to branch.
 *
 * Nothing is reported on a guess. A stretch of trace begins when the breakpoint confirms that the
 * thread is where it was expected; a branch counts once the thread is seen beyond it; and a stretch
 * ends at the PC that the thread entered the kernel with. All calls need interrupts off.
 */
#ifndef TPMU_FOLLOW_H
#define TPMU_FOLLOW_H

#include "breakpoint.h"
#include "carry.h"
#include "etm_unit.h"
#include "exclusive.h"

/**
 * struct follower - one CPU's tracer
 * @unit: where the flow goes; unit.ev is NULL if no event is started here
 * @state: lost, with the breakpoint parked; waiting for a thread at @stop; or following one
 * @start: the first instruction that is in no block yet
 * @stop: the breakpoint, or an SVC; no instruction from @start up to it changes the flow
 * @stops_at_svc: which of the two it is
 * @held: blocks that are not yet reported, because no plain instruction has followed them
 * @unconfirmed: the last of them is decided, but its branch may not have run yet
 * @monitor: for an exclusive sequence that has a breakpoint inside
 */
struct follower {
	struct etm_unit unit;
	enum {
		FOLLOWER_LOST,
		FOLLOWER_WAITING,
		FOLLOWER_FOLLOWING
	} state;
	u64 start, stop;
	bool stops_at_svc;
	struct branch_chain held;
	bool unconfirmed;
	struct exclusive_monitor monitor;
};

/* A page that must be brought in before the follower can go on. */
struct follower_fault {
	enum {
		FAULT_NONE,
		FAULT_CODE,
		FAULT_STORE
	} kind;
	u64 address;
};

extern struct tpmu_breakpoint etm_breakpoint;

/* Expect some thread to reach user mode at @pc. */
void follow_wait_at(struct follower *f, u64 pc);

/* The breakpoint fired. After a fault it stays where it is, and so fires again. */
struct follower_fault follow_hit(struct follower *f, struct pt_regs *regs);

/*
 * End the stretch, because the current thread is in the kernel for the reason @type. With
 * @will_resume, its last branches may be carried over to its next stretch.
 */
void follow_leave(struct follower *f, enum etm_exception type, bool will_resume);

/* The same, and trace nothing until follow_wait_at(). */
void follow_give_up(struct follower *f, enum etm_exception type);

#endif /* TPMU_FOLLOW_H */
