// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/save.h"

static int write_all(int fd, const char *name, const struct bytes *bytes, struct pmukit_error *err)
{
	for (size_t done = 0; done < bytes->nr;) {
		ssize_t n = write(fd, bytes->items + done, bytes->nr - done);

		if (n < 0)
			return error_errno(err, "cannot write %s", name);
		done += n;
	}
	return 0;
}

int save_bytes(const char *path, const struct bytes *bytes, struct pmukit_error *err)
{
	int fd, ret;

	if (!strcmp(path, "-"))
		return write_all(STDOUT_FILENO, "standard output", bytes, err);
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0)
		return error_errno(err, "cannot create %s", path);
	ret = write_all(fd, path, bytes, err);
	if (close(fd) && !ret)
		ret = error_errno(err, "cannot write %s", path);
	return ret;
}

int make_directories(const char *path, struct pmukit_error *err)
{
	char *copy = strdup(path);
	int ret = copy ? 0 : error_nomem(err);

	for (char *end = copy; !ret && *end && (end = strchr(end + 1, '/'));) {
		*end = '\0';
		if (mkdir(copy, 0777) && errno != EEXIST)
			ret = error_errno(err, "cannot create the directory %s", copy);
		*end = '/';
	}
	free(copy);
	return ret;
}

bool same_file(const char *path, const char *other)
{
	struct stat a, b;

	return !stat(path, &a) && !stat(other, &b) && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}
