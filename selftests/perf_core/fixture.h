/* SPDX-License-Identifier: GPL-2.0 */
/* What every test here includes, and the parts of a fixture that has a PMU of its own. */
#ifndef PERF_CORE_FIXTURE_H
#define PERF_CORE_FIXTURE_H

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <kselftest_harness.h>

#include "pmu.h"
#include "ring.h"
#include "wait.h"

#define PATIENCE_MS (PATIENCE_SECONDS * 1000)

/* Makes a PMU whose bytes never end, and the attribute of an event on it. */
static inline int set_up_pmu(struct pmu *pmu, const char *model, struct perf_event_attr *attr)
{
	int err = pmu_create(pmu, model, NULL);

	if (err)
		return err;
	*attr = pmu_attr(pmu);
	return pmu_load_endless(pmu, CHUNK);
}

/* A child that keeps being switched in and out, until this process ends. */
static inline pid_t start_child(void)
{
	pid_t parent = getpid(), child = fork();

	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == parent)
		usleep(1000);
	_exit(0);
}

static inline void stop_child(pid_t child)
{
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

#endif /* PERF_CORE_FIXTURE_H */
