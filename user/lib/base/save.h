/* SPDX-License-Identifier: MIT */
/*
 * Writing a result so that a failure or a kill leaves the older file whole. A regular file is written
 * beside its place, and renamed when it is complete. Anything else, such as a pipe or a device, is
 * written directly, and so is a file in a folder that cannot be changed. "-" is standard output.
 */
#ifndef BASE_SAVE_H
#define BASE_SAVE_H

#include <stdio.h>

#include "base/array.h"
#include "base/error.h"

struct saved_file {
	FILE *stream;
	const char *name; /* for messages */

	/* The rest is private. */
	char *target; /* the file to replace, with links followed; NULL if it is written directly */
	char *temporary; /* the name that the new file has so far; or NULL */
};

/* Fail now if save_open() would, so that no work is wasted. This changes nothing. */
int save_check(const char *path, struct pmukit_error *err);

/* @path must outlast @file. After a success, write to the stream and then call save_close(). */
int save_open(struct saved_file *file, const char *path, struct pmukit_error *err);
/*
 * If @ret is 0, put the file in its place, and report any error that the stream has met. Otherwise
 * discard it, leave @err alone, and return @ret.
 */
int save_close(struct saved_file *file, int ret, struct pmukit_error *err);

/* Make @path hold exactly @bytes. */
int save_bytes(const char *path, const struct bytes *bytes, struct pmukit_error *err);

/* $TMPDIR, or else /tmp. */
const char *temporary_directory(void);
/* A file in $TMPDIR that has no name, open for writing and reading. NULL on failure. */
FILE *temporary_file(struct pmukit_error *err);

/* Make the directories that lead to the file @path, where they do not exist. */
int make_directories(const char *path, struct pmukit_error *err);

/* Whether both paths lead to one regular file. */
bool same_file(const char *path, const char *other);

#endif /* BASE_SAVE_H */
