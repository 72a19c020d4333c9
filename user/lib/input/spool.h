/* SPDX-License-Identifier: MIT */
/* Temporary files, for bytes that come through a pipe or compressed and may not fit in memory. */
#ifndef INPUT_SPOOL_H
#define INPUT_SPOOL_H

#include <stdio.h>

#include "base/file.h"

/* Compressed data may unpack to this many times its size, and this many bytes more. */
#define SPOOL_UNPACK_RATIO 256
#define SPOOL_UNPACK_EXTRA BIT(30)

struct spool {
	FILE *file; /* it has no name, so nothing is left behind */
	const char *name; /* of the input, for messages */
	u64 size;
	u64 limit;
	struct pmukit_error *err;
};

/* @packed is the size of the compressed data that it is for, or 0 for no limit. */
int spool_open(struct spool *spool, const char *name, u64 packed, struct pmukit_error *err);
/* Append bytes to the spool @arg. It suits decompress_each(), and leaves the message of a failure in @err. */
int spool_put(void *arg, const void *data, size_t size);
/* Close the spool. If @ret, which is returned, is 0, first map its bytes as @file. */
int spool_finish(struct spool *spool, struct mapped_file *file, int ret);

#endif /* INPUT_SPOOL_H */
