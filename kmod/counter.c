// SPDX-License-Identifier: GPL-2.0
/*
 * Counters. A count is a rate times the time for which the event has run, plus what was added on
 * request. A timer stands in for the overflow interrupt, and also finds out which mode the CPU is
 * in: the time since the last look counts for the mode that it finds.
 *
 * Apart from init and destroy, all of this runs on the event's CPU with interrupts off.
 */
#include <asm/irq_regs.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "core.h"

#define MODE_CHECK_INTERVAL NSEC_PER_MSEC

/* Throttling: the bounds of the gap between interrupts, and of the samples in one and owed. */
#define MIN_GAP	      (100 * NSEC_PER_USEC)
#define MAX_GAP	      (2 * NSEC_PER_MSEC)
#define MAX_BURST     8
#define MAX_OVERFLOWS 4096

/* The running events, of all test PMUs, that use a timer. They share the time for interrupts. */
static DEFINE_PER_CPU(unsigned int, nr_timers);

static bool uses_timer(const struct tpmu_counter *counter)
{
	return counter->samples || counter->follows_mode;
}

/* The count from time 0 to @ns. It may wrap, since only differences are used. */
static u64 count_at(const struct tpmu_counter *counter, u64 ns)
{
	u32 rest;
	u64 us = div_u64_rem(ns, NSEC_PER_USEC, &rest);

	return us * counter->rate + rest * counter->rate / (u32)NSEC_PER_USEC;
}

static void advance(struct tpmu_event *ev, u64 amount)
{
	struct tpmu_counter *counter = &ev->counter;
	struct hw_perf_event *hw = &ev->event->hw;
	u64 periods;
	s64 left;

	if (counter->is_level) {
		local64_set(&ev->event->count, counter->rate + counter->added);
		return;
	}
	local64_add(amount, &ev->event->count);
	if (!counter->samples)
		return;
	left = local64_sub_return(amount, &hw->period_left);
	if (left > 0)
		return;
	periods = div64_u64(-(u64)left, hw->sample_period) + 1;
	local64_add(periods * hw->sample_period, &hw->period_left);
	hw->last_period = hw->sample_period;
	counter->overflows = min_t(u64, counter->overflows + periods, MAX_OVERFLOWS);
}

void tpmu_counter_update(struct tpmu_event *ev)
{
	struct tpmu_counter *counter = &ev->counter;
	u64 now = local_clock(), before = local64_xchg(&ev->event->hw.prev_count, now);

	counter->until_check -= now - before;
	if (!counter->excluded)
		advance(ev, count_at(counter, now) - count_at(counter, before));
}

/* The running time until the timer has something to do, or U64_MAX. */
static u64 time_to_next(struct tpmu_event *ev)
{
	const struct tpmu_counter *counter = &ev->counter;
	u64 ns = counter->follows_mode ? max(counter->until_check, 0LL) : U64_MAX;
	u64 left;

	if (!counter->samples || counter->excluded)
		return ns;
	if (counter->overflows)
		return 0;
	if (!counter->rate)
		return ns;
	/* The limit keeps the product in range; an early timer only sets itself again. */
	left = min_t(u64, local64_read(&ev->event->hw.period_left), BIT_ULL(48));
	return min(ns, DIV_ROUND_UP_ULL(left * NSEC_PER_USEC, counter->rate));
}

static void set_timer(struct tpmu_event *ev, u64 soonest)
{
	struct tpmu_counter *counter = &ev->counter;
	u64 ns = time_to_next(ev);

	/* perf may stop and start the event from within the timer, which sets itself at its end. */
	if (ns == U64_MAX || counter->in_timer)
		return;
	ns = max(ns, soonest);
	hrtimer_start(&counter->timer, ns_to_ktime(ns), HRTIMER_MODE_REL_PINNED_HARD);
}

