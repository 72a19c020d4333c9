/* SPDX-License-Identifier: MIT */
/* A review of what a driver publishes in sysfs. */
#ifndef EVENT_CHECK_H
#define EVENT_CHECK_H

#include "event/pmu.h"

struct finding {
	const char *file; /* under the PMU's directory */
	bool is_fault; /* or else legal, but worth knowing */
	const char *text;
};

typedef void finding_fn(const struct pmukit_pmu *pmu, const struct finding *finding, void *context);

/* Call @report for each finding. @pmu need not be loaded, or even loadable. */
void pmu_check(struct pmukit_pmu *pmu, finding_fn *report, void *context);

#endif /* EVENT_CHECK_H */
