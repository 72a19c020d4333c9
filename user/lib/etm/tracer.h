/* SPDX-License-Identifier: MIT */
/* A trace unit's registers, and what they say about its stream. */
#ifndef ETM_TRACER_H
#define ETM_TRACER_H

#include <wire/etm.h>

enum etm_protocol {
	ETM_PROTOCOL_NONE, /* a source that traces no instructions, such as an STM */
	ETM_PROTOCOL_V3,
	ETM_PROTOCOL_PTM,
	ETM_PROTOCOL_V4,
	ETM_PROTOCOL_ETE,
};

/* Fill the registers, then call etm_tracer_v3() or etm_tracer_v4(). It has no padding. */
struct etm_tracer {
	enum etm_protocol protocol;
	u32 config; /* TRCCONFIGR, or ETMCR */
	u32 trcidr0, trcidr1, trcidr2, trcidr8, trcdevarch;
	u32 etmidr, etmccer;
};

/* Each tells its two protocols apart by the ID registers: the labels in files are not reliable. */
void etm_tracer_v3(struct etm_tracer *tracer);
void etm_tracer_v4(struct etm_tracer *tracer);

/* Such as "ETMv4". */
const char *etm_protocol_name(enum etm_protocol protocol);

/* ETE shares ETMv4's packets. */
static inline bool etm_has_v4_packets(const struct etm_tracer *tracer)
{
	return tracer->protocol >= ETM_PROTOCOL_V4;
}

/* The one of ETMv4 and ETE. */
static inline bool etm_has_return_stack(const struct etm_tracer *tracer)
{
	return etm_has_v4_packets(tracer) && tracer->config & ETM_TRCCONFIGR_RETURN_STACK;
}

static inline bool etm_counts_cycles(const struct etm_tracer *tracer)
{
	return tracer->config &
	       (etm_has_v4_packets(tracer) ? ETM_TRCCONFIGR_CYCLE_COUNT : ETM_ETMCR_CYCLE_COUNT);
}

/* As 0xMm; ETE is 5.x. */
unsigned int etm_version(const struct etm_tracer *tracer);
bool etm_has_timestamps(const struct etm_tracer *tracer);
bool etm_has_q_elements(const struct etm_tracer *tracer);
/* Whether its AArch64 trace can be decoded without OpenCSD. */
bool etm_suits_fast_path(const struct etm_tracer *tracer);

#endif /* ETM_TRACER_H */