/*
 * With a fixed period, samples carry no period of their own, so each overflow needs a sample even
 * if the timer is late. With a frequency, one sample stands for them all.
 */
static void take_samples(struct tpmu_event *ev, struct pt_regs *regs)
{
	struct tpmu_counter *counter = &ev->counter;
	struct perf_event *event = ev->event;

	for (int i = 0; i < MAX_BURST && counter->overflows && ev->cpu >= 0; i++) {
		u64 periods = event->attr.freq ? counter->overflows : 1;

		counter->overflows -= periods;
		if (tpmu_sample(ev, regs, periods * event->hw.last_period))
			event->pmu->stop(event, 0);
	}
}

static enum hrtimer_restart counter_interrupt(struct hrtimer *timer)
{
	struct tpmu_event *ev = container_of(timer, struct tpmu_event, counter.timer);
	struct tpmu_counter *counter = &ev->counter;
	struct pt_regs *regs = get_irq_regs();
	u64 start = local_clock(), gap;
	bool excluded = regs && tpmu_is_excluded(&ev->event->attr, regs);

	if (READ_ONCE(ev->cpu) != smp_processor_id())
		return HRTIMER_NORESTART;
	if (counter->follows_mode && regs)
		counter->excluded = excluded;
	tpmu_counter_update(ev);
	counter->until_check = MODE_CHECK_INTERVAL;

	counter->in_timer = true;
	if (regs && !excluded)
		take_samples(ev, regs);
	else if (excluded && !counter->follows_mode)
		counter->overflows = 0;
	counter->in_timer = false;

	/* Leave about three quarters of the CPU to the code that is being measured. */
	gap = clamp_t(u64, 3 * (local_clock() - start), MIN_GAP, MAX_GAP);
	if (ev->cpu >= 0)
		set_timer(ev, gap * __this_cpu_read(nr_timers));
	return HRTIMER_NORESTART;
}

/* Takes up a change of period in a running event. */
void tpmu_counter_reload(struct tpmu_event *ev)
{
	struct hw_perf_event *hw = &ev->event->hw;

	if (!uses_timer(&ev->counter))
		return;
	/* perf clears this to ask for a new period. */
	if (local64_read(&hw->period_left) <= 0)
		local64_set(&hw->period_left, hw->sample_period);
	/* A long gap here could last for ever, since perf restarts some events at every tick. */
	set_timer(ev, min_t(u64, MIN_GAP * __this_cpu_read(nr_timers), MAX_GAP / 4));
}

void tpmu_counter_start(struct tpmu_event *ev)
{
	local64_set(&ev->event->hw.prev_count, local_clock());
	if (uses_timer(&ev->counter))
		__this_cpu_inc(nr_timers);
	tpmu_counter_reload(ev);
}

void tpmu_counter_stop(struct tpmu_event *ev)
{
	tpmu_counter_update(ev);
	if (uses_timer(&ev->counter)) {
		/* This fails only within the timer itself, which is then not set again. */
		hrtimer_try_to_cancel(&ev->counter.timer);
		__this_cpu_dec(nr_timers);
	}
}

/* Takes one of this CPU's counters. After EAGAIN, perf makes the events take turns. */
int tpmu_counter_get(struct tpmu_event *ev)
{
	struct tpmu_device *td = to_tpmu_device(ev->tpmu);
	struct tpmu_cpu *cpu = this_cpu_ptr(td->percpu);
	struct tpmu_fault fault;

	if (td->counters && cpu->nr_events == td->counters)
		return -EAGAIN;
	if (tpmu_fault_fires(td, TEST_PMU_FAULT_NEVER_SCHEDULE, &fault))
		return -EAGAIN;
	cpu->nr_events++;
	hlist_add_head(&ev->counter.node, &cpu->events);
	return 0;
}

void tpmu_counter_put(struct tpmu_event *ev)
{
	this_cpu_ptr(to_tpmu_device(ev->tpmu)->percpu)->nr_events--;
	hlist_del(&ev->counter.node);
}

