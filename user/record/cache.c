// SPDX-License-Identifier: MIT
#include "record/cache.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/save.h"
#include "record/kernel.h"
#include "record/record.h"
#include "symbols/elf_file.h"

#define COPY_BYTES (1 << 17)

struct cached_file {
	struct build_id key;
	char *path; /* as it was mapped */
	enum {
		FILE_WANTED,
		FILE_HELD,
		FILE_KEPT
	} state;
	int fd;
};

void cache_init(struct cache *cache, const char *directory)
{
	const char *home = secure_getenv("HOME");

	*cache = (struct cache){ .files = MAP_OF(struct cached_file) };
	if (!directory)
		directory = secure_getenv("PERF_BUILDID_DIR");
	if (directory && *directory)
		cache->directory = strdup(directory);
	else if (home && asprintf(&cache->directory, "%s/.debug", home) < 0)
		cache->directory = NULL;
}

void cache_free(struct cache *cache)
{
	map_for_each(struct cached_file, file, &cache->files) {
		if (file->state == FILE_HELD)
			close(file->fd);
		free(file->path);
	}
	map_free(&cache->files);
	free(cache->directory);
}

static bool is_kernel(const struct cached_file *file)
{
	return !strcmp(file->path, KERNEL_NAME);
}

static const char *leaf_of(const struct cached_file *file)
{
	return is_kernel(file) ? "kallsyms" : "elf";
}

/* The link that leads from a build ID to its folder; with @leaf, a file in there. */
static bool link_path(const struct cache *cache, const struct cached_file *file, const char *leaf,
		      char path[PATH_MAX])
{
	char hex[2 * BUILD_ID_MAX + 1];

	build_id_text(&file->key, hex);
	return snprintf(path, PATH_MAX, "%s/.build-id/%.2s/%s%s%s", cache->directory, hex, hex + 2,
			*leaf ? "/" : "", leaf) < PATH_MAX;
}

static bool is_cached(const struct cache *cache, const struct cached_file *file)
{
	char path[PATH_MAX];
	struct stat status;

	/* In old caches the link leads to the file itself. */
	if (link_path(cache, file, "", path) && !stat(path, &status) && S_ISREG(status.st_mode))
		return true;
	return link_path(cache, file, leaf_of(file), path) && !access(path, R_OK);
}

bool cache_wants(struct cache *cache, const struct build_id *id, const char *path)
{
	struct cached_file *file = cache->directory ? map_get(&cache->files, id) : NULL;

	if (!file)
		return false;
	if (!file->path) {
		file->path = strdup(path);
		if (!file->path)
			return false;
		if (is_cached(cache, file))
			file->state = FILE_KEPT;
	}
	return file->state == FILE_WANTED;
}

static int copy_bytes(struct cache *cache, int from, int to)
{
	static u8 buffer[COPY_BYTES];
	ssize_t size;

	while ((size = read(from, buffer, sizeof(buffer))) > 0) {
		cache->bytes += size;
		errno = ENOSPC; /* the reason for a short write */
		if (cache->bytes > CACHE_MAX_BYTES || write(to, buffer, size) != size)
			return -1;
	}
	return (int)size;
}

static int check_room(const struct cache *cache, const struct cached_file *file, int to,
		      struct pmukit_error *err)
{
	struct statvfs disk;
	struct stat status;

	if (fstat(file->fd, &status) || fstatvfs(to, &disk))
		return error_errno(err, "cannot read %s", file->path);
	if (cache->bytes + status.st_size > CACHE_MAX_BYTES)
		return error_set(err, EFBIG,
				 "%s is past the limit of %" PRIu64 " MiB for one recording",
				 file->path, CACHE_MAX_BYTES >> 20);
	/* A file system in memory may have no size. */
	if (disk.f_blocks && (u64)status.st_size > (u64)disk.f_bavail * disk.f_frsize / 2)
		return error_set(err, ENOSPC, "%s would take over half of the free space",
				 file->path);
	return 0;
}

static int fill_copy(struct cache *cache, const struct cached_file *file, int to, const char *name,
		     struct pmukit_error *err)
{
	struct build_id id;
	int ret = check_room(cache, file, to, err);

