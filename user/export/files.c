// SPDX-License-Identifier: MIT
/* Where an export goes: to one file, or to a folder that has a file for each program or recording. */
#include <ctype.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/exporter.h"

#define FILE_NAME_MAX 200

bool export_to_folder(const struct exporter *e)
{
	const char *output = e->options->output, *suffix = e->format->suffix;

	if (!strcmp(output, "-") || e->options->binary)
		return false;
	if (!e->format->combines || strlen(output) < strlen(suffix))
		return true;
	return strcmp(output + strlen(output) - strlen(suffix), suffix);
}

/* The folder need not exist yet, so look at the nearest one that does. */
static int check_folder(const char *path, struct pmukit_error *err)
{
	char *copy = strdup(path), *nearest = copy;
	struct stat st;
	int ret;

	if (!copy)
		return error_nomem(err);
	while ((ret = stat(nearest, &st)) && errno == ENOENT && strcmp(nearest, "."))
		nearest = dirname(nearest);
	if (!ret && !S_ISDIR(st.st_mode))
		ret = error_set(
			err, ENOTDIR,
			"%s is a file, and this export needs a folder; for one file, name a program with --binary",
			nearest);
	else if (ret || eaccess(nearest, W_OK | X_OK))
		ret = error_errno(err, "cannot create files in %s", path);
	free(copy);
	return ret;
}

int export_check_output(const struct exporter *e, struct pmukit_error *err)
{
	const char *output = e->options->output;

	if (e->format->is_binary && !strcmp(output, "-") && isatty(STDOUT_FILENO))
		return error_set(err, EINVAL, "'%s' is not text: name a file with -o FILE%s",
				 e->format->name, e->format->suffix);
	return export_to_folder(e) ? check_folder(output, err) : save_check(output, err);
}

/* @name is made harmless, and numbered if an earlier file had it too. */
static bool choose_path(struct exporter *e, const char *name, struct bytes *path)
{
	char safe[FILE_NAME_MAX];
	struct file_name *used;

	snprintf(safe, sizeof(safe), "%s", name);
	for (char *c = safe; *c; c++) {
		if (!isalnum((u8)*c) && (c == safe || !strchr("+-.", *c)))
			*c = '_';
	}
	name = intern(&e->names, safe);
	used = name ? map_get(&e->file_names, &name) : NULL;
	if (!used || !bytes_printf(path, "%s/%s", e->options->output, safe))
		return false;
	if (used->count++ && !bytes_printf(path, "@%u", used->count))
		return false;
	return bytes_printf(path, "%s", e->format->suffix);
}

static int open_path(struct exporter *e, struct export_file *file, struct pmukit_error *err)
{
	const char *path = (const char *)file->path.items;
	int ret = protection_check(&e->protection, path, err);

	if (!ret && export_to_folder(e))
		ret = make_directories(path, err);
	return ret ? ret : save_open(&file->saved, path, err);
}

int export_open(struct exporter *e, struct export_file *file, const char *name,
		struct pmukit_error *err)
{
	bool ok;
	int ret;

	*file = (struct export_file){};
	if (export_to_folder(e))
		ok = choose_path(e, name, &file->path);
	else
		ok = bytes_printf(&file->path, "%s", e->options->output);
	ret = ok ? open_path(e, file, err) : error_nomem(err);
	if (ret)
		array_free(&file->path);
	return ret;
}

int export_close(struct exporter *e, struct export_file *file, int ret, struct pmukit_error *err)
{
	const char *path = (const char *)file->path.items;

	/* More programs may have been found since it was opened. */
	if (!ret)
		ret = protection_check(&e->protection, path, err);
	ret = save_close(&file->saved, ret, err);
	if (!ret && export_to_folder(e))
		e->options->wrote(file->about, path);
	array_free(&file->path);
	return ret;
}
