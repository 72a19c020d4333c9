/* SPDX-License-Identifier: MIT */
/* Finding names as people type them: in another case, or misspelt. */
#ifndef EVENT_NAME_H
#define EVENT_NAME_H

#include "base/base.h"

/* Orders names ignoring case, and those that are then equal by their bytes. */
int name_order(const char *a, const char *b);

/*
 * Among @nr items of @size bytes that start with a pointer to their name and are in name_order():
 * the one with exactly this name, or else the only one that differs just in case; or NULL.
 */
void *name_search(const void *items, size_t nr, size_t size, const char *name);

#define name_find(array, name)                                                                     \
	((typeof((array)->items))name_search((array)->items, (array)->nr, sizeof(*(array)->items), \
					     name))

/* The closest of the names offered so far to @typed; @best stays NULL while none is close. */
struct nearest {
	const char *typed;
	const char *best;
	unsigned int distance;
};

void nearest_offer(struct nearest *nearest, const char *name);

#endif /* EVENT_NAME_H */
