/* SPDX-License-Identifier: MIT */
/* Why this machine, or this user, cannot record SPE or ETM, and what to do about it. */
#ifndef RECORD_DOCTOR_H
#define RECORD_DOCTOR_H

#include "event/event.h"

enum doctor_trace {
	DOCTOR_SPE,
	DOCTOR_ETM,
	NR_DOCTOR_TRACES,
};

struct doctor_cause {
	const char *id; /* such as "kpti" */
	bool blocks; /* false: it only limits what can be recorded */
	char *problem;
	char *cure;
};

struct diagnosis {
	char *command; /* one that will work, or NULL if there is none */
	bool simulated;
	ARRAY(struct doctor_cause) causes; /* the likeliest first */
};

/*
 * @proc is where procfs is; NULL means /proc. With @try, on the running kernel, a command is given
 * only after a trial recording. Release @diagnosis even after a failure.
 */
int doctor_examine(struct diagnosis *diagnosis, struct pmukit_sysfs *sysfs, const char *proc,
		   enum doctor_trace trace, bool try, struct pmukit_error *err);
void diagnosis_free(struct diagnosis *diagnosis);

/* Add the CPUs that an SPE or ETM PMU can trace to @traced. */
void doctor_traced_cpus(const struct pmukit_pmu *pmu, const struct cpus *online,
			struct cpus *traced);

/* The CoreSight driver does not say why it could not start a tracer. */
#define FAILED_START_CAUSES \
	"its sink may be in use by another recording or through sysfs, or it may lack a counter or comparator that the event needs"
#define FAILED_START_CURE \
	"end the other recording, write 0 to the sink's enable_sink, choose another with @SINK, or try timestamp=0 and fewer filters"

enum doctor_step {
	DOCTOR_OPEN, /* perf_event_open() */
	DOCTOR_MAP, /* mmap() of a ring */
};

/* @err holds the failure of @step for @event, of any PMU: add the cause and the cure to it. */
void doctor_explain(const struct pmukit_event *event, enum doctor_step step,
		    struct pmukit_error *err);

/* @err holds the failure to parse @events: if they name an absent SPE or ETM PMU, add why. */
void doctor_explain_missing(struct pmukit_sysfs *sysfs, const char *events,
			    struct pmukit_error *err);

#endif /* RECORD_DOCTOR_H */
