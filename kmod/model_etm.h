/* SPDX-License-Identifier: GPL-2.0 */
/* What the etm model shares with its live source. */
#ifndef TPMU_MODEL_ETM_H
#define TPMU_MODEL_ETM_H

#include <linux/sizes.h>

#include "model.h"

#define ETM_MAX_FILTERS	     8
#define ETM_MIN_CC_THRESHOLD 4
#define ETM_NR_SINK_KINDS    3
#define ETM_MAX_SINK_SIZE    SZ_1M

enum etm_field {
	ETM_PRESET,
	ETM_TIMESTAMP,
	ETM_OLD_TIMESTAMP,
	ETM_BRANCH_BROADCAST,
	ETM_CYCACC,
	ETM_CONTEXTID,
	ETM_CONTEXTID1,
	ETM_CONTEXTID2,
	ETM_RETSTACK,
	ETM_SINKID,
	ETM_CONFIGID,
	ETM_CC_THRESHOLD,
	ETM_NR_FIELDS
};

/* Sinks of one kind are numbered from 0, and each serves @nr_cpus CPUs in turn. */
struct etm_sink_kind {
	const char *prefix;
	unsigned int nr_cpus;
	enum test_pmu_trace trace;
	size_t size; /* of a TMC's own buffer; 0 for a sink that writes to the ring */
};

extern const struct etm_sink_kind etm_sink_kinds[ETM_NR_SINK_KINDS];

/* The sinks of one kind, which exist while some event is open. */
struct etm_sink_pool {
	struct etm_sink *sinks;
	unsigned int nr_events;
};

struct etm_pmu {
	const struct etm_sink_kind *default_sink;
	unsigned int nr_comparator_pairs;
	bool no_watermark; /* the TMCs raise no interrupt */
	bool other_clock; /* timestamps are not of the counter behind perf's clock */
	bool no_context; /* the kernel lacks CONFIG_PID_IN_CONTEXTIDR */
	struct etm_sink_pool pools[ETM_NR_SINK_KINDS];
};

struct etm_filter {
	enum perf_addr_filter_action_t action;
	u64 start, size;
};

struct etm_event {
	const struct etm_sink_kind *sink_kind;
	int sink; /* the one asked for by name, or -1 */
	pid_t owner; /* the thread that opened the event */
	struct etm_filter filters[ETM_MAX_FILTERS];
	unsigned int nr_filters;
	bool started; /* between a start address and a stop address */
	struct cpumask announced; /* CPUs whose trace ID has been reported */
};

unsigned int etm_nr_sinks(const struct etm_sink_kind *kind);
bool etm_reaches_sink(const struct etm_event *ee, int cpu);
u32 etm_sink_id(const struct etm_sink_kind *kind, unsigned int number);

#ifdef CONFIG_ARM64
#include <asm/virt.h>
#else
static inline bool is_kernel_in_hyp_mode(void)
{
	return false;
}
#endif

#ifdef CONFIG_TEST_PMU_LIVE
int etm_live_init(void);
void etm_live_exit(void);
int etm_live_open(struct tpmu_event *ev);
void etm_live_close(struct tpmu_event *ev);
void etm_live_start(struct tpmu_event *ev);
void etm_live_stop(struct tpmu_event *ev);
#else
static inline int etm_live_open(struct tpmu_event *ev)
{
	return 0;
}
#endif

#endif /* TPMU_MODEL_ETM_H */
