// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task_stack.h>

#include <wire/a64_access.h>

#include "follow.h"

/* Bounds the time spent with interrupts off; a longer run just takes more stops. */
#define SCAN_MAX (1024 * A64_INSN_SIZE)

static void report_held(struct follower *f)
{
	for (unsigned int i = 0; i < f->held.count; i++)
		etm_unit_block(&f->unit, &f->held.blocks[i]);
	f->held.count = 0;
}

static void hold(struct follower *f, const struct etm_block *block)
{
	if (block->start != block->pc || f->held.count == BRANCH_CHAIN_MAX)
		report_held(f);
	f->held.blocks[f->held.count++] = *block;
	f->start = block->next;
	f->unconfirmed = true;
}

static void take_back_branch(struct follower *f)
{
	f->start = f->held.blocks[--f->held.count].start;
	f->unconfirmed = false;
}

static bool is_waypoint(const struct a64_flow *flow)
{
	return a64_is_branch(flow) || flow->kind == A64_ISB;
}

static bool is_store_exclusive(u32 insn)
{
	return a64_is_exclusive(insn) && a64_direction(insn) == A64_STORE;
}

/*
 * Set f->stop to the first instruction from @pc on that needs looking at. That is never between a
 * load-exclusive and its store: the run then stops at the load, for the monitor to take over.
 */
static void scan(struct follower *f, u64 pc)
{
	u64 limit = pc + SCAN_MAX, open_load = 0;
	struct a64_flow flow = {};
	u32 insn;

	for (; pc < limit && tpmu_fetch(pc, &insn); pc += A64_INSN_SIZE) {
		flow = a64_classify(insn);
		if (is_waypoint(&flow) || flow.kind == A64_SVC || flow.kind == A64_BRK)
			break;
		if (is_store_exclusive(insn) && f->monitor.state == MONITOR_HELD)
			break;
		if (a64_is_exclusive(insn) || a64_is_clrex(insn)) {
			f->monitor.state = MONITOR_OPEN;
			open_load = a64_is_clrex(insn) || is_store_exclusive(insn) ? 0 : pc;
		}
	}
	f->stop = open_load ?: pc;
	f->stops_at_svc = !open_load && flow.kind == A64_SVC;
}

static void stop_at(struct follower *f, u64 pc)
{
	f->stop = pc;
	f->stops_at_svc = false;
}

/* An SVC needs no breakpoint, since the system call hook sees it run. */
static void arm(const struct follower *f)
{
	if (f->stops_at_svc)
		tpmu_breakpoint_park(&etm_breakpoint);
	else
		tpmu_breakpoint_move(&etm_breakpoint, f->stop);
}

/* Whether to run an instruction on the thread's behalf would hide a step or a BTI check. */
static bool must_run_itself(const struct pt_regs *regs)
{
	return test_thread_flag(TIF_SINGLESTEP) || regs->pstate & PSR_BTYPE_MASK;
}

static struct etm_block decide(u64 start, u32 insn, const struct a64_flow *flow,
			       const struct a64_regs *regs)
{
	struct etm_block block = {
		.start = start,
		.pc = regs->pc,
		.next = regs->pc + A64_INSN_SIZE,
		.taken = a64_branch_taken(insn, regs),
		.direct = flow->kind == A64_DIRECT,
		.indirect = flow->kind == A64_INDIRECT,
		.link = flow->link,
	};

	if (block.taken && a64_is_branch(flow))
		block.next = a64_branch_target(insn, regs, vabits_actual);
	return block;
}

/* False if the thread cannot be followed past this branch. */
static bool pass_waypoint(struct follower *f, u32 insn, const struct a64_flow *flow,
			  struct pt_regs *regs)
{
	struct etm_block block = decide(f->start, insn, flow, to_a64_regs(regs));

	hold(f, &block);
	scan(f, block.next);
	if (f->stop != block.pc)
		return true;
	/* A loop with one branch: the breakpoint cannot stay, and yet must come back. */
	if (block.direct && !block.link && !must_run_itself(regs)) {
		regs->pc = block.next;
		f->unconfirmed = false;
		return true;
	}
	stop_at(f, block.next);
	return block.next != block.pc;
}

