/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A TMC as the hardware has it. The tracers of many CPUs share one circular buffer, which raises
 * no interrupt. Its newest bytes are copied to a ring only when its last tracer stops.
 */
#ifndef TPMU_ETM_SINK_H
#define TPMU_ETM_SINK_H

#include "model_etm.h"

/* An event holds the sinks of its kind for as long as it is open. These two may sleep. */
int etm_sinks_get(struct tpmu_event *ev);
void etm_sinks_put(struct tpmu_event *ev);

/* The rest run on the event's CPU, with interrupts off. */

/* This CPU's sink; NULL if the event's sinks have an interrupt; or -EBUSY as a pointer. */
struct etm_sink *etm_sink_enable(struct tpmu_event *ev);
void etm_sink_write(struct etm_sink *sink, u8 trace_id, const u8 *packets, size_t size);
void etm_sink_disable(struct etm_sink *sink, struct tpmu_event *ev);

#endif /* TPMU_ETM_SINK_H */