struct addition {
	struct tpmu_device *td;
	const struct tpmu_match *match;
	u64 amount;
	u64 serial;
	atomic_t nr_events;
};

static void add_on_cpu(void *data)
{
	struct addition *addition = data;
	struct tpmu_event *ev;

	hlist_for_each_entry(ev, &this_cpu_ptr(addition->td->percpu)->events, counter.node) {
		struct tpmu_counter *counter = &ev->counter;

		/* A task that has just moved here may have had its share on another CPU. */
		if (ev->cpu < 0 || counter->last_addition == addition->serial ||
		    !tpmu_matches(addition->match, counter->config))
			continue;
		counter->last_addition = addition->serial;
		counter->added += addition->amount;
		tpmu_counter_update(ev);
		advance(ev, addition->amount);
		if (counter->samples)
			set_timer(ev, MIN_GAP);
		atomic_inc(&addition->nr_events);
	}
}

/* Adds @amount to each event that matches and is running on @cpus. Returns their number. */
unsigned int tpmu_counters_add(struct tpmu_device *td, const struct tpmu_match *match, u64 amount,
			       const struct cpumask *cpus)
{
	struct addition addition = { .td = td, .match = match, .amount = amount };
	static u64 serial;

	lockdep_assert_held(&tpmu_lock);
	addition.serial = ++serial;
	on_each_cpu_mask(cpus, add_on_cpu, &addition, true);
	return atomic_read(&addition.nr_events);
}

/* A group runs whole or not at all. perf holds its context's mutex for any but a software PMU. */
static int check_group(struct tpmu_event *ev)
{
	struct perf_event *event = ev->event, *leader = event->group_leader, *member;
	unsigned int counters = to_tpmu_device(ev->tpmu)->counters;
	bool mixed = leader->pmu != event->pmu && !is_software_event(leader);
	unsigned int nr = 1 + (leader->pmu == event->pmu);

	if (leader == event || event->parent || event->pmu->task_ctx_nr == perf_sw_context)
		return 0;
	for_each_sibling_event(member, leader) {
		if (member->pmu == event->pmu)
			nr++;
		else if (!is_software_event(member))
			mixed = true;
	}
	if (mixed)
		return tpmu_reject(ev, -EINVAL, "the group has events of another hardware PMU");
	if (counters && nr > counters)
		return tpmu_reject(ev, -EINVAL, "the group needs more counters than the PMU has");
	return 0;
}

static void apply_exclusions(struct tpmu_counter *counter, const struct perf_event_attr *attr)
{
	/* No guest or hypervisor runs here, so excluding those changes nothing. */
	if (attr->exclude_host || (attr->exclude_user && attr->exclude_kernel)) {
		counter->excluded = true;
		return;
	}
	counter->follows_mode = attr->exclude_user || attr->exclude_kernel || attr->exclude_idle;
	/* Until the timer has looked, take it that user code runs. */
	counter->excluded = attr->exclude_user;
	counter->until_check = MODE_CHECK_INTERVAL;
}

/* Call tpmu_counter_destroy() afterwards, even after a failure. */
int tpmu_counter_init(struct tpmu_event *ev)
{
	struct tpmu_counter *counter = &ev->counter;
	int err = check_group(ev);

	if (err)
		return err;
	hrtimer_setup(&counter->timer, counter_interrupt, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	tpmu_rate_choose(to_tpmu_device(ev->tpmu), counter);
	if (ev->tpmu->model->is_core)
		apply_exclusions(counter, &ev->event->attr);
	return tpmu_sampling_init(ev);
}

void tpmu_counter_destroy(struct tpmu_event *ev)
{
	/* The timer may have stopped its own event, and still be running. */
	if (uses_timer(&ev->counter))
		hrtimer_cancel(&ev->counter.timer);
	kfree(ev->counter.branches);
}
