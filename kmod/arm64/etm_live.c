// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the follower of all that takes a thread off its straight run, and where it will be back:
 * system calls, switches, signals and restartable sequences. Interrupts and page faults that
 * return to where they struck go unseen, and need not be seen.
 */
#include <linux/pagemap.h>
#include <linux/sched/task_stack.h>
#include <linux/task_work.h>
#include <linux/tracepoint.h>

#include "etm_sink.h"
#include "follow.h"

/* Runs just before a return to user mode, where it may sleep. It holds the module. */
struct resume_work {
	struct callback_head callback;
	struct follower_fault fault;
};

static DEFINE_PER_CPU(struct follower, followers);
static bool resume_work_used;

/* This CPU's follower, if an event is started here. Interrupts must be off. */
static struct follower *active_follower(void)
{
	struct follower *f = this_cpu_ptr(&followers);

	return f->unit.ev ? f : NULL;
}

static bool restarts_syscall(const struct pt_regs *regs)
{
	int result = regs->regs[0];

	return in_syscall(regs) && (result == -ERESTARTSYS || result == -ERESTARTNOINTR ||
				    result == -ERESTARTNOHAND || result == -ERESTART_RESTARTBLOCK);
}

/* Whatever changes this prediction later passes through another hook. */
static void wait_for(struct follower *f, struct task_struct *task)
{
	const struct pt_regs *regs = task_pt_regs(task);

	follow_wait_at(f, regs->pc - (restarts_syscall(regs) ? A64_INSN_SIZE : 0));
}

static bool fault_in(const struct follower_fault *fault)
{
	const char __user *address = (const char __user *)fault->address;

	if (fault->kind == FAULT_NONE || current->flags & PF_EXITING)
		return true;
	if (fault->kind == FAULT_CODE)
		return !fault_in_readable(address, 1);
	return !fault_in_safe_writeable(address, 1);
}

static void resume_work_run(struct callback_head *callback)
{
	struct resume_work *work = container_of(callback, struct resume_work, callback);
	bool present = fault_in(&work->fault);
	struct follower *f;

	local_irq_disable();
	f = active_follower();
	/* Let the thread meet the fault itself. */
	if (f && !present)
		follow_give_up(f, work->fault.kind == FAULT_CODE ? ETM_EXC_INSN_FAULT :
								   ETM_EXC_DATA_FAULT);
	else if (f && f->state != FOLLOWER_FOLLOWING)
		wait_for(f, current);
	local_irq_enable();
	kfree(work);
	module_put(THIS_MODULE);
}

static bool queue_resume_work(struct follower_fault fault)
{
	struct resume_work *work = kmalloc(sizeof(*work), GFP_ATOMIC);

	if (!work)
		return false;
	work->fault = fault;
	init_task_work(&work->callback, resume_work_run);
	if (task_work_add(current, &work->callback, TWA_RESUME)) {
		kfree(work);
		return false;
	}
	__module_get(THIS_MODULE);
	WRITE_ONCE(resume_work_used, true);
	return true;
}

static void etm_hit(struct pt_regs *regs)
{
	struct follower *f = this_cpu_ptr(&followers);
	struct follower_fault fault = follow_hit(f, regs);

	if (fault.kind != FAULT_NONE && !queue_resume_work(fault))
		follow_give_up(f, ETM_EXC_INSN_DEBUG);
}

/* Both entry and exit: seccomp skips the first, and the second sees what exec or sigreturn did. */
static void on_syscall(void *unused, struct pt_regs *regs, long number_or_result)
{
	unsigned long flags;
	struct follower *f;

	local_irq_save(flags);
	f = active_follower();
	if (f) {
		follow_leave(f, ETM_EXC_CALL, false);
		wait_for(f, current);
	}
	local_irq_restore(flags);
}

/* perf does not stop the event if it is the CPU's, or if both tasks inherited it. */
static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct follower *f = active_follower();

	if (!f) {
		carry_forget(prev);
		return;
	}
	follow_leave(f, ETM_EXC_IRQ, true);
	wait_for(f, next);
}

static enum etm_exception exception_behind(int signal, const struct kernel_siginfo *info)
{
	if (info == SEND_SIG_NOINFO || !SI_FROMKERNEL(info))
		return ETM_EXC_IRQ;
	if (signal == SIGSEGV || signal == SIGBUS)
		return (unsigned long)info->si_addr == task_pt_regs(current)->pc ?
			       ETM_EXC_INSN_FAULT :
			       ETM_EXC_DATA_FAULT;
	return signal == SIGILL || signal == SIGFPE || signal == SIGTRAP ? ETM_EXC_TRAP :
									   ETM_EXC_IRQ;
}

