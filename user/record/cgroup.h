/* SPDX-License-Identifier: MIT */
/* Finding a control group by the name that perf takes. */
#ifndef RECORD_CGROUP_H
#define RECORD_CGROUP_H

#include "base/error.h"

/*
 * A descriptor of its directory, or a negative errno. @name is a path below the mount point, as
 * /proc/PID/cgroup gives it, or the directory's whole path.
 */
int cgroup_open(const char *name, struct pmukit_error *err);

#endif /* RECORD_CGROUP_H */
