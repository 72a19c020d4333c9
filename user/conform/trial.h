/* SPDX-License-Identifier: MIT */
/* One run of a tool against test PMUs of one layout, and what their driver saw. */
#ifndef CONFORM_TRIAL_H
#define CONFORM_TRIAL_H

#include "event/pmu.h"

#define NR_MODELS	 3
#define MAX_MODEL_FIELDS 64
#define MAX_SIGHTINGS	 1024

extern const char *const model_names[NR_MODELS + 1];
/* What tools call the PMU of each model. */
extern const char *const model_pmus[NR_MODELS];

struct trial_plan {
	char *const *argv;
	bool models[NR_MODELS];
	const char *const *options; /* for the models, or NULL */
	unsigned int timeout; /* in seconds */
	bool scramble;
	u64 seed;
};

/* An event that the tool opened. */
struct sighting {
	union event_attr attr; /* only its config words */
	u64 values[MAX_MODEL_FIELDS]; /* as the driver unpacked them, in the order of the fields */
};

struct observation {
	const struct pmukit_pmu *pmu; /* NULL for a model that was not tried */
	ARRAY(struct sighting) events; /* the different ones, in the order of their first open */
};

struct trial {
	struct pmukit_sysfs *sysfs;
	struct observation seen[NR_MODELS];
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
