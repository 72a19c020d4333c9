/* SPDX-License-Identifier: MIT */
/* A trace as a streamed table, with a row for each sample in time order. */
#ifndef REPORT_LISTING_H
#define REPORT_LISTING_H

#include "output/table.h"
#include "profile/trace.h"

#define LISTING_MAX_FIELDS 64

enum listing_fields {
	LISTING_MAIN, /* those that fit a wide terminal */
	LISTING_ALL, /* the source's */
	LISTING_WITH_LOCATIONS, /* and location_fields too */
};

/*
 * @names has commas or spaces between the fields. If it is NULL, @usual says which to have. Gives
 * NULL on failure, with EINVAL or E2BIG if @names is wrong.
 */
struct table *listing_table(struct trace *trace, const char *names, enum listing_fields usual,
			    struct pmukit_error *err);

#endif /* REPORT_LISTING_H */
