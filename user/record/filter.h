/* SPDX-License-Identifier: MIT */
/* Address filters: from perf's syntax, which has symbols, to the kernel's, which has none. */
#ifndef RECORD_FILTER_H
#define RECORD_FILTER_H

#include "base/error.h"

struct address_filters {
	char *text; /* for PERF_EVENT_IOC_SET_FILTER; the caller frees it */
	unsigned int nr;
	unsigned int nr_ranges; /* the others are start and stop addresses */
	bool names_file;
};

/*
 * @text is a list of "filter|start|stop START [/ SIZE] [@FILE]". START is an offset in FILE, or a
 * kernel address without one; or a symbol, with "#N" to choose among several; or "*" for all of
 * FILE. SIZE is a number, or the symbol that the range ends with.
 */
int filters_resolve(struct address_filters *filters, const char *text, struct pmukit_error *err);

#endif /* RECORD_FILTER_H */
