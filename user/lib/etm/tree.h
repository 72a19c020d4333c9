/* SPDX-License-Identifier: MIT */
/* OpenCSD's decode trees, each for the bare stream of one tracer. */
#ifndef ETM_TREE_H
#define ETM_TREE_H

#include <opencsd/c_api/opencsd_c_api.h>

#include "etm/tracer.h"

/*
 * OpenCSD keeps its trees, its log and its scratch text in globals. Hold this lock to make or
 * destroy a tree, or to make text; decoding needs none.
 */
void opencsd_lock(void);
void opencsd_unlock(void);

/* With the lock held. NULL if OpenCSD refuses; *@id names the tree's one decoder. */
dcd_tree_handle_t opencsd_new_tree(const struct etm_tracer *tracer, int flags, u8 *id);

ocsd_trace_protocol_t opencsd_packet_protocol(const struct etm_tracer *tracer);

/* These are there only under LeakSanitizer. */
void __lsan_disable(void);
void __lsan_enable(void);
#pragma weak __lsan_disable
#pragma weak __lsan_enable

#endif /* ETM_TREE_H */
