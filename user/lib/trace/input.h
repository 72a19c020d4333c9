/* SPDX-License-Identifier: MIT */
/* An input's bytes, mapped, whether they come from a file or a pipe. */
#ifndef TRACE_INPUT_H
#define TRACE_INPUT_H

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

/* For messages. */
const char *input_name(const char *path);

#endif /* TRACE_INPUT_H */
