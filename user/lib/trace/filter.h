/* SPDX-License-Identifier: MIT */
#ifndef TRACE_FILTER_H
#define TRACE_FILTER_H

#include "trace/trace.h"

bool filter_is_set(const struct trace_filter *filter);

/* Move the items that pass to the front, and return their number. */
size_t filter_rows(const struct trace_filter *filter, struct trace_row *rows, size_t nr);
size_t filter_edges(const struct trace_filter *filter, struct trace_edge *edges, size_t nr);

#endif /* TRACE_FILTER_H */
