/* SPDX-License-Identifier: MIT */
/* A ranked profile as a table: the keys' columns, then the count, then the figures. */
#ifndef REPORT_RANKING_H
#define REPORT_RANKING_H

#include "output/table.h"
#include "profile/profile.h"

/* Takes @profile over, even if it fails. A NULL @profile gives NULL, and leaves @err as it is. */
struct table *ranking_table(struct profile *profile, unsigned int nr_workers,
			    struct pmukit_error *err);
/* The profile behind a table that ranking_table() made. */
const struct profile *ranking_profile(const struct table *table);

#endif /* REPORT_RANKING_H */
