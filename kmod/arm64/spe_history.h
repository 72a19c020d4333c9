/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TPMU_SPE_HISTORY_H
#define TPMU_SPE_HISTORY_H

#include <linux/types.h>

/* Each of these answers for the current task and CPU, and remembers what it was asked. */

/* SPE_SOURCE_L1, SPE_SOURCE_PEER_CORE or SPE_SOURCE_DRAM. */
u8 spe_history_source(u64 address, bool write);
bool spe_history_misses_tlb(u64 address);
/* @next is the address that follows the branch at @pc, whether it is taken or not. */
bool spe_history_mispredicts(u64 pc, u64 next);

#endif /* TPMU_SPE_HISTORY_H */
