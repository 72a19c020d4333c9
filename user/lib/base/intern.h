/* SPDX-License-Identifier: MIT */
/* One lasting copy of each distinct string, so that equal strings are equal pointers. */
#ifndef BASE_INTERN_H
#define BASE_INTERN_H

#include "base/map.h"

struct interned {
	struct map map;
};

void interned_init(struct interned *names);
/* NULL if memory ran out. */
const char *intern(struct interned *names, const char *text);
void interned_free(struct interned *names);

#endif /* BASE_INTERN_H */
