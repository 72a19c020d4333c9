// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/protect.h"

/* What is read from an input that is a folder: perf's, or a snapshot. Other files may be replaced. */
#define FOLDER_INPUTS "/{data,data.[0-9]*,kcore_dir/*,*.ini,*.bin}"

struct protected_file {
	struct file_key {
		u64 device, inode;
	} key;
	const char *what;
};

static bool add_stat(struct protection *protection, const struct stat *st, const char *what)
{
	struct protected_file *file;

	if (!S_ISREG(st->st_mode))
		return true;
	file = map_get(&protection->files, &(struct file_key){ st->st_dev, st->st_ino });
	if (file)
		file->what = what;
	return file;
}

static bool add_path(struct protection *protection, const char *path, const char *what)
{
	struct stat st;

	return !path || stat(path, &st) || add_stat(protection, &st, what);
}

static bool add_folder(struct protection *protection, const char *folder)
{
	char pattern[2 * PATH_MAX + sizeof(FOLDER_INPUTS)], *p = pattern;
	bool ok = true;
	glob_t found;

	for (size_t i = 0; folder[i] && i < PATH_MAX; i++) {
		if (folder[i] != '/')
			*p++ = '\\';
		*p++ = folder[i];
	}
	stpcpy(p, FOLDER_INPUTS);
	if (glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found))
		return true;
	for (size_t i = 0; ok && i < found.gl_pathc; i++)
		ok = add_path(protection, found.gl_pathv[i], "recording");
	globfree(&found);
	return ok;
}

static bool add_recording(struct protection *protection, const char *name)
{
	struct stat st;

	/* Only standard input has a name that is no path. */
	if (stat(name, &st) && fstat(STDIN_FILENO, &st))
		return true;
	if (S_ISDIR(st.st_mode))
		return add_folder(protection, name);
	return add_stat(protection, &st, "recording");
}

/* This loads nothing: a program that no sample has needed must not be looked for, or missed. */
static bool add_program(struct protection *protection, struct image *image, const char *symfs)
{
	char path[PATH_MAX];

	if (image_status(image) != IMAGE_UNUSED &&
	    !add_path(protection, image_file(image), "program"))
		return false;
	if (symfs && snprintf(path, sizeof(path), "%s/%s", symfs, image_path(image)) < PATH_MAX &&
	    !add_path(protection, path, "program"))
		return false;
	return image_path(image)[0] != '/' || add_path(protection, image_path(image), "program");
}

bool protection_add(struct protection *protection, const struct trace *trace)
{
	const char *const *search = trace->options.input.search;
	struct image *image;

	if (!protection->files.entry_size)
		protection->files = MAP_OF(struct protected_file);
	for (size_t i = 0; (image = process_image(trace->input.processes, i)); i++) {
		if (!add_program(protection, image, search[IMAGE_SYMFS]))
			return false;
	}
	return add_path(protection, search[IMAGE_VMLINUX], "kernel") &&
	       add_path(protection, search[IMAGE_KALLSYMS], "kernel's symbols") &&
	       add_recording(protection, trace->input.name);
}

int protection_check(const struct protection *protection, const char *path,
		     struct pmukit_error *err)
{
	const struct protected_file *file;
	struct stat st;

	if (!protection->files.nr || !strcmp(path, "-") || stat(path, &st))
		return 0;
	file = map_find(&protection->files, &(struct file_key){ st.st_dev, st.st_ino });
	if (!file)
		return 0;
	return error_set(err, EEXIST, "the output would overwrite the %s %s", file->what, path);
}

void protection_free(struct protection *protection)
{
	map_free(&protection->files);
}

int protect_output(struct trace *const *traces, size_t nr, const char *path,
		   struct pmukit_error *err)
{
	struct protection protection = {};
	int ret = 0;

	if (access(path, F_OK))
		return 0;
	for (size_t i = 0; i < nr && !ret; i++) {
		if (!protection_add(&protection, traces[i]))
			ret = error_nomem(err);
	}
	if (!ret)
		ret = protection_check(&protection, path, err);
	protection_free(&protection);
	return ret;
}