static bool is_fatal(int signal, const struct k_sigaction *action)
{
	return action->sa.sa_handler == SIG_DFL && !sig_kernel_ignore(signal) &&
	       !sig_kernel_stop(signal);
}

/* The frame is not set up yet, so look at the registers again once it is. */
static void on_signal(void *unused, int signal, struct kernel_siginfo *info,
		      struct k_sigaction *action)
{
	struct follower *f = active_follower();
	enum etm_exception type;

	if (!f)
		return;
	type = exception_behind(signal, info);
	follow_leave(f, type, type == ETM_EXC_IRQ && !is_fatal(signal, action));
	wait_for(f, current);
	if (!is_fatal(signal, action))
		queue_resume_work((struct follower_fault){});
}

/* This may be the last thing before user mode, or may yet be followed by a switch. */
static void on_rseq_abort(void *unused, unsigned long pc, unsigned long start, unsigned long length,
			  unsigned long abort_pc)
{
	unsigned long flags;
	struct follower *f;

	local_irq_save(flags);
	f = active_follower();
	if (f && f->state != FOLLOWER_FOLLOWING) {
		follow_wait_at(f, abort_pc);
		queue_resume_work((struct follower_fault){});
	}
	local_irq_restore(flags);
}

static struct hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
} hooks[] = {
	{ "sys_enter", on_syscall },	    { "sys_exit", on_syscall },
	{ "sched_switch", on_switch },	    { "signal_deliver", on_signal },
#ifdef CONFIG_RSEQ
	{ "rseq_ip_fixup", on_rseq_abort },
#endif
};

static void find_hook(struct tracepoint *tracepoint, void *unused)
{
	for (struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++)
		if (!strcmp(hook->name, tracepoint->name))
			hook->tracepoint = tracepoint;
}

static void detach_hooks_before(struct hook *end)
{
	for (struct hook *hook = hooks; hook < end; hook++)
		tracepoint_probe_unregister(hook->tracepoint, hook->probe, NULL);
}

static int attach_hooks(void)
{
	for (struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
		int err = -EOPNOTSUPP;

		if (hook->tracepoint)
			err = tracepoint_probe_register(hook->tracepoint, hook->probe, NULL);
		if (err) {
			pr_info_ratelimited("live ETM needs the tracepoint %s: %d\n", hook->name,
					    err);
			detach_hooks_before(hook);
			return err;
		}
	}
	return 0;
}

static void detach_hooks(void)
{
	detach_hooks_before(hooks + ARRAY_SIZE(hooks));
	carry_forget(NULL);
}

struct tpmu_breakpoint etm_breakpoint = {
	.hit = etm_hit,
	.attach = attach_hooks,
	.detach = detach_hooks,
};

void etm_live_start(struct tpmu_event *ev)
{
	struct follower *f = this_cpu_ptr(&followers);

	if (!etm_reaches_sink(ev->priv, smp_processor_id()))
		return;
	/* The real driver's answer when it cannot enable the tracer. */
	if (f->unit.ev || !etm_unit_start(&f->unit, ev)) {
		tpmu_aux_room(ev);
		tpmu_aux_end(ev, PERF_AUX_FLAG_TRUNCATED);
		return;
	}
	wait_for(f, current);
}

void etm_live_stop(struct tpmu_event *ev)
{
	struct follower *f = this_cpu_ptr(&followers);

	if (f->unit.ev != ev)
		return;
	follow_give_up(f, ETM_EXC_IRQ);
	etm_unit_stop(&f->unit);
}

int etm_live_open(struct tpmu_event *ev)
{
	int err;

	if (ev->event->attr.exclude_user)
		return tpmu_reject(ev, -EOPNOTSUPP,
				   "live ETM traces only user mode, which it excludes");
	err = etm_sinks_get(ev);
	if (err)
		return err;
	err = tpmu_breakpoint_get(&etm_breakpoint, ev);
	if (err)
		etm_sinks_put(ev);
	return err;
}

void etm_live_close(struct tpmu_event *ev)
{
	tpmu_breakpoint_put(&etm_breakpoint, ev);
	etm_sinks_put(ev);
}

int etm_live_init(void)
{
	for_each_kernel_tracepoint(find_hook, NULL);
	return tpmu_breakpoint_init(&etm_breakpoint);
}

void etm_live_exit(void)
{
	tpmu_breakpoint_exit(&etm_breakpoint);
	tracepoint_synchronize_unregister();
	/* The last resume work drops the module a few instructions before it leaves it. */
	if (resume_work_used)
		synchronize_rcu_tasks();
}
