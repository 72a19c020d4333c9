/* SPDX-License-Identifier: MIT */
/*
 * Where a recording goes. A file or directory is made under a temporary name, and takes the real
 * one only when recording has begun, so a failure before that leaves an earlier recording alone.
 */
#ifndef RECORD_OUTPUT_H
#define RECORD_OUTPUT_H

#include <limits.h>

#include "base/error.h"

struct output {
	int fd;
	bool is_stream; /* standard output, a pipe or a device: it gets the pipe layout */
	int kcore_dir; /* or -1 */
	char path[PATH_MAX];
	char temporary[PATH_MAX + 16]; /* empty if there is none, or none any more */
};

/* With @kcore the output is a directory. Close the output even after a failure. */
int output_open(struct output *output, const char *path, bool kcore, struct pmukit_error *err);
/* Move what is there to PATH.old, and take its place. */
int output_commit(struct output *output, struct pmukit_error *err);
/* Removes an output that was never committed. Fails if the system reports a late write error. */
int output_close(struct output *output, struct pmukit_error *err);

#endif /* RECORD_OUTPUT_H */
