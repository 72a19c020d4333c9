/* SPDX-License-Identifier: MIT */
/* A short recording of a built-in workload, to see that a PMU really gives trace. */
#ifndef RECORD_TRIAL_H
#define RECORD_TRIAL_H

#include "record/record.h"

#define TRIAL_PROGRAM "/proc/self/exe"

/* Spend about this much CPU time on loads, stores and branches. */
void trial_workload(u64 milliseconds);

/*
 * Record `pmukit doctor --workload` on @cpus, in user mode, with the PMUs that @pmu names. @options
 * says where the recording goes, and this fills in the rest.
 */
int trial_record(const char *pmu, const struct cpus *cpus, struct record_options options,
		 struct record_result *result, struct pmukit_error *err);

#endif /* RECORD_TRIAL_H */
