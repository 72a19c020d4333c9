/* SPDX-License-Identifier: MIT */
/* Public structures that start with their own size, so that they can grow. */
#ifndef BASE_SIZED_H
#define BASE_SIZED_H

#include "base/error.h"

/* Copy a caller's structure to ours. Members that it lacks are 0; ones that we lack must be. */
static inline int sized_copy(void *ours, size_t our_size, const void *theirs,
			     struct pmukit_error *err)
{
	size_t their_size = *(const size_t *)theirs;

	if (their_size < sizeof(their_size))
		return error_set(err, EINVAL, "set the structure's size member to its sizeof");
	for (size_t i = our_size; i < their_size; i++) {
		if (((const u8 *)theirs)[i])
			return error_set(err, E2BIG,
					 "an option was set that needs a newer libpmukit");
	}
	memset(ours, 0, our_size);
	memcpy(ours, theirs, min(our_size, their_size));
	return 0;
}

#endif /* BASE_SIZED_H */
