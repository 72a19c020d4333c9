/* SPDX-License-Identifier: MIT */
/* One run of a tool against test PMUs of one layout, and what their driver saw. */
#ifndef CONFORM_TRIAL_H
#define CONFORM_TRIAL_H

#include <uapi/test_pmu.h>

#include "event/pmu.h"
#include "sim/clone.h"

#define MAX_TRIAL_PMUS 32
#define MAX_SIGHTINGS  1024

struct trial_pmu {
	struct clone description; /* under the name that the tool knows */
	struct clone_list moved; /* formats to use instead of its own, if there are any */
	bool left_out;
};

struct trial_plan {
	char *const *argv;
	struct trial_pmu pmus[MAX_TRIAL_PMUS];
	size_t nr_pmus;
	unsigned int timeout; /* in seconds */
	bool scramble;
	u64 seed;
};

/* An event that the tool opened. */
struct sighting {
	union event_attr attr; /* only its config words */
	u64 values
		[TEST_PMU_MAX_FIELDS]; /* as the driver unpacked them, in the order of the fields */
};

struct observation {
	const struct pmukit_pmu *pmu; /* NULL for one that was left out */
	ARRAY(struct sighting) events; /* the different ones, in the order of their first open */
};

struct trial {
	struct pmukit_sysfs *sysfs;
	struct observation seen[MAX_TRIAL_PMUS];
	char other_pmu[TEST_PMU_MAX_NAME + 1]; /* a test PMU outside the plan that was opened */
	int status; /* the tool's */
	bool timed_out;
	char output[2048]; /* its end */
};

/*
 * Make the PMUs, run the tool and destroy them again. A signal that the caller has blocked ends
 * the run with EINTR once it is pending. Release @trial even after a failure.
 */
int trial_run(struct trial *trial, const struct trial_plan *plan, struct pmukit_error *err);
void trial_free(struct trial *trial);

#endif /* CONFORM_TRIAL_H */
