/* SPDX-License-Identifier: MIT */
/* Writing out a result that is complete in memory, so that a failed job changes no file. */
#ifndef BASE_SAVE_H
#define BASE_SAVE_H

#include "base/array.h"
#include "base/error.h"

/* Make @path hold exactly @bytes. "-" is standard output. */
int save_bytes(const char *path, const struct bytes *bytes, struct pmukit_error *err);

/* Make the directories that lead to the file @path, where they do not exist. */
int make_directories(const char *path, struct pmukit_error *err);

/* Whether both paths lead to one regular file. */
bool same_file(const char *path, const char *other);

#endif /* BASE_SAVE_H */
