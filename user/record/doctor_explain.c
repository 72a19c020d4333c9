// SPDX-License-Identifier: MIT
/* The doctor's reasons, added to the error of a call that failed. */
#include <stdio.h>

#include "record/doctor_exam.h"

/* Ends the diagnosis. */
static void append_causes(struct diagnosis *diagnosis, struct pmukit_error *err)
{
	const char *lead = "Cause";

	array_for_each(cause, &diagnosis->causes) {
		size_t used = strlen(err->message), room = sizeof(err->message) - used;
		const char *stop = used && err->message[used - 1] == '?' ? "" : ".";

		if (!cause->blocks || !cause->problem || !cause->cure)
			continue;
		/* Whole causes only: 'pmukit doctor' has the rest. */
		if ((size_t)snprintf(err->message + used, room, "%s %s: %s; %s", stop, lead,
				     cause->problem, cause->cure) >= room)
			err->message[used] = '\0';
		lead = "Or";
	}
	diagnosis_free(diagnosis);
}

static void explain_denial(struct exam *exam, const struct pmukit_event *event)
{
	int level = exam->rights.monitors ? -1 : exam->rights.paranoid;
	bool physical = event_value(event, "pa_enable") || event_value(event, "pct_enable");

	if (level > 2)
		exam_paranoid(exam);
	else if (level == 2 && physical)
		blocker(exam, "paranoid", "leave pa_enable and pct_enable 0, or " PARANOID_CURE(1),
			"perf_event_paranoid is 2, so this user gets no physical addresses or counters");
	else if (level >= 1)
		blocker(exam, "paranoid", PARANOID_CURE(0),
			"perf_event_paranoid is %d, so this user can record only %stheir own programs, and not whole CPUs (-a or -C)",
			level, level == 2 ? "the user-space code (modifier u) of " : "");
	else if (!exam->rights.monitors)
		blocker(exam, "refused", "run as root or with CAP_PERFMON",
			"the target may belong to another user");
	if (level < 1)
		blocker(exam, "refused", POLICY_CURE, "perf_event_paranoid does not forbid it");
}

static void explain_spe_refusal(struct exam *exam, const struct pmukit_event *event)
{
	u64 asked = event_value(event, "event_filter") | event_value(event, "inv_event_filter");
	u64 filterable;

	if (!pmu_read_u64(event->pmu, &filterable, NULL, "caps/event_filter") &&
	    asked & ~filterable)
		blocker(exam, "refused", "clear those bits in event_filter and inv_event_filter",
			"these CPUs cannot filter on events 0x%" PRIx64, asked & ~filterable);
	else if (event->attr.perf.exclude_idle)
		blocker(exam, "refused", "remove the modifier I", "SPE cannot exclude idle time");
	else
		blocker(exam, "refused", "try without each filter in turn",
			"these CPUs lack a filter or a mode that the event asks for");
}

static void explain_open(struct exam *exam, const struct pmukit_event *event, int code)
{
	const struct pmukit_pmu *pmu = event->pmu;

	if (code == EACCES || code == EPERM)
		explain_denial(exam, event);
	else if (code == EBUSY)
		exam_other_user(exam, pmu, true);
	else if (code == ENOSYS)
		blocker(exam, "refused", POLICY_CURE, "the system call is not available");
	else if (code == EMFILE)
		blocker(exam, "refused", "raise 'ulimit -n', or record fewer CPUs or threads",
			"each event needs a descriptor for each CPU and thread");
	else if (code == ENOENT && pmu->off_sysfs && pmu->is_core)
		blocker(exam, "refused", "use cpu-clock",
			"this machine has no hardware counters, as in many virtual machines");
	else if (code == ENOENT)
		blocker(exam, "refused", "see 'pmukit list' for its events and CPUs",
			"%s does not have this event, or not on this CPU", pmu->name);
	else if (code == EOPNOTSUPP && pmu_is_spe(pmu))
		explain_spe_refusal(exam, event);
	else if (code == EINVAL || code == EOPNOTSUPP)
		blocker(exam, "refused", "try the event with fewer terms and modifiers",
			"the driver does not support something in '%.200s', or cannot sample",
			event->name);
}

static void explain_map(struct exam *exam, const struct pmukit_event *event, int code)
{
	if (code == EPERM) {
		if (exam->rights.ring_kib != UINT64_MAX)
			exam_blame_locked_memory(exam, true);
		else
			blocker(exam, "locked-memory",
				"choose smaller rings with -m, or raise 'ulimit -l'",
				"the rings are over the locked-memory limit");
		return;
	}
	if (code == EOPNOTSUPP)
		blocker(exam, "refused", "see 'pmukit doctor'", "%s has no AUX buffer",
			event->pmu->name);
	if (code != ENOMEM)
		return;
	/* The kernel says ENOMEM whatever made a driver refuse its buffer. */
	if (pmu_is_etm(event->pmu))
		exam_sinks(exam, event->pmu);
	if (pmu_is_etm(event->pmu) && !exam->blocked)
		blocker(exam, "no-sink",
			"choose another with @SINK or other CPUs with -C, and load coresight-funnel and coresight-replicator",
			"the sink may be busy, or have no path from this CPU");
	blocker(exam, "memory", "choose smaller rings with -m",
		"memory for the rings may be short");
}

void doctor_explain(const struct pmukit_event *event, enum doctor_step step,
		    struct pmukit_error *err)
{
	struct diagnosis diagnosis;
	struct exam exam;

	if (!err)
		return;
	exam_start(&exam, &diagnosis, event->pmu->sysfs, NULL,
		   pmu_is_etm(event->pmu) ? DOCTOR_ETM : DOCTOR_SPE);
	if (step == DOCTOR_OPEN)
		explain_open(&exam, event, err->code);
	else
		explain_map(&exam, event, err->code);
	append_causes(&diagnosis, err);
}

void doctor_explain_missing(struct pmukit_sysfs *sysfs, const char *events,
			    struct pmukit_error *err)
{
	const char *name = err && err->code == ENOENT && err->column ? events + err->column - 1 :
								       "";
	bool is_spe = !strncasecmp(name, "arm_spe", strlen("arm_spe"));
	struct diagnosis diagnosis;

	if (!is_spe && strncasecmp(name, "cs_etm", strlen("cs_etm")) != 0)
		return;
	doctor_examine(&diagnosis, sysfs, NULL, is_spe ? DOCTOR_SPE : DOCTOR_ETM, false, NULL);
	append_causes(&diagnosis, err);
}
