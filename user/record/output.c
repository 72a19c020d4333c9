// SPDX-License-Identifier: MIT
#include "record/output.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

/* A directory that is a recording made with --kcore; else -1. */
static int open_recording_dir(const char *path)
{
	int dir = open(path, DIRECTORY_FLAGS);

	if (dir >= 0 && faccessat(dir, "kcore_dir", F_OK, 0)) {
		close(dir);
		return -1;
	}
	return dir;
}

/* Only what a recorder makes is removed: anything else in a directory keeps it in place. */
static int remove_recording(const char *path)
{
	static const char *const files[] = { "data", "kcore_dir/kallsyms", "kcore_dir/modules",
					     "kcore_dir/kcore" };
	int dir = open_recording_dir(path);

	if (dir >= 0) {
		for (size_t i = 0; i < ARRAY_SIZE(files); i++)
			unlinkat(dir, files[i], 0);
		unlinkat(dir, "kcore_dir", AT_REMOVEDIR);
		close(dir);
	}
	return remove(path) && errno != ENOENT ? -1 : 0;
}

static int open_stream(struct output *output, const char *path, struct pmukit_error *err)
{
	output->is_stream = true;
	if (!strcmp(path, "-"))
		output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else
		output->fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	if (output->fd < 0)
		return error_errno(err, "cannot write to %s", path);
	if (isatty(output->fd))
		return error_set(err, EINVAL,
				 "a recording cannot go to a terminal; pipe it, or give -o a file");
	return 0;
}

static int fill_directory(struct output *output)
{
	int dir = open(output->temporary, DIRECTORY_FLAGS);

	if (dir < 0)
		return -1;
	if (!mkdirat(dir, "kcore_dir", 0700))
		output->kcore_dir = openat(dir, "kcore_dir", DIRECTORY_FLAGS);
	if (output->kcore_dir >= 0)
		output->fd = openat(dir, "data", O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	close(dir);
	return output->fd;
}

static int make_temporary(struct output *output, bool kcore)
{
	snprintf(output->temporary, sizeof(output->temporary), "%s.XXXXXX", output->path);
	if (!kcore)
		output->fd = mkostemp(output->temporary, O_CLOEXEC);
	else if (mkdtemp(output->temporary))
		return fill_directory(output);
	if (output->fd < 0)
		output->temporary[0] = '\0';
	return output->fd;
}

static int check_directory(const char *path, struct pmukit_error *err)
{
	int dir = open_recording_dir(path);

	if (dir < 0)
		return error_set(err, EISDIR, "%s is a directory; give -o the name of a file",
				 path);
	close(dir);
	return 0;
}

int output_open(struct output *output, const char *path, bool kcore, struct pmukit_error *err)
{
	struct stat status;
	bool exists = !stat(path, &status);

	*output = (struct output){ .fd = -1, .kcore_dir = -1 };
	if (!strcmp(path, "-") ||
	    (exists && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))) {
		if (kcore)
			return error_set(err, EINVAL,
					 "--kcore makes a directory, which %s cannot be", path);
		return open_stream(output, path, err);
	}

	/* Follow a link, so that the recording lands where the link's owner wanted it. */
	if (!exists)
		snprintf(output->path, sizeof(output->path), "%s", path);
	else if (!realpath(path, output->path))
		return error_errno(err, "cannot find %s", path);
	if (exists && S_ISDIR(status.st_mode) && check_directory(output->path, err))
		return -EISDIR;
	if (make_temporary(output, kcore) < 0)
		return error_errno(err, "cannot create %s", path);
	return 0;
}

static int move_aside(const char *path, struct pmukit_error *err)
{
	char old[PATH_MAX + 16];
	struct stat status;

	if (lstat(path, &status))
		return 0;
	/* An empty file, as mktemp makes, is not worth the recording that it would push out. */
	if (S_ISREG(status.st_mode) && !status.st_size)
		return unlink(path) ? error_errno(err, "cannot replace %s", path) : 0;
	snprintf(old, sizeof(old), "%s.old", path);
	if (!rename(path, old))
		return 0;
	/* A directory on either side cannot be renamed over. */
	if ((errno != EISDIR && errno != ENOTDIR && errno != ENOTEMPTY && errno != EEXIST) ||
	    remove_recording(old) || rename(path, old))
		return error_errno(err, "cannot keep %s as %s", path, old);
	return 0;
}

int output_commit(struct output *output, struct pmukit_error *err)
{
	int ret;

	if (output->is_stream)
		return 0;
	ret = move_aside(output->path, err);
	if (ret)
		return ret;
	if (rename(output->temporary, output->path))
		return error_errno(err, "cannot create %s", output->path);
	output->temporary[0] = '\0';
	return 0;
}

int output_close(struct output *output, struct pmukit_error *err)
{
	if (output->temporary[0])
		remove_recording(output->temporary);
	if (output->kcore_dir >= 0)
		close(output->kcore_dir);
	if (output->fd >= 0 && close(output->fd))
		return error_errno(err, "cannot finish writing the recording");
	return 0;
}
