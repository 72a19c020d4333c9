// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"

int file_open(int dir, const char *path, struct pmukit_error *err)
{
	struct stat st;
	int fd;

	/* Look first: merely opening a device can act on it. */
	if (fstatat(dir, path, &st, 0))
		return error_errno(err, "cannot open %s", path);
	if (S_ISDIR(st.st_mode))
		return error_set(err, EISDIR, "%s is a directory, not a file", path);
	if (!S_ISREG(st.st_mode))
		return error_set(err, EINVAL, "%s is not a regular file", path);
	fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return fd < 0 ? error_errno(err, "cannot open %s", path) : fd;
}

int file_map_fd(struct mapped_file *file, int fd, const char *path, struct pmukit_error *err)
{
	struct stat st;
	void *data;

	*file = (struct mapped_file){ .data = (const u8 *)"" };
	if (fstat(fd, &st))
		return error_errno(err, "cannot read %s", path);
	if (!st.st_size)
		return 0;
	data = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return error_errno(err, "cannot map %s", path);
	*file = (struct mapped_file){ .data = data, .size = st.st_size };
	return 0;
}

int file_map(struct mapped_file *file, int dir, const char *path, struct pmukit_error *err)
{
	int fd = file_open(dir, path, err);
	int ret;

	*file = (struct mapped_file){};
	if (fd < 0)
		return fd;
	ret = file_map_fd(file, fd, path, err);
	close(fd);
	return ret;
}

void file_unmap(struct mapped_file *file)
{
	if (file->size)
		munmap((void *)file->data, file->size);
	*file = (struct mapped_file){};
}

char *file_read_fd(int fd, const char *name, size_t limit, size_t *size, struct pmukit_error *err)
{
	struct bytes text = {};

	for (;;) {
		ssize_t got;

		if (!array_reserve(&text, 4096)) {
			error_nomem(err);
			break;
		}
		got = TEMP_FAILURE_RETRY(read(fd, text.items + text.nr, text.room - text.nr));
		if (got < 0) {
			error_errno(err, "cannot read %s", name);
			break;
		}
		if (!got) {
			text.items[text.nr] = '\0';
			if (size)
				*size = text.nr;
			return (char *)text.items;
		}
		text.nr += got;
		if (text.nr > limit) {
			error_set(err, EFBIG, "%s is over the limit of %zu bytes", name, limit);
			break;
		}
	}
	array_free(&text);
	return NULL;
}

char *file_read(int dir, const char *path, size_t limit, size_t *size, struct pmukit_error *err)
{
	int fd = file_open(dir, path, err);
	char *text;

	if (fd < 0)
		return NULL;
	text = file_read_fd(fd, path, limit, size, err);
	close(fd);
	return text;
}
