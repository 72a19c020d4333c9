/* SPDX-License-Identifier: GPL-2.0 */
/* A user-mode hardware breakpoint on each CPU, which can be moved with interrupts off. */
#ifndef TPMU_BREAKPOINT_H
#define TPMU_BREAKPOINT_H

#include <linux/mutex.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include <wire/a64.h>

#include "model.h"

/**
 * struct tpmu_breakpoint - the caller fills in the callbacks
 * @hit: called before the instruction runs, with interrupts off. The breakpoint fires again at
 *	once unless this moves or parks it, or changes the PC
 * @attach: optional; called when the first user arrives
 * @detach: optional; called after the last has gone
 */
struct tpmu_breakpoint {
	void (*hit)(struct pt_regs *regs);
	int (*attach)(void);
	void (*detach)(void);

	/* private: */
	struct perf_event *__percpu *events;
	struct mutex lock; /* protects reserved, and the step of users from 0 */
	atomic_t users;
	bool reserved;
	struct work_struct release;
	int hotplug_state;
	struct hlist_node hotplug_node;
};

int tpmu_breakpoint_init(struct tpmu_breakpoint *bp);
void tpmu_breakpoint_exit(struct tpmu_breakpoint *bp);

/* Hold a debug register of each CPU for the life of @ev. -ENOSPC if some CPU has none free. */
int tpmu_breakpoint_get(struct tpmu_breakpoint *bp, struct tpmu_event *ev);
void tpmu_breakpoint_put(struct tpmu_breakpoint *bp, struct tpmu_event *ev);

/* These act on this CPU, with interrupts off. */
void tpmu_breakpoint_move(struct tpmu_breakpoint *bp, u64 address);
void tpmu_breakpoint_park(struct tpmu_breakpoint *bp);

static inline const struct a64_regs *to_a64_regs(const struct pt_regs *regs)
{
	static_assert(sizeof(struct a64_regs) == sizeof(regs->user_regs));
	return (const struct a64_regs *)&regs->user_regs;
}

/* Read an instruction of the current task, if that takes no page fault. */
static inline bool tpmu_fetch(u64 address, u32 *insn)
{
	__le32 word;
	int err;

	pagefault_disable();
	err = get_user(word, (__le32 __user *)address);
	pagefault_enable();
	*insn = le32_to_cpu(word);
	return !err;
}

#endif /* TPMU_BREAKPOINT_H */
