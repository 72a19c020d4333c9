/* SPDX-License-Identifier: MIT */
/* An input's bytes, mapped, whether they come from a file or a pipe, and compressed or not. */
#ifndef INPUT_FILE_H
#define INPUT_FILE_H

#include "base/file.h"
#include "input/loss.h"

/* Whoever reads an input calls input_release() each time they have read this much. */
#define INPUT_RELEASE_BYTES (32 << 20)

/*
 * @path may be "-", and @name is for messages. Unless @raw, the bytes must be a perf.data or a tar
 * file. Damage to compressed data goes into @tally. A pipe is copied to a temporary file, since
 * neither time order nor the threads' names can be known before its end.
 */
int input_map(struct mapped_file *file, const char *path, const char *name, bool raw,
	      struct tally *tally, struct pmukit_error *err);

/* Stop the pages that were read from counting as ours. They come back if they are read again. */
void input_release(const struct mapped_file *file);

/* For messages. */
const char *input_name(const char *path);

#endif /* INPUT_FILE_H */
