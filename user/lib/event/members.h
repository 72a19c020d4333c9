/* SPDX-License-Identifier: MIT */
/* The members of Linux 7.3's perf_event_attr by name, however old the system's header is. */
#ifndef EVENT_MEMBERS_H
#define EVENT_MEMBERS_H

#include "event/format.h"

struct attr_member {
	const char *name;
	struct format format;
	bool is_mask; /* best read in hex */
	bool is_signed;
	bool is_second_name; /* in a union with a member that is better known */
};

/* In the structure's order, ending with one that has no name. */
extern const struct attr_member attr_members[];

#endif /* EVENT_MEMBERS_H */
