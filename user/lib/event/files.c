// SPDX-License-Identifier: MIT
/* Files under a sysfs root, which may be a copy made by hand. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "event/sysfs.h"

static __printf(3, 0) void join(char *full, const char *root, const char *path, va_list args)
{
	int used = snprintf(full, PATH_MAX + 1, "%s/", root);

	/* A path that was cut short is still too long for the kernel, which says so. */
	if (used < PATH_MAX)
		vsnprintf(full + used, PATH_MAX + 1 - used, path, args);
}

#define JOIN(full, sysfs, path)                        \
	do {                                           \
		va_list args;                          \
                                                       \
		va_start(args, path);                  \
		join(full, (sysfs)->root, path, args); \
		va_end(args);                          \
	} while (0)

static int read_trimmed(const char *path, char **text, struct pmukit_error *err)
{
	struct pmukit_error failure;
	char *whole = file_read(AT_FDCWD, path, SYSFS_MAX_FILE, NULL, &failure);

	*text = whole ? strdup(text_trim(whole)) : NULL;
	if (!whole)
		return error_set(err, failure.code, "%s", failure.message);
	free(whole);
	return *text ? 0 : error_nomem(err);
}

char *sysfs_read(const struct pmukit_sysfs *sysfs, struct pmukit_error *err, const char *path, ...)
{
	char full[PATH_MAX + 1], *text;

	JOIN(full, sysfs, path);
	read_trimmed(full, &text, err);
	return text;
}

int sysfs_read_u64(const struct pmukit_sysfs *sysfs, u64 *value, struct pmukit_error *err,
		   const char *path, ...)
{
	char full[PATH_MAX + 1], *text;
	int ret;

	JOIN(full, sysfs, path);
	ret = read_trimmed(full, &text, err);
	if (!ret && text_to_u64(text, value))
		ret = error_set(err, EINVAL, "%s holds '%.40s', which is not a number", full, text);
	free(text);
	return ret;
}

int sysfs_read_cpus(const struct pmukit_sysfs *sysfs, struct cpus *cpus, struct pmukit_error *err,
		    const char *path, ...)
{
	char full[PATH_MAX + 1], *text;
	int ret;

	JOIN(full, sysfs, path);
	ret = read_trimmed(full, &text, err);
	if (ret)
		return ret;
	ret = cpus_parse(cpus, text, err);
	if (ret)
		error_prefix(err, "%s: ", full);
	free(text);
	return ret;
}

bool sysfs_exists(const struct pmukit_sysfs *sysfs, const char *path, ...)
{
	char full[PATH_MAX + 1];

	JOIN(full, sysfs, path);
	return !access(full, F_OK);
}

static int compare_names(const void *a, const void *b)
{
	return name_order(*(char *const *)a, *(char *const *)b);
}

int sysfs_list(const struct pmukit_sysfs *sysfs, struct names *names, struct pmukit_error *err,
	       const char *path, ...)
{
	char full[PATH_MAX + 1];
	struct dirent *entry;
	int ret = 0;
	DIR *dir;

	*names = (struct names){};
	JOIN(full, sysfs, path);
	dir = opendir(full);
	if (!dir)
		return error_errno(err, "cannot list %s", full);
	while (!ret && (entry = readdir(dir))) {
		char **name;

		if (entry->d_name[0] == '.')
			continue;
		name = array_add(names);
		if (name)
			*name = strdup(entry->d_name);
		if (!name || !*name)
			ret = error_nomem(err);
	}
	closedir(dir);
	if (ret)
		names_free(names);
	array_sort(names, compare_names);
	return ret;
}

void names_free(struct names *names)
{
	array_for_each(name, names)
		free(*name);
	array_free(names);
}
