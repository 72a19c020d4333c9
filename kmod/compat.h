/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between Linux 6.1 and the newest kernel. Kbuild includes this first in each
 * file; the rest of the module is written for the newest and compares no versions. Where a macro
 * here cannot stand in for the kernel's own name, the use is under "#ifdef TPMU_COMPAT". A copy in
 * the kernel's tree has neither this file nor those lines.
 */
#ifndef TPMU_COMPAT
#define TPMU_COMPAT

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "test_pmu needs Linux 6.1 or later"
#endif

/* The device-tree binding describes no hardware, so it has no place in the kernel's tree. */
#define TPMU_COMPAT_OF

/* The config words that perf_event_attr has. */
#if defined(PERF_ATTR_SIZE_VER9)
#define TPMU_NR_WORDS 5
#elif defined(PERF_ATTR_SIZE_VER8)
#define TPMU_NR_WORDS 4
#define TPMU_COMPAT_NO_CONFIG4
#else
#define TPMU_NR_WORDS 3
#define TPMU_COMPAT_NO_CONFIG3
#define TPMU_COMPAT_NO_CONFIG4
#endif

#ifndef kzalloc_obj
#define kzalloc_obj(object)	     kzalloc(sizeof(object), GFP_KERNEL)
#define kzalloc_objs(object, count)  kcalloc(count, sizeof(object), GFP_KERNEL)
#define kvzalloc_obj(object)	     kvzalloc(sizeof(object), GFP_KERNEL)
#define kvzalloc_objs(object, count) kvcalloc(count, sizeof(object), GFP_KERNEL)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
/* A task has one hardware context, which stays tied to the first PMU that used it. */
#define TPMU_COMPAT_ONE_HW_CONTEXT
#define genl_split_ops genl_ops
#include <linux/netlink.h>
#ifndef NL_SET_ERR_MSG_FMT
#define NL_SET_ERR_MSG_FMT(extack, ...) NL_SET_ERR_MSG(extack, "the reply gives the reason")
#endif
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 16, 0)
/* Unregistering a PMU does not revoke its events. */
#define TPMU_COMPAT_NO_REVOKE
#endif

#ifdef TPMU_COMPAT_ONE_HW_CONTEXT
#define tpmu_cpu_context(pmu, cpu) per_cpu_ptr((pmu)->pmu_cpu_context, cpu)
#else
/* The context became a pointer in 6.15, and later in stable kernels too. */
static inline struct perf_cpu_pmu_context *tpmu_cpu_context(struct pmu *pmu, int cpu)
{
	void *slot = per_cpu_ptr(pmu->cpu_pmu_context, cpu);

	return sizeof(*pmu->cpu_pmu_context) == sizeof(slot) ? *(void **)slot : slot;
}
#endif

/*
 * perf_event_overflow() is not exported. This writes the sample, counts down the limit of
 * PERF_EVENT_IOC_REFRESH and signals the owner. It does not throttle, which the caller does, and
 * cannot run a BPF program, send SIGTRAP, or pause trace.
 */
static inline int tpmu_overflow(struct perf_event *event, struct perf_sample_data *data,
				struct pt_regs *regs)
{
	struct perf_event *owner = event->parent ?: event;
	bool last = atomic_read(&event->event_limit) && atomic_dec_and_test(&event->event_limit);

	event->pending_kill = last ? POLL_HUP : POLL_IN;
	if (last) {
		event->pending_disable = 1;
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
		irq_work_queue(&event->pending_irq);
#else
		irq_work_queue(&event->pending_disable_irq);
#endif
	}
	READ_ONCE(event->overflow_handler)(event, data, regs);
	if (owner->fasync) {
		event->pending_wakeup = 1;
		irq_work_queue(&event->pending_irq);
	}
	return last;
}

#define perf_event_overflow(event, data, regs) tpmu_overflow(event, data, regs)

/* Why that substitute cannot serve the event, or NULL. */
static inline const char *tpmu_overflow_lacks(const struct perf_event_attr *attr)
{
	if (attr->sigtrap)
		return "sigtrap needs perf_event_overflow(), which modules cannot call";
#ifdef PERF_PMU_CAP_AUX_PAUSE
	if (attr->aux_pause || attr->aux_resume)
		return "pausing trace needs perf_event_overflow(), which modules cannot call";
#endif
	return NULL;
}

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
#define perf_sample_save_brstack(data, event, stack, counters) \
	((data)->br_stack = (stack), (data)->sample_flags |= PERF_SAMPLE_BRANCH_STACK)
#elif LINUX_VERSION_CODE < KERNEL_VERSION(6, 8, 0)
#define perf_sample_save_brstack(data, event, stack, counters) \
	perf_sample_save_brstack(data, event, stack)
#endif

#ifndef PERF_PMU_CAP_AUX_PAUSE
#define TPMU_COMPAT_NO_AUX_PAUSE
#define PERF_PMU_CAP_AUX_PAUSE 0
#define PERF_EF_PAUSE	       0
#define PERF_EF_RESUME	       0
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
/* Not exported; without the record, a decoder uses the trace IDs in the metadata. */
#define perf_report_aux_output_id(event, id) ((void)(event), (void)(id))
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
#define hrtimer_setup(timer, callback, clock, mode) \
	do {                                        \
		hrtimer_init(timer, clock, mode);   \
		(timer)->function = callback;       \
	} while (0)
#endif

static inline int tpmu_allow_kernel(void)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0)
	/* perf_allow_kernel() is not for modules yet; the SPE driver of that time asks this. */
	return perfmon_capable() ? 0 : -EACCES;
#else
	/* It lost its argument in 6.15, and later in stable kernels too, so go by its type. */
#define AS(type) _Generic(&perf_allow_kernel, type : perf_allow_kernel, default : NULL)
	typeof(int (*)(struct perf_event_attr *)) with_attr = AS(typeof(with_attr));
	typeof(int (*)(void)) bare = AS(typeof(bare));
#undef AS

	return bare ? bare() : with_attr(&(struct perf_event_attr){});
#endif
}

#define perf_allow_kernel() tpmu_allow_kernel()

/*
 * perf uses an event's PMU for a moment after event->destroy, and before 6.16 unregistering does
 * not wait for that. Its last step is module_put(), so wait until only the @open events and
 * buffers hold the module. A netlink dump holds it too, hence the limit.
 */
static inline void tpmu_wait_for_closing_events(const atomic_t *open)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 16, 0)
	for (int i = 0; i < 100 && module_refcount(THIS_MODULE) > atomic_read(open); i++)
		msleep(20);
#endif
}

/* Whether the real cs_etm has a timestamp field of four bits; the older single bit suits any perf. */
#define TPMU_ETM_TIMESTAMP_LEVELS (LINUX_VERSION_CODE >= KERNEL_VERSION(7, 0, 0))

/* The perf of older kernels prints an error for each SPE packet with a previous branch target. */
#define TPMU_SPE_PREVIOUS_TARGETS (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 3, 0))

/*
 * Before 6.14, unregistering holds a lock that CPU hotplug needs while it waits for every running
 * event_init, and those that reserve breakpoints wait for hotplug. So keep hotplug out.
 */
static inline void tpmu_pmu_unregister(struct pmu *pmu)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 14, 0)
	cpu_hotplug_disable();
	perf_pmu_unregister(pmu);
	cpu_hotplug_enable();
#else
	perf_pmu_unregister(pmu);
#endif
}

#define perf_pmu_unregister(pmu) tpmu_pmu_unregister(pmu)

#endif /* TPMU_COMPAT */
