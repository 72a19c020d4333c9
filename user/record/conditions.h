/* SPDX-License-Identifier: MIT */
/* What the running kernel, and the recorder's place in it, mean for the set-up of a recording. */
#ifndef RECORD_CONDITIONS_H
#define RECORD_CONDITIONS_H

#include "event/sysfs.h"
#include "record/record.h"

/* All false is a recent kernel, and an ordinary user outside any container. */
struct conditions {
	bool may_lock_memory;
	bool may_profile_kernel;

	bool lacks_lost_counts; /* before Linux 6.0 */
	bool lacks_build_ids; /* in mapping records, before Linux 5.12 */
	bool lacks_stop_at_switch; /* before Linux 6.12; see plan_attribution.c */
	bool lacks_clock; /* no conversion from the CPU's counter to perf's time */
	bool lacks_context_ids; /* known to be built without CONFIG_PID_IN_CONTEXTIDR */

	bool in_pid_namespace;
	bool target_in_pid_namespace;
};

/* Fails if /proc would describe other tasks than those that @options names. */
int conditions_find(struct conditions *conditions, const struct record_options *options,
		    struct pmukit_sysfs *sysfs, struct pmukit_error *err);

#endif /* RECORD_CONDITIONS_H */
