/* SPDX-License-Identifier: MIT */
/* An input's bytes, mapped, whether they come from a file or a pipe. */
#ifndef INPUT_FILE_H
#define INPUT_FILE_H

#include <stdio.h>

#include "base/file.h"

/* Whoever reads an input calls input_release() each time they have read this much. */
#define INPUT_RELEASE_BYTES (32 << 20)

/*
 * @path may be "-". A pipe is copied to an unlinked file in $TMPDIR, since neither time order nor
 * the threads' names can be known before its end; unless @raw, only if it starts as a perf.data.
 */
int input_map(struct mapped_file *file, const char *path, bool raw, struct pmukit_error *err);

/* Stop the pages that were read from counting as ours. They come back if they are read again. */
void input_release(const struct mapped_file *file);

/* An unlinked file in $TMPDIR, open for writing and reading. NULL on failure. */
FILE *input_temporary_file(struct pmukit_error *err);
/* For messages. */
const char *input_name(const char *path);

#endif /* INPUT_FILE_H */
