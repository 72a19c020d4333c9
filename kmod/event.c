// SPDX-License-Identifier: GPL-2.0
/* The struct pmu callbacks: an event's life, and starting and stopping its count and trace. */
#include <asm/irq_regs.h>
#include <linux/slab.h>
#include <linux/wait.h>

#include "core.h"

/* So that a task makes progress between ticks. */
#define SHORTEST_TICK (10 * NSEC_PER_USEC)

#ifdef TPMU_COMPAT
static atomic_t module_users;
#endif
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

static bool is_paused(struct perf_event *event)
{
#ifdef TPMU_COMPAT_NO_AUX_PAUSE
	return false;
#else
	return READ_ONCE(event->hw.aux_paused);
#endif
}

static void start_output(struct tpmu_event *ev)
{
	if (ev->output != TPMU_IDLE || !ev->trace || is_paused(ev->event))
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
	if (is_paused(ev->event))
		stop_output(ev);
	else
		start_output(ev);
}

static void tpmu_read(struct perf_event *event)
{
	struct tpmu_event *ev = to_tpmu_event(event);

	if (ev->cpu >= 0)
		tpmu_counter_update(ev);
}

static void tpmu_start(struct perf_event *event, int flags)
{
	struct tpmu_event *ev = to_tpmu_event(event);
	int cpu = smp_processor_id();

	if (flags & PERF_EF_RESUME) {
		irq_work_queue(&ev->pause_work);
		return;
	}
	if (ev->cpu >= 0) {
		tpmu_counter_reload(ev);
		return;
	}
	if (!cpumask_test_cpu(cpu, ev->tpmu->cpus))
		return;
	event->hw.state = 0;
	tpmu_counter_start(ev);
	WRITE_ONCE(ev->cpu, cpu);
	start_output(ev);
}

static void stop_event(struct tpmu_event *ev)
{
	if (ev->cpu < 0)
		return;
	stop_output(ev);
	tpmu_counter_stop(ev);
	WRITE_ONCE(ev->cpu, -1);
	ev->event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static void tpmu_stop(struct perf_event *event, int flags)
{
	struct tpmu_event *ev = to_tpmu_event(event);

	if (flags & PERF_EF_PAUSE) {
		irq_work_queue(&ev->pause_work);
		return;
	}
	/*
	 * When any buffer is attached to an event of a PMU that can trace, perf stops the event and
	 * does not start it again. One that only counts or samples must carry on.
	 */
	if (flags & PERF_EF_UPDATE && has_aux(event) && !ev->trace)
		tpmu_read(event);
	else
		stop_event(ev);
}

static int tpmu_add(struct perf_event *event, int flags)
{
	int err = tpmu_counter_get(to_tpmu_event(event));

	if (err)
		return err;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		tpmu_start(event, PERF_EF_RELOAD);
	perf_event_update_userpage(event);
	return 0;
}

static void tpmu_del(struct perf_event *event, int flags)
{
	stop_event(to_tpmu_event(event));
	tpmu_counter_put(to_tpmu_event(event));
	perf_event_update_userpage(event);
}

/* A mapped buffer can outlive the events of an unplugged PMU, so it holds the module itself. */
static void *setup_aux(struct perf_event *event, void **pages, int nr_pages, bool overwrite)
{
	void *ring = tpmu_setup_aux(event, pages, nr_pages, overwrite);

	if (ring)
		__module_get(THIS_MODULE);
#ifdef TPMU_COMPAT
	if (ring)
		atomic_inc(&module_users);
#endif
	return ring;
}

static void free_aux(void *ring)
{
	tpmu_free_aux(ring);
#ifdef TPMU_COMPAT
	atomic_dec(&module_users);
#endif
	module_put(THIS_MODULE);
}

/* The last use of @td: a PMU with no events may go at once. */
static void release_pmu(struct tpmu_device *td)
{
#ifdef TPMU_COMPAT
	atomic_dec(&module_users);
#endif
	if (atomic_dec_and_test(&td->events))
		wake_up_all(&event_closed);
}

static void free_event(struct tpmu_event *ev)
{
	tpmu_counter_destroy(ev);
	kfree(ev->priv);
	kfree(ev);
}

static void tpmu_event_destroy(struct perf_event *event)
{
	struct tpmu_event *ev = to_tpmu_event(event);
	struct tpmu_device *td = to_tpmu_device(ev->tpmu);

	irq_work_sync(&ev->pause_work);
	if (td->tpmu.model->event_destroy)
		td->tpmu.model->event_destroy(ev);
	free_event(ev);
	if (READ_ONCE(td->unplugged))
		tpmu_stop_multiplexing(&td->tpmu.pmu);
	release_pmu(td);
}

/* Marks the event with which the core model looks for a real PMU; test PMUs leave it alone. */
void tpmu_probe_overflow(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
}

/* perf offers a generic event to each PMU in turn, unless the event names one by its type. */
static bool is_for_pmu(struct tpmu_device *td, const struct perf_event *event)
{
	u32 type = event->attr.type;

	if (type == td->tpmu.pmu.type)
		return true;
	if (!td->tpmu.model->is_core || event->overflow_handler == tpmu_probe_overflow)
		return false;
	if (type != PERF_TYPE_HARDWARE && type != PERF_TYPE_HW_CACHE && type != PERF_TYPE_RAW)
		return false;
	return event->cpu < 0 || cpumask_test_cpu(event->cpu, &td->cpus);
}

/* The words that a driver would program: a generic event stands for one of the PMU's own. */
static int read_config(struct tpmu_event *ev)
{
	const struct perf_event_attr *attr = &ev->event->attr;
	const struct tpmu_hw_event *generic;
	u64 *config = ev->counter.config;
	struct tpmu_match match = {};

	config[0] = attr->config;
	config[1] = attr->config1;
	config[2] = attr->config2;
#ifndef TPMU_COMPAT_NO_CONFIG3
	config[3] = attr->config3;
#endif
#ifndef TPMU_COMPAT_NO_CONFIG4
	config[4] = attr->config4;
#endif
	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE)
		return 0;
	generic = tpmu_hw_event_find(attr->type, attr->config);
	if (!generic || !tpmu_hw_event_match(to_tpmu_device(ev->tpmu), generic, &match))
		return tpmu_reject(ev, -ENOENT, "the PMU has no such generic event");
	config[0] = 0;
	for (int word = 0; word < TEST_PMU_NR_WORDS; word++)
		config[word] = (config[word] & ~match.mask[word]) | match.value[word];
	return 0;
}

