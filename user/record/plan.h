/* SPDX-License-Identifier: MIT */
/*
 * The set-up of a recording: sysfs and an event string in, attributes and trace metadata out.
 * Nothing here opens an event, so any sysfs tree will do.
 */
#ifndef RECORD_PLAN_H
#define RECORD_PLAN_H

#include "event/event.h"
#include "record/conditions.h"
#include "record/filter.h"
#include "record/record.h"

struct plan_event {
	struct pmukit_event *source; /* NULL for the tracking event */
	enum record_trace trace;
	bool has_aux; /* false for trace that is discarded */
	bool has_times; /* its trace has timestamps on perf's clock */
	bool has_thread_ids; /* its trace has context IDs that match the records */
	bool uses_whole_pages; /* SPE or TRBE */
	bool needs_drain; /* its sink has no interrupt */
	char *cgroup; /* or NULL */
	union event_attr attr;
	struct cpus cpus;
};

struct plan {
	const struct record_options *options;
	const struct conditions *conditions;
	struct pmukit_sysfs *sysfs;
	struct pmukit_events *parsed;

	struct cpus online;
	struct cpus wanted;
	/* In the user's order; the last is a dummy that tracks tasks and mappings. */
	ARRAY(struct plan_event) events;
	const struct plan_event *tracer; /* the first with an AUX ring, or NULL */
	ARRAY(u64) info; /* the words of AUXTRACE_INFO */
	struct address_filters filters;

	bool per_thread; /* asked for, or chosen */
	bool stops_at_switch; /* the kernel is to stop the tracer at every task switch */
	u64 frequency; /* of ordinary samples; 0 if every event is trace */
	u64 data_size;
	u64 aux_size;
	u64 snapshot_size; /* 0 unless the AUX rings overwrite */
};

/* The arguments must outlive @plan. Release it even after a failure. */
int plan_make(struct plan *plan, const struct record_options *options,
	      const struct conditions *conditions, struct pmukit_sysfs *sysfs,
	      struct pmukit_error *err);
void plan_free(struct plan *plan);

/* Halve a ring whose size the user did not choose. False if none can be smaller. */
bool plan_shrink_rings(struct plan *plan);

/* Whether the events follow CPUs rather than tasks; and whether the command is what they follow. */
bool plan_is_system_wide(const struct plan *plan);
bool plan_follows_command(const struct plan *plan);
bool plan_inherits(const struct plan *plan);
bool plan_sees_kernel(const struct plan *plan);
bool plan_tracks_data(const struct plan *plan);
bool plan_takes_samples(const struct plan *plan);

/* Whether a test PMU's timestamps are perf's time already. */
static inline bool pmu_stamps_in_ns(const struct pmukit_pmu *pmu)
{
	return !strcmp(pmukit_pmu_cap(pmu, "timestamps") ?: "", "ns");
}

/* Whether the counter behind @pmu's timestamps can be turned into perf's time. */
bool plan_has_clock(const struct plan *plan, const struct pmukit_pmu *pmu);

/* 0 where the kernel does not say. */
u64 plan_midr(const struct plan *plan, int cpu);
__printf(2, 3) void plan_note(const struct plan *plan, const char *format, ...);

/* NULL unless the machine makes context IDs useless for @trace. */
const char *plan_why_no_context_ids(const struct plan *plan, enum record_trace trace);
/* Once the events are known: choose how to tell threads apart, and size the rings. */
void plan_attribution(struct plan *plan);
int plan_rings(struct plan *plan, struct pmukit_error *err);

/* Give an event that is not trace its rate, and what the options ask of each sample. */
int plan_sampling_event(struct plan *plan, struct plan_event *event, struct pmukit_error *err);

/* For each kind of trace: give @event its defaults and check it; then fill in @plan->info. */
int plan_spe_event(struct plan *plan, struct plan_event *event, struct pmukit_error *err);
int plan_spe_info(struct plan *plan, struct pmukit_error *err);
int plan_etm_event(struct plan *plan, struct plan_event *event, struct pmukit_error *err);
int plan_etm_filters(const struct plan *plan, struct pmukit_error *err);
int plan_etm_info(struct plan *plan, struct pmukit_error *err);
bool plan_has_tracers(const struct pmukit_pmu *pmu, const struct cpus *cpus);

int plan_add_info(struct plan *plan, const u64 *words, size_t nr, struct pmukit_error *err);

#endif /* RECORD_PLAN_H */
