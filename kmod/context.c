// SPDX-License-Identifier: GPL-2.0
/*
 * perf_pmu_unregister() frees a PMU's contexts while two things may still use them: their
 * multiplexing timers, and software events that joined one of the PMU's groups. Real PMUs seldom
 * go away, but these do all the time.
 */
#include <linux/sched/signal.h>

#include "core.h"

#ifndef TPMU_COMPAT
static struct perf_cpu_pmu_context *tpmu_cpu_context(struct pmu *pmu, int cpu)
{
	return *per_cpu_ptr(pmu->cpu_pmu_context, cpu);
}
#endif

/* A timer can be pending after the last event has gone. Only for a PMU that is about to go. */
void tpmu_stop_multiplexing(struct pmu *pmu)
{
	int cpu;

#ifdef TPMU_COMPAT_ONE_HW_CONTEXT
	/* That context is shared with PMUs that stay. */
	if (pmu->task_ctx_nr == perf_sw_context)
		return;
#endif
	for_each_possible_cpu(cpu)
		hrtimer_cancel(&tpmu_cpu_context(pmu, cpu)->hrtimer);
}

static bool has_foreign_event(struct perf_event_context *ctx, struct pmu *pmu)
{
	struct perf_event *event;
	unsigned long flags;
	bool found = false;

	if (!ctx)
		return false;
	raw_spin_lock_irqsave(&ctx->lock, flags);
	list_for_each_entry(event, &ctx->event_list, event_entry) {
#ifdef TPMU_COMPAT_ONE_HW_CONTEXT
		found |= event->pmu != pmu;
#else
		found |= event->pmu != pmu && event->pmu_ctx && event->pmu_ctx->pmu == pmu;
#endif
	}
	raw_spin_unlock_irqrestore(&ctx->lock, flags);
	return found;
}

/* Such an event stays in the PMU's context even after the rest of its group has closed. */
bool tpmu_has_foreign_events(struct pmu *pmu)
{
#ifndef TPMU_COMPAT_ONE_HW_CONTEXT
	struct task_struct *process, *thread;
#endif
	bool found = false;
	int cpu;

	if (pmu->task_ctx_nr == perf_sw_context)
		return false;
#ifdef TPMU_COMPAT_ONE_HW_CONTEXT
	for_each_possible_cpu(cpu)
		found |= has_foreign_event(&tpmu_cpu_context(pmu, cpu)->ctx, pmu);
#else
	for_each_possible_cpu(cpu)
		found |= has_foreign_event(READ_ONCE(tpmu_cpu_context(pmu, cpu)->epc.ctx), pmu);
	rcu_read_lock();
	for_each_process_thread(process, thread)
		found |= has_foreign_event(READ_ONCE(thread->perf_event_ctxp), pmu);
	rcu_read_unlock();
#endif
	return found;
}
