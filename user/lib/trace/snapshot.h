/* SPDX-License-Identifier: MIT */
/* Arm's trace snapshots: a directory of buffers, memory dumps, and .ini files that describe them. */
#ifndef TRACE_SNAPSHOT_H
#define TRACE_SNAPSHOT_H

#include "etm/packet.h"

struct snapshot;

/* The pid that stands for a memory space; EL0 shares EL1's. Dumps for all are the kernel's. */
static inline s32 snapshot_space(enum etm_security security, u8 el)
{
	return 4 * security + (el == 0 || el == ETM_NO_EL ? 1 : el);
}

void snapshot_free(struct snapshot *snapshot);

#endif /* TRACE_SNAPSHOT_H */