static int pass_plain(struct follower *f, u32 insn, struct pt_regs *regs)
{
	if (is_store_exclusive(insn) && f->monitor.state == MONITOR_HELD) {
		if (must_run_itself(regs))
			f->monitor.state = MONITOR_OPEN;
		else if (exclusive_store(&f->monitor, insn, regs))
			return -EFAULT;
		/* It has run here, or will now run and fail. */
		scan(f, f->stop + A64_INSN_SIZE);
		return 0;
	}
	scan(f, regs->pc);
	if (f->stop == regs->pc && a64_is_exclusive(insn)) {
		exclusive_before_load(&f->monitor, insn, regs);
		stop_at(f, regs->pc + A64_INSN_SIZE);
	}
	return 0;
}

static void arrive(struct follower *f, const struct pt_regs *regs)
{
	if (f->state == FOLLOWER_WAITING) {
		f->state = FOLLOWER_FOLLOWING;
		f->start = regs->pc;
		f->monitor.state = MONITOR_OPEN;
		f->held.count = 0;
		carry_take(&f->held, regs);
	}
	f->unconfirmed = false;
	if (f->monitor.state == MONITOR_LOADING)
		exclusive_after_load(&f->monitor, regs);
}

struct follower_fault follow_hit(struct follower *f, struct pt_regs *regs)
{
	struct a64_flow flow;
	u32 insn;

	if (f->state == FOLLOWER_LOST || regs->pc != f->stop || compat_user_mode(regs))
		goto give_up;
	arrive(f, regs);
	if (!tpmu_fetch(regs->pc, &insn))
		return (struct follower_fault){ FAULT_CODE, regs->pc };
	flow = a64_classify(insn);
	/* A uprobe may send the thread anywhere. A signal or a debugger brings it back to us. */
	if (flow.kind == A64_BRK)
		goto give_up;
	if (!is_waypoint(&flow)) {
		if (pass_plain(f, insn, regs))
			return (struct follower_fault){ FAULT_STORE, f->monitor.address };
	} else if (!pass_waypoint(f, insn, &flow, regs)) {
		goto give_up;
	}
	arm(f);
	return (struct follower_fault){};

give_up:
	follow_give_up(f, ETM_EXC_INSN_DEBUG);
	return (struct follower_fault){};
}

/* Report the flow up to the PC in @regs, where the thread entered the kernel. */
static void end_stretch(struct follower *f, const struct pt_regs *regs, enum etm_exception type,
			bool will_resume)
{
	bool called = type == ETM_EXC_CALL || in_syscall(regs);
	u64 last = regs->pc - (called ? A64_INSN_SIZE : 0);
	bool on_course = called ? f->stops_at_svc && last == f->stop :
				  last >= f->start && last <= f->stop;

	/* Left from a handler that never returned, these would pass for the way here. */
	carry_take(NULL, regs);
	if (f->unconfirmed && !on_course) {
		take_back_branch(f);
		on_course = !called && last == f->held.blocks[f->held.count].pc;
	}
	if (on_course && will_resume && regs->pc == f->start && f->held.count &&
	    carry_save(&f->held, regs)) {
		etm_unit_exception(&f->unit, type, f->held.blocks[0].start, f->held.blocks[0].pc);
		return;
	}
	report_held(f);
	if (on_course)
		etm_unit_exception(&f->unit, called ? ETM_EXC_CALL : type, f->start, regs->pc);
}

void follow_leave(struct follower *f, enum etm_exception type, bool will_resume)
{
	if (f->state == FOLLOWER_FOLLOWING) {
		end_stretch(f, task_pt_regs(current), type, will_resume);
		etm_unit_gap(&f->unit);
	}
	f->state = FOLLOWER_LOST;
}

void follow_give_up(struct follower *f, enum etm_exception type)
{
	follow_leave(f, type, false);
	tpmu_breakpoint_park(&etm_breakpoint);
}

void follow_wait_at(struct follower *f, u64 pc)
{
	f->state = FOLLOWER_WAITING;
	stop_at(f, pc);
	arm(f);
}
