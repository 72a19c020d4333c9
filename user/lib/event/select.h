/* SPDX-License-Identifier: MIT */
/* Which PMUs one part of an event string means: each that takes its terms gets an event. */
#ifndef EVENT_SELECT_H
#define EVENT_SELECT_H

#include "event/build.h"

#define MAX_EVENTS 16384

struct selection {
	struct pmukit_sysfs *sysfs;
	struct pmukit_events *events; /* grows */
	const struct token *name;
	const struct terms *terms;
	bool has_slashes;
};

/* For "name" or "name/terms/". */
int select_by_name(const struct selection *selection, struct pmukit_error *err);
/* For "type:config" and "rNNN". */
int select_by_type(const struct selection *selection, u32 type, u64 config,
		   struct pmukit_error *err);

/* Whether some PMU has an event of this name. */
bool event_exists(struct pmukit_sysfs *sysfs, const char *name);

#endif /* EVENT_SELECT_H */
