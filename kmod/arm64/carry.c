// SPDX-License-Identifier: GPL-2.0
#include <linux/bitmap.h>
#include <linux/jiffies.h>
#include <linux/sched.h>

#include "carry.h"

#define CARRY_SLOTS 128

/* A killed thread, or one that jumps out of a signal handler, never comes back for its slot. */
#define CARRY_ABANDONED (10 * HZ)

/* The stack pointer tells apart the interruptions of a thread and of its signal handlers. */
static struct carried {
	pid_t pid;
	u64 born, pc, sp;
	unsigned long saved;
	struct branch_chain chain;
} slots[CARRY_SLOTS];

static DECLARE_BITMAP(used, CARRY_SLOTS);
static DEFINE_RAW_SPINLOCK(carry_lock); /* innermost: it is taken under the run queue's lock */

static bool belongs_to(const struct carried *slot, const struct task_struct *task)
{
	return slot->pid == task->pid && slot->born == task->start_time;
}

/* This needs no lock: a task fills its own slots, so it cannot miss them. */
static bool nothing_kept(void)
{
	return bitmap_empty(used, CARRY_SLOTS);
}

static unsigned int find_room(void)
{
	unsigned int i = find_first_zero_bit(used, CARRY_SLOTS);

	if (i < CARRY_SLOTS)
		return i;
	for (i = 0; i < CARRY_SLOTS; i++)
		if (time_is_before_jiffies(slots[i].saved + CARRY_ABANDONED))
			break;
	return i;
}

bool carry_save(const struct branch_chain *chain, const struct pt_regs *regs)
{
	unsigned long flags;
	unsigned int i;

	raw_spin_lock_irqsave(&carry_lock, flags);
	i = find_room();
	if (i < CARRY_SLOTS) {
		slots[i] = (struct carried){
			current->pid, current->start_time, regs->pc, regs->sp, jiffies, *chain,
		};
		slots[i].chain.blocks[0].start = chain->blocks[0].pc;
		__set_bit(i, used);
	}
	raw_spin_unlock_irqrestore(&carry_lock, flags);
	return i < CARRY_SLOTS;
}

void carry_take(struct branch_chain *chain, const struct pt_regs *regs)
{
	unsigned long flags;
	unsigned int i;

	if (nothing_kept())
		return;
	raw_spin_lock_irqsave(&carry_lock, flags);
	for_each_set_bit(i, used, CARRY_SLOTS) {
		if (belongs_to(&slots[i], current) && slots[i].pc == regs->pc &&
		    slots[i].sp == regs->sp) {
			if (chain)
				*chain = slots[i].chain;
			__clear_bit(i, used);
		}
	}
	raw_spin_unlock_irqrestore(&carry_lock, flags);
}

void carry_forget(const struct task_struct *task)
{
	unsigned long flags;
	unsigned int i;

	if (nothing_kept())
		return;
	raw_spin_lock_irqsave(&carry_lock, flags);
	for_each_set_bit(i, used, CARRY_SLOTS)
		if (!task || belongs_to(&slots[i], task))
			__clear_bit(i, used);
	raw_spin_unlock_irqrestore(&carry_lock, flags);
}
