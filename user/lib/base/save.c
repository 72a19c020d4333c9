// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/save.h"

#define OPEN_FILES "/proc/self/fd"

/* The result may lie in @folder. */
static const char *folder_of(const char *path, char folder[PATH_MAX])
{
	snprintf(folder, PATH_MAX, "%s", path);
	return dirname(folder);
}

static bool may_write(const char *path)
{
	return !faccessat(AT_FDCWD, path, W_OK, AT_EACCESS);
}

/* Such a path stands for a descriptor, whose owner would not see a new file. */
static bool names_open_file(const char *path)
{
	return !strncmp(path, "/dev/std", strlen("/dev/std")) ||
	       !strncmp(path, "/dev/fd/", strlen("/dev/fd/")) ||
	       !strncmp(path, "/proc/", strlen("/proc/"));
}

/* As when a container is given one file. No rename can replace that. */
static bool is_mount_point(const char *path)
{
	struct statx st;

	return !statx(AT_FDCWD, path, 0, 0, &st) && (st.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

/* Set *@target to the file that a rename should replace or make, or to NULL if there is none. */
static int find_target(const char *path, char **target, struct pmukit_error *err)
{
	char folder[PATH_MAX];
	struct stat st;

	*target = NULL;
	if (stat(path, &st)) {
		if (errno != ENOENT || !*path)
			return error_errno(err, "cannot create %s", path);
		if (path[strlen(path) - 1] == '/')
			return error_raise(err, EISDIR, true, "cannot create %s", path);
		/* A link that leads nowhere yet has no older file to keep. */
		if (!lstat(path, &st))
			return 0;
		if (!may_write(folder_of(path, folder)))
			return error_errno(err, "cannot create %s", path);
		*target = strdup(path);
		return *target ? 0 : error_nomem(err);
	}
	if (S_ISDIR(st.st_mode))
		return error_raise(err, EISDIR, true, "cannot create %s", path);
	if (!may_write(path))
		return error_errno(err, "cannot create %s", path);
	if (!S_ISREG(st.st_mode) || names_open_file(path) || is_mount_point(path))
		return 0;
	*target = realpath(path, NULL);
	if (!*target)
		return error_errno(err, "cannot create %s", path);
	if (!may_write(folder_of(*target, folder))) {
		free(*target);
		*target = NULL;
	}
	return 0;
}

/* A name beside the target that no other process or call would choose. */
static bool choose_name(struct saved_file *file)
{
	char folder[PATH_MAX], *name;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	if (asprintf(&name, "%s/.pmukit-%d-%lx", folder_of(file->target, folder), gettid(),
		     now.tv_nsec) < 0)
		return false;
	file->temporary = name;
	return true;
}

/* A file with no name leaves nothing behind after a kill, but NFS and some others have none. */
static int open_beside(struct saved_file *file)
{
	char folder[PATH_MAX];
	struct stat older;
	int fd = -1;

	if (!access(OPEN_FILES, X_OK))
		fd = open(folder_of(file->target, folder), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
	if (fd < 0 && choose_name(file))
		fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	/* Only root may give a file away, so a failure to do that is no error. */
	if (fd >= 0 && !stat(file->target, &older) &&
	    (!fchown(fd, older.st_uid, older.st_gid) || errno == EPERM || errno == EINVAL))
		fchmod(fd, older.st_mode & ACCESSPERMS);
	return fd;
}

static void forget_names(struct saved_file *file)
{
	if (file->temporary)
		unlink(file->temporary);
	free(file->temporary);
	free(file->target);
}

int save_open(struct saved_file *file, const char *path, struct pmukit_error *err)
{
	int fd, ret;

	*file = (struct saved_file){ .name = path };
	if (!strcmp(path, "-")) {
		file->name = "standard output";
		file->stream = stdout;
		return 0;
	}
	ret = find_target(path, &file->target, err);
	if (ret)
		return ret;
	if (file->target)
		fd = open_beside(file);
	else
		fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	file->stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (file->stream)
		return 0;
	ret = error_errno(err, "cannot create %s", path);
	if (fd >= 0)
		close(fd);
	forget_names(file);
	return ret;
}

int save_check(const char *path, struct pmukit_error *err)
{
	struct saved_file file;
	char *target;
	int ret;

	if (!strcmp(path, "-"))
		return 0;
	ret = find_target(path, &target, err);
	if (!target)
		return ret;
	free(target);
	/* Permissions do not tell of every refusal, least of all to root. */
	ret = save_open(&file, path, err);
	if (!ret)
		save_close(&file, -ECANCELED, NULL);
	return ret;
}

/* A link cannot replace a file, so a file with no name first gets one beside the target. */
static bool give_name(struct saved_file *file)
{
	char self[64];

	if (!file->target || file->temporary)
		return true;
	snprintf(self, sizeof(self), OPEN_FILES "/%d", fileno(file->stream));
	return choose_name(file) &&
	       !linkat(AT_FDCWD, self, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW);
}

int save_close(struct saved_file *file, int ret, struct pmukit_error *err)
{
	if (!ret && (fflush(file->stream) || ferror(file->stream) || !give_name(file)))
		ret = error_errno(err, "cannot write %s", file->name);
	if (file->stream != stdout && fclose(file->stream) && !ret)
		ret = error_errno(err, "cannot write %s", file->name);
	if (!ret && file->target && rename(file->temporary, file->target))
		ret = error_errno(err, "cannot replace %s", file->name);
	forget_names(file);
	return ret;
}

int save_bytes(const char *path, const struct bytes *bytes, struct pmukit_error *err)
{
	struct saved_file file;
	int ret = save_open(&file, path, err);

	if (ret)
		return ret;
	if (bytes->nr && !fwrite(bytes->items, bytes->nr, 1, file.stream))
		ret = error_errno(err, "cannot write %s", file.name);
	return save_close(&file, ret, err);
}

const char *temporary_directory(void)
{
	const char *folder = secure_getenv("TMPDIR");

	return folder && *folder ? folder : P_tmpdir;
}

FILE *temporary_file(struct pmukit_error *err)
{
	const char *folder = temporary_directory();
	char path[PATH_MAX];
	FILE *file = NULL;
	int fd;

	snprintf(path, sizeof(path), "%s/pmukit-XXXXXX", folder);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0 && !unlink(path))
		file = fdopen(fd, "w+");
	if (!file)
		error_errno(err, "cannot make a temporary file in %s (set TMPDIR)", folder);
	if (!file && fd >= 0)
		close(fd);
	return file;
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
