/* SPDX-License-Identifier: MIT */
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include <pmukit/sim.h>

#include "sim/link.h"

struct listed_pmu {
	struct pmukit_sim_pmu pmu;
	char name[TEST_PMU_MAX_NAME + 1];
	char model[TEST_PMU_MAX_NAME + 1];
};

struct pmukit_sim {
	struct link link;
	struct link watch; /* its own socket, so that opens never come between replies */

	/* The last results. The event's strings point into the message. */
	ARRAY(struct listed_pmu) pmus;
	struct pmukit_sim_event event;
	ARRAY(struct pmukit_sim_value) fields;
	struct bytes message;
	struct bytes attr;
};

#endif /* SIM_SIM_H */
