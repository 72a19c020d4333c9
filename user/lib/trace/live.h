/* SPDX-License-Identifier: MIT */
/* Rows from bytes that come straight from one AUX ring, with no recording around them. */
#ifndef TRACE_LIVE_H
#define TRACE_LIVE_H

#include <pmukit/trace.h>

#include "trace/row.h"

struct live;

/* SPE if @etm is NULL. NULL if memory ran out. */
struct live *live_new(const struct pmukit_etm_source *etm);
void live_free(struct live *live);

/* These two return 0 or -ENOMEM. */
int live_feed(struct live *live, const void *bytes, size_t size, bool last);
/* Append some rows to the empty @rows; none only if it needs more bytes. */
int live_read(struct live *live, struct trace_row_list *rows);

const struct tally *live_tally(const struct live *live);

#endif /* TRACE_LIVE_H */
