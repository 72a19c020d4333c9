// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "report/source_files.h"

#define MAX_SOURCE_SIZE (256 << 20)

static bool try_path(struct source_file *file, const char *directory, const char *rest)
{
	char path[PATH_MAX];
	struct stat st;

	if (snprintf(path, sizeof(path), "%s%s%s", directory, *directory ? "/" : "", rest) >=
		    (int)sizeof(path) ||
	    stat(path, &st))
		return false;
	file->text = file_read(AT_FDCWD, path, MAX_SOURCE_SIZE, NULL, NULL);
	file->changed = st.st_mtime;
	return file->text;
}

static void search(const struct source_files *files, struct source_file *file)
{
	for (const char *rest = file->key; files->directory && rest; rest = strchr(rest + 1, '/')) {
		if (try_path(file, files->directory, rest)) {
			file->changed = 0;
			return;
		}
		if (!*rest)
			break;
	}
	if (!files->root || !try_path(file, files->root, file->key))
		try_path(file, "", file->key);
}

const struct source_file *source_files_get(struct source_files *files, const char *path)
{
	size_t nr = files->files.nr;
	struct source_file *file = map_get(&files->files, &path);
	char *rest;

	if (!file || files->files.nr == nr)
		return file;
	search(files, file);
	rest = file->text;
	for (char *line; (line = strsep(&rest, "\n"));) {
		if (!array_reserve(&file->lines, 1))
			return NULL;
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		file->lines.items[file->lines.nr++] = text_trim(line);
	}
	return file;
}

void source_files_free(struct source_files *files)
{
	map_for_each(struct source_file, file, &files->files) {
		free(file->text);
		array_free(&file->lines);
	}
	map_free(&files->files);
}
