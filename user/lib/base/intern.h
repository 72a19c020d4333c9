/* SPDX-License-Identifier: MIT */
/* One lasting copy of each distinct string, so that equal strings are equal pointers. */
#ifndef BASE_INTERN_H
#define BASE_INTERN_H

#include "base/arena.h"
#include "base/map.h"

struct interned {
	struct map map;
	struct arena texts;
};

void interned_init(struct interned *names);
/* NULL if memory ran out. */
const char *intern(struct interned *names, const char *text);
/* Likewise, for a caller who has the text's @length and hash_bytes() of it. */
const char *intern_hashed(struct interned *names, const char *text, size_t length, u64 hash);
void interned_free(struct interned *names);

#endif /* BASE_INTERN_H */
