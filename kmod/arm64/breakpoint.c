// SPDX-License-Identifier: GPL-2.0
#include <linux/cpuhotplug.h>
#include <linux/hw_breakpoint.h>

#include "breakpoint.h"

/* No user code lies here. The architecture has no other way to keep a slot but never match. */
#define PARKING_ADDRESS (-4096UL)

void tpmu_breakpoint_move(struct tpmu_breakpoint *bp, u64 address)
{
	struct perf_event *event = this_cpu_read(*bp->events);
	bool installed;

	if (!event)
		return;
	/*
	 * modify_user_hw_breakpoint() sleeps, so reinstall the event by hand. perf may have it
	 * scheduled out just now, and will then install it at the new address itself.
	 */
	installed = event->state == PERF_EVENT_STATE_ACTIVE;
	if (installed)
		event->pmu->del(event, 0);
	counter_arch_bp(event)->address = ALIGN_DOWN(address, A64_INSN_SIZE);
	if (installed)
		event->pmu->add(event, PERF_EF_START);
}

void tpmu_breakpoint_park(struct tpmu_breakpoint *bp)
{
	struct perf_event *event = this_cpu_read(*bp->events);

	if (event && counter_arch_bp(event)->address < PARKING_ADDRESS)
		tpmu_breakpoint_move(bp, PARKING_ADDRESS);
}

/* Having a handler of its own keeps the kernel from single-stepping over the breakpoint. */
static void breakpoint_overflow(struct perf_event *event, struct perf_sample_data *data,
				struct pt_regs *regs)
{
	struct tpmu_breakpoint *bp = event->overflow_handler_context;
	u64 address = counter_arch_bp(event)->address;

	/* A wild jump to the parking place must get its fault, so step aside. */
	if (address >= PARKING_ADDRESS)
		tpmu_breakpoint_move(bp, address ^ A64_INSN_SIZE);
	else
		bp->hit(regs);
}

static int breakpoint_add_cpu(unsigned int cpu, struct hlist_node *node)
{
	struct tpmu_breakpoint *bp = hlist_entry(node, struct tpmu_breakpoint, hotplug_node);
	struct perf_event_attr attr;
	struct perf_event *event;

	hw_breakpoint_init(&attr);
	attr.bp_type = HW_BREAKPOINT_X;
	attr.bp_len = HW_BREAKPOINT_LEN_4;
	attr.disabled = true;
	attr.exclude_kernel = true;
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, breakpoint_overflow, bp);
	/* A CPU that comes online later goes untraced rather than stay offline. */
	if (IS_ERR(event))
		return READ_ONCE(bp->reserved) ? 0 : PTR_ERR(event);
	counter_arch_bp(event)->address = PARKING_ADDRESS;
	this_cpu_write(*bp->events, event);
	perf_event_enable(event);
	return 0;
}

/* This runs on @cpu, so no handler there is using the event. */
static int breakpoint_remove_cpu(unsigned int cpu, struct hlist_node *node)
{
	struct tpmu_breakpoint *bp = hlist_entry(node, struct tpmu_breakpoint, hotplug_node);
	struct perf_event *event = this_cpu_read(*bp->events);

	if (event) {
		perf_event_disable(event);
		this_cpu_write(*bp->events, NULL);
		perf_event_release_kernel(event);
	}
	return 0;
}

static int breakpoint_reserve(struct tpmu_breakpoint *bp)
{
	int err = cpuhp_state_add_instance(bp->hotplug_state, &bp->hotplug_node);

	if (err) {
		pr_info_ratelimited("live trace needs a free hardware breakpoint on each CPU: %d\n",
				    err);
		return err;
	}
	err = bp->attach ? bp->attach() : 0;
	if (err)
		cpuhp_state_remove_instance(bp->hotplug_state, &bp->hotplug_node);
	WRITE_ONCE(bp->reserved, !err);
	return err;
}

static void breakpoint_release(struct work_struct *work)
{
	struct tpmu_breakpoint *bp = container_of(work, struct tpmu_breakpoint, release);

	mutex_lock(&bp->lock);
	if (bp->reserved && !atomic_read(&bp->users)) {
		cpuhp_state_remove_instance(bp->hotplug_state, &bp->hotplug_node);
		if (bp->detach)
			bp->detach();
		WRITE_ONCE(bp->reserved, false);
	}
	mutex_unlock(&bp->lock);
}

/* An inherited event, which is made under perf's locks, relies on its parent outliving it. */
int tpmu_breakpoint_get(struct tpmu_breakpoint *bp, struct tpmu_event *ev)
{
	int err = 0;

	if (ev->event->parent)
		return 0;
	mutex_lock(&bp->lock);
	if (!bp->reserved)
		err = breakpoint_reserve(bp);
	if (!err)
		atomic_inc(&bp->users);
	mutex_unlock(&bp->lock);
	return err ? tpmu_reject(ev, err, "live trace needs a free breakpoint on each CPU") : 0;
}

/* perf may destroy an event under a context's mutex, and releasing ours takes another. */
void tpmu_breakpoint_put(struct tpmu_breakpoint *bp, struct tpmu_event *ev)
{
	if (!ev->event->parent && atomic_dec_and_test(&bp->users))
		schedule_work(&bp->release);
}

int tpmu_breakpoint_init(struct tpmu_breakpoint *bp)
{
	mutex_init(&bp->lock);
	INIT_WORK(&bp->release, breakpoint_release);
	bp->events = alloc_percpu(struct perf_event *);
	if (!bp->events)
		return -ENOMEM;
	bp->hotplug_state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "perf/test_pmu:online",
						    breakpoint_add_cpu, breakpoint_remove_cpu);
	if (bp->hotplug_state >= 0)
		return 0;
	free_percpu(bp->events);
	return bp->hotplug_state;
}

void tpmu_breakpoint_exit(struct tpmu_breakpoint *bp)
{
	flush_work(&bp->release);
	cpuhp_remove_multi_state(bp->hotplug_state);
	free_percpu(bp->events);
}
