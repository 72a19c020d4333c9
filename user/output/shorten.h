/* SPDX-License-Identifier: MIT */
/*
 * Shortens the function names of one table. C++ and Rust names share their start, so template
 * arguments, parameters and leading scopes go before anything is cut. Different names get different
 * short names, if there is room for that at all.
 */
#ifndef OUTPUT_SHORTEN_H
#define OUTPUT_SHORTEN_H

#include "base/array.h"
#include "base/intern.h"

/* The least room for a name: two characters and an ellipsis. */
#define SHORTEN_LEAST_ROOM 5

struct shortener {
	struct interned texts;
	struct map results; /* the short name, by name and room */
	struct map owners; /* the name, by short name */
	unsigned int nr_numbered; /* the names that only a number could tell apart */
	struct bytes bare, result;
};

void shortener_init(struct shortener *shortener);
void shortener_free(struct shortener *shortener);

/* @name, which is too wide, in @room columns. Lasts with @shortener; NULL if memory ran out. */
const char *shorten(struct shortener *shortener, const char *name, size_t room);

#endif /* OUTPUT_SHORTEN_H */
