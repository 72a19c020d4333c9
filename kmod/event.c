// SPDX-License-Identifier: GPL-2.0
/* The struct pmu callbacks: an event's life, its count, and starting and stopping its trace. */
#include <asm/irq_regs.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/wait.h>

#include "core.h"

/* So that a task makes progress between ticks. */
#define SHORTEST_TICK (10 * NSEC_PER_USEC)

static atomic_t all_events;
static DECLARE_WAIT_QUEUE_HEAD(event_closed);

void tpmu_tick_after(struct tpmu_event *ev, u64 ns)
{
	if (hrtimer_is_queued(&ev->timer))
		return;
	ns = max_t(u64, ev->tick_left ?: ns, SHORTEST_TICK);
	ev->tick_left = 0;
	hrtimer_start(&ev->timer, ns_to_ktime(ns), HRTIMER_MODE_REL_PINNED_HARD);
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct tpmu_event *ev = container_of(timer, struct tpmu_event, timer);
	u64 ns = ev->output == TPMU_REPLAY ? tpmu_replay(ev) :
					     ev->tpmu->model->tick(ev, get_irq_regs());

	if (ns)
		tpmu_tick_after(ev, ns);
	return HRTIMER_NORESTART;
}

static void start_output(struct tpmu_event *ev)
{
	if (ev->output != TPMU_IDLE || !ev->trace || perf_event_aux_paused(ev->event))
		return;
	ev->truncated = false;
	if (!tpmu_aux_open(ev))
		return;
	if (ev->ring->stream) {
		ev->output = TPMU_REPLAY;
		tpmu_tick_after(ev, TPMU_REPLAY_TICK);
	} else if (ev->tpmu->model->start) {
		ev->output = TPMU_LIVE;
		ev->tpmu->model->start(ev);
	}
}

static void stop_output(struct tpmu_event *ev)
{
	/* A task that runs for less than a tick still gets its bytes. */
	if (ev->output == TPMU_REPLAY)
		tpmu_replay(ev);
	else if (ev->output == TPMU_LIVE && ev->tpmu->model->stop)
		ev->tpmu->model->stop(ev);
	ev->output = TPMU_IDLE;
	/* The timer is pinned here and interrupts are off, so its callback is not running. */
	if (hrtimer_is_queued(&ev->timer)) {
		ev->tick_left = max_t(s64, ktime_to_ns(hrtimer_get_remaining(&ev->timer)), 1);
		hrtimer_cancel(&ev->timer);
	}
	tpmu_aux_end(ev, 0);
}

/* Another event's overflow pauses and resumes this one, perhaps in an NMI; so act afterwards. */
static void follow_pause(struct irq_work *work)
{
	struct tpmu_event *ev = container_of(work, struct tpmu_event, pause_work);

	if (READ_ONCE(ev->cpu) != smp_processor_id())
		return;
	if (perf_event_aux_paused(ev->event))
		stop_output(ev);
	else
		start_output(ev);
}

/* Every event counts the nanoseconds for which it has run. */
static void tpmu_read(struct perf_event *event)
{
	u64 now = local_clock();

	if (to_tpmu_event(event)->cpu >= 0)
		local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
}

static void tpmu_start(struct perf_event *event, int flags)
{
	struct tpmu_event *ev = to_tpmu_event(event);
	int cpu = smp_processor_id();

	if (flags & PERF_EF_RESUME) {
		irq_work_queue(&ev->pause_work);
		return;
	}
	if (ev->cpu >= 0 || !cpumask_test_cpu(cpu, ev->tpmu->cpus))
		return;
	event->hw.state = 0;
	local64_set(&event->hw.prev_count, local_clock());
	WRITE_ONCE(ev->cpu, cpu);
	start_output(ev);
}

