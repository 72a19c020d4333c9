/* SPDX-License-Identifier: MIT */
/* One examination of a machine, shared by the doctor and by its explanations of failed calls. */
#ifndef RECORD_DOCTOR_EXAM_H
#define RECORD_DOCTOR_EXAM_H

#include "record/doctor.h"
#include "record/machine.h"

#define PARANOID_CURE(level)                                                                      \
	"run as root or with CAP_PERFMON, or run 'sudo sysctl kernel.perf_event_paranoid=" #level \
	"'"
#define POLICY_CURE \
	"a container, seccomp or a security module may forbid perf_event_open; run outside it, or give the container CAP_PERFMON"

struct exam {
	struct machine machine;
	struct rights rights;
	const struct trace_kind *kind;
	struct diagnosis *diagnosis;
	bool may_try;
	bool blocked;
	bool out_of_memory;
};

void exam_start(struct exam *exam, struct diagnosis *diagnosis, struct pmukit_sysfs *sysfs,
		const char *proc, enum doctor_trace trace);

__printf(5, 6) void exam_add(struct exam *exam, const char *id, bool blocks, const char *cure,
			     const char *problem, ...);

#define blocker(exam, id, cure, ...) exam_add(exam, id, true, cure, __VA_ARGS__)
#define limit(exam, id, cure, ...)   exam_add(exam, id, false, cure, __VA_ARGS__)

/* Each adds its cause, if that applies. */
void exam_paranoid(struct exam *exam);
void exam_sinks(struct exam *exam, const struct pmukit_pmu *pmu);
/* With @refused, the kernel has said that the PMU is busy. */
void exam_other_user(struct exam *exam, const struct pmukit_pmu *pmu, bool refused);

void exam_blame_locked_memory(struct exam *exam, bool blocks);

#endif /* RECORD_DOCTOR_EXAM_H */