	if (ret)
		return ret;
	if (copy_bytes(cache, file->fd, to))
		return error_errno(err, "cannot copy %s", file->path);
	if (!is_kernel(file) && (!build_id_of_file(name, &id) || !build_id_equal(&id, &file->key)))
		return error_set(err, ESTALE, "%s was overwritten during the recording",
				 file->path);
	return 0;
}

/* The copy appears whole or not at all, and only its owner can read it. */
static int save_copy(struct cache *cache, const struct cached_file *file, const char *path,
		     struct pmukit_error *err)
{
	char temporary[PATH_MAX + sizeof(".XXXXXX")];
	int ret = make_directories(path, err), to;

	if (ret)
		return ret;
	snprintf(temporary, sizeof(temporary), "%s.XXXXXX", path);
	to = mkostemp(temporary, O_CLOEXEC);
	if (to < 0)
		return error_errno(err, "cannot create %s", path);
	ret = fill_copy(cache, file, to, temporary, err);
	if (close(to) && !ret)
		ret = error_errno(err, "cannot write %s", path);
	if (!ret && rename(temporary, path))
		ret = error_errno(err, "cannot create %s", path);
	if (ret)
		unlink(temporary);
	return ret;
}

/* A process chooses the name of a memory file, so a mapped path could lead out of the cache. */
static const char *folder_of(const struct cached_file *file)
{
	if (strstr(file->path, "/.."))
		return "[unnamed]";
	return file->path + strspn(file->path, "/");
}

static int keep(struct cache *cache, const struct cached_file *file, struct pmukit_error *err)
{
	char hex[2 * BUILD_ID_MAX + 1], path[PATH_MAX], link[PATH_MAX], target[2 * PATH_MAX];
	int ret;

	build_id_text(&file->key, hex);
	if (snprintf(path, sizeof(path), "%s/%s/%s/%s", cache->directory, folder_of(file), hex,
		     leaf_of(file)) >= PATH_MAX ||
	    !link_path(cache, file, "", link))
		return error_set(err, ENAMETOOLONG, "the path of %s is too long", file->path);
	ret = save_copy(cache, file, path, err);
	if (ret)
		return ret;
	ret = make_directories(link, err);
	if (ret)
		return ret;
	/* A link that is there may lead to separate debug data, which a new one must not hide. */
	if (access(link, F_OK))
		unlink(link);
	snprintf(target, sizeof(target), "../../%s/%s", folder_of(file), hex);
	if (!symlink(target, link))
		return 0;
	if (errno == EEXIST && link_path(cache, file, leaf_of(file), link) && !rename(path, link))
		return 0;
	return error_errno(err, "cannot create %s", link);
}

static int keep_and_close(struct cache *cache, struct cached_file *file, struct pmukit_error *err)
{
	int ret = keep(cache, file, err);

	close(file->fd);
	file->state = ret ? FILE_WANTED : FILE_KEPT;
	return ret;
}

void cache_hold(struct cache *cache, const struct build_id *id, int fd)
{
	struct cached_file *file = map_find(&cache->files, id);
	struct rlimit limit;

	file->fd = fd;
	file->state = FILE_HELD;
	if (!getrlimit(RLIMIT_NOFILE, &limit) &&
	    (rlim_t)fd + RECORD_SPARE_FILES / 2 > limit.rlim_cur)
		keep_and_close(cache, file, NULL);
}

size_t cache_fill(struct cache *cache, struct signals *signals, struct pmukit_error *first_failure)
{
	unsigned int nr_stops = signals->nr_stops;
	size_t nr_failed = 0;

	map_for_each(struct cached_file, file, &cache->files) {
		struct pmukit_error *err = nr_failed ? NULL : first_failure;

		if (file->state == FILE_KEPT || !file->path)
			continue;
		signals_read(signals);
		if (signals->nr_stops != nr_stops)
			error_set(err, EINTR, "the copying was interrupted");
		else if (file->state == FILE_WANTED)
			error_set(err, ENOENT, "%s was gone, or could not be read", file->path);
		else if (!keep_and_close(cache, file, err))
			continue;
		nr_failed++;
	}
	return nr_failed;
}
