/* SPDX-License-Identifier: MIT */
/* The events of a recording that have ordinary samples. */
#ifndef SOURCE_PERF_EVENTS_H
#define SOURCE_PERF_EVENTS_H

#include "source/source.h"

/* Fills in @source->events. False if memory ran out. */
bool perf_list_events(struct source *source);
/* By its whole name, or else with no PMU or modifiers, in any letter case. NULL if there is none. */
struct sampled_event *perf_find_event(const struct source *source, const char *name);

#endif /* SOURCE_PERF_EVENTS_H */
