// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perfdata/reader.h"
#include "input/file.h"

#define SPOOL_BLOCK (256 << 10)

const char *input_name(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

/* Short only at the end of the input. */
static ssize_t read_block(int fd, u8 *block, size_t size)
{
	size_t have = 0;

	while (have < size) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, block + have, size - have));

		if (got < 0)
			return -1;
		if (!got)
			break;
		have += got;
	}
	return have;
}

static int copy_blocks(int from, FILE *to, u8 *block, const char *name, bool raw,
		       struct pmukit_error *err)
{
	ssize_t got = read_block(from, block, sizeof(u64));

	if (got >= 0 && !raw && perfdata_check_magic(block, got, name, err))
		return -EINVAL;
	while (got > 0 && fwrite(block, got, 1, to))
		got = read_block(from, block, SPOOL_BLOCK);
	if (got < 0)
		return error_errno(err, "cannot read %s", name);
	if (got || fflush(to))
		return error_errno(err, "cannot keep a copy of %s (set TMPDIR to a larger disk)",
				   name);
	return 0;
}

FILE *input_temporary_file(struct pmukit_error *err)
{
	const char *dir = secure_getenv("TMPDIR");
	FILE *spool = NULL;
	char *path;
	int fd;

	if (!dir || !*dir)
		dir = P_tmpdir;
	if (asprintf(&path, "%s/pmukit-XXXXXX", dir) < 0) {
		error_nomem(err);
		return NULL;
	}
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0 && !unlink(path))
		spool = fdopen(fd, "w+");
	if (!spool)
		error_errno(err, "cannot make a temporary file in %s (set TMPDIR)", dir);
	if (!spool && fd >= 0)
		close(fd);
	free(path);
	return spool;
}

static int map_pipe(struct mapped_file *file, int fd, const char *name, bool raw,
		    struct pmukit_error *err)
{
	FILE *spool = input_temporary_file(err);
	u8 *block;
	int ret;

	if (!spool)
		return -EIO;
	block = malloc(SPOOL_BLOCK);
	ret = block ? copy_blocks(fd, spool, block, name, raw, err) : error_nomem(err);
	if (!ret)
		ret = file_map_fd(file, fileno(spool), name, err);
	free(block);
	fclose(spool);
	return ret;
}

static int map_stdin(struct mapped_file *file, bool raw, struct pmukit_error *err)
{
	const char *name = input_name("-");
	struct stat st;

	if (isatty(STDIN_FILENO))
		return error_set(err, EINVAL, "%s is a terminal; pipe a recording into it", name);
	if (!fstat(STDIN_FILENO, &st) && S_ISREG(st.st_mode) && !lseek(STDIN_FILENO, 0, SEEK_CUR))
		return file_map_fd(file, STDIN_FILENO, name, err);
	return map_pipe(file, STDIN_FILENO, name, raw, err);
}

int input_map(struct mapped_file *file, const char *path, bool raw, struct pmukit_error *err)
{
	struct stat st;
	int fd, ret;

	*file = (struct mapped_file){ .data = (const u8 *)"" };
	if (!strcmp(path, "-"))
		return map_stdin(file, raw, err);
	if (stat(path, &st) || !S_ISFIFO(st.st_mode))
		return file_map(file, AT_FDCWD, path, err);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_errno(err, "cannot open %s", path);
	ret = map_pipe(file, fd, path, raw, err);
	close(fd);
	return ret;
}

void input_release(const struct mapped_file *file)
{
	if (file->size)
		madvise((void *)file->data, file->size, MADV_DONTNEED);
}