static void tpmu_stop(struct perf_event *event, int flags)
{
	struct tpmu_event *ev = to_tpmu_event(event);

	if (flags & PERF_EF_PAUSE) {
		irq_work_queue(&ev->pause_work);
		return;
	}
	if (ev->cpu < 0)
		return;
	stop_output(ev);
	tpmu_read(event);
	WRITE_ONCE(ev->cpu, -1);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int tpmu_add(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		tpmu_start(event, PERF_EF_RELOAD);
	return 0;
}

static void tpmu_del(struct perf_event *event, int flags)
{
	tpmu_stop(event, PERF_EF_UPDATE);
}

/* The last use of @td: a PMU with no events may go at once. */
static void release_pmu(struct tpmu_device *td)
{
	atomic_dec(&all_events);
	if (atomic_dec_and_test(&td->events))
		wake_up_all(&event_closed);
}

static void tpmu_event_destroy(struct perf_event *event)
{
	struct tpmu_event *ev = to_tpmu_event(event);
	struct tpmu *tpmu = ev->tpmu;

	irq_work_sync(&ev->pause_work);
	if (tpmu->model->event_destroy)
		tpmu->model->event_destroy(ev);
	kfree(ev->priv);
	kfree(ev);
	release_pmu(to_tpmu_device(tpmu));
}

static int check_event(struct tpmu_device *td, struct perf_event *event, const u64 *config)
{
	u64 stray[TEST_PMU_NR_WORDS];
	struct tpmu_fault fault;

	/* Refusing an inherited copy would fail a fork(). */
	if (event->parent)
		return 0;
	if (event->cpu >= 0 && !cpumask_test_cpu(event->cpu, &td->cpus))
		return -ENOENT;
	if (tpmu_fault_fires(td, TEST_PMU_FAULT_REFUSE_OPEN, &fault))
		return -fault.error;
	if (td->strict && tpmu_layout_stray(&td->layout, config, stray))
		return -EINVAL;
	return has_branch_stack(event) ? -EOPNOTSUPP : 0;
}

static int make_event(struct tpmu_device *td, struct perf_event *event, const u64 *config)
{
	const struct tpmu_model *model = td->tpmu.model;
	struct tpmu_event *ev = kzalloc(sizeof(*ev), GFP_KERNEL);
	int err = -ENOMEM;

	if (!ev)
		return err;
	ev->event = event;
	ev->tpmu = &td->tpmu;
	ev->cpu = -1;
	ev->pause_work = IRQ_WORK_INIT_HARD(follow_pause);
	hrtimer_setup(&ev->timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	for (int i = 0; i < td->layout.nr; i++) {
		const struct tpmu_field *field = &td->layout.fields[i];

		if (field->id >= 0)
			ev->values[field->id] = tpmu_field_unpack(field, config);
	}
	event->pmu_private = ev;
	ev->priv = kzalloc(model->event_size, GFP_KERNEL);
	if (ev->priv)
		err = model->event_init ? model->event_init(ev) : 0;
	if (err) {
		event->pmu_private = NULL;
		kfree(ev->priv);
		kfree(ev);
		return err;
	}
	event->destroy = tpmu_event_destroy;
	return 0;
}

static int tpmu_event_init(struct perf_event *event)
{
	struct tpmu_device *td = container_of(event->pmu, struct tpmu_device, tpmu.pmu);
	u64 config[TEST_PMU_NR_WORDS] = {};
	int err;

	if (event->attr.type != event->pmu->type || !atomic_inc_unless_negative(&td->events))
		return -ENOENT;
	atomic_inc(&all_events);
	tpmu_copy_config(config, &event->attr);
	err = check_event(td, event, config) ?: make_event(td, event, config);
	if (!event->parent)
		tpmu_seen_add(td, event, config, err);
	if (err)
		release_pmu(td);
	return err;
}

/* Returns once perf is done with every event. Only a removed overlay finds any still open. */
void tpmu_events_drain(struct tpmu_device *td)
{
	wait_event_idle(event_closed, atomic_cmpxchg(&td->events, 0, -1) <= 0);
	if (td->opens)
		tpmu_wait_for_closing_events(&all_events);
}

void tpmu_pmu_init(struct pmu *pmu)
{
	*pmu = (struct pmu){
		.module = THIS_MODULE,
		.task_ctx_nr = perf_sw_context,
		.event_init = tpmu_event_init,
		.add = tpmu_add,
		.del = tpmu_del,
		.start = tpmu_start,
		.stop = tpmu_stop,
		.read = tpmu_read,
		.setup_aux = tpmu_setup_aux,
		.free_aux = tpmu_free_aux,
	};
}
