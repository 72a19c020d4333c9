/* SPDX-License-Identifier: MIT */
/* Reading files whose names may come from a stranger: only regular files, and never blocking. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/error.h"

struct mapped_file {
	const u8 *data;
	size_t size;
};

/* A read-only descriptor, or a negative errno. @path is relative to @dir, or AT_FDCWD. */
int file_open(int dir, const char *path, struct pmukit_error *err);

int file_map(struct mapped_file *file, int dir, const char *path, struct pmukit_error *err);
/* @path is for messages. */
int file_map_fd(struct mapped_file *file, int fd, const char *path, struct pmukit_error *err);
void file_unmap(struct mapped_file *file);

/*
 * All that @fd holds, with a NUL after it, for the caller to free; EFBIG past @limit bytes.
 * @name is for messages, and @size may be NULL.
 */
char *file_read_fd(int fd, const char *name, size_t limit, size_t *size, struct pmukit_error *err);
char *file_read(int dir, const char *path, size_t limit, size_t *size, struct pmukit_error *err);

#endif /* BASE_FILE_H */
