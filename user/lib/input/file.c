// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/decompress.h"
#include "base/tar.h"
#include "input/file.h"
#include "input/spool.h"
#include "perfdata/reader.h"

#define PIPE_BLOCK (256 << 10)

const char *input_name(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

/* Judge the first TAR_BLOCK bytes, or all if there are fewer. */
static int check_start(const u8 *data, size_t size, const char *name, struct pmukit_error *err)
{
	static const struct {
		const char *magic, *tool;
	} others[] = {
		{ "BZh", "bzip2" },
		{ "PK\3\4", "zip" },
		{ "\x04\x22\x4d\x18", "lz4" },
		{ "7z\xbc\xaf", "7z" },
	};

	if (is_tar(data, size))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		size_t length = strlen(others[i].magic);

		if (size >= length && !memcmp(data, others[i].magic, length))
			return error_set(
				err, ENOTSUP,
				"%s is compressed with %s: unpack it first, or use gzip, xz or zstd",
				name, others[i].tool);
	}
	if (is_compressed(data, size))
		return error_set(err, ENOTSUP, "%s is compressed twice: unpack it first", name);
	return perfdata_check_magic(data, size, name, err);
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

/* A pipe may never end, so one that holds something else is refused at its start. */
static int copy_pipe(int fd, struct spool *spool, u8 *block, bool raw)
{
	ssize_t got = read_block(fd, block, TAR_BLOCK);
	int ret = 0;

	if (got >= 0 && !raw && !is_compressed(block, got))
		ret = check_start(block, got, spool->name, spool->err);
	while (!ret && got > 0) {
		ret = spool_put(spool, block, got);
		if (!ret)
			got = read_block(fd, block, PIPE_BLOCK);
	}
	return got < 0 ? error_errno(spool->err, "cannot read %s", spool->name) : ret;
}

static int map_pipe(struct mapped_file *file, int fd, const char *name, bool raw,
		    struct pmukit_error *err)
{
	struct spool spool;
	int ret = spool_open(&spool, name, 0, err);
	u8 *block;

	if (ret)
		return ret;
	block = malloc(PIPE_BLOCK);
	ret = block ? copy_pipe(fd, &spool, block, raw) : error_nomem(err);
	free(block);
	return spool_finish(&spool, file, ret);
}

static int map_stdin(struct mapped_file *file, const char *name, bool raw, struct pmukit_error *err)
{
	struct stat st;

	if (isatty(STDIN_FILENO))
		return error_set(err, EINVAL, "%s is a terminal; pipe a recording into it", name);
	if (!fstat(STDIN_FILENO, &st) && S_ISREG(st.st_mode) && !lseek(STDIN_FILENO, 0, SEEK_CUR))
		return file_map_fd(file, STDIN_FILENO, name, err);
	return map_pipe(file, STDIN_FILENO, name, raw, err);
}

static int map_path(struct mapped_file *file, const char *path, bool raw, struct pmukit_error *err)
{
	struct stat st;
	int fd, ret;

	if (stat(path, &st) || !S_ISFIFO(st.st_mode))
		return file_map(file, AT_FDCWD, path, err);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_errno(err, "cannot open %s", path);
	ret = map_pipe(file, fd, path, raw, err);
	close(fd);
	return ret;
}

struct unpacker {
	struct spool spool;
	bool raw;
	u8 start[TAR_BLOCK];
};

/* What is no recording is refused once its start is known, before it can fill the disk. */
static int put_unpacked(void *arg, const void *data, size_t size)
{
	struct unpacker *u = arg;
	u64 have = u->spool.size;

	if (!u->raw && have < sizeof(u->start)) {
		int ret = 0;

		memcpy(u->start + have, data, min(size, sizeof(u->start) - have));
		if (have + size >= sizeof(u->start))
			ret = check_start(u->start, sizeof(u->start), u->spool.name, u->spool.err);
		if (ret)
			return ret;
	}
	return spool_put(&u->spool, data, size);
}

static int unpack(struct mapped_file *file, const char *name, bool raw, struct tally *tally,
		  struct pmukit_error *err)
{
	struct mapped_file packed = *file;
	struct unpacker u = { .raw = raw };
	int ret = spool_open(&u.spool, name, packed.size, err);

	if (ret)
		return ret;
	ret = decompress_each(packed.data, packed.size, put_unpacked, &u);
	if (ret == -ENOMEM) {
		ret = error_nomem(err);
	} else if (ret == -EBADMSG && !u.spool.size) {
		ret = error_set(err, EINVAL, "%s is compressed, and cut or damaged at its start",
				name);
	} else if (ret == -EBADMSG) {
		tally_lose_file(tally, "its compressed data is cut or damaged");
		ret = 0;
	}
	*file = (struct mapped_file){};
	ret = spool_finish(&u.spool, file, ret);
	file_unmap(&packed);
	return ret;
}

int input_map(struct mapped_file *file, const char *path, const char *name, bool raw,
	      struct tally *tally, struct pmukit_error *err)
{
	int ret;

	*file = (struct mapped_file){ .data = (const u8 *)"" };
	ret = strcmp(path, "-") ? map_path(file, path, raw, err) : map_stdin(file, name, raw, err);
	if (!ret && is_compressed(file->data, file->size))
		ret = unpack(file, name, raw, tally, err);
	if (ret || raw)
		return ret;
	return check_start(file->data, file->size, name, err);
}

void input_release(const struct mapped_file *file)
{
	if (file->size)
		madvise((void *)file->data, file->size, MADV_DONTNEED);
}