static int check_event(struct tpmu_event *ev)
{
	struct tpmu_device *td = to_tpmu_device(ev->tpmu);
	u64 stray[TEST_PMU_NR_WORDS];
	int cpu = ev->event->cpu;
	struct tpmu_fault fault;

	/* Refusing an inherited copy would fail a fork(). */
	if (ev->event->parent)
		return 0;
	if (cpu >= 0 && !cpumask_test_cpu(cpu, &td->cpus) && !td->tpmu.model->is_uncore)
		return tpmu_reject(ev, -ENOENT, "the PMU does not serve this CPU");
	if (tpmu_fault_fires(td, TEST_PMU_FAULT_REFUSE_OPEN, &fault))
		return tpmu_reject(ev, -fault.error, "the refuse-open fault fired");
	if (td->strict && tpmu_layout_stray(&td->layout, ev->counter.config, stray))
		return tpmu_reject(ev, -EINVAL, "bits are set outside every field");
	return 0;
}

static int init_event(struct tpmu_event *ev)
{
	struct tpmu_device *td = to_tpmu_device(ev->tpmu);
	const struct tpmu_model *model = td->tpmu.model;
	int err;

	err = read_config(ev);
	if (err)
		return err;
	err = check_event(ev);
	if (err)
		return err;
	for (int i = 0; i < td->layout.nr; i++) {
		const struct tpmu_field *field = &td->layout.fields[i];

		if (field->id >= 0)
			ev->values[field->id] = tpmu_field_unpack(field, ev->counter.config);
	}
	ev->priv = kzalloc(model->event_size, GFP_KERNEL);
	if (!ev->priv)
		return -ENOMEM;
	err = model->event_init ? model->event_init(ev) : 0;
	if (err)
		return err;
	err = tpmu_counter_init(ev);
	if (err && model->event_destroy)
		model->event_destroy(ev);
	return err;
}

static int make_event(struct tpmu_device *td, struct perf_event *event)
{
	struct tpmu_event *ev = kzalloc_obj(*ev);
	int cpu = event->cpu, err;

	if (!ev)
		return -ENOMEM;
	ev->event = event;
	ev->tpmu = &td->tpmu;
	ev->cpu = -1;
	ev->pause_work = IRQ_WORK_INIT_HARD(follow_pause);
	hrtimer_setup(&ev->timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	event->pmu_private = ev;
	err = init_event(ev);
	if (err && !ev->reason)
		ev->reason = err == -ENOMEM ? "memory ran out" : "the model does not allow it";
	if (!event->parent)
		tpmu_seen_add(td, ev, cpu, err);
	if (err) {
		event->pmu_private = NULL;
		free_event(ev);
		return err;
	}
	event->destroy = tpmu_event_destroy;
	return 0;
}

static int tpmu_event_init(struct perf_event *event)
{
	struct tpmu_device *td = container_of(event->pmu, struct tpmu_device, tpmu.pmu);
	int err;

	if (!is_for_pmu(td, event) || !atomic_inc_unless_negative(&td->events))
		return -ENOENT;
#ifdef TPMU_COMPAT
	atomic_inc(&module_users);
#endif
	err = make_event(td, event);
	if (err)
		release_pmu(td);
	return err;
}

/*
 * Prepares for unregistering. A removed overlay waits here for the PMU's events to close; those of
 * an unplugged PMU stay open, for perf to revoke.
 */
void tpmu_events_drain(struct tpmu_device *td)
{
	if (!td->unplugged)
		wait_event_idle(event_closed, atomic_cmpxchg(&td->events, 0, -1) <= 0);
	/* Nothing tells a driver when another PMU's event closes. */
	while (tpmu_has_foreign_events(&td->tpmu.pmu))
		schedule_timeout_idle(HZ / 10);
#ifdef TPMU_COMPAT
	if (td->opens)
		tpmu_wait_for_closing_events(&module_users);
#endif
	tpmu_stop_multiplexing(&td->tpmu.pmu);
}

void tpmu_pmu_init(struct tpmu_device *td)
{
	td->tpmu.pmu = (struct pmu){
		.module = THIS_MODULE,
		.task_ctx_nr = perf_sw_context,
		.event_init = tpmu_event_init,
		.add = tpmu_add,
		.del = tpmu_del,
		.start = tpmu_start,
		.stop = tpmu_stop,
		.read = tpmu_read,
	};
	if (td->tpmu.model->traces) {
		td->tpmu.pmu.setup_aux = setup_aux;
		td->tpmu.pmu.free_aux = free_aux;
	}
}
