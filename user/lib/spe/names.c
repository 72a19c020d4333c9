// SPDX-License-Identifier: MIT
/* What event bits and data sources are called, which depends on the CPU model. */
#include <wire/spe.h>

#include "spe/record.h"

#define MODEL(implementer, part) ((u32)(implementer) << 24 | 0xf << 16 | (part) << 4)
#define ARM(part)		 MODEL(0x41, part)

#define NR_SOURCES 19

static const char *const event_names[] = {
	"EXCEPTION-GEN", "RETIRED",	     "L1D-ACCESS",
	"L1D-REFILL",	 "TLB-ACCESS",	     "TLB-REFILL",
	"NOT-TAKEN",	 "MISPRED",	     "LLC-ACCESS",
	"LLC-REFILL",	 "REMOTE-ACCESS",    "ALIGNMENT",
	[16] = "TXN",	 "SVE-PARTIAL-PRED", "SVE-EMPTY-PRED",
	"L2D-ACCESS",	 "L2D-MISS",	     "HITM",
	"LFB",		 "SNOOPED",	     "STREAMING-SVE",
	"SMCU",
};

static const char *const common_sources[NR_SOURCES] = {
	[SPE_SOURCE_L1] = "l1",
	[SPE_SOURCE_L2] = "l2",
	[SPE_SOURCE_PEER_CORE] = "peer-core",
	[SPE_SOURCE_LOCAL_CLUSTER] = "local-cluster",
	[SPE_SOURCE_SYSTEM_CACHE] = "system-cache",
	[SPE_SOURCE_PEER_CLUSTER] = "peer-cluster",
	[SPE_SOURCE_REMOTE] = "remote",
	[SPE_SOURCE_DRAM] = "dram",
};

static const char *const ampere_one_sources[NR_SOURCES] = {
	[0] = "peer-core", [3] = "system-cache", [5] = "remote",
	[7] = "dram",	   [8] = "l1",		 [9] = "l2",
};

static const char *const hip12_sources[NR_SOURCES] = {
	[0] = "peer-core",    [1] = "peer-core-hitm",
	[2] = "l3",	      [3] = "l3-hitm",
	[4] = "peer-cluster", [5] = "peer-cluster-hitm",
	[6] = "remote",	      [7] = "remote-hitm",
	[8] = "dram",	      [9] = "remote-dram",
	[13] = "device",      [16] = "l2",
	[17] = "l2-hitm",     [18] = "l1",
};

static const char *const *const schemes[] = { NULL, common_sources, ampere_one_sources,
					      hip12_sources };

unsigned int spe_source_scheme(u64 midr)
{
	switch (midr & SPE_MODEL_MASK) {
	case ARM(0xd4d): /* Cortex-A715 */
	case ARM(0xd81): /* Cortex-A720 */
	case ARM(0xd89): /* Cortex-A720AE */
	case ARM(0xd87): /* Cortex-A725 */
	case ARM(0xd4b): /* Cortex-A78C */
	case ARM(0xd44): /* Cortex-X1 */
	case ARM(0xd4c): /* Cortex-X1C */
	case ARM(0xd4e): /* Cortex-X3 */
	case ARM(0xd82): /* Cortex-X4 */
	case ARM(0xd85): /* Cortex-X925 */
	case SPE_NEOVERSE_N1:
	case ARM(0xd49): /* Neoverse N2 */
	case ARM(0xd40): /* Neoverse V1 */
	case ARM(0xd4f): /* Neoverse V2 */
	case ARM(0xd84): /* Neoverse V3 */
	case MODEL(0x4e, 0x010): /* NVIDIA Olympus */
		return 1;
	case MODEL(0xc0, 0xac4):
		return 2;
	case MODEL(0x48, 0xd06):
		return 3;
	default:
		return 0;
	}
}

const char *spe_source_name(u64 source, u64 midr)
{
	const char *const *names = schemes[spe_source_scheme(midr)];

	return names && source < NR_SOURCES ? names[source] : NULL;
}

const char *spe_event_name(unsigned int bit, u64 midr)
{
	if (BIT(bit) == SPE_EV_LATE_PREFETCH && (midr & SPE_MODEL_MASK) == SPE_NEOVERSE_N1)
		return "LATE-PREFETCH";
	return bit < ARRAY_SIZE(event_names) ? event_names[bit] : NULL;
}

bool spe_is_predicated(const struct spe_record *record)
{
	u8 payload = record->op_payload;

	if (record->op_class == SPE_CLASS_OTHER)
		return (payload & SPE_OTHER_SVE_MASK) == SPE_OTHER_SVE && payload & SPE_SVE_PRED;
	return record->op_class == SPE_CLASS_LDST &&
	       (payload & SPE_LDST_SVE_MASK) == SPE_LDST_SVE && payload & SPE_SVE_PRED;
}
