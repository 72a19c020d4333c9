// SPDX-License-Identifier: MIT
#include "etm/tracer.h"

#define TRCIDR1_SEE_DEVARCH 0xf /* as the major version */
#define TRCDEVARCH_REVISION GENMASK(19, 16)
#define TRCCONFIGR_Q	    GENMASK(14, 13)
/* Loads, stores and conditional instructions get elements of their own. */
#define TRCCONFIGR_NOT_ONLY_BRANCHES (GENMASK(2, 1) | GENMASK(10, 8))

void etm_tracer_v3(struct etm_tracer *tracer)
{
	bool is_ptm = (tracer->etmidr & ETM_ETMIDR_PTM) == ETM_ETMIDR_PTM;

	tracer->protocol = is_ptm ? ETM_PROTOCOL_PTM : ETM_PROTOCOL_V3;
}

void etm_tracer_v4(struct etm_tracer *tracer)
{
	u64 architecture = wire_get(ETM_TRCDEVARCH_ARCHID, tracer->trcdevarch);

	if (architecture != ETM_ARCHID_ETE && architecture != ETM_ARCHID_ETMV4 &&
	    wire_get(ETM_TRCIDR1_MAJOR, tracer->trcidr1) == TRCIDR1_SEE_DEVARCH) {
		tracer->trcdevarch = ETE_DEFAULT_TRCDEVARCH;
		architecture = ETM_ARCHID_ETE;
	}
	tracer->protocol = architecture == ETM_ARCHID_ETE ? ETM_PROTOCOL_ETE : ETM_PROTOCOL_V4;
}

const char *etm_protocol_name(enum etm_protocol protocol)
{
	static const char *const names[] = {
		[ETM_PROTOCOL_NONE] = "other", [ETM_PROTOCOL_V3] = "ETMv3",
		[ETM_PROTOCOL_PTM] = "PTM",    [ETM_PROTOCOL_V4] = "ETMv4",
		[ETM_PROTOCOL_ETE] = "ETE",
	};

	return names[protocol];
}

unsigned int etm_version(const struct etm_tracer *tracer)
{
	unsigned int revision = wire_get(TRCDEVARCH_REVISION, tracer->trcdevarch);

	if (tracer->protocol == ETM_PROTOCOL_ETE)
		return 0x50 | revision;
	if (wire_get(ETM_TRCIDR1_MAJOR, tracer->trcidr1) == TRCIDR1_SEE_DEVARCH)
		return 0x40 | revision;
	return 0x40 | wire_get(ETM_TRCIDR1_MINOR, tracer->trcidr1);
}

bool etm_has_timestamps(const struct etm_tracer *tracer)
{
	return tracer->config &
	       (etm_has_v4_packets(tracer) ? ETM_TRCCONFIGR_TIMESTAMP : ETM_ETMCR_TIMESTAMP);
}

bool etm_has_q_elements(const struct etm_tracer *tracer)
{
	return tracer->trcidr0 & ETM_TRCIDR0_QSUPP && tracer->config & TRCCONFIGR_Q;
}

bool etm_suits_fast_path(const struct etm_tracer *tracer)
{
	return etm_has_v4_packets(tracer) && !tracer->trcidr8 && !etm_has_q_elements(tracer) &&
	       !(tracer->config & TRCCONFIGR_NOT_ONLY_BRANCHES);
}
