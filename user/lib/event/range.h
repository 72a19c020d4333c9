/* SPDX-License-Identifier: MIT */
/* Lists such as "0-3,8", which both format files and CPU lists use. */
#ifndef EVENT_RANGE_H
#define EVENT_RANGE_H

#include "base/array.h"
#include "base/error.h"

/* Set the listed bits among the @size of @bits. @noun, "bit" or "CPU", is for messages. */
int ranges_parse(u64 *bits, unsigned int size, const char *text, const char *noun,
		 struct pmukit_error *err);

/* Append the list to @out, with a NUL that it does not count. False if memory ran out. */
bool ranges_print(const u64 *bits, unsigned int size, struct bytes *out);

#endif /* EVENT_RANGE_H */
