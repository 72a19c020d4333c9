/* SPDX-License-Identifier: MIT */
/* Reading and writing tar files that hold only regular files, with the long names of GNU and pax. */
#ifndef BASE_TAR_H
#define BASE_TAR_H

#include <limits.h>

#include "base/base.h"

#define TAR_BLOCK 512

/* Whether these bytes start with a member's header. */
bool is_tar(const void *data, size_t size);

/* Set the first two members, and zero the rest. */
struct tar_reader {
	const u8 *at;
	size_t left;
	bool is_cut; /* the bytes ended within a member, or a header was damaged */

	/* The latest regular file. Its name is as stored, so it may lead anywhere. */
	char name[PATH_MAX];
	const u8 *data;
	size_t size;
};

/* Move to the next regular file, past links and the like. False at the end. */
bool tar_next(struct tar_reader *reader);

struct gzFile_s;

/* Takes over @fd, unless it gives NULL for lack of memory. */
struct gzFile_s *tar_create(int fd, bool gzip);
/* These two return false, with errno set, if a write failed. */
bool tar_add(struct gzFile_s *tar, const char *name, const void *data, size_t size);
bool tar_close(struct gzFile_s *tar);

#endif /* BASE_TAR_H */
