// SPDX-License-Identifier: MIT
/* Until the doctor exists, errors keep their own text. */
#include "record/doctor.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

__attribute__((weak)) void doctor_explain(const struct pmukit_event *event, enum doctor_step step,
					  struct pmukit_error *err)
{
}

__attribute__((weak)) void doctor_explain_missing(struct pmukit_sysfs *sysfs, const char *events,
						  struct pmukit_error *err)
{
}
