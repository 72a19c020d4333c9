/* SPDX-License-Identifier: MIT */
/* One lasting copy of each distinct string, so that equal strings are equal pointers. */
#ifndef PROCESS_NAMES_H
#define PROCESS_NAMES_H

#include "base/map.h"

struct names {
	struct map map;
};

void names_init(struct names *names);
/* NULL if memory ran out. */
const char *names_add(struct names *names, const char *text);
void names_free(struct names *names);

#endif /* PROCESS_NAMES_H */
