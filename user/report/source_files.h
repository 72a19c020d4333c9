/* SPDX-License-Identifier: MIT */
/* The text of source files, found by the paths that debug data gives, and read once each. */
#ifndef REPORT_SOURCE_FILES_H
#define REPORT_SOURCE_FILES_H

#include <time.h>

#include "base/array.h"
#include "base/map.h"

struct source_file {
	const char *key; /* the path in the debug data */
	char *text; /* NULL if it was not found */
	time_t changed; /* 0 if it was found in the user's own directory */
	ARRAY(char *) lines;
};

struct source_files {
	struct map files;
	const char *directory; /* the user's: any last part of a path may lie in it; or NULL */
	const char *root; /* the traced machine's; or NULL */
};

#define SOURCE_FILES_INIT(user_directory, machine_root) \
	((struct source_files){ MAP_OF(struct source_file), user_directory, machine_root })

/* Valid until the next call. @path must outlast @files. NULL if memory ran out. */
const struct source_file *source_files_get(struct source_files *files, const char *path);
void source_files_free(struct source_files *files);

/* Lines count from 1. The text has no white space at its ends; NULL if there is no such line. */
static inline const char *source_file_line(const struct source_file *file, size_t line)
{
	return line && line <= file->lines.nr ? file->lines.items[line - 1] : NULL;
}

#endif /* REPORT_SOURCE_FILES_H */
