/* SPDX-License-Identifier: MIT */
/* What sysfs and procfs say of the machine. A file that is absent says nothing. */
#ifndef RECORD_MACHINE_H
#define RECORD_MACHINE_H

#include "event/sysfs.h"

#define MACHINE_TEXT 128

struct machine {
	struct pmukit_sysfs *sysfs;
	const char *proc;
};

/* What this user may do. */
struct rights {
	int paranoid; /* perf_event_paranoid, or -1 if it cannot be read */
	/* Capabilities count only in the first user namespace. */
	bool monitors; /* has CAP_PERFMON or CAP_SYS_ADMIN */
	bool locks_memory; /* has CAP_IPC_LOCK */
	u64 ring_kib; /* lockable on each CPU; UINT64_MAX if there is no limit */
	u64 mlock_kib; /* perf_event_mlock_kb */
	u64 rlimit_kib; /* ulimit -l */
};

void machine_rights(const struct machine *machine, struct rights *rights);
/* The most samples a second that an event may ask for. */
u64 machine_max_sample_rate(const struct machine *machine);
void machine_online_cpus(const struct machine *machine, struct cpus *cpus);

/* Whether the sysfs is the running kernel's, so that its PMUs can be tried. */
bool machine_is_live(const struct machine *machine);
bool machine_is_arm(const struct machine *machine);
/* Whether the kernel's configuration is there, and lacks CONFIG_PID_IN_CONTEXTIDR. */
bool machine_lacks_context_ids(const struct machine *machine);
bool machine_in_pid_namespace(const struct machine *machine);
/* Whether thread @tid, or with 0 this one, is in a PID namespace below that of procfs. */
bool machine_task_is_nested(const struct machine *machine, pid_t tid);
bool machine_uses_kpti(const struct machine *machine);
/* Whether a device on @bus has @text in its name or modalias. */
bool machine_has_device(const struct machine *machine, const char *bus, const char *text);

/* These fill @name, of MACHINE_TEXT bytes, when they return true. */
bool machine_is_virtual(const struct machine *machine, char *name);
/* Whether every CPU is of a design that is known to have no SPE. */
bool machine_lacks_spe(const struct machine *machine, char *name);
/* Whether another process runs a recorder whose arguments mention @pmu. */
bool machine_has_recorder(const struct machine *machine, const char *pmu, char *name);

#endif /* RECORD_MACHINE_H */
