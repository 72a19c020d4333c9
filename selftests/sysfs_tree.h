/* SPDX-License-Identifier: GPL-2.0 */
/* Constructed sysfs trees for C tests. A failure to make one ends the program. */
#ifndef SELFTESTS_SYSFS_TREE_H
#define SELFTESTS_SYSFS_TREE_H

#include <err.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "event/sysfs.h"

struct tree {
	char root[64];
};

static inline void tree_make(struct tree *tree)
{
	strcpy(tree->root, "/tmp/pmukit-sysfs-XXXXXX");
	if (!mkdtemp(tree->root))
		err(1, "mkdtemp");
}

/* Write one line to a file whose path starts with the name of a PMU. */
static inline __printf(3, 4) void tree_put(const struct tree *tree, const char *line,
					   const char *format, ...)
{
	char path[PATH_MAX];
	int used = sprintf(path, "%s/" SYSFS_PMUS "/", tree->root);
	va_list args;
	FILE *file;

	va_start(args, format);
	vsnprintf(path + used, sizeof(path) - used, format, args);
	va_end(args);
	for (char *slash = path + strlen(tree->root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	file = fopen(path, "w");
	if (!file || fprintf(file, "%s\n", line) < 0 || fclose(file))
		err(1, "%s", path);
}

static inline struct pmukit_sysfs *tree_open(const struct tree *tree)
{
	struct pmukit_error error;
	struct pmukit_sysfs *sysfs = pmukit_sysfs_open(tree->root, &error);

	if (!sysfs)
		errx(1, "%s", error.message);
	return sysfs;
}

static inline int tree_remove_entry(const char *path, const struct stat *st __maybe_unused,
				    int type __maybe_unused, struct FTW *ftw __maybe_unused)
{
	return remove(path);
}

static inline void tree_remove(const struct tree *tree)
{
	nftw(tree->root, tree_remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

#endif /* SELFTESTS_SYSFS_TREE_H */
