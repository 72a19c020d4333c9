/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between Linux 6.1 and the newest kernel. Kbuild includes this first in each
 * file; the rest of the module is written for the newest and compares no versions. Where a macro
 * here cannot stand in for the kernel's own name, the use is under "#ifdef TPMU_COMPAT". A copy in
 * the kernel's tree has neither this file nor those lines.
 */
#ifndef TPMU_COMPAT
#define TPMU_COMPAT

#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "test_pmu needs Linux 6.1 or later"
#endif

/* The config words that perf_event_attr has. */
#if defined(PERF_ATTR_SIZE_VER9)
#define TPMU_NR_WORDS 5
#elif defined(PERF_ATTR_SIZE_VER8)
#define TPMU_NR_WORDS 4
#else
#define TPMU_NR_WORDS 3
#endif

static inline void tpmu_copy_config(u64 *config, const struct perf_event_attr *attr)
{
	config[0] = attr->config;
	config[1] = attr->config1;
	config[2] = attr->config2;
#if TPMU_NR_WORDS > 3
	config[3] = attr->config3;
#endif
#if TPMU_NR_WORDS > 4
	config[4] = attr->config4;
#endif
}

#ifdef PERF_PMU_CAP_AUX_PAUSE
#define perf_event_aux_paused(event) READ_ONCE((event)->hw.aux_paused)
#else
#define PERF_PMU_CAP_AUX_PAUSE	     0
#define PERF_EF_PAUSE		     0
#define PERF_EF_RESUME		     0
#define perf_event_aux_paused(event) ((void)(event), false)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
/* Not exported; without the record, a decoder uses the trace IDs in the metadata. */
#define perf_report_aux_output_id(event, id) ((void)(event), (void)(id))
#endif

/* A platform driver's remove callback that returns nothing. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
#define TPMU_PLATFORM_REMOVE(function)                               \
	static int function##_callback(struct platform_device *pdev) \
	{                                                            \
		function(pdev);                                      \
		return 0;                                            \
	}
#else
#define TPMU_PLATFORM_REMOVE(function)                                \
	static void function##_callback(struct platform_device *pdev) \
	{                                                             \
		function(pdev);                                       \
	}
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
 * not wait for that. Its last step is module_put(), so wait until only the @open events hold the
 * module. A netlink dump holds it too, hence the limit.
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
